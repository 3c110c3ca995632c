# SPDX-License-Identifier: BSD-3-Clause
"""A packet costs no more instructions than it did."""

import pytest

from counting import Column, by_column, complaints, count, read_baseline
from harness.needs import need_program


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    return tmp_path_factory.mktemp("profiles")


@pytest.fixture(scope="module")
def columns(build, profiles):
    need_program("valgrind", "valgrind")
    return count(build, profiles)


@pytest.mark.parametrize("name", ["uroce", "libraries"])
def test_no_count_has_grown_by_a_tenth(columns, name):
    now, before = columns[name], read_baseline()[name]
    if now.depends_on != before.depends_on:
        pytest.skip(f"the baseline is for {before.depends_on}, and this is {now.depends_on}")
    assert not complaints(now, before), "if that is meant, run test/instructions/count --update"


def test_the_columns_add_up_to_callgrinds_total_and_leave_the_simulator_out(columns, profiles):
    assert columns["uroce"].per_packet
    for load in columns["uroce"].per_packet:
        profile = (profiles / load).read_text()
        totals = by_column(profile)
        assert all(totals.values())
        assert f"\ntotals: {sum(totals.values())}\n" in profile
        assert "\nfn=wire_carry\n" not in profile


@pytest.mark.parametrize("now, faults", [
    ({"a": 219.0, "b": 10.0}, 0), ({"a": 220.1, "b": 10.0}, 1), ({"a": 300.0, "b": 60.0}, 2),
    ({"a": 200.0}, 1)])
def test_growth_by_a_tenth_or_a_lost_load_is_a_fault(now, faults):
    assert len(complaints(Column("", now), Column("", {"a": 200.0, "b": 50.0}))) == faults
