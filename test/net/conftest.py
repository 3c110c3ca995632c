# SPDX-License-Identifier: BSD-3-Clause
"""The fixtures that several files of this folder share."""

import pytest

from udp_rig import Rig


@pytest.fixture
def udp(network, stage, user_in):
    """Makes places for the ends of a udp link."""
    return Rig(network, stage, user_in)
