# SPDX-License-Identifier: BSD-3-Clause
"""The flags of uroce-perftest whose effect shows in its results, its pace or its memory."""

import json
import os
import re
import signal
import time

import pytest

from harness.links import status_field


@pytest.fixture
def start(host, perftest, tmp_path):
    return lambda words, **options: host.start(perftest, "--pair", *words.split(), cwd=tmp_path,
                                               **options)


@pytest.fixture
def result(start):
    return lambda words: json.loads(start(f"{words} --json").finish())


def rows(output):
    return [[float(cell) for cell in line.split()]
            for line in output.splitlines() if re.match(r" \d+ ", line)]


def test_flags_that_ask_for_what_is_so_pass_in_silence(start):
    run = start("send_bw -n 5 -i 1 --pkey_index=0 --force-link=ethernet -e -X 0 -F --no_lock "
                "--no_ddp --use_old_post_send --disable_pcie_relaxed --rate_limit_type=HW "
                "--rate_limit=100")
    assert rows(run.finish())[0][:2] == [65536, 5] and run.stderr == ""


@pytest.mark.parametrize("words, notes", [
    ("send_bw -c UD -a -s 8 --retry_count=1 --perform_warm_up",
     ["-s", "--retry_count", "--perform_warm_up"]),
    ("write_bw -R -f 1 -r 9 --recv_post_list=2 -S 1 -T 4 --tclass=8 --report-both --burst_size=2 "
     "--rate_limit_type=SW --mmap-offset=4k --out_json_file=x",
     ["-f", "-r", "--recv_post_list", "-S, -L or --flow_label", "--tclass", "--report-both",
      "--burst_size", "--rate_limit_type", "--mmap-offset", "--out_json_file"]),
    ("read_lat -D 1 -H -w 9", ["-n", "-H or -U", "-w or -y"]),
])
def test_a_flag_without_effect_is_named_and_the_test_runs(start, words, notes):
    run = start(f"{words} -n 5")
    assert rows(run.finish())
    assert sorted(re.findall(r": (.*) has no effect", run.stderr)) == sorted(notes)


@pytest.mark.parametrize("words, key", [
    ("write_bw --output=bandwidth --report_gbits", "BW_average"),
    ("write_bw --output=message_rate", "MsgRate"),
    ("send_lat --output=latency", "avg_lat"),
])
def test_output_is_one_bare_number(start, tmp_path, words, key):
    number = float(start(f"{words} -n 20 --out_json").finish())
    assert number == json.loads((tmp_path / "perftest_out.json").read_text())["results"][key] > 0


@pytest.mark.parametrize("test, title, keys", [
    ("write_bw", "RDMA_Write_BW_Test", "BW_peak BW_average MsgRate"),
    ("read_lat", "RDMA_Read_Latency_Test",
     "t_min t_max t_typical t_avg t_stdev percentile_99 percentile_99.9"),
])
def test_the_json_file_has_the_tables_row(start, tmp_path, test, title, keys):
    (row,) = rows(start(f"{test} -n 20 --out_json --out_json_file=a.json").finish())
    report = json.loads((tmp_path / "a.json").read_text())
    assert report["test_info"].items() >= {"test": title, "Connection_type": "RC"}.items()
    assert [report["results"][key] for key in ["MsgSize", "n_iterations", *keys.split()]] == \
        pytest.approx(row, abs=0.006)


def test_no_peak_leaves_only_the_peak_out(start):
    ((*_, peak, average, _),) = rows(start("write_bw -b -n 20 -N").finish())
    assert peak == 0 < average


def test_samples_are_listed_as_taken_and_sorted(start):
    output = start("send_lat -n 22 -U -H").finish()
    taken, ranked = ([float(sample) for sample in re.findall(r"^\d+, (.*)", part, re.MULTILINE)]
                     for part in output.split("#, usec\n")[1:])
    assert len(taken) == 20 and sorted(taken) == ranked
    assert rows(output)[0][2:4] == pytest.approx([ranked[0], ranked[-1]], rel=1e-4, abs=0.006)


def test_cycles_replace_microseconds(start, tmp_path):
    line = json.loads(start("read_lat -n 20 -C --json --out_json").finish())
    cycles = json.loads((tmp_path / "perftest_out.json").read_text())["results"]["t_max"]
    assert line["cycles_per_us"] > 1
    assert cycles == pytest.approx(line["latency_us"]["max"] * line["cycles_per_us"], rel=0.01)
    assert "t_avg[cycles]" in start("read_lat -n 20 -C").finish()


def test_both_shares_add_up(start):
    output = start("read_bw -b -n 20 --report-both").finish()
    total, local, remote = (row[4] for row in rows(output))
    assert re.findall(r"(\w+) results", output) == ["Local", "Remote"]
    assert total == pytest.approx(local + remote, abs=2e-6) and local > 0 < remote


def test_counters_show_what_each_size_gained(start):
    output = start("send_bw -c UD -m 256 -a -n 7 -W counters/port_xmit_packets,qp_failures")
    gains = re.findall(r"\tcounters/port_xmit_packets=(\d+)\n\tqp_failures=0\n", output.finish())
    assert len(gains) == 8 and gains[1:] == ["7"] * 7


@pytest.mark.parametrize("flag, status", [("-w 0.001 -y 0.000001", 0), ("-w 99999999", 1),
                                          ("-y 99999", 1)])
def test_a_result_below_a_limit_fails(start, flag, status):
    run = start(f"write_bw -n 20 {flag}")
    assert run.wait() == status and rows(run.stdout)
    assert (f"of {flag[:2]}" in run.stderr) == bool(status)


