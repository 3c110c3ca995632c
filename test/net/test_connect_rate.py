# SPDX-License-Identifier: BSD-3-Clause
"""uroce-connect-rate, which makes connections as fast as it can."""

import json
import signal

from harness.links import memif_spec


def test_both_ends_count_the_same_connections(build, host, socket_path):
    program = build / "perf/uroce-connect-rate"
    server = host.start(program, "-d", memif_spec(socket_path, "server"))
    server.wait_for_output("listening")
    result = json.loads(host.run(program, "-d", memif_spec(socket_path, "client"), "-q", 16,
                                 "-D", "0.2", "--json", "192.0.2.1"))
    server.send_signal(signal.SIGTERM)
    assert result["connections"] >= 16
    assert f"served {result['connections']} connections" in server.finish()
