# SPDX-License-Identifier: BSD-3-Clause
"""libibverbs' calls, in programs of our own."""

import subprocess

import pytest

from harness.outcomes import expected_outcomes, parse_outcomes
from harness.user import NO_LOG

# They take no device or object, so libibverbs' own serve.
HARMLESS = set("""
    ibv_copy_ah_attr_from_kern ibv_copy_path_rec_from_kern ibv_copy_path_rec_to_kern
    ibv_copy_qp_attr_from_kern ibv_dofork_range ibv_dontfork_range ibv_event_type_str
    ibv_get_sysfs_path ibv_node_type_str ibv_port_state_str ibv_rate_to_mbps ibv_rate_to_mult
    ibv_read_sysfs_file ibv_register_driver ibv_wc_status_str mbps_to_ibv_rate
    mult_to_ibv_rate""".split())


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def public_functions_of(library):
    rows = [line.split() for line in output_of("nm", "-D", "--defined-only", library).splitlines()]
    return {name.partition("@")[0] for _, kind, name in rows
            if kind in "TWi" and "PRIVATE" not in name}


def test_every_function_of_libibverbs_is_ours_or_harmless(stage):
    folder = output_of("pkg-config", "--variable=libdir", "libibverbs").strip()
    theirs = public_functions_of(f"{folder}/libibverbs.so.1")
    assert theirs - public_functions_of(stage.compat) == HARMLESS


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
