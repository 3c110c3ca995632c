# SPDX-License-Identifier: BSD-3-Clause
"""QEMU's `rdma:` migration of a guest that keeps writing to its memory."""

import json
import random
import re

import pytest

from harness.needs import need_program
from harness.process import finish_both

MIB, PAGE = 1 << 20, 4096
MEMORY = 32 * MIB
# Of the largest MTU.
FRAME_BYTES = 4096
# The guest's firmware, which is its whole program. It counts in the first word of 128 pages.
COUNTED_PAGES = 128
RESET_VECTOR = bytes.fromhex(
    "8e d8"     # again: mov ds, ax
    "66 ff 07"  # inc dword [bx]
    "fe c4"     # inc ah
    "80 e4 7f"  # and ah, 0x7f
    "eb f4")    # jmp again
FIRMWARE = RESET_VECTOR.ljust(16, b"\0").rjust(64 << 10, b"\0")


class Qemu:
    """Starts paused, and takes QMP on its standard input."""

    def __init__(self, user, device, *options):
        self._home = user.home
        self._asked = 0
        (user.home / "firmware").write_bytes(FIRMWARE)
        self.program = user.start(
            need_program("qemu-system-x86_64", "qemu-system-x86"), "-accel", "tcg", "-S",
            "-m", f"{MEMORY}B", "-nodefaults", "-display", "none", "-bios", "firmware",
            "-qmp", "stdio", *options, device=device)
        self.ask("qmp_capabilities")

    def _replies(self):
        """The RDMA transport prints lines of its own among them."""
        messages = map(json.loads, re.findall(r"^{.*\n", self.program.stdout, re.MULTILINE))
        return [message for message in messages if message.get("id") == self._asked]

    def ask(self, command, **arguments):
        self._asked += 1
        self.program.write(
            json.dumps({"execute": command, "arguments": arguments, "id": self._asked}) + "\n")
        self.program.wait_for(self._replies, f"a reply to {command}")
        [reply] = self._replies()
        assert "return" in reply, self.program
        return reply["return"]

    def memory(self, size=MEMORY):
        self.ask("pmemsave", val=0, size=size, filename="memory")
        return (self._home / "memory").read_bytes()

    def counts(self):
        memory = self.memory(COUNTED_PAGES * PAGE)
        return [int.from_bytes(memory[at:at + 4], "little") for at in range(0, len(memory), PAGE)]

    def run_past(self, count):
        self.ask("cont")
        self.program.wait_for(lambda: min(self.counts()) > count, "the guest to count")

    def wait_for_migration(self):
        self.program.wait_for(
            lambda: self.ask("query-migrate").get("status") in ("completed", "failed"),
            "the migration to end")
        assert self.ask("query-migrate")["status"] == "completed", self.program


def differing_pages(one, other):
    assert len(one) == len(other)
    return [at // PAGE for at in range(0, len(one), PAGE)
            if one[at:at + PAGE] != other[at:at + PAGE]]


def migrate(sender, receiver, address, pin_all, devices=(None, None)):
    # QEMU registers and sends chunks of 1 MiB, and only announces those that are all zeros.
    noise = random.Random(0).randbytes
    known = noise(16 * MIB) + bytes(7 * MIB + PAGE) + noise(8 * MIB - PAGE)
    (sender.home / "known").write_bytes(known)
    source = Qemu(sender, devices[0], "-device", f"loader,file=known,addr={MIB},force-raw=on")
    destination = Qemu(receiver, devices[1], "-incoming", "defer")
    source.ask("migrate-set-capabilities",
               capabilities=[{"capability": "rdma-pin-all", "state": pin_all}])
    source.run_past(0)

    uri = f"rdma:{address}:4444"
    destination.ask("migrate-incoming", uri=uri)
    source.ask("migrate", uri=uri)
    source.wait_for_migration()
    destination.wait_for_migration()

    arrived = destination.memory()
    assert differing_pages(arrived[MIB:], known) == []
    assert differing_pages(arrived, source.memory()) == []
    destination.run_past(max(source.counts()))

    for qemu in source, destination:
        qemu.ask("quit")
    finish_both(source.program, destination.program)
    assert source.program.counters["tx_frames"] >= 24 * MIB // FRAME_BYTES
    assert destination.program.counters["rx_frames"] >= 24 * MIB // FRAME_BYTES


@pytest.mark.parametrize("pin_all", [False, True], ids=["by_chunk", "pin_all"])
def test_a_running_guest_migrates(user, pin_all):
    migrate(user, user, "127.0.0.1", pin_all)


def test_a_running_guest_migrates_to_another_machine(network, user_in):
    migrate(*map(user_in, network.pair()), "192.0.2.2", False,
            ["udp,addr=192.0.2.1", "udp,addr=192.0.2.2"])
