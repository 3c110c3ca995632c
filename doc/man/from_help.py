#!/usr/bin/python3
# SPDX-License-Identifier: BSD-3-Clause
"""from_help.py TEMPLATE PROGRAM: prints a man page that has the program's --help in it.

The template's @HELP@ becomes the synopsis and the description, and @COMMANDS@ a section for each
subcommand. @NAME@ is the file NAME.in beside the template. help2man would reflow the examples.
"""

import re
import subprocess
import sys
from pathlib import Path

# An option or a subcommand, and after a gap what it does.
ENTRY = re.compile(r" {2,6}(-\S+(?: \S+)*|[a-z]+(?=  ))(?:  +(.*))?")


def output_of(*command: str) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def escaped(text: str) -> str:
    for plain, roff in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("^", r"\(ha"), ("`", r"\(ga"):
        text = text.replace(plain, roff)
    return r"\&" + text


def paragraph(lines: list[str]) -> list[str]:
    """Lines at the margin are prose. Indented ones are entries, or else kept as they are."""
    roff = [".PP"]
    in_entry = False
    for line in lines:
        if entry := ENTRY.fullmatch(line):
            roff += [".TP", rf"\fB{escaped(entry[1])}\fR", escaped(entry[2] or "")]
            in_entry = True
        elif in_entry and line.startswith("    "):
            roff.append(escaped(line.strip()))
        elif "  " in line:
            roff += [".EX", escaped(line), ".EE"]
        else:
            roff += [".PP"] * in_entry + [escaped(line)]
            in_entry = False
    return roff


def converted(help_text: str, after_usage: str) -> str:
    """The usage is the first line, with the indented ones that follow it."""
    parts = re.fullmatch(r"usage: (.*\n(?: .*\n)*)\n*((?s:.*))", help_text, re.IGNORECASE)
    if not parts:
        sys.exit(f"--help must begin with 'usage: ', not {help_text[:40]!r}")
    roff = [".nf", *(escaped(line.removeprefix(" " * 7)) for line in parts[1].splitlines()), ".fi",
            *after_usage.splitlines()]
    for text in parts[2].split("\n\n"):
        roff += paragraph(text.splitlines())
    return "\n".join(roff).replace(".EE\n.EX\n", "")


def commands(program: str) -> str:
    listing = output_of(program, "--help").partition("\nCommands")[2].partition("\n\n")[0]
    return "\n".join(f'.SH "UROCE {name.upper()}"\n'
                     + converted(output_of(program, name, "--help"), "")
                     for name in re.findall(r"^  ([a-z]+) ", listing, re.MULTILINE))


def expansion(name: str, template: Path, program: str) -> str:
    if name == "VERSION":
        return output_of(program, "--version").split()[-1]
    if name == "HELP":
        return ".SH SYNOPSIS\n" + converted(output_of(program, "--help"), ".SH DESCRIPTION")
    if name == "COMMANDS":
        return commands(program)
    return template.with_name(f"{name.lower()}.in").read_text().rstrip()


def main(template: Path, program: str) -> None:
    def expand(found: re.Match[str]) -> str:
        return expansion(found[1], template, program)
    print(re.sub(r"@([A-Z]+)@", expand, template.read_text()), end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
