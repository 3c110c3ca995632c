# SPDX-License-Identifier: BSD-3-Clause
"""Living on a kernel interface: addresses, routers, long frames and lost carrier."""

import sys
import time

import pytest

from harness.endpoint import RETRY_EXCEEDED, SUCCESS
from harness.links import KERNEL_LINKS, need_link, ping
from harness.needs import need_kernel, need_program

SHARED = "af_packet,iface=veth0"
LONG_STALL_S = 0.2  # several times what af_packet takes to give up a frame


def own(link, address="192.0.2.9/24"):
    need_link(link)
    return f"{link},iface=veth0,addr={address}"


def icmp_errors_sent(namespace):
    names, values = (line.split() for line in namespace.run("cat", "/proc/net/snmp").splitlines()
                     if line.startswith("Icmp:"))
    return int(values[names.index("OutDestUnreachs")])


@pytest.mark.parametrize("link", KERNEL_LINKS)
def test_own_address_answers_ping(network, endpoint, link):
    near, far = network.pair()
    ours = endpoint(near).open(own(link))
    assert " 3 received, 0%" in ping(far, "192.0.2.9", count=3, size=1472)
    assert ours.query("ping_replies") == 3
    assert ours.query("mac") in far.ip("neighbour", "show", "192.0.2.9")


@pytest.mark.parametrize("spec", [SHARED, f"{SHARED},addr=192.0.2.1/24"])
def test_shared_address_leaves_ping_and_arp_to_the_kernel(network, endpoint, spec):
    near, far = network.pair()
    ours = endpoint(near).open(spec)
    assert " 3 received, 0%" in ping(far, "192.0.2.1", count=3)
    ours.process.wait_for(lambda: ours.query("rx_frames") >= 4, "the pings and their ARP")
    assert (ours.query("ping_replies"), ours.query("arp_replies")) == (0, 0)
    assert ours.query("mac") == near.link("veth0")["address"]


def test_shared_address_draws_no_icmp_error_until_it_is_closed(network, endpoint):
    near, far = network.pair()
    ours, peer = endpoint(near).open(SHARED), endpoint(far).open(SHARED)
    peer.check_writes_to(ours)
    assert (icmp_errors_sent(near), icmp_errors_sent(far)) == (0, 0)
    ours.ask("close")
    assert peer.write()["status"] == RETRY_EXCEEDED
    assert icmp_errors_sent(near) > 0


def routed(network):
    """Two namespaces with a veth0 each, and a router at 10.1.0.254 and 10.2.0.254 between them."""
    router, ends = network.namespace(), (network.namespace(), network.namespace())
    router.sysctl("net/ipv4/ip_forward", 1)
    for number, namespace in enumerate(ends, 1):
        network.veth(namespace, "veth0", router, f"to{number}")
        router.add_address(f"to{number}", f"10.{number}.0.254/24")
    return enumerate(ends, 1)


@pytest.mark.parametrize("link", KERNEL_LINKS)
def test_peer_on_another_subnet_is_reached_through_the_gateway(network, endpoint, link):
    a, b = (endpoint(namespace).open(f"{own(link, f'10.{n}.0.1/24')},gateway=10.{n}.0.254")
            for n, namespace in routed(network))
    a.check_writes_to(b)


def test_shared_address_takes_the_gateway_of_the_default_route(network, endpoint):
    ends = []
    for number, namespace in routed(network):
        namespace.add_address("veth0", f"10.{number}.0.1/24")
        namespace.ip("route", "add", "default", "via", f"10.{number}.0.254")
        ends.append(endpoint(namespace).open(SHARED))
    ends[0].check_writes_to(ends[1])


@pytest.mark.parametrize("link, iface_mtu, ip_mtu, counter", [
    ("af_packet", 9000, 4200, "drop_truncated"),
    ("af_xdp", 3500, 3438, "drop_link_missed"),
])
def test_frame_longer_than_a_buffer_is_counted_and_the_longest_answered(
        network, endpoint, link, iface_mtu, ip_mtu, counter):
    near, far = network.pair(iface_mtu)
    ours = endpoint(near).open(own(link))
    assert ours.query("ip_mtu") == ip_mtu
    assert " 1 received" in ping(far, "192.0.2.9", size=ip_mtu - 28)
    assert " 0 received" in ping(far, "192.0.2.9", size=iface_mtu - 28)
    assert ours.query(counter) == 1
    assert " 1 received" in ping(far, "192.0.2.9", size=ip_mtu - 28)


