# SPDX-License-Identifier: BSD-3-Clause
"""The fixtures of the tests that run unmodified programs."""

from contextlib import closing

import pytest

from harness.needs import need_program
from harness.user import User, private_loopback


@pytest.fixture
def user(stage, host, tmp_path):
    """A user other than root, alone in a network namespace that has only loopback."""
    enter = private_loopback(host, need_program("ip", "iproute2"))
    with closing(User(stage, tmp_path / "user", enter)) as made:
        yield made
