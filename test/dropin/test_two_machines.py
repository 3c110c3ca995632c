# SPDX-License-Identifier: BSD-3-Clause
"""Programs on two machines that both use the default device fail, and say what to do."""

import pytest

from harness.needs import need_distinct, need_program

PORT = 18515
CURE = "-d udp,addr=ADDRESS"


@pytest.fixture
def machines(network):
    return network.pair()


@pytest.fixture
def users(machines, user_in):
    made = [user_in(machine) for machine in machines]
    devinfo = need_program("ibv_devinfo", "ibverbs-utils")
    need_distinct([user.run(devinfo).reports[0]["address"] for user in made])
    return made


def assert_names_the_cure(program):
    assert program.wait() != 0
    [line] = [line for line in program.stderr.splitlines() if line.startswith("uroce:")]
    assert CURE in line


# Which ends come so far as to name their peer.
@pytest.mark.parametrize("words, telling", [
    ("ib_write_bw", "server client"), ("ib_write_bw -c UC", "server client"),
    ("ib_write_bw -c XRC", "server client"), ("ib_send_bw -c UD", "client"),
    ("ibv_rc_pingpong -g 0", "server"), ("ibv_ud_pingpong -g 0", "server")])
def test_programs_that_swap_gids(users, words, telling):
    name, *flags = words.split()
    command = [need_program(name, "perftest" if "bw" in name else "ibverbs-utils"), *flags]
    ends = {"server": users[0].serve(*command, port=PORT),
            "client": users[1].start(*command, "192.0.2.1")}
    assert all(end.wait() != 0 for end in ends.values())
    for name in telling.split():
        assert_names_the_cure(ends[name])


def test_cm_client_of_the_machine_or_of_the_address_that_its_server_shows(users):
    rping = need_program("rping", "rdmacm-utils")
    shown = users[0].run(need_program("ibv_devinfo", "ibverbs-utils")).reports[0]["address"]
    for user in users:
        user.serve(rping, "-s")
    for address in "192.0.2.1", shown:
        assert_names_the_cure(users[1].start(rping, "-c", "-a", address, "-C", 1))


@pytest.mark.usefixtures("users")
@pytest.mark.parametrize("transports", ["rc_verbs,ud_verbs", "ud_verbs"])
def test_mpi_job(machines, user_in, stage, transports):
    user = user_in(machines[0], as_root=True)
    shell = user.home / "shell"
    shell.write_text(f"#!/bin/sh\nshift\nexec nsenter --net=/proc/{machines[1].pid}/ns/net "
                     "unshare --uts sh -c \"hostname far; $*\"\n")
    shell.chmod(0o755)
    mpirun = user.attempt(
        need_program("mpirun", "openmpi-bin"), "--allow-run-as-root", "--oversubscribe", "-n", 2,
        "--map-by", "node",
        "--host", "192.0.2.1,192.0.2.2", "--mca", "plm_rsh_agent", shell, "--mca", "pml", "ucx",
        "--mca", "btl", "self", stage.add("test/dropin/allreduce"), env={"UCX_TLS": transports})
    assert mpirun.status != 0 and CURE in mpirun.stderr and "wrong" not in mpirun.stdout
