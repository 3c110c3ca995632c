# SPDX-License-Identifier: BSD-3-Clause
"""For `test/platforms conda`, which installs conda-forge's packages in $CONDA_PREFIX."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from harness.needs import need_program
from harness.user import User, private_loopback


@pytest.fixture(scope="session")
def conda():
    prefix = Path(os.environ.get("CONDA_PREFIX", "/absent"))
    if not (prefix / "lib/libibverbs.so.1").exists():
        pytest.skip("needs the packages that `test/platforms conda` installs")
    return prefix


@pytest.fixture
def user(stage, host, tmp_path):
    """Alone in a network namespace. Root stays root, since nobody else may read its cache."""
    enter = private_loopback(host, need_program("ip", "iproute2"))
    with closing(User(stage, tmp_path / "user", enter, as_root=True)) as made:
        yield made


@pytest.fixture(scope="session")
def linking(conda):
    """What gcc needs to build on those packages, for a program that finds them by its RPATH."""
    return ["-O1", "-D_GNU_SOURCE", "-Wall", "-Werror", f"-I{conda}/include", f"-L{conda}/lib",
            f"-Wl,--disable-new-dtags,-rpath,{conda}/lib"]
