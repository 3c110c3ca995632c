# SPDX-License-Identifier: BSD-3-Clause
"""The fixtures of the tests of `uroce stat`, `top` and `capture`."""

import tempfile
from pathlib import Path

import pytest

from ward import Ward


@pytest.fixture
def ward(network, stage):
    """Its runtime directory is like /tmp: any user may make the first folder there."""
    with tempfile.TemporaryDirectory(dir="/tmp") as runtime:
        Path(runtime).chmod(0o1777)
        yield Ward(network.namespace(), stage, Path(runtime))
        network.close()
