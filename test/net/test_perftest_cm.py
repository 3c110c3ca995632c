# SPDX-License-Identifier: BSD-3-Clause
"""uroce-perftest -R and -z, on links where the kernel has no address, so that TCP is no help."""

import json
import os
import re
import signal
import tempfile
from pathlib import Path

import pytest

from harness.needs import need_program

SERVER = "192.0.2.1"
ENDLESS = "-n 1000000000000"
CLOSED = "the peer closed the connection"


@pytest.fixture
def pair(host, perftest):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield lambda words: host.start(perftest, "--pair", *words.split(), env={"TMPDIR": folder})


@pytest.fixture
def end(network, perftest):
    """Starts an end on one side of a veth. A server is listening when this returns."""
    namespace = network.namespace()
    network.veth(namespace, "server", namespace, "client", 9000)

    def start(role, words, number=None):
        number = number or 1 + (role == "client")
        spec = f"af_packet,iface={role},addr=192.0.2.{number}/24,addr=2001:db8::{number}/64"
        process = namespace.start(perftest, *words.split(), "-d", spec, limit_s=30)
        if role == "server":
            process.wait_for_output("Waiting for client")
        return process
    start.namespace = namespace
    return start


def assert_failed(process, message):
    assert process.wait() == 1 and message in process.stderr, process


@pytest.mark.parametrize("words, iterations", [
    ("write_bw -R -q 40", 2000),
    ("read_bw -R -b -o 3", 50),
    ("send_bw -R --use-srq -q 2 -e", 100),
    ("atomic_bw -R --ipv6", 50),
    ("write_lat -R", 50),
    ("read_lat -R -e", 50),
    ("send_lat -R -c UD", 50),
    ("atomic_lat -R", 50),
    ("write_bw -R -c UC -s 5000", 50),
    ("write_bw -z -c XRC", 50),
    ("send_lat -z -g", 50),
])
def test_a_pair_connects_and_every_byte_is_right(pair, words, iterations):
    process = pair(f"{words} -n 50 --verify --json")
    result = json.loads(process.finish())
    assert (result["iterations"], result["verified"], process.stderr) == (iterations, True, "")


def test_a_timed_run_learns_its_end_over_the_connection(pair):
    result = json.loads(pair("send_bw -R -c UD -q 2 -b -D 1 --json").finish())
    assert result["received"] > 0


def test_the_death_of_a_pairs_server_is_noticed_without_patience(pair):
    client = pair(f"write_bw -R -u 25 {ENDLESS} --patience=1000")
    client.wait_for_output("#bytes")
    os.kill(int(Path(f"/proc/{client.pid}/task/{client.pid}/children").read_text()), signal.SIGKILL)
    assert_failed(client, CLOSED)


def test_the_servers_address_chooses_the_gids_and_the_links_the_mtu(end):
    end.namespace.ip("link", "set", "server", "mtu", 1500)
    server = end("server", "write_bw -R")
    client = end("client", "write_bw -R -n 5 -m 256 2001:db8::1")
    for process in client, server:
        output = process.finish()
        assert re.search(r"Mtu +: 1024.*GID index +: 1\n.*rdma_cm QPs +: ON", output, re.DOTALL)
        assert output.count("\n GID: 32:01:13:184:") == 2
    assert "the link decides the path MTU, so it is 1024 and not 256" in client.stderr


@pytest.mark.parametrize("flags", ["-R", "-R -c UD", "-z"])
def test_tos_marks_every_message(end, flags):
    rules = ("add table netdev t; "
             "add chain netdev t c { type filter hook ingress device \"server\" priority 0; }; "
             "add rule netdev t c ip dscp 26 ip length > 500 counter")
    nft = need_program("nft", "nftables")
    end.namespace.run(nft, rules)
    words = f"send_bw {flags} -n 20 -s 1000"
    server = end("server", words)
    end("client", f"{words} -T {26 << 2} -u 20 {SERVER}").finish()
    server.finish()
    assert "counter packets 20 " in end.namespace.run(nft, "list ruleset")


def test_both_ends_name_a_missing_flag(end):
    server, client = end("server", "write_bw -s 8 -z"), end("client", f"write_bw -s 8 -R {SERVER}")
    assert_failed(server, "this end runs 'write_bw -s 8' but the peer runs 'write_bw -s 8 -R'")
    assert_failed(client, "this end runs 'write_bw -s 8 -R' but the peer runs 'write_bw -s 8'")


def test_a_server_that_is_absent_or_elsewhere_is_named_and_can_still_be_called(end):
    server = end("server", "write_bw -R -p 20000")
    cases = {
        SERVER: f"cannot reach {SERVER} on RDMA port 18515: rejected: nobody listens",
        "192.0.2.9": "does not answer ARP or ND; start the server there first, with -R",
        "198.51.100.1": "the device has no way to 198.51.100.1",
        f"--ipv6 {SERVER}": f"cannot find the server '{SERVER}' in IPv6",
    }
    clients = [end("client", f"write_bw -R {words}", 10 + i) for i, words in enumerate(cases)]
    for client, message in zip(clients, cases.values()):
        assert_failed(client, message)
    end("client", f"write_bw -R -p 20000 -n 5 {SERVER}").finish()
    server.finish()


def test_a_host_without_rdma_is_given_up(end):
    end.namespace.add_address("server", f"{SERVER}/24")
    client = end("client", f"write_bw -R --patience=1 {SERVER}")
    assert_failed(client, "the peer's connection manager does not answer")


def test_a_waiting_server_obeys_a_signal(end):
    server = end("server", "write_bw -R")
    server.send_signal(signal.SIGTERM)
    assert server.wait() == 128 + signal.SIGTERM


def bytes_through(namespace):
    statistics = namespace.link("server")["stats64"]
    return statistics["rx"]["bytes"] + statistics["tx"]["bytes"]


@pytest.mark.parametrize("test, victim, number, message", [
    ("send_bw -c UD", "client", signal.SIGTERM, CLOSED),
    ("read_bw", "client", signal.SIGKILL, "the peer has not answered for 2 s"),
    ("write_bw", "server", signal.SIGKILL, "a work request failed: "),
])
def test_the_end_of_the_peer_ends_the_test(end, test, victim, number, message):
    words = f"{test} -R {ENDLESS} -t 8"
    ends = {"server": end("server", f"{words} --patience=2"),
            "client": end("client", f"{words} {SERVER}")}
    ends["server"].wait_for(lambda: bytes_through(end.namespace) > 10 ** 5, "the test's messages")
    ends.pop(victim).send_signal(number)
    assert_failed(ends.popitem()[1], message)


def test_frames_to_others_do_not_pass_for_a_reader_that_lives(end):
    """The stranger calls a port that nobody listens at, and is rejected again and again."""
    server = end("server", f"read_bw -R {ENDLESS} -t 8 --patience=1")
    client = end("client", f"read_bw -R {ENDLESS} -t 8 {SERVER}")
    server.wait_for(lambda: bytes_through(end.namespace) > 10 ** 5, "the test's messages")
    client.send_signal(signal.SIGKILL)
    for _ in range(5):
        end("client", f"read_bw -R -p 9 --patience=1 {SERVER}", number=3).wait()
        if server.stderr:
            break
    assert server.stderr, "the server is still waiting"
    assert_failed(server, "the peer has not answered for 1 s")
