# SPDX-License-Identifier: BSD-3-Clause
"""Runs uroce and Linux Soft-RoCE by turns, inside the guest of test/interop."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest

from comparison.process import PORT, Result, RunFailed
from comparison.runs import Bench, read_stock_table

sys.path += [str(Path(__file__).parents[2] / folder) for folder in ("test", "test/interop")]
from harness.needs import need_program  # noqa: E402
from harness.network import Network  # noqa: E402
from rxe.guest import DEVICE, GUEST_ADDRESS, IPV4_GID_INDEX, Guest  # noqa: E402
from rxe.image import cached_kernel  # noqa: E402

# DPDK needs SSE4.2. This CPU has no carry-less multiplication, so both stacks use tables for CRCs.
QEMU_OPTIONS = ["-smp", "2", "-cpu", "Nehalem"]
LIMIT_S = 120


@contextmanager
def failing_as_a_run() -> Iterator[None]:
    try:
        yield
    except (pytest.fail.Exception, pytest.skip.Exception) as failure:
        raise RunFailed(f"the guest: {failure}") from None


def fetch_kernel() -> None:
    with failing_as_a_run():
        cached_kernel()


class Stack(NamedTuple):
    place: list[str]  # enters the network namespace of both ends
    wrappers: list[list[str]]
    flags: str
    server_address: str


def run_ends(guest: Guest, command: str, stack: Stack) -> Result:
    # An emulated CPU can pause for longer than the default timeout allows.
    words = f"{command} {stack.flags} -F -u 18 --report_gbits -p {PORT}".split()
    server, client = ([*stack.place, "taskset", "-c", str(core), *wrapper, *words]
                      for core, wrapper in enumerate(stack.wrappers))
    serving = guest.start(*server, limit_s=LIMIT_S)
    probe = guest.start(*stack.place, "/run/busybox", "sh", "-c",
                        f"until grep -q ':{PORT:04X} 0*:0000 0A' /proc/net/tcp; do sleep 0.2; done")
    serving.wait_for(lambda: probe.status is not None, "the server to listen")
    text = guest.run(*client, stack.server_address, limit_s=LIMIT_S)
    serving.finish()
    return read_stock_table(command, text)


def boot(network: Network, folder: Path, tries: int = 3) -> Guest:
    """With two CPUs in QEMU 7.2, the kernel now and then trips over code that it is patching."""
    try:
        return Guest(network.namespace(), Path(tempfile.mkdtemp(dir=folder)), QEMU_OPTIONS)
    except pytest.fail.Exception as failure:
        if tries == 1 or "Kernel panic" not in str(failure):
            raise
    print("The guest's kernel panicked while booting; trying again", file=sys.stderr)
    return boot(network, folder, tries - 1)


@contextmanager
def booted(bench: Bench) -> Iterator[Guest]:
    usable = os.sched_getaffinity(0)
    with (tempfile.TemporaryDirectory() as folder,
          closing(Network(Path(folder, "network"))) as network):
        os.sched_setaffinity(0, bench.cores)  # for QEMU to inherit
        try:
            yield boot(network, Path(folder))
        finally:
            os.sched_setaffinity(0, usable)


def alternate(bench: Bench, command: str, pairs: int) -> list[dict[str, Result]]:
    wrappers = [[str(bench.build / "app/uroce/uroce"), "run", "-d", f"udp,addr={address}", "--"]
                for address in ("127.0.0.2", "127.0.0.3")]
    with failing_as_a_run(), booted(bench) as guest:
        ip = need_program("ip", "iproute2")  # the guest's shell has a lesser one built in
        # Soft-RoCE holds RoCE's UDP port on every address of the first namespace.
        guest.run(ip, "netns", "add", "uroce")
        guest.run(ip, "-netns", "uroce", "link", "set", "lo", "up")
        ours = Stack([ip, "netns", "exec", "uroce"], wrappers, "", "127.0.0.1")
        linux = Stack([], [[], []], f"-d {DEVICE} -x {IPV4_GID_INDEX}", GUEST_ADDRESS)
        return [{"uroce": run_ends(guest, command, ours),
                 "Soft-RoCE": run_ends(guest, command, linux)} for _ in range(pairs)]
