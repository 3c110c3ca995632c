# SPDX-License-Identifier: BSD-3-Clause
"""The guest with Soft-RoCE."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import IPv6Address
from pathlib import Path

import pytest

from harness.needs import need_program
from harness.network import Namespace
from harness.process import DEFAULT_LIMIT_S
from rxe.machine import Job, Machine

TAP = "tap0"
MTU = 9000
GUEST_ADDRESS = "192.0.2.1"
HOST_ADDRESS = "192.0.2.2"
DEVICE = "rxe0"
# GID 0 is the link-local address.
IPV4_GID_INDEX = 1
VLAN_ID = 7
MODULES = ["virtio_net", "8021q", "crc32_generic", "ib_uverbs", "rdma_rxe", "rdma_ucm", "nvme_rdma",
           "crc32c_generic", "ext4", "ib_iser", "sd_mod"]
# Without the virtio header there are no offloads: the tap carries what a cable would.
WIRE = ["-netdev", f"tap,id=wire,ifname={TAP},script=no,downscript=no,vnet_hdr=off",
        "-device", "virtio-net-pci,netdev=wire,romfile="]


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


class Guest(Machine):
    """Has DEVICE at GUEST_ADDRESS, on a wire to the namespace's TAP at HOST_ADDRESS.

    DEVICE is also on the other SUBNETS, where the namespace's kernel has no address.
    """

    def __init__(self, namespace: Namespace, folder: Path, options: Sequence[str] = ()) -> None:
        """`options` are further words for QEMU."""
        need_program("rdma", "iproute2")
        namespace.add_tap(TAP, MTU)
        namespace.add_address(TAP, f"{HOST_ADDRESS}/24")
        super().__init__(namespace, folder, [*options, *WIRE], MODULES)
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
