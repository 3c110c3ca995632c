# SPDX-License-Identifier: BSD-3-Clause
"""Single runs: of uroce, and of what it is measured against."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from comparison.links import Link
from comparison.process import PORT, Process, Result, started

SERVER_ADDRESS = "192.0.2.1"
NQN = "nqn.2026-01.invalid.uroce:compare"
# Several times the last cache, so that blocks come from memory as a real target's do. write_bw has
# it easier, since it sends one buffer again and again.
NAMESPACE = "ram:256M"


class Bench(NamedTuple):
    build: Path
    cores: list[int]
    pairs: int


@contextmanager
def socket_path() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "memif")


@contextmanager
def listening(bench: Bench, link: Link, command: list[str]) -> Iterator[Process]:
    with started(bench.cores[0], [*link.prefixes[0], *command]) as serving:
        serving.wait_until(serving.is_listening)
        yield serving


@contextmanager
def meeting(bench: Bench, link: Link, server: list[str],
            client: list[str]) -> Iterator[tuple[Process, Process]]:
    """For programs that meet over TCP."""
    with listening(bench, link, server) as serving:
        with started(bench.cores[1], [*link.prefixes[1], *client, link.meeting_place]) as asking:
            yield serving, asking


def run_uroce(bench: Bench, link: Link, flags: str) -> Result:
    with socket_path() as path:
        server, client = ([str(bench.build / "app/perftest/uroce-perftest"), *flags.split(),
                           "-d", spec.format(socket=path), "-p", str(PORT)] for spec in link.specs)
        with meeting(bench, link, server, [*client, "--json"]) as (serving, asking):
            return asking.result() | {"server_peak_mib": serving.finish()}


def unmodified(bench: Bench, spec: str, command: str) -> list[str]:
    return [str(bench.build / "app/uroce/uroce"), "run", "-d", spec, "--", *command.split(),
            "-p", str(PORT)]


def run_stock(bench: Bench, link: Link, command: str) -> Result:
    """One of perftest's own programs, whose command has `-s BYTES`."""
    words = command.split()
    size = int(words[words.index("-s") + 1])
    server, client = (unmodified(bench, spec, f"{command} -F --report_gbits")
                      for spec in link.specs)
    with meeting(bench, link, server, client) as (serving, asking):
        result: Result = ({"latency_us": {"median": asking.table_row(size, 9)[4]}}
                          if words[0].endswith("_lat")
                          else {"gbit_per_s": asking.table_row(size, 5)[3]})
        serving.finish()
        return result


def run_against_server(bench: Bench, link: Link, server: str, client: str) -> Result:
    """Both commands are in the build folder. The server says "listening", and ends on SIGTERM."""
    with socket_path() as path:
        serve, ask = ([str(bench.build / program), "-d", spec.format(socket=path), *words]
                      for (program, *words), spec in zip((server.split(), client.split()),
                                                         link.specs))
        with started(bench.cores[0], serve) as serving:
            serving.wait_until(lambda: "listening" in serving.text())
            with started(bench.cores[1], [*ask, "--json", SERVER_ADDRESS]) as asking:
                result = asking.result()
            serving.child.terminate()
            serving.finish()
            return result


def run_nvmf(bench: Bench, link: Link, flags: str) -> Result:
    """The namespace is written first, so that its pages exist, and every read is verified."""
    result = run_against_server(bench, link, f"app/nvmf/uroce-nvmf --nqn {NQN} {NAMESPACE}",
                                f"perf/uroce-nvmf-load {flags} --fill --nqn {NQN}")
    return result | {"mmsg_per_s": result["iops"] / 1e6}


def run_scale(bench: Bench, link: Link, flags: str) -> Result:
    """One process, whose first pipeline runs on the first core and whose second on the other."""
    with socket_path() as path:
        devices = [word for option, spec in zip(("-d", "--peer"), link.specs)
                   for word in (option, spec.format(socket=path))]
        with started(",".join(map(str, bench.cores)),
                     [str(bench.build / "perf/uroce-scale"), *devices, *flags.split()]) as process:
            return process.result()


class Peer(Protocol):
    """What uroce is measured against."""

    @property
    def name(self) -> str: ...

    def run(self, bench: Bench, link: Link) -> Result: ...


class Bare(NamedTuple):
    roles: list[str]
    payload: int
    name: str = "bare"

    def run(self, bench: Bench, link: Link) -> Result:
        with socket_path() as path:
            server, client = (
                [str(bench.build / "perf/uroce-bare-link"), f"--lcores=0@{core}", "--no-huge",
                 "-m", "256", "--no-pci", "--no-shconf", "--no-telemetry", "--log-level=error",
                 "--vdev", vdev.format(socket=path), "--", role, str(self.payload), "1"]
                for core, vdev, role in zip(bench.cores, link.vdevs, self.roles))
            with started(bench.cores[0], server) as serving:
                serving.wait_until(lambda: "{socket}" not in link.vdevs[0] or path.exists())
                with started(bench.cores[1], client) as asking:
                    return asking.result()


class Reliable(NamedTuple):
    """uroce-perftest, on RC."""
    flags: str
    name: str = "RC"

    def run(self, bench: Bench, link: Link) -> Result:
        return run_uroce(bench, link, self.flags)


class Scale(NamedTuple):
    """uroce-scale with other flags, or on another link."""
    flags: str
    name: str
    link: Link | None = None

    def run(self, bench: Bench, link: Link) -> Result:
        return run_scale(bench, self.link or link, self.flags)


class Ucx(NamedTuple):
    """UCX over TCP. Its tag_lat counts one way, as perftest's send_lat does."""
    test: str
    size: int
    iterations: int
    name: str = "UCX over TCP"

    def run(self, bench: Bench, link: Link) -> Result:
        server = f"env UCX_TLS=tcp UCX_NET_DEVICES=v0 ucx_perftest -p {PORT}"
        client = f"{server} -f -w 1000 -t {self.test} -s {self.size} -n {self.iterations}"
        with meeting(bench, link, server.split(), client.split()) as (serving, asking):
            _, median_us, *_, per_s = asking.table_row(self.iterations, 8)
            serving.finish()
        return {"gbit_per_s": per_s * self.size * 8 / 1e9, "mmsg_per_s": per_s / 1e6,
                "latency_us": {"median": median_us}}
