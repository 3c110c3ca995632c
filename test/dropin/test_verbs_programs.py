# SPDX-License-Identifier: BSD-3-Clause
"""Debian's programs that exchange their addresses over TCP."""

import re

import pytest

from harness.needs import need_program

PORT = 18515
ROUNDS = 20
PERFTESTS = [f"ib_{verb}_{figure}" for verb in ("send", "write", "read", "atomic")
             for figure in ("bw", "lat")]


def utility(name):
    return need_program(name, "ibverbs-utils")


def run_pair(user, *command):
    """Each round of the program must have crossed uroce, without a complaint or a failed QP."""
    server, client = user.pair(command, [*command, "127.0.0.1"], port=PORT)
    assert client.counters["tx_frames"] >= ROUNDS and server.counters["rx_frames"] >= ROUNDS
    assert not server.counters["qp_failures"] + client.counters["qp_failures"]
    assert "uroce:" not in server.stderr + client.stderr
    return server, client


def test_devinfo(user):
    program = user.run(utility("ibv_devinfo"), "-v")
    text, address = program.stdout, program.reports[0]["address"]
    fields = dict(re.findall(r"^\s*([^:\n]+):\t+(.+)$", text, re.MULTILINE))
    assert fields["hca_id"] == "uroce0"
    assert fields["state"].startswith("PORT_ACTIVE") and fields["link_layer"] == "Ethernet"
    assert fields["GID[  0]"] == f"::ffff:{address}, RoCE v2" and "GID[  1]" not in fields
    # A locally administered OUI is no vendor's.
    assert int(fields["vendor_id"], 16) >> 16 & 3 == 2
    devices = user.run(utility("ibv_devices"), device=address)
    assert fields["node_guid"].replace(":", "") in devices.stdout


def test_asyncwatch_hears_the_port_go_and_come(network, user_in):
    near, far = network.pair()
    watch = user_in(near).start(utility("ibv_asyncwatch"), device="udp,addr=192.0.2.1")
    watch.wait_for_output("async event FD")
    for state, event in ("down", "IBV_EVENT_PORT_ERR (10)"), ("up", "IBV_EVENT_PORT_ACTIVE (9)"):
        far.ip("link", "set", "veth0", state)
        watch.wait_for_output(f"{event}, port 1")


@pytest.mark.parametrize("command", ["rc", "uc", "ud", "srq", "rc -e", "rc -N", "rc -t"])
def test_pingpong(user, command):
    kind, *options = command.split()
    server, client = run_pair(user, utility(f"ibv_{kind}_pingpong"), "-g", 0, "-c", "-n", ROUNDS,
                              *options)
    assert f"{ROUNDS} iters in" in client.stdout and "invalid data" not in server.stdout


def test_xrc_pingpong(user):
    for end in run_pair(user, utility("ibv_xsrq_pingpong"), "-g", 0, "-n", ROUNDS):
        assert "success" in end.stdout


@pytest.mark.parametrize("options", [[], ["-g", 1]], ids=["no-gid", "empty-gid"])
def test_address_without_a_gid_draws_a_hint(user, options):
    pingpong = [utility("ibv_rc_pingpong"), *options]
    server = user.serve(*pingpong, port=PORT)
    assert user.attempt(*pingpong, "127.0.0.1").status and server.wait()
    [hint] = [line for line in server.stderr.splitlines() if line.startswith("uroce: ")]
    assert "-g 0" in hint


@pytest.mark.parametrize("command", [
    *PERFTESTS, "ib_send_bw -c UD -l 10", "ib_send_bw --use-srq -e -q 2", "ib_write_bw -c XRC -b",
    "ib_write_lat -c UC -I 64"])
def test_perftest(user, command):
    name, *options = command.split()
    _, client = run_pair(user, need_program(name, "perftest"), "-F", "-n", ROUNDS, *options)
    assert re.search(r"#iterations.*\n +\d+ +[24]0 +\d", client.stdout)
