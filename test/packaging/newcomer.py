# SPDX-License-Identifier: BSD-3-Clause
"""A user who has sudo, on a copy of this machine that is thrown away afterwards."""

import os
from pathlib import Path
from typing import Any

import pytest

from harness.needs import need_kernel, need_program, need_root
from harness.process import Host, Process, Word, wait_until

UID = 54321
HOME = "/home/newcomer"
CLONE = f"{HOME}/uroce"

# Runs as process 1 of new mount, PID and network namespaces. What is then written to the system's
# folders stays in memory.
SET_UP = f"""
home=$1 layers=$2
mount -t tmpfs layers "$layers"
for folder in etc usr var; do
    mkdir "$layers/$folder" "$layers/$folder.work"
    mount -t overlay overlay "/$folder" \\
        -o "lowerdir=/$folder,upperdir=$layers/$folder,workdir=$layers/$folder.work"
done
mkdir "$layers/home" "$layers/home/newcomer"
mount --bind "$home" "$layers/home/newcomer"
mount --rbind "$layers/home" /home
mount -t tmpfs -o mode=755 run /run
mount -t tmpfs tmp /tmp
ip link set lo up
useradd --uid {UID} --no-create-home --no-log-init --home-dir {HOME} newcomer
printf 'Defaults !fqdn, !use_pty\\nnewcomer ALL=(ALL) NOPASSWD: ALL\\n' >/etc/sudoers.d/newcomer
rm -f /var/lib/man-db/auto-update # indexing every man page takes long
mount -t tmpfs lists /var/lib/apt/lists # there is no network, so apt must know of no newer release
echo ready
exec cat
"""


class Newcomer:
    """`home` is kept, so that one copy of the machine can go on with another's build."""

    def __init__(self, home: Path, scratch: Path) -> None:
        need_root()
        need_program("sudo", "sudo")
        need_kernel("overlay" in Path("/proc/filesystems").read_text(), "overlayfs")
        (scratch / "layers").mkdir()
        os.chown(home, UID, UID)
        self.home = home
        self._outside = Host(scratch / "outside")
        holder = self._outside.start(
            "unshare", "--mount", "--net", "--pid", "--mount-proc", "--kill-child",
            "env", "PATH=/usr/sbin:/usr/bin", "sh", "-ec", SET_UP, "sh", home, scratch / "layers")
        wait_until(lambda: holder.stdout or holder.status is not None, "a copy of the machine")
        if holder.stderr.startswith("unshare:"):
            pytest.skip(f"needs namespaces: {holder.stderr.strip()}")
        assert holder.stdout == "ready\n", holder
        enter: list[Word] = ["nsenter", f"--target={holder.pid}", "--mount", "--net",
                             f"--pid=/proc/{holder.pid}/ns/pid_for_children"]
        self._inside = Host(scratch / "inside", [
            *enter, "setpriv", f"--reuid={UID}", f"--regid={UID}", "--clear-groups",
            "env", "--ignore-environment", f"--chdir={HOME}", f"HOME={HOME}",
            "PATH=/usr/local/bin:/usr/bin:/bin"])

    def start(self, script: str, **options: Any) -> Process:
        """Starts bash in the home folder. Any command that fails ends it."""
        return self._inside.start("bash", "-e", "-o", "pipefail", "-c", script, **options)

    def run(self, script: str, **options: Any) -> str:
        return self.start(script, **options).finish()

    def close(self) -> None:
        self._outside.close()
        self._inside.close()
