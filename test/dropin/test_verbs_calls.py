# SPDX-License-Identifier: BSD-3-Clause
"""libibverbs' calls, in programs of our own."""

import pytest

from harness.outcomes import expected_outcomes, parse_outcomes
from harness.user import NO_LOG


@pytest.mark.parametrize("pipelines", [1, 2])
@pytest.mark.parametrize("topic", ["lifetimes", "paths", "refusals", "requests"])
def test_calls(user, stage, topic, pipelines):
    program = user.run(stage.add(f"test/dropin/verbs_{topic}"), device=f"udp,pipelines={pipelines}",
                       env=NO_LOG if topic in ("lifetimes", "requests") else {})
    assert "PASSED" in program.stderr and "uroce: " not in program.stderr


def test_steps_and_requests_have_their_listed_outcomes(user, stage):
    program = user.run(stage.add("test/dropin/outcomes"), 0, device="udp,mtu=1500", env=NO_LOG)
    assert parse_outcomes(program.stdout) == expected_outcomes()
    assert program.stderr.count("a path_mtu of 4096 does not fit") == 1


def test_events(user, stage):
    program = user.run(stage.add("test/dropin/verbs_events"), env=NO_LOG)
    [complaint] = [line for line in program.stderr.splitlines() if line.startswith("uroce: ")]
    assert "PASSED" in program.stderr and "before fork()" in complaint
