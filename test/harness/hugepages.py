# SPDX-License-Identifier: BSD-3-Clause
"""Borrowing 2 MiB hugepages from the machine."""

import fcntl
import os
import subprocess
from pathlib import Path

import pytest

from harness.needs import need_kernel, need_root

FOLDER = Path("/sys/kernel/mm/hugepages/hugepages-2048kB")
SETTING = FOLDER / "nr_hugepages"


def persistent() -> int:
    """Pages that were in use when the pool last shrank are surplus, and go when they are freed."""
    return int(SETTING.read_text()) - int((FOLDER / "surplus_hugepages").read_text())


class Hugepages:
    def __init__(self) -> None:
        need_root()
        need_kernel(os.access(SETTING, os.W_OK), "2 MiB hugepages that can be reserved")
        # Two test runs at once would each restore the other's number.
        self._lock = SETTING.open()
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        self._before = persistent()
        # It restores the number when its input ends: even if we are killed, and under the lock.
        self._restorer = subprocess.Popen(
            ["sh", "-c", 'cat; echo "$1" >"$2"', "sh", str(self._before), SETTING],
            stdin=subprocess.PIPE, pass_fds=[self._lock.fileno()], start_new_session=True)

    def add(self, count: int) -> None:
        SETTING.write_text(str(self._before + count))
        if persistent() < self._before + count:
            pytest.skip(f"needs unfragmented memory for {count} hugepages")

    def take_all_away(self) -> None:
        """Processes keep the pages that they have."""
        self.add(0)
        if any(int(path.read_text()) for path in FOLDER.parent.glob("*/free_hugepages")):
            pytest.skip("needs a machine without hugepages of its own")

    def close(self) -> None:
        self._restorer.communicate()
        self._lock.close()
        assert self._restorer.returncode == 0, f"could not restore {SETTING}"
