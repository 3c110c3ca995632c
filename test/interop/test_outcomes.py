# SPDX-License-Identifier: BSD-3-Clause
"""Soft-RoCE takes and refuses the QP steps and requests that uroce does, but for those listed."""

import pytest

from harness.outcomes import expected_outcomes, parse_outcomes
from rxe.guest import IPV4_GID_INDEX, MTU


@pytest.fixture
def guest_with_usual_mtu(guest):
    guest.run("ip", "link", "set", "eth0", "mtu", 1500)
    yield guest
    for interface in "eth0", "vlan0":
        guest.run("ip", "link", "set", interface, "mtu", MTU)


def test_soft_roce_has_the_outcomes_that_uroce_is_held_to(guest_with_usual_mtu, build):
    output = guest_with_usual_mtu.run(build / "test/dropin/outcomes", IPV4_GID_INDEX)
    assert parse_outcomes(output) == expected_outcomes(on_soft_roce=True)
