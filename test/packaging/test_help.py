# SPDX-License-Identifier: BSD-3-Clause
"""--help, --version, the man pages and the completion."""

import re
import shlex
from pathlib import Path

import pytest

from harness.needs import missing_package, need_program

TOP = Path(__file__).parents[2]
PROGRAMS = {"uroce": "app/uroce", "uroce-nvmf": "app/nvmf", "uroce-perftest": "app/perftest"}
SUBCOMMANDS = re.findall(r'^\t\{ "(\w+)",', (TOP / "app/uroce/main.c").read_text(), re.MULTILINE)
COMMANDS = [*PROGRAMS, *(f"uroce {name}" for name in SUBCOMMANDS)]
BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")


@pytest.fixture
def shell(host, build):
    path = ":".join(str(build / folder) for folder in PROGRAMS.values())
    return lambda script: host.run("bash", "-c", script, env={"PATH": f"{path}:/usr/bin:/bin"})


@pytest.fixture
def complete(shell):
    """What bash offers for a tab at the end of a line."""
    if not BASH_COMPLETION.exists():
        missing_package("bash-completion")

    def tab(line):
        words = line.split(" ")
        return set(shell(f"""
            . {BASH_COMPLETION}; . {shlex.quote(str(TOP / "app/packaging/completion.sh"))}
            COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
            COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
            $(complete -p {words[0]} | cut -d' ' -f3) {words[0]}
            printf '%s\\n' "${{COMPREPLY[@]}}" """).split())
    return tab


def options_in(help_text):
    """All that the usage lines or the first column name."""
    places = re.findall(r"^(?:(?:[Uu]sage:| {6}) uroce.*| +-.*?(?=  |$))", help_text, re.MULTILINE)
    options = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", "\n".join(places)))
    assert "--help" in options
    return options


@pytest.mark.parametrize("program", PROGRAMS)
def test_version_is_the_projects(shell, program):
    version = re.search(r"\bversion: '(.*?)'", (TOP / "meson.build").read_text())[1]
    assert shell(f"{program} --version") == f"{program} {version}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(shell, command):
    assert re.search(rf"^  {command}\b", shell(f"{command} --help"), re.MULTILINE)


@pytest.mark.parametrize("command", COMMANDS)
def test_man_page_has_every_word_of_the_help_in_order(shell, host, build, command):
    page = host.attempt(need_program("groff", "groff-base"), "-man", "-ww", "-Tascii", "-P-cbou",
                        "-rLL=200n", build / "doc" / f"{command.split()[0]}.1")
    shown = iter(page.finish().split())
    assert page.stderr == ""
    assert [word for word in shell(f"{command} --help").split()[1:] if word not in shown] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_completion_offers_the_options_of_the_help(shell, complete, command):
    assert complete(f"{command} -") == options_in(shell(f"{command} --help"))


@pytest.mark.parametrize("line, offered", [
    ("uroce ", SUBCOMMANDS),
    ("uroce run -d af", ["af_packet,", "af_xdp,"]),
    ("uroce run -d udp uroce-nv", ["uroce-nvmf"]),
    ("uroce run -- uroce-nvmf --nq", ["--nqn"]),
    ("uroce capture -d ", []),
    ("uroce capture -w /etc/passw", sorted(map(str, Path("/etc").glob("passw*")))),
    ("uroce stat /etc/passw", []),
    ("uroce-perftest --pair wr", ["write_bw", "write_lat"]),
    ("uroce-perftest -s ", []),
    ("uroce-perftest write_bw -d m", ["memif,"]),
    ("uroce-nvmf --nqn nqn.a /etc/passw", sorted(map(str, Path("/etc").glob("passw*")))),
])
def test_completion_knows_its_place(complete, line, offered):
    assert complete(line) == set(offered)
