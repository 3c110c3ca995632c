# SPDX-License-Identifier: BSD-3-Clause
"""uroce-perftest on af_packet against Debian's perftest on Linux Soft-RoCE, in both roles."""

import json
import re

import pytest

from harness.needs import need_program
from rxe.guest import DEVICE, GUEST_ADDRESS, HOST_ADDRESS, IPV4_GID_INDEX, TAP

PORT = 18515
ALL_SIZES = [2 ** power for power in range(1, 24)]
# Any of these would mean that the two stacks disagree about the protocol.
DISAGREEMENTS = {"drop_bad_icrc", "drop_bad_length", "drop_bad_response", "drop_invalid_request",
                 "drop_access_denied", "drop_unknown_opcode", "drop_wrong_source",
                 "rx_fatal_naks", "tx_fatal_naks"}

both_roles = pytest.mark.parametrize("role", ["client", "server"])


@pytest.fixture
def start(guest, neighbour, perftest):
    """Starts both ends, the server first, and returns ours and the stock one."""
    def start_ends(role, test, flags, our_flags=""):
        ours = [perftest, test, "-d", f"af_packet,iface={TAP}", "--json", "--counters",
                *flags.split(), *our_flags.split()]
        # An emulated guest can pause for longer than the default timeout allows.
        ours += ["-u", 18]
        stock = [need_program(f"ib_{test}", "perftest"), "-d", DEVICE, "-x", IPV4_GID_INDEX, "-F",
                 "-u", 18, *flags.split()]
        if role == "client":
            server = guest.start(*stock)
            guest.wait_for_listener(server, PORT)
            return neighbour.start(*ours, GUEST_ADDRESS), server
        server = neighbour.start(*ours)
        server.wait_for_listener(PORT)
        return server, guest.start(*stock, HOST_ADDRESS)
    return start_ends


@pytest.fixture
def run(start):
    """Runs a test to its end. Returns our results, and the rows of the stock table."""
    def run_ends(role, test, flags):
        ours, stock = start(role, test, flags)
        assert ours.wait() == 0 and stock.wait() == 0, f"{ours}\n{stock}"
        *results, last = map(json.loads, ours.stdout.splitlines())
        assert last["counters"]["rx_frames"] and last["counters"]["tx_frames"]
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


@pytest.mark.parametrize("role, test, flags", [
    ("client", "write_bw", "-b"),
    ("server", "send_bw", ""),
    ("client", "write_lat", ""),
])
def test_all_sizes_pass_at_mtu_4096(run, role, test, flags):
    results, rows = run(role, test, f"-a -n 5 -m 4096 {flags}")
    assert shapes(results) == row_shapes(rows) == [(size, 5) for size in ALL_SIZES]
    assert results[0]["mtu"] == 4096


@pytest.mark.parametrize("role, test, flags, size, iterations", [
    ("server", "write_bw", "-b -q 3 -s 5001 -n 40", 5001, 120),
    ("client", "read_bw", "-b -q 2 -o 4 -s 100000 -m 4096 -n 20", 100000, 40),
    ("client", "send_bw", "-b -q 2 -s 300 -m 256 -t 8 -r 16 -n 96", 300, 192),
    ("server", "atomic_bw", "-b -A CMP_AND_SWAP -n 100", 8, 100),
    ("client", "write_bw", "-s 8 -l 32 -Q 16 -n 320", 8, 320),
    ("server", "write_bw", "-s 100 -l 8 -Q 4 -n 320", 100, 320),
])
def test_flags_mean_the_same_at_both_ends(run, role, test, flags, size, iterations):
    results, rows = run(role, test, flags)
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


def test_verify_is_refused_with_a_stock_peer(start):
    ours, stock = start("client", "send_bw", "", "--verify")
    assert ours.wait() == 1 and stock.wait() != 0
    assert "the peer is stock perftest" in ours.stderr


def test_a_read_beyond_the_stock_buffer_fails_with_the_reason(start):
    ours, _ = start("client", "read_bw", "-s 4096", "-s 1M")
    assert ours.wait() == 1
    assert re.search(r"QP 0x\w+ has failed: \w+", ours.stderr), ours
    assert json.loads(ours.stdout)["counters"]["rx_fatal_naks"] == 1
