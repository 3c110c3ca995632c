# SPDX-License-Identifier: BSD-3-Clause
"""The end of a device under `uroce run`."""

import pytest

from harness.user import NO_LOG

EAL = "--no-huge -m 256 --no-pci --no-shconf --no-telemetry".split()


def test_closed_and_inherited_devices(user, stage):
    program = user.run(stage.add("test/dropin/closing"), env=NO_LOG)
    [complaint] = [line for line in program.stderr.splitlines() if line.startswith("uroce: ")]
    assert "PASSED" in program.stderr and "before fork()" in complaint


@pytest.mark.parametrize("closes", ["before", "after", "never"])
@pytest.mark.parametrize("mode", ["assisted", "dedicated"])
def test_program_ends_its_own_eal(user, stage, mode, closes):
    program = user.run(stage.add("test/dropin/own_eal"), closes, *EAL,
                       device=f"memif,socket=socket,role=server,addr=192.0.2.1/24,mode={mode}")
    [report] = program.reports
    assert report["address"] == "192.0.2.1"
