# SPDX-License-Identifier: BSD-3-Clause
"""Counts single test cases for test/run, which passes LABEL STATUS REPORT for each of its runs.

A report is meson's JSON log of cmocka programs that spoke TAP, pytest's JUnit XML, or bare TAP.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree


class Case(NamedTuple):
    outcome: Literal["passed", "failed", "skipped"]
    name: str
    reason: str = ""


def tap_cases(program: str, output: str) -> list[Case]:
    """cmocka's skips carry no reason, so it is the line that the test printed just before."""
    cases, planned, printed = [], 0, ""
    for line in output.splitlines():
        if plan := re.fullmatch(r"1\.\.(\d+)", line):
            planned += int(plan[1])
        elif skip := re.search(r"(?:not )?ok \d+ # SKIP (.*)", line):
            cases.append(Case("skipped", f"{program}: {skip[1]}", printed or "no reason given"))
        elif result := re.search(r"(not )?ok \d+ - (.*)", line):
            cases.append(Case("failed" if result[1] else "passed", f"{program}: {result[2]}"))
        elif not line.startswith("#"):
            printed = line
            continue
        printed = ""
    if len(cases) != planned or not planned:
        cases.append(Case("failed", program, f"reported {len(cases)} of {planned} cases"))
    return cases


def blame(cases: list[Case], name: str, reason: str) -> list[Case]:
    """Adds a failure for a bad ending that no case accounts for, such as a leak found at exit."""
    if any(case.outcome == "failed" for case in cases):
        return cases
    return cases + [Case("failed", name, reason)]


def meson_cases(report: Path) -> Iterator[Case]:
    for line in report.read_text().splitlines():
        program = json.loads(line)
        name = program["name"].split(" / ")[-1]
        cases = tap_cases(name, program["stdout"])
        if program["result"] != "OK":
            cases = blame(cases, name, f"{program['result']}, status {program['returncode']}")
        yield from cases


def junit_cases(report: Path) -> Iterator[Case]:
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname', '').split('.')[-1]}: {case.get('name')}"
        skip = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            yield Case("failed", name)
        elif skip is not None:
            # A whole module's skip has its reason in the text alone.
            whole_module = skip.get("message") == "collection skipped"
            yield Case("skipped", name, (skip.text if whole_module else skip.get("message")) or "")
        elif case.get("name"):  # an interrupted case has none
            yield Case("passed", name)


def bare_tap_cases(report: Path) -> Iterator[Case]:
    yield from tap_cases("check", report.read_text())


def run_cases(status: int, report: Path) -> list[Case]:
    read = {".json": meson_cases, ".tap": bare_tap_cases}.get(report.suffix, junit_cases)
    cases = list(read(report)) if report.exists() else []
    if status:
        return blame(cases, "the run", "timed out" if status == 124 else f"exit status {status}")
    return cases or [Case("failed", "the run", "it ran nothing")]


def main(words: list[str]) -> int:
    counts: Counter[str] = Counter()
    for label, status, report in zip(words[::3], words[1::3], words[2::3], strict=True):
        for outcome, name, reason in run_cases(int(status), Path(report)):
            if outcome != "passed":
                print(f"{outcome.upper()} {label}: {name}" + (f" ({reason})" if reason else ""))
            counts[outcome] += 1
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped")
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
