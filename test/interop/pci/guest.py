# SPDX-License-Identifier: BSD-3-Clause
"""A guest with an IOMMU, and NICs for DPDK to drive."""

from dataclasses import dataclass
from pathlib import Path

from harness.network import Namespace
from rxe.image import cached_kernel
from rxe.machine import Machine

MTU = 4200


@dataclass(frozen=True)
class Nic:
    """QEMU's `model`, on a wire to the namespace's `tap`."""

    model: str
    slot: int

    @property
    def id(self) -> str:
        return f"0000:00:{self.slot:02x}.0"

    @property
    def tap(self) -> str:
        return f"tap{self.slot}"


NICS = {
    "vmxnet3": Nic("vmxnet3", 0x10),
    "e1000e": Nic("e1000e", 0x11),
    "virtio": Nic("virtio-net-pci,disable-legacy=on,iommu_platform=on", 0x12),
}


class PciGuest(Machine):
    """Has the NICS, of which the kernel drives vmxnet3 and virtio. modprobe finds any module."""

    def __init__(self, namespace: Namespace, folder: Path, kernel_arguments: str) -> None:
        # DPDK needs SSE4.2, and vfio an IOMMU that remaps interrupts.
        hardware = ["-machine", "q35", "-cpu", "Nehalem",
                    "-device", "intel-iommu,intremap=on,aw-bits=48"]
        for nic in NICS.values():
            namespace.add_tap(nic.tap, MTU)
            hardware += ["-netdev", f"tap,id={nic.tap},ifname={nic.tap},script=no,downscript=no",
                         "-device", f"{nic.model},netdev={nic.tap},addr={nic.slot:x},romfile="]
        super().__init__(namespace, folder, hardware, ["vmxnet3", "dummy"], kernel_arguments)
        self.run("/run/busybox", "sh", "-ec", """
            mkdir -p /lib/modules
            mount --bind "$0/lib/modules" /lib/modules""", cached_kernel())
