# SPDX-License-Identifier: BSD-3-Clause
"""The fixtures of every Python test."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from harness.network import Network
from harness.process import Host


@pytest.fixture(scope="session")
def build():
    """The meson build folder."""
    folder = Path(os.environ.get("UROCE_BUILD", Path(__file__).parents[1] / "build-test"))
    if not (folder / "build.ninja").is_file():
        pytest.fail(f"{folder} is no build folder; use test/run, or set UROCE_BUILD", pytrace=False)
    return folder.resolve()


@pytest.fixture(scope="session")
def perftest(build):
    return build / "app/perftest/uroce-perftest"


@pytest.fixture
def host(tmp_path):
    """Runs commands on this machine."""
    with closing(Host(tmp_path / "host")) as machine:
        yield machine


@pytest.fixture
def network(tmp_path):
    """Makes namespaces, which run commands as `host` does. Skips without root."""
    with closing(Network(tmp_path / "network")) as made:
        yield made
