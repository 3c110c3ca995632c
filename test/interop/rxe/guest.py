# SPDX-License-Identifier: BSD-3-Clause
"""Boots the guest, and runs commands in it."""

import platform
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from ipaddress import IPv6Address
from pathlib import Path

import pytest

from harness.needs import need_program
from harness.network import Namespace
from harness.process import DEFAULT_LIMIT_S, Process, Word
from rxe.image import make_image

TAP = "tap0"
MTU = 9000
GUEST_ADDRESS = "192.0.2.1"
HOST_ADDRESS = "192.0.2.2"
DEVICE = "rxe0"
# GID 0 is the link-local address.
IPV4_GID_INDEX = 1
VLAN_ID = 7
BOOT_LIMIT_S = 180
# Kernel options that suit an emulator. It translates a library anew for each address that it is
# loaded at, and copies far faster with a plain loop than with `rep movs`.
QUICKER = "mitigations=off cryptomgr.notests norandmaps clearcpuid=rep_good"


@dataclass(frozen=True)
class Subnet:
    """One way to reach the guest. `spec` opens our end of it, with `our_address` as GID 0."""

    interface: str
    guest_address: str
    our_address: str
    prefix: int

    @property
    def spec(self) -> str:
        if self.our_address == HOST_ADDRESS:  # shared with the namespace's kernel
            return f"af_packet,iface={TAP}"
        tag = "" if self.interface == "eth0" else f",vlan={VLAN_ID}"
        return f"af_packet,iface={TAP},addr={self.our_address}/{self.prefix}{tag}"


SUBNETS = {
    "ipv4": Subnet("eth0", GUEST_ADDRESS, HOST_ADDRESS, 24),
    "ipv6": Subnet("eth0", "2001:db8::1", "2001:db8::2", 64),
    "vlan": Subnet("vlan0", "198.51.100.1", "198.51.100.2", 24),
    "vlan6": Subnet("vlan0", "2001:db8:7::1", "2001:db8:7::2", 64),
}


class Job:
    """A command in the guest, with the manners of a harness Process."""

    def __init__(self, qemu: Process, stem: Path, command: list[str], limit_s: float) -> None:
        self._qemu = qemu
        self._stem = stem
        self._command = shlex.join(command)
        self._deadline = time.monotonic() + limit_s
        stem.with_suffix(".sh").write_text(f"exec {self._command}\n")
        qemu.write(f"start {stem.name}\n")

    def _read(self, suffix: str) -> str:
        path = self._stem.with_suffix(suffix)
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def stdout(self) -> str:
        return self._read(".out")

    @property
    def stderr(self) -> str:
        return self._read(".err")

    @property
    def status(self) -> int | None:
        """None while it runs; 128 plus the signal if one ended it."""
        text = self._read(".status")
        return int(text) if text.endswith("\n") else None

    def __str__(self) -> str:
        return (f"guest$ {self._command}\n{self.stdout[-4000:]}{self.stderr[-4000:]}"
                f"[status {self.status}]")

    def write(self, line: str) -> None:
        """Only once the job has shown that it runs."""
        self._qemu.write(f"tell {self._stem.name} {line}")

    def wait_for(self, condition: Callable[[], object], what: str) -> None:
        """Fails if the job ends, or its time does, before the condition holds."""
        while True:
            over = self.status is not None or time.monotonic() > self._deadline
            if condition():
                return
            if self._qemu.status is not None:
                pytest.fail(f"the guest has stopped\n{self}\n{self._qemu}")
            if over:
                pytest.fail(f"waited in vain for {what}\n{self}")
            time.sleep(0.002)

    def wait(self) -> int:
        """Returns its status. Fails the test past the time limit."""
        self.wait_for(lambda: self.status is not None, "its end")
        return int(self._read(".status"))

    def finish(self) -> str:
        """Waits for success, and returns the standard output."""
        if self.wait():
            pytest.fail(str(self))
        return self.stdout

    def kill(self) -> None:
        """Ends it and its children."""
        if self.status is None:
            self._deadline = time.monotonic() + DEFAULT_LIMIT_S
            self._qemu.write(f"kill {self._stem.name}\n")
            self.wait()


