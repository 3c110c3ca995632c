# SPDX-License-Identifier: BSD-3-Clause
"""uroce-scale works. Its figures are perf/compare's to judge."""

import json

import pytest

from harness.links import memif_spec


@pytest.fixture
def scale(build):
    return build / "perf/uroce-scale"


def test_ten_thousand_connections_each_carry_a_write(host, scale, socket_path):
    result = json.loads(host.run(scale, "-d", memif_spec(socket_path, "server"), "--peer",
                                 memif_spec(socket_path, "client"), "-q", 10000, "-t", 1,
                                 "-D", "0.001"))
    assert result["qps"] == 20000 and result["messages"] >= 10000


@pytest.mark.parametrize("peer", ["127.0.0.2", "127.0.0.3"])
def test_two_threads_run_a_pipeline_each(network, scale, peer):
    result = json.loads(network.namespace().run(
        scale, "-d", "udp,addr=127.0.0.2,pipelines=2", "--peer", f"udp,addr={peer},pipelines=2",
        "-q", 8, "-s", "64k", "-t", 4, "-D", "0.05"))
    assert result["pipelines"] == 2 and result["messages"] >= 32
