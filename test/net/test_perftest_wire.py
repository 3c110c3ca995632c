# SPDX-License-Identifier: BSD-3-Clause
"""The flags of uroce-perftest whose effect shows in its packets."""

import json
import sys
from pathlib import Path

import pytest

from harness.links import Ends
from harness.process import finish_both

SEND, WRITE, WRITE_WITH_IMM, READ_RESPONSE, DATAGRAM = 0x04, 0x0a, 0x0b, 0x10, 0x64


@pytest.fixture
def ends(network, socket_path):
    made = Ends(network, "af_packet", socket_path)
    network.veth(made.server, "veth0", made.client, "veth0")
    return made


@pytest.fixture
def sent(ends, perftest):
    """Runs a test, and returns the client's packets of one opcode, without those sent again."""
    def run(words, opcode):
        sniffer = ends.server.start(sys.executable, "-B",
                                    Path(__file__).with_name("perftest_sniffer.py"), "veth0")
        sniffer.wait_for_output("ready")
        finish_both(*ends.start(perftest, f"{words} -s 16 -n 6"))
        packets = map(json.loads, sniffer.finish().splitlines())
        # An empty WRITE only asks the peer how far it has got.
        return list({(packet["qp"], packet["psn"]): packet for packet in packets
                     if packet["opcode"] == opcode and packet["body"].strip("0")}.values())
    return run


@pytest.mark.parametrize("test, opcode", [("write_bw", WRITE), ("send_bw -c UD", DATAGRAM)])
def test_class_hop_limit_and_service_level_are_in_the_headers(ends, sent, test, opcode):
    ends.add_keys("vlan=7")
    packets = sent(f"{test} --tclass=0x68 -L 9 -S 5", opcode)
    assert {(packet["tos"] & 0xfc, packet["ttl"], packet["priority"]) for packet in packets} == {
        (0x68, 9, 5)}


def test_qps_take_the_flow_labels_in_turn(sent):
    ports = {packet["qp"]: packet["port"] for packet in sent("write_bw -q 3 --flow_label=5,0x10",
                                                             WRITE)}
    assert sorted(ports.values()) == [0xc005, 0xc005, 0xc010]


@pytest.mark.parametrize("flag, keys", [("", 1), ("--mr_per_qp", 3)])
def test_each_qp_may_have_a_key_of_its_own(sent, flag, keys):
    assert len({packet["body"][16:24] for packet in sent(f"write_bw -q 3 {flag}", WRITE)}) == keys


@pytest.mark.parametrize("test, opcode", [("send_bw", SEND), ("read_bw --reversed", READ_RESPONSE)])
def test_the_payload_file_is_repeated_in_little_endian(sent, tmp_path, test, opcode):
    (tmp_path / "payload").write_text("0x01020304, 0XAABBCCDD,\r\n7\n")
    packets = sent(f"{test} --payload_file_path={tmp_path}/payload", opcode)
    assert [packet["body"][-32:] for packet in packets] == 6 * ["04030201ddccbbaa0700000004030201"]


@pytest.mark.parametrize("words, opcode, count", [
    ("write_bw --write_with_imm", WRITE_WITH_IMM, 6),
    ("write_lat --write_with_imm", WRITE_WITH_IMM, 6),
    ("write_bw --perform_warm_up -t 4 -q 2", WRITE, 2 * (4 + 6)),
])
def test_the_client_sends_just_these_requests(sent, words, opcode, count):
    assert len(sent(words, opcode)) == count


def test_an_end_meets_by_its_source_address(ends, perftest):
    ends.server.add_address("side0", "198.51.100.11/24")
    ends.client.add_address("side0", "198.51.100.12/24")
    words = perftest, "write_lat", "-D", 60
    server = ends.server.start(*words, "-d", ends.specs[0], "--bind_source_ip=198.51.100.11")
    server.wait_for_output("Waiting for client")
    assert " 198.51.100.11:18515 " in ends.server.run("ss", "-tln")
    ends.client.start(*words, "-d", ends.specs[1], "--bind_source_ip=198.51.100.12",
                      "198.51.100.11")
    server.wait_for_output("#bytes")
    assert " 198.51.100.12:" in ends.server.run("ss", "-tn")


def test_the_connection_manager_calls_from_the_source_address(ends, perftest):
    server = ends.server.start(perftest, "write_bw", "-R", "-d", ends.specs[0])
    server.wait_for_output("Waiting for client")
    ends.client.run(perftest, "write_bw", "-R", "-n", 5, "--bind_source_ip=192.0.2.12", "-d",
                    f"{ends.specs[1]},addr=192.0.2.12/24", "192.0.2.1")
    assert "255:255:192:00:02:12\n" in server.finish()


def test_a_connectionless_server_counts_what_others_send_to_its_group(network, perftest):
    ours, theirs = network.pair()
    words = perftest, "send_bw", "-M", "239.1.2.3", "-s", 64, "--run_infinitely", "-D", 1, "--json"
    spec = "af_packet,iface=veth0,addr=192.0.2.{}/24"
    listener = ours.start(*words, "--connectionless", "-d", spec.format(11))
    theirs.start(*words, "-d", spec.format(12)).wait_for_output("Waiting for client")
    theirs.start(*words, "-d", spec.format(13), "--rate_limit=0.001", "127.0.0.1")
    listener.wait_for(lambda: any(json.loads(line)["iterations"]
                                  for line in listener.stdout.splitlines()), "a message")
