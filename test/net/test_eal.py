# SPDX-License-Identifier: BSD-3-Clause
"""How DPDK's environment layer is started."""

import os
import shutil
from pathlib import Path

import pytest

from harness.endpoint import Endpoint
from harness.links import memif_spec, status_field
from harness.needs import need_root

NULL_PORT = "vdev,name=net_null0,addr=192.0.2.1/24,mode=embedded"


def threads(ours):
    return [int(task.name) for task in Path(f"/proc/{ours.process.pid}/task").iterdir()]


def test_start_is_silent_pins_no_thread_and_adds_only_dpdks_own(host, endpoint):
    ours = endpoint(host).open(NULL_PORT)
    assert [os.sched_getaffinity(thread) for thread in threads(ours)] == [
        os.sched_getaffinity(0)] * 2
    ours.process.finish()
    assert ours.process.stderr == ""


def test_start_leaves_no_file(host, endpoint, tmp_path):
    endpoint(host, env={"RUNTIME_DIRECTORY": str(tmp_path)}).open(NULL_PORT)
    assert [path for path in (tmp_path / "dpdk").rglob("*") if not path.is_dir()] == []
    assert (tmp_path / "dpdk").is_dir()


def test_no_pci_device_is_looked_at(host, endpoint, tmp_path):
    """DPDK is shown a made-up bus, with a device that it would fail to read."""
    (tmp_path / "bus/0000:00:07.0").mkdir(parents=True)
    env = {"SYSFS_PCI_DEVICES": str(tmp_path / "bus"), "UROCE_EAL": "--log-level=*:debug"}
    assert "0000:00:07.0" not in endpoint(host, env=env).open(NULL_PORT).process.stderr
    env["UROCE_EAL"] += " -a 0000:00:07.0"
    told = endpoint(host, env=env)
    told.tell("open", NULL_PORT)
    told.process.wait_for_output("bus/0000:00:07.0")


def test_uroce_eal_wins_over_our_arguments(host, endpoint):
    cpu = max(os.sched_getaffinity(0))
    ours = endpoint(host, env={"UROCE_EAL": f" -l {cpu}\t--no-huge -m 40 --log-level=*:debug\r\n"})
    log = ours.open(NULL_PORT).process.stderr
    assert f"Main lcore {cpu} is ready" in log
    assert f"size = {40 << 20:#x}" in log
    assert os.sched_getaffinity(ours.process.pid) == os.sched_getaffinity(0)


@pytest.mark.parametrize("words, phrase", [
    ("--no-such-option", "check UROCE_EAL"),
    ("512", "'512' in UROCE_EAL is no EAL option"),
    ("-v " * 65, "more than 64 words"),
    ("x" * 5000, "longer than 4095 bytes"),
], ids=["unknown", "no option", "many", "long"])
def test_wrong_uroce_eal_is_named(host, perftest, words, phrase):
    refused = host.attempt(perftest, "write_bw", "-d", NULL_PORT, env={"UROCE_EAL": words})
    assert refused.status > 0 and phrase in refused.stderr


def test_failed_start_gives_the_same_reason_again(host, endpoint):
    ours = endpoint(host, env={"UROCE_EAL": "512"})
    assert ours.refusal(NULL_PORT) == ours.refusal(NULL_PORT)


def test_heap_that_is_too_small_names_the_cure(host, endpoint):
    ours = endpoint(host, env={"UROCE_EAL": "--no-huge -m 8"})
    assert "UROCE_EAL='-m MIB'" in ours.refusal(NULL_PORT)


def test_hugepages_that_are_not_there_name_the_cure(host, endpoint):
    ours = endpoint(host, env={"UROCE_EAL": "--in-memory -m 100000000"})
    assert "start again with UROCE_EAL=--no-huge" in ours.refusal(NULL_PORT)


def test_eal_of_the_application_is_used_with_a_port_that_it_probed(host, endpoint, socket_path):
    ours, peer = endpoint(host, env={"UROCE_EAL": "ignored"}), endpoint(host)
    ours.ask("eal", "--no-huge -m 128 --no-pci --no-shconf --no-telemetry --vdev=net_null0")
    ours.open(NULL_PORT).ask("close")
    ours.open(memif_spec(socket_path, "server"))
    ours.check_writes_to(peer.open(memif_spec(socket_path, "client")))
    ours.process.finish()


def test_hugepages_are_used_unless_refused(hugepages, host, endpoint):
    assert endpoint(host).open(NULL_PORT).query("hugepages")
    refusing = endpoint(host, env={"UROCE_EAL": "--no-huge"})
    assert not refusing.open(NULL_PORT).query("hugepages")


def test_process_keeps_its_hugepages_and_a_late_one_does_without(hugepages, host, endpoint,
                                                                 socket_path):
    early = endpoint(host).open(NULL_PORT)
    early.ask("close")
    hugepages.take_all_away()
    early.open(memif_spec(socket_path, "server"))
    late = endpoint(host).open(memif_spec(socket_path, "client"))
    assert int(status_field(early.process, "HugetlbPages")) > 0
    assert not late.query("hugepages")
    late.check_writes_to(early)


@pytest.mark.parametrize("pages", ["--no-huge", "hugepages"])
def test_plain_user_gets_memif(request, build, socket_path, pages):
    need_root()
    if pages == "hugepages":
        request.getfixturevalue("hugepages")
    folder = socket_path.parent
    folder.chmod(0o777)
    for path in "test/net/endpoint", "lib/liburoce.so.0":
        shutil.copy(build / path, folder)
    env = {"LD_LIBRARY_PATH": str(folder), "UROCE_EAL": pages if pages[0] == "-" else ""}
    nobody = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=KILL"]
    server, client = (Endpoint(request.getfixturevalue("host").start(
        *nobody, folder / "endpoint", env=env)).open(memif_spec(socket_path, role))
        for role in ("server", "client"))
    client.check_writes_to(server)
    assert client.query("hugepages") == (pages == "hugepages")
    assert client.process.stderr == ""