def test_frame_longer_than_a_taps_buffer_is_dropped(network, endpoint):
    namespace = network.namespace()
    namespace.add_tap("probe0")  # skips where there are none
    ours = endpoint(namespace).open("vdev,name=net_tap0,iface=tap0,addr=192.0.2.9/24")
    namespace.add_address("tap0", "192.0.2.1/24")
    namespace.ip("link", "set", "tap0", "mtu", 9000)
    assert " 0 received" in ping(namespace, "192.0.2.9", size=8000)
    assert " 1 received" in ping(namespace, "192.0.2.9", size=1472)
    ours.process.finish()


@pytest.mark.parametrize("mtu", [428, 429, 1500, 4200])
def test_af_packet_ring_goes_round_at_any_mtu(network, endpoint, mtu):
    """A slot size that did not divide the block would spoil every frame after the first block."""
    near, far = network.pair(9000)
    ours = endpoint(near).open(f"{own('af_packet')},mtu={mtu}")
    assert " 1 received" in ping(far, "192.0.2.9", size=mtu - 28)
    report = far.run("ping", "-q", "-f", "-l", 100, "-c", 1000, "-s", mtu - 28, "192.0.2.9",
                     env={"LC_ALL": "C"})
    assert " 1000 received" in report
    assert ours.query("ping_replies") == 1001


@pytest.mark.parametrize("link, slots", [("af_packet", 960), ("af_xdp", 1024)])
def test_frames_that_meet_a_full_ring_are_counted(network, endpoint, link, slots):
    near, far = network.pair()
    ours = endpoint(near).open(f"{own(link)},mode=embedded")
    far.run(sys.executable, "-c", "import socket\n"
            "wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)\n"
            f"for _ in range({slots + 40}): wire.sendto(bytes([2]) * 64, ('veth0', 0))")
    assert [ours.query("drop_link_missed") for _ in range(2)] == [40, 40]


@pytest.mark.parametrize("link", KERNEL_LINKS)
def test_lost_carrier_fails_the_qp_and_blocks_nothing(network, endpoint, link):
    near, far = network.pair()
    ours, peer = endpoint(near, limit_s=20).open(own(link)), endpoint(far).open(SHARED)
    ours.check_writes_to(peer)
    far.ip("link", "set", "veth0", "down")
    ours.wait_for_link(up=False)
    for _ in range(16):
        ours.ask("post", "b")
    assert ours.ask("reap")["status"] == RETRY_EXCEEDED
    far.ip("link", "set", "veth0", "up")
    ours.wait_for_link(up=True)
    ours.check_writes_to(peer)


def test_frames_that_the_interface_refused_go_out_without_a_later_burst(network, endpoint):
    near, far = network.pair()
    ours, peer = endpoint(near).open(own("af_packet")), endpoint(far).open(SHARED)
    ours.check_writes_to(peer)
    far.ip("link", "set", "veth0", "down")
    ours.ask("post", "b")
    ours.ask("offer")  # nothing is left to resend
    time.sleep(LONG_STALL_S)
    before = near.link("veth0")["stats64"]["tx"]["packets"]
    far.ip("link", "set", "veth0", "up")
    ours.process.wait_for(lambda: near.link("veth0")["stats64"]["tx"]["packets"] >= before + 32,
                          "the frames")
    assert ours.query("drop_link_refused") == 0


@pytest.mark.parametrize("link, keys", [("af_packet", ""), ("af_packet", ",pipelines=2"),
                                        ("af_xdp", "")])
def test_frames_too_long_for_the_other_end_hold_up_no_others(network, endpoint, link, keys):
    near, far = network.pair(3000)
    ours, peer = endpoint(near).open(own(link) + keys), endpoint(far).open(SHARED)
    ours.connect(peer)
    far.ip("link", "set", "veth0", "mtu", 1500)
    assert ours.write()["status"] == RETRY_EXCEEDED
    assert " 1 received" in ping(far, "192.0.2.9")
    if link == "af_packet":
        assert ours.query("drop_link_refused") >= 32
    far.ip("link", "set", "veth0", "mtu", 3000)
    ours.check_writes_to(peer)


