# SPDX-License-Identifier: BSD-3-Clause
"""uroce-perftest on af_packet against Debian's perftest on Linux Soft-RoCE, in both roles."""

import json
import re

import pytest

from harness.needs import need_program
from harness.process import finish_both
from rxe.guest import DEVICE, GUEST_ADDRESS, HOST_ADDRESS, SUBNETS, TAP

PORT = 18515
# All sizes up to 8 MiB take the guest 20 s of a core, which it shares with other tests.
LIMIT_S = 180
ALL_SIZES = [2 ** power for power in range(1, 24)]
MULTICAST = "-n 20 -g -M 0:0:0:0:0:0:0:0:0:0:255:255:239:1:2:3"
# Any of these would mean that the two stacks disagree about the protocol.
DISAGREEMENTS = {"drop_bad_icrc", "drop_bad_length", "drop_bad_response", "drop_invalid_request",
                 "drop_access_denied", "drop_unknown_opcode", "drop_wrong_source",
                 "drop_bad_qkey", "drop_bad_pkey", "drop_wrong_transport", "drop_bad_receive",
                 "rx_fatal_naks", "tx_fatal_naks"}

both_roles = pytest.mark.parametrize("role", ["client", "server"])


@pytest.fixture
def start(guest, neighbour, perftest):
    """Starts both ends, the server first, and returns ours and the stock one."""
    def start_ends(role, test, flags, our_flags="", subnet="ipv4"):
        net = SUBNETS[subnet]
        ours = [perftest, test, "-d", net.spec, "--json", "--counters",
                *flags.split(), *our_flags.split()]
        # An emulated guest can pause for longer than the default timeout allows.
        ours += ["-u", 18]
        stock = [need_program(f"ib_{test}", "perftest"), "-d", DEVICE, "-x", guest.gid_index(net),
                 "-F", "-u", 18, *flags.split()]
        uses_cm = {"-R", "-z"} & {*flags.split()}
        if role == "client":
            server = guest.start(*stock, limit_s=LIMIT_S)
            (guest.wait_for_cm_listener if uses_cm else guest.wait_for_listener)(server, PORT)
            return neighbour.start(*ours, GUEST_ADDRESS, limit_s=LIMIT_S), server
        server = neighbour.start(*ours, limit_s=LIMIT_S)
        if uses_cm:
            server.wait_for_output("Waiting for client")
        else:
            server.wait_for_listener(PORT)
        return server, guest.start(*stock, HOST_ADDRESS, limit_s=LIMIT_S)
    return start_ends


@pytest.fixture
def run(start):
    """Runs a test to its end. Returns our results, and the rows of the stock table."""
    def run_ends(role, test, flags, subnet="ipv4"):
        ours, stock = start(role, test, flags, subnet=subnet)
        finish_both(ours, stock)
        *results, last = map(json.loads, ours.stdout.splitlines())
        only_listens = (role, test) == ("server", "send_bw") and results[0]["connection"] != "RC"
        assert last["counters"]["rx_frames"] and (only_listens or last["counters"]["tx_frames"])
        assert not DISAGREEMENTS & last["counters"].keys(), ours
        assert all(result["mmsg_per_s"] > 0 for result in results), ours
        rows = [[float(cell) for cell in line.split()] for line in stock.stdout.splitlines()
                if re.match(r" \d+ ", line)]
        return results, rows
    return run_ends


def shapes(results):
    return [(result["size"], result["iterations"]) for result in results]


def row_shapes(rows):
    return [(row[0], row[1]) for row in rows]


@both_roles
@pytest.mark.parametrize("verb", ["write", "read", "send", "atomic"])
def test_bandwidth_passes_and_both_ends_report_it(run, role, verb):
    size = 8 if verb == "atomic" else 65536
    results, rows = run(role, f"{verb}_bw", "-n 50 -m 1024")
    assert shapes(results) == row_shapes(rows) == [(size, 50)]
    assert results[0]["mtu"] == 1024
    if verb != "send":  # the server shows the client's figure
        assert rows[0][4] == pytest.approx(results[0]["mmsg_per_s"], abs=1e-6)


@both_roles
@pytest.mark.parametrize("verb", ["write", "read", "send", "atomic"])
def test_latency_passes_and_the_measuring_ends_report_it(run, role, verb):
    measured = [(8 if verb == "atomic" else 2, 50)]
    is_ping_pong = verb in ("write", "send")
    results, rows = run(role, f"{verb}_lat", "-n 50")
    assert shapes(results) == (measured if is_ping_pong or role == "client" else [])
    assert row_shapes(rows) == (measured if is_ping_pong or role == "server" else [])


# perftest takes no fewer than 5 iterations. On UD the sizes end at the MTU, which is far quicker.
@pytest.mark.parametrize("role, test, flags, largest", [
    ("client", "write_bw", "-b", 2 ** 23),
    ("server", "send_bw", "-c UD", 4096),
    ("client", "write_lat", "", 2 ** 23),
])
def test_all_sizes_pass_at_mtu_4096(run, role, test, flags, largest):
    results, rows = run(role, test, f"-a -n 5 -m 4096 {flags}")
    expected = [(size, 5) for size in ALL_SIZES if size <= largest]
    assert shapes(results) == row_shapes(rows) == expected
    assert results[0]["mtu"] == 4096


