# SPDX-License-Identifier: BSD-3-Clause
"""A program that sleeps hears of its port going down and coming up."""

import pytest

from harness.endpoint import PORT_ACTIVE, PORT_ERROR
from harness.links import KERNEL_LINKS, memif_spec, need_link


@pytest.mark.parametrize("link", KERNEL_LINKS)
def test_carrier_and_the_interfaces_own_state_raise_events(network, endpoint, link):
    need_link(link)
    near, far = network.pair()
    ours = endpoint(near, limit_s=20).open(f"{link},iface=veth0,addr=192.0.2.9/24")
    for namespace in far, near:
        for state, event in ("down", PORT_ERROR), ("up", PORT_ACTIVE):
            ours.tell("event")
            namespace.ip("link", "set", "veth0", state)
            assert ours.answer()["event"] == event
    ours.check_writes_to(endpoint(far).open("af_packet,iface=veth0"))


@pytest.mark.parametrize("role, other", [("server", "client"), ("client", "server")])
def test_memif_peer_that_comes_and_dies_raises_events(host, endpoint, socket_path, role, other):
    ours = endpoint(host, limit_s=20).open(memif_spec(socket_path, role))
    peer = endpoint(host).open(memif_spec(socket_path, other))
    assert ours.ask("event")["event"] == PORT_ACTIVE
    peer.process.kill()
    assert ours.ask("event")["event"] == PORT_ERROR
