# SPDX-License-Identifier: BSD-3-Clause
"""uroce-perftest --pair: its results, how it shows them, and what it leaves behind."""

import json
import os
import pty
import re
import select
import signal
import tempfile
import time
from pathlib import Path

import pytest

from harness.process import wait_until

TESTS = [f"{verb}_{kind}" for kind in ("bw", "lat") for verb in ("write", "read", "send", "atomic")]
ALL_SIZES = [2 ** power for power in range(1, 24)]


@pytest.fixture
def scratch():
    """A TMPDIR short enough for a socket's path."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        yield Path(name)


@pytest.fixture
def start(host, perftest, scratch):
    def start_pair(words, prefix=()):
        return host.start(*prefix, perftest, "--pair", *words.split(), env={"TMPDIR": str(scratch)})
    return start_pair


@pytest.fixture
def results(start):
    return lambda words: [json.loads(line)
                          for line in start(f"{words} --json").finish().splitlines()]


def table(output):
    """The names of the columns, and the rows."""
    *_, body, end = output.split("-" * 87 + "\n")
    assert end == ""
    names, *rows = body.splitlines()
    return names.split(), [[float(cell) for cell in row.split()] for row in rows]


def server_of(client):
    return int(Path(f"/proc/{client.pid}/task/{client.pid}/children").read_text())


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("test", TESTS)
def test_json_has_the_documented_fields_and_they_agree(results, test):
    (result,) = results(f"{test} -n 200")
    size = 8 if "atomic" in test else 2 if "lat" in test else 65536
    assert (result["test"], result["size"], result["iterations"]) == (test, size, 200)
    assert (result["mtu"], result["verified"]) == (4096, False)
    assert result["gbit_per_s"] == pytest.approx(result["mmsg_per_s"] * size * 8 / 1000, rel=1e-4)
    assert result["mmsg_per_s"] > 0
    # A busy machine can cause a timeout, but nothing else resends on this link.
    assert result["retransmits"] == 0 or result["timeouts"] > 0
    assert ("latency_us" in result) == ("lat" in test)
    if "lat" in test:
        figures = [result["latency_us"][name] for name in ("min", "median", "p99", "p999", "max")]
        assert figures == sorted(figures) and figures[0] > 0


@pytest.mark.parametrize("flags, unit, bytes_per_unit", [
    ("", "MB/sec", 2 ** 20),
    ("--report_gbits", "Gb/sec", 1e9 / 8),
])
def test_the_bandwidth_table_is_perftests(start, flags, unit, bytes_per_unit):
    names, [[size, count, peak, average, rate]] = table(start(f"write_bw {flags}").finish())
    assert names == f"#bytes #iterations BW peak[{unit}] BW average[{unit}] MsgRate[Mpps]".split()
    assert (size, count) == (65536, 5000)
    assert peak >= average == pytest.approx(size * rate * 1e6 / bytes_per_unit, rel=0.01, abs=0.01)


@pytest.mark.parametrize("test, trips", [("send_lat", 2), ("read_lat", 1)])
def test_a_timed_latency_accounts_for_its_second(start, test, trips):
    names, [[size, count, average_us, per_s]] = table(start(f"{test} -D 1").finish())
    assert names == "#bytes #iterations t_avg[usec] tps average".split()
    assert count * average_us * trips == pytest.approx(1e6, rel=0.2)
    assert per_s == pytest.approx(count, rel=0.2)


def test_the_latency_table_is_perftests(start):
    names, [[size, count, least, most, typical, mean, deviation, p99, p999]] = table(
        start("write_lat").finish())
    assert " ".join(names) == ("#bytes #iterations t_min[usec] t_max[usec] t_typical[usec] "
                               "t_avg[usec] t_stdev[usec] 99% percentile[usec] "
                               "99.9% percentile[usec]")
    assert (size, count) == (2, 1000)
    assert 0 < least <= typical <= p99 <= p999 <= most
    assert least <= mean <= most and deviation <= most - least


def test_a_timed_bandwidth_accounts_for_its_second(results):
    began = time.monotonic()
    (result,) = results("write_bw -D 1 -s 8 -l 32")
    assert time.monotonic() - began >= 1
    assert result["iterations"] == pytest.approx(result["mmsg_per_s"] * 1e6, rel=0.2)


@pytest.mark.parametrize("words", [
    "write_bw -n 1", "write_bw -b --verify -n 2", "send_bw --verify -n 2", "read_bw --verify -n 2",
    "write_lat -n 5", "write_lat --verify -n 5", "send_lat --verify -n 5",
    "write_bw -c UC --verify -n 2",
])
def test_all_sizes_give_a_line_each(results, words):
    count = int(words.split()[-1])
    shapes = [(line["size"], line["iterations"]) for line in results(f"{words} -a")]
    assert shapes == [(size, count) for size in ALL_SIZES]


@pytest.mark.parametrize("words, iterations", [
    *((f"{test} -n 300", 300) for test in TESTS),
    ("write_bw -s 1 -n 40000 -l 32", 40000),
    ("write_bw -s 4099 -n 1001 -q 5 -b -l 7 -Q 3 -t 20", 5005),
    ("write_bw -s 3M -n 5 -l 4", 5),
    ("send_bw -s 77 -n 1001 -q 3 -b -r 5 -l 128", 3003),
    ("send_bw -s 8 -n 1000 -t 1 -r 1 -I 0", 1000),
    ("read_bw -s 100001 -n 100 -q 2 -b -o 2 -m 256", 200),
    ("atomic_bw -n 999 -q 4 -b -A CMP_AND_SWAP -Q 100", 3996),
    ("write_lat -s 9000 -n 300", 300),
    ("send_bw --use-srq -s 9000 -n 300 -q 4 -b -r 9", 1200),
    ("send_bw -c XRC -s 9000 -n 300 -q 3 -b", 900),
    ("write_bw -c XRC -n 300 -q 2", 600),
    ("atomic_lat -c XRC -n 300", 300),
    ("write_lat -c UC -s 9000 -n 300", 300),
    ("send_lat -c UD -s 4096 -n 300 --use-srq", 300),
    ("send_lat -M 239.1.2.3 -n 300", 300),
    ("send_bw -e -s 9000 -n 300 -b", 300),
    ("write_bw -e -n 100", 100),
    ("send_lat -e -n 100", 100),
    ("read_lat -e -n 100", 100),
    ("read_bw --ipv6 -n 100", 100),
])
def test_verified_runs_move_every_message(results, words, iterations):
    (result,) = results(f"{words} --verify")
    assert (result["verified"], result["iterations"]) == (True, iterations)


@pytest.mark.parametrize("words", [
    "write_bw -b -q 2", "send_bw", "atomic_bw -q 2", "write_lat", "send_lat",
])
def test_a_timed_run_verifies_up_to_its_last_message(results, words):
    (result,) = results(f"{words} -D 1 --verify")
    assert result["verified"] and result["iterations"] > 0


@pytest.mark.parametrize("test", ["read_bw", "send_bw"])
def test_xrc_runs_one_way_on_one_qp_per_end(results, test):
    (result,) = results(f"{test} -c XRC -n 100 -q 2")
    assert (result["connection"], result["iterations"]) == ("XRC", 200)
    assert "lost" not in result


@pytest.mark.parametrize("words, sent", [
    ("write_bw -c UC -n 200 -q 3 -b --verify", 1200),
    ("send_bw -c UC -s 9000 -n 200 -q 3 --use-srq --verify", 600),
    ("send_bw -c UD -n 2000 -q 2 -b -l 16 --ipv6 --verify", 8000),
    ("send_bw -c UD -n 2000 -e", 2000),
])
def test_every_unreliable_message_is_received_or_lost(results, words, sent):
    (result,) = results(words)
    assert result["received"] > 0 and result["received"] + result["lost"] == sent


def test_a_receiver_that_is_short_of_receives_shows_its_loss_in_the_table(start):
    names, [[size, count, _, _, rate, received, lost]] = table(
        start("send_bw -c UD -s 8 -l 32 -r 1").finish())
    assert names[-3:] == ["MsgRate[Mpps]", "#received", "#lost"]
    assert (size, count, received + lost) == (8, received, 1000)
    assert lost > 0 and rate > 0


def test_a_timed_run_with_loss_ends(results):
    (result,) = results("write_bw -c UC -s 8 -l 32 -r 2 -b -D 1 --verify")
    assert result["received"] > result["iterations"] > 0 and result["lost"] > 0


def test_counters_come_from_both_ends(results, start):
    result, *ends = results("write_bw -s 8k -n 100 --counters")
    counters = {end["end"]: end["counters"] for end in ends}
    assert counters["client"]["tx_frames"] >= 200 and counters["server"]["rx_frames"] >= 200
    assert all(counters["client"].values())
    assert re.search(r"Counters of the server:\n +rx_frames +\d+\n",
                     start("write_bw -n 100 --counters").finish())


def test_a_terminal_gets_a_progress_line_and_a_file_does_not(start):
    master, terminal = pty.openpty()
    try:
        redirect = ["sh", "-c", 'exec "$@" 2>"$0"', os.ttyname(terminal)]
        output = start("write_bw -D 1", redirect).finish()
        assert select.select([master], [], [], 5)[0]
        shown = os.read(master, 65536).decode()
    finally:
        os.close(master)
        os.close(terminal)
    shares = [int(share) for share in re.findall(r"\r\x1b\[K +(\d+)%  65536 bytes", shown)]
    assert len(set(shares)) > 1 and shares == sorted(shares)
    assert shown.endswith("\r\x1b[K") and "\r" not in output

    plain = start("write_bw -D 1")
    plain.finish()
    assert plain.stderr == ""


def test_a_full_disk_is_a_failure(start):
    full = start("write_bw -n 5", ["sh", "-c", 'exec "$@" >/dev/full', "sh"])
    assert full.wait() == 1 and "cannot write the results" in full.stderr


def test_each_end_has_its_own_cpu(start):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("needs two CPUs")
    client = start("write_bw -D 60")
    client.wait_for_output("#bytes")
    cpus = [os.sched_getaffinity(pid) for pid in (client.pid, server_of(client))]
    assert len(cpus[0]) == len(cpus[1]) == 1 and cpus[0] != cpus[1]


@pytest.mark.parametrize("words", ["write_lat -n 2000", "send_bw --verify -n 2000"])
def test_one_cpu_is_enough(start, words):
    one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    assert json.loads(start(f"{words} --json", one_cpu).finish())["iterations"] == 2000


def test_a_finished_run_leaves_nothing(start, scratch):
    client = start("write_bw -D 1")
    client.wait_for_output("#bytes")
    server = server_of(client)
    assert list(scratch.iterdir())
    client.finish()
    assert has_ended(server) and not list(scratch.iterdir())


@pytest.mark.parametrize("victim, number, status", [
    ("client", signal.SIGINT, 128 + signal.SIGINT),
    ("client", signal.SIGKILL, -signal.SIGKILL),
    ("server", signal.SIGKILL, 1),
])
def test_a_broken_off_run_leaves_nothing(start, scratch, victim, number, status):
    client = start("write_bw -D 60")
    client.wait_for_output("#bytes")
    server = server_of(client)
    os.kill(client.pid if victim == "client" else server, number)
    assert client.wait() == status
    wait_until(lambda: has_ended(server), "the server to end")
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("folder", ["/nonexistent", "/tmp/a,role=client", "/tmp/" + "x" * 100])
def test_an_unusable_tmpdir_is_named(host, perftest, folder):
    refused = host.attempt(perftest, "write_bw", "--pair", env={"TMPDIR": folder})
    assert refused.status == 1 and "TMPDIR" in refused.stderr