def test_frames_that_an_egress_rule_drops_are_counted_and_the_rest_go_on(network, endpoint):
    near, far = network.pair()
    rule = near.attempt(
        need_program("nft", "nftables"), "add table netdev wire;"
        "add chain netdev wire out { type filter hook egress device veth0 priority 0; };"
        "add rule netdev wire out meta length > 1000 drop")
    need_kernel(rule.status == 0, "nftables' egress hook")
    ours = endpoint(near).open(own("af_packet"))
    assert " 1 received" in ping(far, "192.0.2.9")
    far.attempt("ping", "-q", "-f", "-l", 100, "-c", 100, "-W", 0.1, "-s", 1200, "192.0.2.9")
    assert " 1 received" in ping(far, "192.0.2.9")
    assert (ours.query("ping_replies"), ours.query("drop_link_refused")) == (102, 100)


SLOW_TAP_READER = f"""
import fcntl, os, socket, struct, time
TUNSETIFF, TAP_WITHOUT_PREFIX = 0x400454ca, 0x1002
tap = os.open("/dev/net/tun", os.O_RDWR)
fcntl.ioctl(tap, TUNSETIFF, struct.pack("16sH22x", b"tap0", TAP_WITHOUT_PREFIX))
print("attached", flush=True)
input()
mac, arp = bytes([2] * 6), bytes.fromhex("0806")
for _ in range(50):
    os.write(tap, bytes([255] * 6) + mac + arp + bytes.fromhex("0001 0800 0604 0001") + mac +
             socket.inet_aton("192.0.2.2") + bytes(6) + socket.inet_aton("192.0.2.9"))
time.sleep({LONG_STALL_S})
for _ in range(50):
    while os.read(tap, 2048)[:6] != mac:
        pass
print("all answered", flush=True)
"""


def test_interface_that_stays_busy_loses_nothing(network, endpoint):
    namespace = network.namespace()
    namespace.add_tap("tap0")
    namespace.ip("link", "set", "tap0", "txqueuelen", 8, "up")
    reader = namespace.start(sys.executable, "-c", SLOW_TAP_READER)
    reader.wait_for_output("attached")
    ours = endpoint(namespace).open("af_packet,iface=tap0,addr=192.0.2.9/24")
    reader.write("\n")
    reader.wait_for_output("all answered")
    assert ours.query("drop_link_refused") == 0


def test_two_processes_whose_fanout_numbers_collide_both_open(network, endpoint):
    """DPDK numbers its packet socket's group pid ^ ifindex, in 16 bits."""
    namespace = network.namespace()
    a, b = endpoint(namespace), endpoint(namespace)
    namespace.ip("link", "add", "a0", "index", 1 << 24 | a.process.pid, "type", "veth",
                 "peer", "name", "b0", "index", 1 << 24 | b.process.pid)
    for name in "a0", "b0":
        namespace.ip("link", "set", name, "up")
    a.open("af_packet,iface=a0,addr=192.0.2.1/24")
    b.open("af_packet,iface=b0,addr=192.0.2.2/24").wait_for_link(up=True)
    a.check_writes_to(b)
    b.process.finish()


@pytest.mark.parametrize("link", KERNEL_LINKS)
@pytest.mark.parametrize("promiscuous", ["on", "off"])
def test_interface_is_left_as_it_was_found(network, endpoint, link, promiscuous):
    near, _ = network.pair()
    near.ip("link", "set", "veth0", "promisc", promiscuous)
    before = near.ip("-details", "link", "show", "veth0")
    endpoint(near).open(f"{own(link)},mtu=1200").process.finish()
    assert near.ip("-details", "link", "show", "veth0") == before


def test_second_af_xdp_is_refused_and_the_first_goes_on(network, endpoint):
    near, far = network.pair()
    first, peer = endpoint(near).open(own("af_xdp")), endpoint(far).open(SHARED)
    second = endpoint(near)
    assert "EBUSY: another uroce has XDP on veth0" in second.refusal(own("af_xdp"))
    first.connect(peer)
    assert first.write()["status"] == SUCCESS
    first.process.finish()
    second.open(own("af_xdp")).check_writes_to(peer)
