# SPDX-License-Identifier: BSD-3-Clause
"""Boots a QEMU guest, and runs commands in it."""

import platform
import shlex
import time
from collections.abc import Callable
from pathlib import Path

import pytest

from harness.needs import need_program
from harness.network import Namespace
from harness.process import DEFAULT_LIMIT_S, Process, Word
from rxe.image import make_image

BOOT_LIMIT_S = 180
# Kernel options that suit an emulator. It translates a library anew for each address that it is
# loaded at, and copies far faster with a plain loop than with `rep movs`.
QUICKER = "mitigations=off cryptomgr.notests norandmaps clearcpuid=rep_good"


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


def qemu_command(folder: Path, shared: Path, modules: list[str],
                 kernel_arguments: str) -> list[Word]:
    qemu = need_program("qemu-system-x86_64", "qemu-system-x86")
    kernel, initramfs = make_image(folder, modules)
    export = "local,security_model=none,multidevs=remap"
    return [
        # Emulation works everywhere, also where /dev/kvm is there and does not.
        qemu, "-accel", "tcg", "-m", "1G", "-nodefaults", "-display", "none", "-no-reboot",
        "-kernel", kernel, "-initrd", initramfs,
        # On a busy host, the kernel would take its timer for broken.
        "-append", f"console=ttyS0 quiet panic=-1 no_timer_check {QUICKER} {kernel_arguments}",
        "-virtfs", f"{export},mount_tag=root,path=/,readonly=on",
        "-virtfs", f"{export},mount_tag=shared,path={str(shared).replace(',', ',,')}",
        # The kernel's log goes to QEMU's standard error, and orders to its standard input.
        "-chardev", "file,id=log,path=/dev/stderr,append=on", "-serial", "chardev:log",
        "-chardev", "stdio,id=orders,signal=off",
        "-device", "virtio-serial-pci", "-device", "virtserialport,chardev=orders",
    ]


class Machine:
    """Has the `hardware` that these words ask of QEMU, and no kernel modules but `modules`.

    It sees the host's files as they were when it first looked, and its changes to them stay in its
    own memory. The exception is `shared`, in which its commands start. It ends with the namespace.
    """

    def __init__(self, namespace: Namespace, folder: Path, hardware: list[str], modules: list[str],
                 kernel_arguments: str = "") -> None:
        if platform.machine() != "x86_64":
            pytest.skip("the guest runs this machine's programs, and is an x86-64")
        self.namespace = namespace
        self.shared = folder / "shared"
        self.shared.mkdir()
        self._jobs: list[Job] = []

        qemu, *words = qemu_command(folder, self.shared, modules, kernel_arguments)
        # An IOMMU has to come before every PCI device.
        self._qemu = namespace.start(qemu, *hardware, *words, limit_s=BOOT_LIMIT_S)
        self._qemu.wait_for(lambda: "ready" in self._qemu.stdout, "the guest to boot")

    def start(self, *command: Word, limit_s: float = DEFAULT_LIMIT_S) -> Job:
        stem = self.shared / f"job{len(self._jobs)}"
        self._jobs.append(Job(self._qemu, stem, [str(word) for word in command], limit_s))
        return self._jobs[-1]

    def run(self, *command: Word, limit_s: float = DEFAULT_LIMIT_S) -> str:
        """Runs a command that must succeed, and returns its standard output."""
        return self.start(*command, limit_s=limit_s).finish()

    def kill_jobs(self) -> None:
        for job in self._jobs:
            job.kill()
