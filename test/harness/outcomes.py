# SPDX-License-Identifier: BSD-3-Clause
"""The table that test/dropin/outcomes.c prints, and what it should say."""

from pathlib import Path

TABLE = Path(__file__).parents[1] / "dropin/outcomes.txt"


def parse_outcomes(text: str, on_soft_roce: bool = False) -> dict[str, str]:
    """By case. An indented line is Soft-RoCE's outcome for the case above it."""
    outcomes = {}
    case = ""
    for line in text.splitlines():
        if not line.startswith(("#", " ")):
            case, _, outcomes[case] = line.partition(": ")
        elif line.startswith(" ") and on_soft_roce:
            outcomes[case] = line.strip()
    return outcomes


def expected_outcomes(on_soft_roce: bool = False) -> dict[str, str]:
    return parse_outcomes(TABLE.read_text(), on_soft_roce)