def qemu_command(folder: Path, shared: Path) -> list[Word]:
    qemu = need_program("qemu-system-x86_64", "qemu-system-x86")
    kernel, initramfs = make_image(folder)
    export = "local,security_model=none,multidevs=remap"
    return [
        # Emulation works everywhere, also where /dev/kvm is there and does not.
        qemu, "-accel", "tcg", "-m", "1G", "-nodefaults", "-display", "none", "-no-reboot",
        "-kernel", kernel, "-initrd", initramfs,
        "-append", f"console=ttyS0 quiet panic=-1 {QUICKER}",
        "-virtfs", f"{export},mount_tag=root,path=/,readonly=on",
        "-virtfs", f"{export},mount_tag=shared,path={str(shared).replace(',', ',,')}",
        # The kernel's log goes to QEMU's standard error, and orders to its standard input.
        "-chardev", "file,id=log,path=/dev/stderr,append=on", "-serial", "chardev:log",
        "-chardev", "stdio,id=orders,signal=off",
        "-device", "virtio-serial-pci", "-device", "virtserialport,chardev=orders",
        # Without the virtio header there are no offloads: the tap carries what a cable would.
        "-netdev", f"tap,id=wire,ifname={TAP},script=no,downscript=no,vnet_hdr=off",
        "-device", "virtio-net-pci,netdev=wire,romfile=",
    ]


class Guest:
    """Has DEVICE at GUEST_ADDRESS, on a wire to the namespace's TAP at HOST_ADDRESS.

    DEVICE is also on the other SUBNETS, where the namespace's kernel has no address.

    It sees the host's files as they were when it first looked, and its changes to them stay in its
    own memory. The exception is `shared`, in which its commands start. It ends with the namespace.
    """

    def __init__(self, namespace: Namespace, folder: Path) -> None:
        if platform.machine() != "x86_64":
            pytest.skip("the guest runs this machine's programs, and is an x86-64")
        need_program("rdma", "iproute2")
        self.namespace = namespace
        self.shared = folder / "shared"
        self.shared.mkdir()
        self._jobs: list[Job] = []

        namespace.add_tap(TAP, MTU)
        namespace.add_address(TAP, f"{HOST_ADDRESS}/24")
        self._qemu = namespace.start(*qemu_command(folder, self.shared), limit_s=BOOT_LIMIT_S)
        self._qemu.wait_for(lambda: "ready" in self._qemu.stdout, "the guest to boot")
        self._configure()

    def _configure(self) -> None:
        additions = "\n".join(f"ip address add {net.guest_address}/{net.prefix} dev {net.interface}"
                              for net in SUBNETS.values())
        # The kernel makes GIDs in the background, in the order of the addresses.
        last = IPv6Address([*SUBNETS.values()][-1].guest_address).exploded
        self._gids = [IPv6Address(line) for line in self.run("sh", "-ec", f"""
            echo 0 | tee /proc/sys/net/ipv6/conf/*/accept_dad >/dev/null
            ip link set lo up
            ip link set eth0 mtu {MTU} up
            rdma link add {DEVICE} type rxe netdev eth0
            ip link add link eth0 name vlan0 type vlan id {VLAN_ID}
            echo 1 >/proc/sys/net/ipv6/conf/vlan0/addr_gen_mode
            ip link set vlan0 up
            {additions}
            ip address add fe80::1/64 dev vlan0 # late, for its GID; neighbour probes need one
            cd /sys/class/infiniband/{DEVICE}/ports/1/gids
            until grep -q {last} ?; do sleep 0.05; done
            cat ?""").split()]

    def gid_index(self, subnet: Subnet) -> int:
        address = subnet.guest_address
        return self._gids.index(IPv6Address(address if ":" in address else f"::ffff:{address}"))

    def start(self, *command: Word, limit_s: float = DEFAULT_LIMIT_S) -> Job:
        stem = self.shared / f"job{len(self._jobs)}"
        self._jobs.append(Job(self._qemu, stem, [str(word) for word in command], limit_s))
        return self._jobs[-1]

    def run(self, *command: Word, limit_s: float = DEFAULT_LIMIT_S) -> str:
        """Runs a command that must succeed, and returns its standard output."""
        return self.start(*command, limit_s=limit_s).finish()

    def _wait_until(self, command: str, server: Job, what: str) -> None:
        probe = self.start("/run/busybox", "sh", "-c", f"until {command}; do sleep 0.05; done")
        deadline = time.monotonic() + DEFAULT_LIMIT_S
        while probe.status is None:
            if server.status is not None or time.monotonic() > deadline:
                pytest.fail(f"waited in vain for {what}\n{server}")
            time.sleep(0.01)

    def wait_for_listener(self, server: Job, port: int) -> None:
        """Waits for a TCP listener without connecting to it. Fails if the server ends first."""
        self._wait_until(f"grep -q ':{port:04X} 0*:0000 0A' /proc/net/tcp*", server,
                         f"a listener on TCP port {port}")

    def wait_for_cm_listener(self, server: Job, port: int) -> None:
        """The same for a listener of rdma_cm."""
        self._wait_until(f"rdma resource show cm_id | grep -q 'LISTEN.*:{port} '", server,
                         f"a listener on rdma_cm's port {port}")

    def kill_jobs(self) -> None:
        for job in self._jobs:
            job.kill()
