# SPDX-License-Identifier: BSD-3-Clause
"""The README and the getting-started page, followed from a fresh clone by a user other than root.

The README installs with meson, and the other page from the Debian packages, each on a copy of the
machine of its own. The tests of a class take up where the one before stopped.
"""

import os
import re
import shlex
from contextlib import closing
from pathlib import Path

import pytest

from harness.needs import missing_package, need_program, need_root
from harness.process import Host
from newcomer import CLONE, UID, Newcomer
from reader import Reader

TOP = Path(__file__).parents[2]
GREETING = "The target now holds: Hello over RDMA\n"
# The copy of the machine has no network to fetch them from.
TOOLS = ["bash-completion", "ccache", "ethtool", "ibverbs-utils", "iproute2", "man-db", "perftest"]
# There is time for one quick compilation, with the shortcuts of test/tools/common.sh. With the
# packages' flags in both builds, ccache serves the second, whose HOME and locale debhelper sets.
ONE_COMPILATION = f"""export CC='ccache gcc' CCACHE_DIR=~/.cache/ccache
export CCACHE_NOHASHDIR=1 CCACHE_SLOPPINESS=locale
export DEB_CFLAGS_APPEND='-Og -g1 -I{CLONE}/test/tools/lean'
eval "$(make -sf app/packaging/debian/rules --eval 'flags: ; dpkg-buildflags --export=sh' flags)"
"""


def build_dependencies():
    field = re.search(r"^Build-Depends:\n((?: .*\n)+)",
                      (TOP / "app/packaging/debian/control").read_text(), re.MULTILINE)[1]
    return {name.removesuffix("-compat") for name in re.findall(r"^ ([^ ,]+)", field, re.MULTILINE)}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Has a repository of the tree as it is now, with what is not committed yet."""
    need_root()
    git = need_program("git", "git")
    folder = tmp_path_factory.mktemp("home")
    with closing(Host(tmp_path_factory.mktemp("git") / "logs")) as host:
        for package in {*build_dependencies(), *TOOLS}:
            if host.attempt("dpkg-query", "-Wf", "${db:Status-Status}", package).stdout \
                    != "installed":
                missing_package(package)
        host.run(git, "init", "--bare", folder / "origin.git")
        for words in ["add", "--all"], ["commit", "--message=The tree"]:
            host.run(git, "-c", "user.name=Test", "-c", "user.email=test@example.org",
                     f"--git-dir={folder}/origin.git", f"--work-tree={TOP}", *words, cwd=TOP,
                     env={"GIT_CONFIG_GLOBAL": os.devnull})
        host.run("chown", "-R", f"{UID}:{UID}", folder)
    return folder


@pytest.fixture(scope="class")
def newcomer(home, tmp_path_factory):
    with closing(Newcomer(home, tmp_path_factory.mktemp("machine"))) as user:
        user.run(f'[ -d {CLONE} ] || git clone --quiet "file://$HOME/origin.git" {CLONE}')
        assert user.run("type uroce || pkg-config --exists uroce || echo absent") == "absent\n", \
            "uroce is installed on this machine, and would stand in for the one under test"
        yield user


class Installed:
    """What holds however uroce was installed. These run outside the clone."""

    def test_perftest_moves_data(self, newcomer, reader):
        assert '"write_bw"' in newcomer.run("uroce-perftest write_bw --pair -n 100 --verify --json")

    def test_uroce_run_uses_the_installed_libraries(self, newcomer, reader):
        process = newcomer.start("LD_DEBUG=libs uroce run -- ibv_devinfo")
        assert "uroce0" in process.finish()
        loaded = shlex.join(re.findall(r"calling init: (.*liburoce.*)", process.stderr))
        assert {Path(path).parents[-3] / Path(path).name.partition(".")[0]
                for path in newcomer.run(f"realpath {loaded}").split()} == {
            Path(self.home_of_libraries, name) for name in ("liburoce", "liburoce-compat")}

    @pytest.mark.parametrize("compiler", ["cc", "c++"])
    def test_example_builds_with_pkg_config_and_runs(self, newcomer, reader, compiler):
        assert newcomer.run(f"""cp {CLONE}/examples/rdma_write.c .
            {compiler} -Wall -Werror rdma_write.c $(pkg-config --cflags --libs uroce)
            ./a.out""") == GREETING

    @pytest.mark.parametrize("program", ["uroce", "uroce-nvmf", "uroce-perftest"])
    def test_man_and_bash_find_their_files(self, newcomer, reader, program):
        newcomer.run(f"""man --where {program}
            set +e
            . /usr/share/bash-completion/bash_completion
            __load_completion {program} && complete -p {program} | grep -F _uroce""")


class TestFromTheClone(Installed):
    home_of_libraries = "/usr/local"

    @pytest.fixture(scope="class")
    def reader(self, newcomer):
        output = Reader(TOP / "README.md", newcomer, ONE_COMPILATION).follow()
        assert all(figure in output for figure in ("BW average", "MsgRate", "t_typical"))
        assert "uroce0" in output and output.endswith(GREETING)


class TestFromThePackages(Installed):
    home_of_libraries = "/usr/lib"

    @pytest.fixture(scope="class")
    def reader(self, newcomer):
        """After the installation, DPDK has only those drivers that the packages depend on."""
        page = Reader(TOP / "doc/getting-started.md", newcomer, ONE_COMPILATION)
        page.follow(until="Check and measure")
        newcomer.run(r"""
            needed=$(apt-cache depends --recurse --installed --important uroce-tools | grep ^librte)
            sudo rm $(comm -23 <(printf '%s\n' /usr/lib/*/dpdk/pmds-*/* | sort) \
                <(dpkg --listfiles $needed | sort))""")
        return page

    def test_no_development_package_of_dpdk_is_pulled_in(self, newcomer, reader):
        needed = newcomer.run("dpkg-query -Wf '${Depends}' liburoce0 liburoce-dev uroce-tools")
        assert "librte-eal" in needed and "-dev" not in needed

    def test_reference_has_every_function(self, newcomer, reader):
        functions = set(re.findall(r"\t(uroce_\w+);", (TOP / "lib/uroce.map").read_text()))
        listed = newcomer.run("cat /usr/share/doc/uroce/reference/globals_func*.html")
        assert functions and functions <= set(re.findall(r"(uroce_\w+)\(\)", listed))

    def test_rest_of_the_page_works_and_leaves_nothing(self, newcomer, reader):
        output = reader.follow()
        assert output.count("Received 32 bytes") == 2
        assert newcomer.run("find ~ /usr/{bin,include,lib/*-linux-*,share/{doc,man}} "
                            f"-path {CLONE} -prune -o -name '*uroce*' -print") == ""


def test_scripts_agree_on_what_the_build_needs():
    listed = re.search(r"install_missing ((?:.*\\\n)*.*)", (TOP / "perf/quickstart").read_text())
    assert set(listed[1].split()) - {"\\", "build-essential"} \
        == build_dependencies() - {"debhelper", "doxygen"}
    assert build_dependencies() <= set((TOP / "test/packages").read_text().split())
