# SPDX-License-Identifier: BSD-3-Clause
"""The functions that libraries export."""

import subprocess
from pathlib import Path


def functions_of(library: Path) -> set[str]:
    """Each as name@@version, or as name@version if new programs do not link to that one."""
    listing = subprocess.run(["nm", "-D", "--defined-only", library], check=True,
                             capture_output=True, text=True).stdout
    return {name for _, kind, name in map(str.split, listing.splitlines()) if kind in "TWi"}


def public_rdma_functions(folder: Path) -> set[str]:
    """Those of the folder's libibverbs and librdmacm."""
    return {name for library in ("libibverbs.so.1", "librdmacm.so.1")
            for name in functions_of(folder / library) if "PRIVATE" not in name}
