# SPDX-License-Identifier: BSD-3-Clause
"""However a program finds libibverbs and librdmacm, and whatever their age, it gets ours."""

import errno
import shutil
from pathlib import Path

import pytest

from harness.exports import functions_of, public_rdma_functions

REFUSED = f"{errno.EOPNOTSUPP}, EOPNOTSUPP"
FUTURE_OUTCOMES = f"""\
ibv_query_novelty(context): {REFUSED}
kept(context): {REFUSED}
ibv_create_novelty(context): 0, EOPNOTSUPP
ibv_export_novelty_fd(context): -1, EOPNOTSUPP
rdma_create_novelty(context): -1, EOPNOTSUPP
unknown
"""


@pytest.fixture
def libdir(host):
    return Path(host.run("pkg-config", "--variable=libdir", "libibverbs").strip())


@pytest.fixture
def loader(stage):
    return stage.add("test/dropin/loader")


@pytest.fixture
def future(stage):
    for name in "lazy", "eager", "loader", "libplugin.so":
        stage.add(f"test/dropin/future/{name}")
    return stage.add("test/dropin/future/libibverbs.so.1").parent


def test_we_export_every_function_of_the_installed_libraries_with_its_version(stage, libdir):
    assert not public_rdma_functions(libdir) - functions_of(stage.compat)


@pytest.mark.parametrize("name", ["libibverbs.so.1", "libibverbs.so", "librdmacm.so.1",
                                  "{libdir}/libibverbs.so.1", "/absent/libibverbs.so.1"])
def test_dlopen_finds_the_device_and_the_newest_calls(user, loader, libdir, name):
    program = user.run(loader, name.format(libdir=libdir), "device", "ibv_alloc_dmah@IBVERBS_1.15")
    assert (program.stdout, program.stderr) == ("uroce0\n0, EOPNOTSUPP\n", "")


def test_dlopen_of_a_copy_in_a_wheel_finds_the_device(user, loader, libdir):
    shutil.copy(libdir / "libibverbs.so.1", user.home / "libibverbs-1a2b3c4d.so.1.14")
    assert user.run(loader, "./libibverbs-1a2b3c4d.so.1.14", "device").stdout == "uroce0\n"


def test_handle_of_libmlx5_leads_to_us_once_libibverbs_is_loaded(user, loader):
    program = user.run(loader, "libmlx5.so.1", "device", env={"LD_PRELOAD": "libibverbs.so.1"})
    assert program.stdout == "uroce0\n"


@pytest.mark.parametrize("steps", [["libibverbs.so.2"], ["libabsent.so"],
                                   ["libibverbs.so.1", "ibv_absent"]], ids=" ".join)
def test_what_does_not_exist_is_not_found(user, loader, steps):
    program = user.attempt(loader, *steps)
    assert program.status == 1 and steps[-1] in program.stderr


def test_words_and_rates_are_those_of_libibverbs(user, loader):
    command = loader, "libibverbs.so.1", "words"
    assert user.run(*command).stdout == user.plain.run(*command)


def test_version_1_0_has_no_device(user, loader):
    program = user.run(loader, "libibverbs.so.1", "old", "ibv_open_device@IBVERBS_1.0")
    assert program.stdout == "0, empty\n0, EOPNOTSUPP\n"


@pytest.mark.parametrize("command", [["lazy"], ["eager"], ["loader", "libplugin.so", "main"],
                                     ["loader", "$ORIGIN/libplugin.so", "main"]], ids=" ".join)
def test_calls_of_the_future_are_refused(user, future, command):
    program = user.run(future / command[0], *command[1:])
    assert (program.stdout, program.stderr) == (FUTURE_OUTCOMES, "")


def test_dlopen_finds_a_future_library_by_runpath_and_its_calls_are_refused(user, future):
    program = user.run(future / "loader", "libibverbs.so.1", "device", "ibv_query_novelty",
                       "ibv_create_novelty@IBVERBS_1.99")
    assert program.stdout == f"uroce0\n{REFUSED}\n0, EOPNOTSUPP\n"
