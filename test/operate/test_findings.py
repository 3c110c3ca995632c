# SPDX-License-Identifier: BSD-3-Clause
"""Something is wrong with a connection, and the log and `uroce stat` say what."""

import os
import re
import signal

import pytest

from harness.links import memif_spec
from ward import causes, tell

NOBODY_THERE = "astray=::ffff:127.0.0.99"
CONGESTION_EXPERIENCED = 3


def log_of(patient, lines):
    patient.wait_for(lambda: patient.stderr.count("\n") >= lines, f"{lines} lines of log")
    return patient.stderr.splitlines()


def test_healthy_connection_has_exact_counts_no_finding_and_no_log(ward):
    patient = tell(ward.patient(), "transfer", "transfer", "transfer")
    sender, receiver = ward.devices(patient.pid)
    (ours,), (theirs,) = sender["qps"], receiver["qps"]
    assert (sender["process"], sender["link"], sender["address"]) == ("patient", "udp", "127.0.0.2")
    assert (ours["state"], ours["peer"], ours["peer_qpn"]) == ("RTS", "127.0.0.3", theirs["qpn"])
    assert (ours["tx_messages"], theirs["rx_messages"], ours["acked_packets"]) == (3, 3, 12)
    # Four BTHs and a RETH for each message; a probe is a BTH and a RETH.
    assert ours["tx_bytes"] == 3 * (4096 + 4 * 12 + 16) + 28 * ours["loss_probes"]
    assert sender["tx_bytes"] == ours["tx_bytes"] == theirs["rx_bytes"] == receiver["rx_bytes"]
    assert ours["rtt_ns"] > 0 and ours["per_second"] == {}
    assert ward.stat(patient.pid).count("Nothing is wrong here.") == 2
    patient.finish()
    assert patient.stderr == ""


def test_stream_shows_rates_that_agree_and_a_load(ward):
    patient = tell(ward.patient(), "stream")
    sender, _ = ward.devices(patient.pid, "-i", "500ms")
    rates = sender["qps"][0]["per_second"]
    assert rates["tx_bytes"] / rates["tx_messages"] == pytest.approx(4160, rel=0.5)
    assert sender["per_second"]["tx_frames"] > rates["tx_messages"]
    assert 0 < sender["pipelines"][0]["load"] <= 1


def test_missing_receive_is_named_at_both_ends(ward):
    patient = tell(ward.patient("send=1"), "post")
    assert "the peer has no receive posted" in ward.finding(patient, 0, "peer_has_no_receive")
    assert "this program must post more receives" in ward.finding(patient, 1, "no_receive")
    assert patient.stderr == ""


def test_missing_receive_that_outlasts_the_retries_is_logged(ward):
    patient = tell(ward.patient("send=1", "rnr_retry=1"), "transfer")
    failure = ward.finding(patient, 0, "failed")
    assert "the peer posted no receive" in failure
    assert log_of(patient, 1) == [f"uroce: {failure}"]


def test_wrong_key_is_named_at_both_ends_even_after_the_qps_are_gone(ward):
    patient = tell(ward.patient("rkey=0x100"), "transfer")
    failures = [ward.finding(patient, device, "failed") for device in (0, 1)]
    assert "the peer refused access; check the rkey" in failures[0]
    assert re.fullmatch(r"QP 0x\w+ to QP 0x\w+ at 127.0.0.2 failed: the peer was refused access: "
                        r"key 0x100 \w.+", failures[1])
    tell(patient, "destroy")
    assert ward.finding(patient, 1, "past_failure").endswith(f"s ago, {failures[1]}")
    assert sorted(log_of(patient, 2)) == sorted(f"uroce: {failure}" for failure in failures)


def test_path_mtus_that_differ_are_named_at_both_ends(ward):
    patient = tell(ward.patient("receiver_mtu=2"), "transfer")
    assert "path MTU" in ward.finding(patient, 0, "failed")
    assert "do both ends have the same path MTU?" in ward.finding(patient, 1, "failed")


def test_network_that_loses_only_long_packets_is_told_from_an_absent_peer(ward):
    ward.drop("meta length gt 600")
    patient = tell(ward.patient(), "post")
    assert "too small for the path MTU of 1024" in ward.finding(patient, 0, "mtu")


def test_route_with_a_smaller_mtu_is_named(ward):
    patient = ward.patient("timeout=12", "qps=1")
    ward.namespace.ip("link", "set", "lo", "mtu", 600)
    tell(patient, "post")
    assert "does the network carry the path MTU?" in ward.finding(patient, 0, "failed")
    assert re.search(r"Dropped:.* link_refused \d", ward.stat(patient.pid))


