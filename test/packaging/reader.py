# SPDX-License-Identifier: BSD-3-Clause
"""Follows a page of the manual as its reader would.

A `sh` block is typed into one shell, a line at a time. A `c` block is saved under the name that
comes last before it. Each line of a `text` block must be in the output of the commands before it.
"""

import re
import shlex
from pathlib import Path

from newcomer import CLONE, Newcomer

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)
# Builds take minutes on a busy machine.
LIMIT_S = 900
# A person lets a server come up. Those on these pages listen on TCP port 18515, in any namespace.
AWAIT_SERVER = """servers+=($!)
until grep -qs ':4853 0*:0000 0A' /proc/[0-9]*/net/tcp*; do kill -0 $!; sleep 0.05; done"""
AWAIT_ENDS = 'for server in "${servers[@]}"; do wait "$server"; done; servers=()'


def typed(line: str) -> str:
    """`set -e` lets the left side of && fail, hence the test of the status."""
    if line.startswith("test/run "):
        return "test/run --help"  # the real one is running this
    return f"{line}\n{AWAIT_SERVER if line.endswith('&') else '(exit $?)'}"


class Reader:
    def __init__(self, page: Path, newcomer: Newcomer, prelude: str) -> None:
        """`prelude` is run at the start of each shell."""
        self._newcomer = newcomer
        self._prelude = f"cd {CLONE}\n{prelude}\n"
        text = page.read_text()
        assert not re.search(r"^(    |\t|~~~| +```)", BLOCK.sub("", text), re.MULTILINE), \
            f"{page} has code outside a ``` block, which would not be run"
        self._unread = re.split(r"^(?=## )", text, flags=re.MULTILINE)

    def follow(self, until: str | None = None) -> str:
        """Goes on to the heading, or else to the end, and returns the output."""
        headings = [section.partition("\n")[0] for section in self._unread]
        count = headings.index(f"## {until}") if until else len(headings)
        sections, self._unread = self._unread[:count], self._unread[count:]
        return "".join(map(self._follow_section, sections))

    def _follow_section(self, section: str) -> str:
        script = []
        shown: list[tuple[int, str]] = []
        typed_blocks = 0
        for block in BLOCK.finditer(section):
            language, body = block.groups()
            if language == "sh":
                script += [*map(typed, filter(None, body.splitlines())), AWAIT_ENDS, r"printf '\0'"]
                typed_blocks += 1
            elif language == "c":
                name = re.findall(r"`(\w+\.c)`", section[:block.start()])[-1]
                script.append(f"printf %s {shlex.quote(body)} >{name}")
            else:
                assert language == "text", f"no way to try a ```{language} block"
                shown += [(typed_blocks - 1, line) for line in body.splitlines()]
        if not script:
            return ""
        outputs = self._newcomer.run(self._prelude + "set -v\n" + "\n".join(script),
                                     limit_s=LIMIT_S).split("\0")
        for index, line in shown:
            assert " ".join(line.split()) in " ".join(outputs[index].split())
        return "".join(outputs)
