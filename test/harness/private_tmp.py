# SPDX-License-Identifier: BSD-3-Clause
"""A /tmp of our own. Outside programs use fixed names there, and trip over what others left."""

import contextlib
import ctypes
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_BIND, MS_REC, MS_SLAVE = 0x1000, 0x4000, 0x80000
MNT_DETACH = 2
TMP = Path("/tmp")

# Not mount(8): a user's right to mount in a namespace of their own ends at an exec.
libc = ctypes.CDLL(None, use_errno=True)


def mount(source: str, target: Path, flags: int, kind: bytes | None = None) -> None:
    if libc.mount(source.encode(), bytes(target), kind, ctypes.c_ulong(flags), None):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(target))


def unshare_mounts() -> bool:
    """False where that is forbidden, as in a container without privilege."""
    uid, gid = os.geteuid(), os.getegid()
    if libc.unshare(CLONE_NEWNS | (CLONE_NEWUSER if uid else 0)):
        return False
    if uid:
        for name, text in (("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"),
                           ("gid_map", f"{gid} {gid} 1")):
            Path("/proc/self", name).write_text(text)
    return not libc.mount(None, b"/", None, ctypes.c_ulong(MS_REC | MS_SLAVE), None)


def entries_named_in(texts: Iterable[object]) -> set[Path]:
    """The folders and links in /tmp that these paths, or lists of paths, lead through."""
    named = {TMP / name for text in texts for name in re.findall(r"/tmp/([^/:\n]+)", str(text))}
    named |= {TMP / entry.resolve().parts[2] for entry in named if TMP in entry.resolve().parents}
    return {entry for entry in named if os.path.isdir(entry)}


@contextlib.contextmanager
def private_tmp(needed: Iterable[object]) -> Iterator[bool]:
    """For this process and all that it starts. Of the real one, only what is `needed` shows."""
    entries = entries_named_in(needed)
    if not unshare_mounts():
        yield False
        return
    links = {entry: entry.readlink() for entry in entries if entry.is_symlink()}
    folders = {entry: os.open(entry, os.O_PATH) for entry in entries - set(links)}
    mount("tmp", TMP, 0, b"tmpfs")
    for entry, target in links.items():
        entry.symlink_to(target)
    for entry, descriptor in folders.items():
        entry.mkdir()
        mount(f"/proc/self/fd/{descriptor}", entry, MS_BIND | MS_REC)
        os.close(descriptor)
    try:
        yield True
    finally:
        libc.umount2(bytes(TMP), MNT_DETACH)
