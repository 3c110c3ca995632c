# SPDX-License-Identifier: BSD-3-Clause
"""What people type for -d, besides a whole SPEC. Hosts are looked up in the test's own file."""

import pytest

HOSTS = """127.0.0.1 localhost
127.0.1.1 debian
192.0.2.1 node1 node1.example.org
192.0.2.2 node2
"""


@pytest.fixture
def machine(network, tmp_path):
    namespace = network.pair()[0]
    namespace.enable_ipv6("veth0", "2001:db8::1/64")
    namespace.add_link("Bare0", "veth", "peer", "bare1")
    (tmp_path / "hosts").write_text(HOSTS)
    (tmp_path / "nsswitch.conf").write_text("hosts: files\n")
    script = ('for file in hosts nsswitch.conf; do mount --bind "$0/$file" "/etc/$file"; done; '
              'exec "$@"')
    return namespace, "unshare", "--mount", "sh", "-ec", script, tmp_path


def gids(end):
    return [gid.removeprefix("::ffff:") for gid in end.query("gids") if gid[:4] != "fe80"]


@pytest.mark.parametrize("typed, addresses", [
    ("veth0", ["192.0.2.1", "2001:db8::1"]),
    (" VETH0 ,mtu=1400\r", ["192.0.2.1", "2001:db8::1"]),
    ("udp,iface=veth0", ["192.0.2.1", "2001:db8::1"]),
    ("2001:db8::1", ["2001:db8::1"]),
    ("node1", ["192.0.2.1"]),
    ("Node1.Example.org", ["192.0.2.1"]),
    ("localhost", ["127.0.0.1"]),
])
def test_name_stands_for_its_addresses(machine, endpoint, typed, addresses):
    assert gids(endpoint(*machine).open(typed)) == addresses


@pytest.mark.parametrize("typed, phrases", [
    ("node2", ["192.0.2.2, which is not this machine's own", "`ip address`"]),
    ("debian", ["127.0.1.1, which no other machine can reach"]),
    ("bare0", ["Bare0 has no address"]),
    ("udpp", ["'udpp' is no link, interface or known host", "udp, memif"]),
    ("rocep1s0f0", ["an RDMA adapter's name", "give uroce0"]),
    ("rxe0", ["an RDMA adapter's name"]),
])
def test_wrong_name_says_what_was_probably_meant(machine, endpoint, typed, phrases):
    refusal = endpoint(*machine).refusal(typed)
    assert all(phrase in refusal for phrase in phrases), refusal


def test_two_machines_meet_by_interface(network, endpoint):
    a, b = (endpoint(namespace).open("veth0") for namespace in network.pair())
    a.check_writes_to(b)


@pytest.mark.parametrize("mtu, warns", [("4096", True), ("4k", True), ("4200", False)])
def test_path_mtu_in_place_of_the_ip_mtu_draws_a_line(network, endpoint, mtu, warns):
    end = endpoint(network.pair()[0]).open(f"uroce0,mtu={mtu}")
    assert ("path MTU of 2048; for a path MTU of 4096 give mtu=4200" in end.process.stderr) == warns


@pytest.mark.parametrize("typed, chosen", [
    ("uroce0", "eth0"), (" UROCE0 ,mtu=1500", "eth0,mtu=1500"), ("uroce01", "uroce01")])
def test_uroce0_yields_to_the_variable(host, stage, typed, chosen):
    assert host.run(stage.uroce, "run", "-d", typed, "printenv", "UROCE_DEVICE",
                    env={"UROCE_DEVICE": "eth0"}) == f"{chosen}\n"


def test_interfaces_that_share_a_link_local_address_open_side_by_side(machine, endpoint):
    namespace = machine[0]
    namespace.enable_ipv6("Bare0", "fe80::7/64")
    namespace.enable_ipv6("bare1", "fe80::7/64")
    for number, name in enumerate(["Bare0", "bare1"]):
        namespace.run("ip", "address", "add", f"198.51.100.{number + 1}/32", "dev", name)
    ends = [endpoint(*machine).open(name) for name in ("Bare0", "bare1")]
    assert sum("fe80::7" in end.query("gids") for end in ends) == 1


def test_mtu_too_small_for_ipv6_leaves_those_addresses_out(machine, endpoint):
    assert endpoint(*machine).open("veth0,mtu=1024").query("gids") == ["::ffff:192.0.2.1"]