def test_batches_that_cross_a_veth_uncut_are_named(ward, network):
    ward.namespace, far = network.pair(9000)
    stream = ward.stage.add("app/perftest/uroce-perftest"), "write_bw", "-c", "UC", "-D", 30
    receiver = ward.start(*stream, "-d", "af_packet,iface=veth0", UROCE_TELEMETRY="on")
    receiver.wait_for_output("Waiting for client")
    far.start(*stream, "-d", "udp,addr=192.0.2.2", "192.0.2.1")
    assert "ethtool -K" in ward.finding(receiver, 0, "drop_truncated")


def test_absent_peer_is_named_while_the_qp_waits(ward):
    patient = tell(ward.patient(NOBODY_THERE), "post")
    assert ward.finding(patient, 0, "no_answer").startswith("127.0.0.99 does not answer")
    assert patient.stderr == ""


def test_absent_peer_is_logged_when_the_qp_gives_up(ward):
    patient = tell(ward.patient(NOBODY_THERE, "timeout=8"), "transfer")
    (line,) = log_of(patient, 1)
    assert "at 127.0.0.99 failed: the peer did not answer" in line
    assert line == f"uroce: {ward.finding(patient, 0, 'failed')}"


def test_absent_neighbour_is_named_and_logged_beside_an_eal(ward):
    path = ward.runtime / "memif"
    specs = f"sender={memif_spec(path, 'server')}", f"receiver={memif_spec(path, 'client')}"
    patient = tell(ward.patient(*specs, "astray=::ffff:192.0.2.99"), "post")
    assert "does not answer ARP" in ward.finding(patient, 0, "no_neighbour")
    patient.finish()
    patient = tell(ward.patient(*specs, "astray=::ffff:192.0.2.99", "timeout=12"), "transfer")
    assert re.fullmatch("uroce: QP .* at 192.0.2.99 failed: .*", *log_of(patient, 1))


def test_lossy_network_is_named(ward):
    ward.drop("ip daddr 127.0.0.3 numgen inc mod 5 eq 0")
    patient = tell(ward.patient(), "stream")
    assert "% of its packets again" in ward.finding(patient, 0, "loss")


def test_congestion_is_named_at_both_ends(ward):
    patient = tell(ward.patient(f"traffic_class={CONGESTION_EXPERIENCED}"), "stream")
    assert "by congestion on the way" in ward.finding(patient, 0, "congestion")
    assert "congestion mark" in ward.finding(patient, 1, "marked")


def test_rate_limit_is_named(ward):
    patient = tell(ward.patient("rate_limit=2000"), "stream")
    assert "rate_limit of 2Mbit/s" in ward.finding(patient, 0, "rate_limit")


def test_embedded_device_that_nobody_polls_is_named(ward):
    patient = ward.patient("receiver=udp,addr=127.0.0.3,mode=embedded")
    assert "not polling pipeline 0" in ward.finding(patient, 1, "not_polled")


def test_program_that_others_keep_from_its_cpu_is_named(ward):
    patient = tell(ward.patient(), "stream")
    hog = ward.start("sh", "-c", "while :; do :; done")
    for thread in os.listdir(f"/proc/{patient.pid}/task"):
        os.sched_setaffinity(int(thread), [max(os.sched_getaffinity(0))])
        os.setpriority(os.PRIO_PROCESS, int(thread), 5)
    os.sched_setaffinity(hog.pid, [max(os.sched_getaffinity(0))])
    assert "a second for a CPU" in ward.finding(patient, 0, "no_cpu")


def test_stopped_process_is_named(ward):
    patient = ward.patient()
    patient.send_signal(signal.SIGSTOP)
    assert f"patient (pid {patient.pid}) does not answer; is it stopped" in ward.stat()


def test_crowd_of_failures_is_logged_in_few_lines_and_all_counted(ward):
    patient = tell(ward.patient("rkey=0x100", "qps=100"), "transfer")
    for device in ward.devices(patient.pid):
        assert device["qps_by_cause"] == {"failed": 100} and not causes(device)
    assert ward.stat(patient.pid).count("! failed: 97 more QPs") == 2
    patient.finish()
    lines = patient.stderr.splitlines()
    assert len(lines) == 2 * (8 + 1) and sum("more QPs have failed" in line for line in lines) == 2


def test_log_can_be_switched_off(ward):
    patient = tell(ward.patient("rkey=0x100", UROCE_LOG=" Off\r\n"), "transfer")
    assert ward.devices(patient.pid)[0]["counters"]["qp_failures"] == 1
    patient.finish()
    assert patient.stderr == ""
