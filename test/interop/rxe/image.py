# SPDX-License-Identifier: BSD-3-Clause
"""What the guest boots: Debian's kernel, and an initramfs made for the occasion."""

import lzma
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.needs import missing_package, need_program

# Debian 12's own 6.1 predates FLUSH and ATOMIC WRITE.
IS_BOOKWORM = platform.freedesktop_os_release().get("VERSION_CODENAME") == "bookworm"
KERNEL_PACKAGE = "linux-image-6.12-amd64" if IS_BOOKWORM else "linux-image-amd64"
# For the host's files and orders.
BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"]


def output_of(*command: str | Path, cwd: Path | None = None, feed: bytes = b"") -> bytes:
    done = subprocess.run(command, cwd=cwd, input=feed, capture_output=True, timeout=600,
                          env={**os.environ, "LC_ALL": "C"})
    if done.returncode:
        pytest.fail(f"{command} failed: {done.stderr.decode(errors='replace')}", pytrace=False)
    return done.stdout


def download_kernel(folder: Path) -> None:
    """Unpacks the package without installing it. The folder appears complete or not at all."""
    listing = output_of(need_program("apt-cache", "apt"), "depends", "--important",
                        f"?exact-name({KERNEL_PACKAGE})")
    release = re.search(r"Depends: linux-image-(\S+)", listing.decode())
    if not release:
        missing_package(f"{KERNEL_PACKAGE} in apt's lists (run apt-get update; Debian 12 has it in "
                        "bookworm-security)")
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        scratch = Path(name)
        output_of("apt-get", "download", f"linux-image-{release[1]}", cwd=scratch)
        output_of("dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "root")
        if not (scratch / "root/lib").exists():
            (scratch / "root/lib").symlink_to("usr/lib")
        output_of(need_program("depmod", "kmod"), "--basedir", scratch / "root", release[1])
        if not folder.exists():
            (scratch / "root").rename(folder)


def cached_kernel() -> Path:
    """The root of the unpacked package. Delete it to get a newer release."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "uroce"
    cache.mkdir(parents=True, exist_ok=True)
    if not (cache / KERNEL_PACKAGE).exists():
        download_kernel(cache / KERNEL_PACKAGE)
    return cache / KERNEL_PACKAGE


def modules_in_order(root: Path, modules: list[str]) -> list[Path]:
    release = next((root / "lib/modules").iterdir()).name
    plan = output_of(need_program("modprobe", "kmod"), "--config", os.devnull, "--dirname", root,
                     "--set-version", release, "--show-depends", "--all", *modules)
    paths = re.findall(r"^insmod (.+\.ko(?:\.xz)?) *$", plan.decode(), re.MULTILINE)
    # Accelerated variants need instructions that the emulated CPU may lack.
    return [Path(path) for path in dict.fromkeys(paths) if "/kernel/arch/" not in path]


def static_busybox() -> str:
    path = need_program("busybox", "busybox-static")
    if b"/ld-linux" in Path(path).read_bytes()[:4096]:
        missing_package("busybox-static")
    return path


def make_image(folder: Path, modules: list[str]) -> tuple[Path, Path]:
    """Returns the kernel, and an initramfs in the folder that loads the modules as it boots."""
    busybox = static_busybox()
    root = cached_kernel()
    tree = folder / "initramfs"
    (tree / "modules").mkdir(parents=True)
    shutil.copy(busybox, tree / "busybox")
    for script in "init", "agent":
        shutil.copy(Path(__file__).with_name(f"{script}.sh"), tree / script)
        (tree / script).chmod(0o755)
    # Unpacked here, where it is quick.
    for rank, module in enumerate(modules_in_order(root, [*BOOT_MODULES, *modules])):
        packed = module.read_bytes()
        plain = lzma.decompress(packed) if module.suffix == ".xz" else packed
        (tree / f"modules/{rank:03}-{module.name.removesuffix('.xz')}").write_bytes(plain)

    names = "".join(f"{path.relative_to(tree)}\n" for path in sorted(tree.rglob("*")))
    archive = folder / "initramfs.cpio"
    archive.write_bytes(output_of(busybox, "cpio", "-o", "-H", "newc", cwd=tree,
                                  feed=names.encode()))
    return next(root.glob("boot/vmlinuz-*")), archive