@pytest.mark.parametrize("role, test, flags, size, iterations", [
    ("server", "write_bw", "-b -q 3 -s 5001 -n 40", 5001, 120),
    ("client", "read_bw", "-b -q 2 -o 4 -s 100000 -m 4096 -n 20", 100000, 40),
    ("client", "send_bw", "-b -q 2 -s 300 -m 256 -t 8 -r 16 -n 96", 300, 192),
    ("server", "atomic_bw", "-b -A CMP_AND_SWAP -n 100", 8, 100),
    ("client", "write_bw", "-s 8 -l 32 -Q 16 -n 320", 8, 320),
    ("server", "write_bw", "-s 100 -l 8 -Q 4 -n 320", 100, 320),
    ("client", "write_bw", "-c UC -s 9000 -n 20", 9000, 20),
])
def test_flags_mean_the_same_at_both_ends(run, role, test, flags, size, iterations):
    results, rows = run(role, test, flags)
    assert shapes(results) == row_shapes(rows) == [(size, iterations)]


# Each burst fits the tap's queue and the receives, since a stock receiver waits for every message.
@both_roles
@pytest.mark.parametrize("test, flags, subnet, size, iterations", [
    ("send_bw", "-c UC -s 9000", "ipv4", 9000, 20),
    ("write_lat", "-c UC -s 5000", "vlan6", 5000, 20),
    ("send_bw", "-c UD -m 2048 -b", "ipv6", 2048, 20),
    ("send_lat", "-c UD -e", "vlan", 2, 20),
    # A stock sender takes at most 16 completions per event, and would sleep on the rest for ever.
    ("send_bw", "--use-srq -q 2 -Q 10 -e -s 5000", "vlan", 5000, 40),
    ("read_bw", "--ipv6 -s 9000", "ipv6", 9000, 20),
])
def test_other_transports_and_networks_deliver_every_message(run, role, test, flags, subnet, size,
                                                             iterations):
    results, rows = run(role, test, f"-n 20 {flags}", subnet)
    assert shapes(results) == row_shapes(rows) == [(size, iterations)]


@pytest.mark.parametrize("role, test, flags", [
    ("client", "write_bw", "-t 16"),
    ("server", "send_bw", "-t 16"),
    ("client", "send_bw", "-t 16 -b"),
    ("server", "write_lat", ""),
    ("client", "send_lat", ""),
])
def test_a_timed_run_ends_at_both_ends(run, role, test, flags):
    results, rows = run(role, test, f"-D 1 -s 1024 {flags}")
    assert [result["size"] for result in results] == [row[0] for row in rows] == [1024]
    assert results[0]["iterations"] > 0 and rows[0][1] > 0


@pytest.mark.parametrize("role, test, flags, size, iterations", [
    ("server", "write_bw", "-R -q 3 -b -T 104 -s 5000", 5000, 60),
    ("client", "read_bw", "-R -q 2 -b -s 5000", 5000, 40),
    ("server", "atomic_bw", "-R", 8, 20),
    ("client", "send_bw", "-R -c UD -q 2 -b", 4096, 40),
    ("client", "write_lat", "-R", 2, 20),
    ("server", "send_lat", "-R -c UD", 2, 20),
    ("client", "send_bw", "-z -c UC -s 5000", 5000, 20),
])
def test_the_connection_manager_stands_in_for_tcp(run, role, test, flags, size, iterations):
    results, rows = run(role, test, f"-n 20 {flags}")
    assert shapes(results) == row_shapes(rows) == [(size, iterations)]


def test_linux_tells_of_a_killed_end_through_the_connection_manager(start, guest):
    def frames():
        return guest.namespace.link(TAP)["stats64"]["rx"]["packets"]
    before = frames()
    ours, stock = start("server", "read_lat", "-R -D 60")
    ours.wait_for(lambda: frames() > before + 200, "the test's requests")
    stock.kill()
    assert ours.wait() == 1 and "the peer closed the connection" in ours.stderr, ours


def test_multicast_from_the_stock_end_arrives(run):
    results, rows = run("server", "send_bw", MULTICAST)
    assert shapes(results) == row_shapes(rows) == [(4096, 20)]


def test_multicast_to_the_stock_end_arrives(run, guest):
    # Soft-RoCE hears nothing from the wire unless the guest's IP stack is in the group as well.
    address = [need_program("ip", "iproute2"), "address"]
    membership = ["239.1.2.3/32", "dev", "eth0", "autojoin"]
    guest.run(*address, "add", *membership)
    try:
        results, rows = run("client", "send_bw", MULTICAST)
    finally:
        guest.run(*address, "del", *membership)
    assert shapes(results) == row_shapes(rows) == [(4096, 20)]


def test_datagrams_that_never_come_are_not_waited_for(start):
    ours, stock = start("server", "send_bw", "-c UD -n 20", "-n 30")
    finish_both(ours, stock)
    assert json.loads(ours.stdout.splitlines()[0])["iterations"] == 20


def test_verify_is_refused_with_a_stock_peer(start):
    ours, stock = start("client", "send_bw", "", "--verify")
    assert ours.wait() == 1 and stock.wait() != 0
    assert "the peer is stock perftest" in ours.stderr


def test_a_read_beyond_the_stock_buffer_fails_with_the_reason(start):
    ours, _ = start("client", "read_bw", "-s 4096", "-s 1M")
    assert ours.wait() == 1
    assert re.search(r"QP 0x\w+ has failed: \w+", ours.stderr), ours
    assert json.loads(ours.stdout)["counters"]["rx_fatal_naks"] == 1
