# SPDX-License-Identifier: BSD-3-Clause
"""uroce-perftest on several pipelines, and under a rate limit."""

import json

import pytest


@pytest.fixture
def transfer(network, perftest):
    def run(words, keys):
        where = network.namespace()
        server, client = ([perftest, *words.split(), "--verify", "--json", "-d",
                           f"udp,addr=127.0.0.{host},{keys}"] for host in (2, 3))
        serving = where.start(*server)
        serving.wait_for_output("Waiting for client")
        result = json.loads(where.run(*client, "127.0.0.2"))
        serving.finish()
        assert result["verified"]
        return result
    return run


@pytest.mark.parametrize("mode", ["embedded", "assisted"])
@pytest.mark.parametrize("words", ["write_bw -b -q 4", "read_bw -R -q 3", "send_bw --use-srq -q 4",
                                   "send_bw -c XRC -q 2", "send_lat -z"])
def test_every_byte_arrives_over_two_pipelines(transfer, words, mode):
    transfer(f"{words} -s 5000 -n 20", f"pipelines=2,mode={mode}")


# One case, since its four threads spin.
def test_dedicated_threads_run_both_pipelines(transfer):
    transfer("write_bw -b -q 4 -s 5000 -n 20", "pipelines=2,mode=dedicated")


def test_completions_of_either_pipeline_end_a_sleep(transfer):
    transfer("send_bw -e -q 4 -s 5000 -n 200", "pipelines=2")


# A busy machine can only make these slower. Without the limit they are many times faster.
@pytest.mark.parametrize("words", ["write_bw --rate_limit 0.04", "read_bw -R --rate_limit=.04",
                                   "send_bw -c UD --rate_limit 4.768 --rate_units M"])
def test_each_qp_keeps_to_the_rate_limit(transfer, words):
    assert transfer(f"{words} -q 2 -s 4k -n 300", "pipelines=1")["gbit_per_s"] < 2 * 0.04 * 1.1


@pytest.mark.parametrize("words, cure", [
    ("--rate_limit 1,5", "such as 2.5"), ("--rate_limit 10G", "--rate_units"),
    ("--rate_limit nan", "such as 2.5"), ("--rate_limit 0", "1 kbit/s"),
    ("--rate_limit 5000", "4294 Gbit/s"), ("--rate_units g", "give that too"),
    ("--rate_limit 1 --rate_units p", "not packets"),
    ("--rate_limit 1 --rate_units k", "M (MiB/s)"),
])
def test_a_wrong_rate_is_refused_with_the_cure(host, perftest, words, cure):
    refused = host.attempt(perftest, "write_bw", "--pair", *words.split())
    assert refused.status == 2 and cure in refused.stderr