def test_margins_are_left_out_and_the_cpus_load_is_added(start):
    output = start("write_bw -s 8 -D 3 -f 1 --cpu_util").finish()
    ((_, iterations, _, _, mmsg_per_s, load),) = rows(output)
    assert "CPU_Util[%]" in output and 0 < load <= 100
    assert iterations / (mmsg_per_s * 1e6) < 2.5


@pytest.mark.parametrize("rate", ["--rate_limit=200 --rate_units=p", "--rate_limit=0.0016"])
def test_the_software_limiter_spaces_its_bursts_over_all_qps(result, rate):
    line = result(f"write_bw -s 1000 -q 2 -n 15 --rate_limit_type=SW --burst_size=10 {rate}")
    # The third burst leaves a tenth of a second after the first.
    assert line["iterations"] == 30 and line["mmsg_per_s"] * 1e6 <= 30 / 0.1


def test_one_burst_does_not_wait(result):
    words = "write_bw -t 8 -n 500 --rate_limit_type=SW --rate_limit=1 --rate_units=p"
    assert result(f"{words} --burst_size=500")["iterations"] == 500


def test_the_latency_gap_lies_between_posts(result):
    assert result("read_lat -n 10 --latency_gap=3000")["latency_us"]["min"] >= 3000


def test_wait_destroy_keeps_the_program_after_its_result(start):
    started = time.monotonic()
    start("write_bw -n 5 --wait_destroy=1").finish()
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize("words, iterations", [
    ("write_bw --write_with_imm -b -q 2", 600),
    ("write_bw --write_with_imm -c XRC", 300),
    ("write_lat --write_with_imm -e", 300),
    ("read_lat --reversed", 300),
    ("send_bw --reversed -R", 300),
    ("send_bw --mr_per_qp --use-srq -q 3", 900),
    ("read_bw --odp --mr_per_qp -q 2", 600),
])
def test_variants_move_the_right_bytes(result, words, iterations):
    assert result(f"{words} -s 3000 -n 300 --verify")["iterations"] == iterations


@pytest.mark.parametrize("length", [7, 64, 100])
def test_lists_of_receives_serve_every_message(start, length):
    output = start(f"send_bw -s 8 -n 333 -r 64 --recv_post_list={length}").finish()
    assert f"Recv Post List  : {length}" in output and rows(output)[0][1] == 333


def test_without_greetings_the_peer_passes_for_stock(start):
    output = start("send_bw -n 5 --dont_xchg_versions").finish()
    assert re.search("Peer +: perftest", output) and rows(output)


@pytest.mark.parametrize("words", ["write_bw --verify", "send_bw -c UD"])
def test_an_endless_test_prints_each_period_until_it_is_stopped(start, words):
    run = start(f"{words} --run_infinitely -D 1 --rate_limit_type=SW --rate_limit=1000 "
                "--rate_units=p --burst_size=1 -Q 1 -s 64")
    run.wait_for(lambda: len(rows(run.stdout)) >= 2, "two rows")
    run.send_signal(signal.SIGINT)
    assert (run.wait(), run.stderr) == (128 + signal.SIGINT, "")
    # Each row counts its own period alone.
    assert all(0 < row[1] and row[4] * 1e6 < 1200 for row in rows(run.stdout))


def test_a_mapped_file_takes_the_data_behind_its_offset(start, tmp_path):
    (tmp_path / "payload").write_text("0x64636261")
    (tmp_path / "buffer").write_bytes(b"." * 2 ** 19)
    start("write_bw -n 5 -s 400 --mmap=buffer --mmap-offset=64k --payload_file_path=payload"
          ).finish()
    data = (tmp_path / "buffer").read_bytes()
    assert data.startswith(b"." * 2 ** 16) and b"." + b"abcd" * 100 + b"\0" in data


def test_an_on_demand_buffer_that_goes_away_fails_the_test_without_a_crash(start, tmp_path):
    (tmp_path / "buffer").write_bytes(bytes(2 ** 19))
    run = start("write_bw -D 60 -s 4000 --mmap=buffer --odp")
    run.wait_for_output("#bytes")
    os.truncate(tmp_path / "buffer", 0)
    assert run.wait() == 1 and "has failed" in run.stderr and "signal" not in run.stderr, run


def test_the_buffer_lies_on_hugepages(start, hugepages):
    run = start("write_bw -D 60 -s 5M --use_hugepages", env={"UROCE_EAL": "--no-huge"})
    run.wait_for_output("#bytes")
    assert status_field(run, "HugetlbPages") == str(6 * 1024)


@pytest.mark.parametrize("flags, message", [
    ("--mmap=short", "short is too short for --mmap; make it"),
    ("--mmap=absent", "cannot open absent for --mmap"),
    ("--mmap=short --mmap-offset=5", "--mmap-offset must be a multiple of"),
    ("--payload_file_path=short", "32-bit numbers"),
    ("--payload_file_path=absent", "cannot open the payload absent"),
    ("--out_json --out_json_file=absent/a", "cannot write absent/a"),
    ("--use_hugepages -s 2G -q 4096", "raise vm.nr_hugepages"),
])
def test_a_file_or_memory_that_will_not_do_is_named(start, tmp_path, flags, message):
    (tmp_path / "short").write_text("0x100000000")
    run = start(f"write_bw -n 5 -t 4 {flags}")
    assert run.wait() == 1 and message in run.stderr, run
