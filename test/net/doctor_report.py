# SPDX-License-Identifier: BSD-3-Clause
"""Reading what `uroce doctor` prints."""

import re

from harness.process import Process

FINDING = re.compile(r"^(ok|note|FAIL) +(\w+) +(.*\n(?: +-> .+\n)?)", re.MULTILINE)


class Report:
    """Making one checks what every report owes: advice, a true summary and its exit status."""

    def __init__(self, process: Process) -> None:
        process.wait()
        self._process = process
        self._findings = FINDING.findall(process.stdout)
        verdicts = [verdict for verdict, _, _ in self._findings]
        failed, noted, fine = map(verdicts.count, ("FAIL", "note", "ok"))
        assert process.stdout.endswith(f"\n{failed} failed, {noted} noted, {fine} ok\n"), process
        assert (process.status, process.stderr) == (int(failed > 0), ""), process
        for verdict, _, text in self._findings:
            assert ("-> " in text) == (verdict != "ok"), process

    def __repr__(self) -> str:
        return str(self._process)

    def says(self, verdict: str, topic: str, *phrases: str) -> bool:
        """Whether one finding, with its advice, has all the phrases."""
        return any(found[:2] == (verdict, topic) and all(phrase in found[2] for phrase in phrases)
                   for found in self._findings)

    @property
    def failures(self) -> list[str]:
        """The topic of each."""
        return [topic for verdict, topic, _ in self._findings if verdict == "FAIL"]

    def command(self, topic: str) -> list[str]:
        """The words of the first command that is advised on a topic."""
        advice = "".join(text.partition("-> ")[2] for _, on, text in self._findings if on == topic)
        return str(advice.split("`")[1]).split()
