# SPDX-License-Identifier: BSD-3-Clause
"""--verify catches one wrong bit that the transport cannot see."""

import re
import sys
from pathlib import Path

import pytest

SEND_LAST, SEND_ONLY = 0x02, 0x04
WRITE_MIDDLE, WRITE_LAST, WRITE_ONLY = 0x07, 0x08, 0x0a
READ_RESPONSE_FIRST, READ_RESPONSE_ONLY = 0x0d, 0x10
ATOMIC_ACK, COMPARE_SWAP, FETCH_ADD = 0x12, 0x13, 0x14
# The last byte of an atomic's swap or add operand, which its compare operand follows.
OPERAND = 9


@pytest.fixture
def run_spoiled(network, perftest):
    """Runs 20 messages through the relay, and returns the client and the server, both ended."""
    ends, middle = network.namespace(), network.namespace()
    for name in "left", "right":
        network.veth(ends, name, middle, name)

    def run(words, opcode, nth, offset):
        middle.start(sys.executable, Path(__file__).with_name("perftest_relay.py"),
                     "left", "right", opcode, nth, offset).wait_for_output("ready")
        common = [perftest, *words.split(), "-n", 20, "-t", 4, "-m", 1024, "--json", "-d"]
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
])
def test_one_wrong_bit_fails_both_ends(run_spoiled, words, opcode, nth, offset, finding):
    client, server = run_spoiled(f"{words} --verify", opcode, nth, offset)
    assert (client.status, server.status) == (1, 1), f"{client}\n{server}"
    assert re.search(f"wrong data: {finding}", client.stderr + server.stderr), f"{client}\n{server}"
    assert client.stdout == server.stdout == ""


def test_the_same_bit_goes_unnoticed_without_verify(run_spoiled):
    client, server = run_spoiled("write_bw -s 3000", WRITE_MIDDLE, 7, 24)
    assert (client.status, server.status) == (0, 0), f"{client}\n{server}"
