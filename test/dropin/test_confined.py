# SPDX-License-Identifier: BSD-3-Clause
"""The udp link under seccomp filters that play an old kernel, gVisor and Docker."""

import json
import re

import pytest

from harness.user import NO_LOG

PLATFORMS = ["docker", "old-kernel", "gvisor"]
SERVER, CLIENT = "192.0.2.1", "192.0.2.2"


@pytest.fixture(params=PLATFORMS)
def confine(request, stage):
    return [stage.add("test/dropin/confine"), request.param]


@pytest.mark.parametrize("words, pipelines", [
    ("write_bw -s 1M -m 512 -n 5", 1), ("read_bw -s 64k -n 50 -q 4", 2), ("send_bw -n 50 -e", 1)])
def test_transfer_is_verified_and_loses_nothing(network, user_in, stage, confine, words, pipelines):
    def start(namespace, address, *more):
        return user_in(namespace).plain.start(
            *confine, stage.add("app/perftest/uroce-perftest"), *words.split(), "-u", 20,
            "--verify", "--json", "--counters", "-d", f"{address},pipelines={pipelines}", *more)

    a, b = network.pair()
    server = start(a, SERVER)
    server.wait_for_output("Waiting for client")
    client = start(b, CLIENT, SERVER)
    result, at_client = map(json.loads, client.finish().splitlines())
    at_server = json.loads(server.finish().splitlines()[-1])
    assert result["verified"]
    for counters in at_client["counters"], at_server["counters"]:
        assert not {"drop_link_refused", "drop_bad_icrc"} & counters.keys()
    if words.startswith("write") and confine[1] != "docker":
        assert re.search("confine: [12] refused", client.stderr)


@pytest.mark.parametrize("program", ["verbs_events", "verbs_requests"])
def test_libibverbs_calls(user, stage, confine, program):
    assert "PASSED" in user.run(stage.add(f"test/dropin/{program}"), wrapper=confine,
                                env=NO_LOG).stderr


def test_rping_connects_and_verifies(user, confine):
    user.pair(["rping", "-V", "-s", "-C", 3], ["rping", "-V", "-c", "-C", 3, "-a", "127.0.0.1"],
              wrapper=confine)
