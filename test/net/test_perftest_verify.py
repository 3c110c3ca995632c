# SPDX-License-Identifier: BSD-3-Clause
"""--verify catches one wrong bit that the transport cannot see, and loss is counted exactly."""

import json
import re
import sys
from pathlib import Path

import pytest

SEND_LAST, SEND_ONLY = 0x02, 0x04
WRITE_MIDDLE, WRITE_LAST, WRITE_ONLY = 0x07, 0x08, 0x0a
READ_RESPONSE_FIRST, READ_RESPONSE_ONLY = 0x0d, 0x10
ATOMIC_ACK, COMPARE_SWAP, FETCH_ADD = 0x12, 0x13, 0x14
SEND_ONLY_IMM, WRITE_LAST_IMM, WRITE_ONLY_IMM = 0x05, 0x09, 0x0b
UC, UD, XRC = 0x20, 0x60, 0xa0
# The last byte of an atomic's swap or add operand, which its compare operand follows.
OPERAND = 9


@pytest.fixture
def run_relayed(network, perftest):
    """Runs a test through the relay, and returns the client and the server, both ended."""
    ends, middle = network.namespace(), network.namespace()
    for name in "left", "right":
        network.veth(ends, name, middle, name)

    def run(words, *harm):
        middle.start(sys.executable, Path(__file__).with_name("perftest_relay.py"),
                     "left", "right", *harm).wait_for_output("ready")
        common = [perftest, "-n", 20, *words.split(), "-t", 4, "-m", 1024, "--json", "-d"]
        server = ends.start(*common, "af_packet,iface=left,addr=192.0.2.1/24")
        server.wait_for_output("Waiting for client")
        client = ends.attempt(*common, "af_packet,iface=right,addr=192.0.2.2/24", "127.0.0.1")
        server.wait()
        return client, server
    return run


@pytest.mark.parametrize("words, opcode, nth, offset, finding", [
    ("write_bw -s 3000", WRITE_MIDDLE, 7, 24, "byte 2024 of 3000 in message 6 "),
    ("write_bw -s 3000", WRITE_LAST, 20, 1, "byte 2999 of 3000 in message 19 "),
    ("send_bw -s 1501", SEND_LAST, 20, 1, "byte 1500 of 1501 in message 19 "),
    ("read_bw -s 3000", READ_RESPONSE_FIRST, 1, 1024, "byte 0 of 3000 in message 0 "),
    ("atomic_bw", ATOMIC_ACK, 11, 8, "atomic 10 on QP"),
    ("atomic_bw", FETCH_ADD, 20, OPERAND, "20 atomics have left a wrong value"),
    ("write_lat -s 61", WRITE_ONLY, 40, 2, "byte 59 of 61 in message 19 "),
    ("send_lat -s 1", SEND_ONLY, 2, 1, "byte 0 of 1 in message 0 "),
    ("read_lat -s 64", READ_RESPONSE_ONLY, 20, 1, "byte 63 of 64 in message 19 "),
    ("atomic_lat -A CMP_AND_SWAP", COMPARE_SWAP, 5, OPERAND, "atomic 5 on QP"),
    ("write_bw -c UC -s 3000", UC | WRITE_MIDDLE, 7, 24, "byte 2024 of 3000 in message 6 "),
    ("send_bw -c UD -s 999", UD | SEND_ONLY_IMM, 20, 999, "byte 0 of 999 in message 19 "),
    ("send_bw -c XRC -s 1501", XRC | SEND_LAST, 20, 1, "byte 1500 of 1501 in message 19 "),
])
def test_one_wrong_bit_fails_both_ends(run_relayed, words, opcode, nth, offset, finding):
    client, server = run_relayed(f"{words} --verify", opcode, nth, "spoil", offset)
    assert (client.status, server.status) == (1, 1), f"{client}\n{server}"
    assert re.search(f"wrong data: {finding}", client.stderr + server.stderr), f"{client}\n{server}"
    assert client.stdout == server.stdout == ""


def test_the_same_bit_goes_unnoticed_without_verify(run_relayed):
    client, server = run_relayed("write_bw -s 3000", WRITE_MIDDLE, 7, "spoil", 24)
    assert (client.status, server.status) == (0, 0), f"{client}\n{server}"


@pytest.mark.parametrize("words, opcode, nth, count, received", [
    ("write_bw -c UC -s 3000", UC | WRITE_LAST_IMM, 20, 1, 19),
    ("write_bw -c UC -s 3000 --verify", UC | WRITE_MIDDLE, 7, 2, 18),
    ("send_bw -c UD -s 999 --verify", UD | SEND_ONLY_IMM, 3, 5, 15),
    # All that the first credit allows, so the sender has to ask for more.
    ("write_bw -c UC -s 64 -n 140 --verify", UC | WRITE_ONLY_IMM, 1, 128, 12),
    ("send_bw -c UC -s 64 -n 140 --verify", UC | SEND_ONLY_IMM, 1, 128, 12),
    ("send_bw -c UD -s 999", UD | SEND_ONLY, 1, 20, 0),
])
def test_both_ends_report_what_arrived_and_what_was_lost(run_relayed, words, opcode, nth, count,
                                                         received):
    for end in run_relayed(words, opcode, nth, "drop", count):
        result = json.loads(end.finish())
        assert (result["received"], result["lost"]) == (received, count)
        assert result["iterations"] == received
        assert (result["mmsg_per_s"] > 0) == (received > 0)
        assert ("no message of 999 bytes arrived" in end.stderr) == (received == 0)


def test_receives_that_loss_leaves_behind_hold_the_next_size(run_relayed):
    client, _ = run_relayed("send_bw -c UD -a --verify", UD | SEND_ONLY_IMM, 18, "drop", 4)
    results = [json.loads(line) for line in client.finish().splitlines()]
    assert [result["size"] for result in results] == [2 ** power for power in range(1, 11)]
    assert [result["lost"] for result in results] == [3, 1] + 8 * [0]


def test_a_lost_message_ends_a_latency_test_with_the_reason(run_relayed):
    client, server = run_relayed("send_lat -c UD --patience=1", UD | SEND_ONLY, 9, "drop", 1)
    assert (client.status, server.status) == (1, 1)
    assert "one lost message ends a latency test" in client.stderr + server.stderr
