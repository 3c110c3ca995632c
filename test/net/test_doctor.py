# SPDX-License-Identifier: BSD-3-Clause
"""What `uroce doctor` says of a machine. Its files are staged in a private mount namespace."""

import os
import re
import shutil
from pathlib import Path

import pytest

from doctor_report import Report
from harness.links import memif_spec
from harness.needs import need_program

NIC = "0000:3b:00.0"
PCI = f"pci,id={NIC},addr=192.0.2.1/24"
MEMIF = memif_spec(Path("/tmp/never-opened"), "client")
SMALL = "sys/kernel/mm/hugepages/hugepages-2048kB"
LARGE = "sys/kernel/mm/hugepages/hugepages-1048576kB"
NODES = "sys/devices/system/node"
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=keep"]
MOUNT = 'for at in /sys /dev /proc/cpuinfo; do mount --bind "$0$at" $at || exit; done; exec "$@"'

# A kernel whose net.core.rmem_max and wmem_max, which no namespace has its own of, are 32 KiB.
STINGY_KERNEL = """
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>
int setsockopt(int fd, int level, int name, const void *value, socklen_t size) {
    static const int most = 32768;
    int is_buffer = level == SOL_SOCKET && (name == SO_RCVBUF || name == SO_SNDBUF);
    return syscall(SYS_setsockopt, fd, level, name, is_buffer ? &most : value, size);
}
"""


class Machine:
    """Begins with one node, hugepages, and a NIC that is ready for DPDK."""

    def __init__(self, root, namespace, uroce):
        self.root, self.namespace, self._uroce = root, namespace, uroce
        self.write({"proc/cpuinfo": "flags\t: sse4_2 pclmulqdq avx2 vpclmulqdq",
                    f"{SMALL}/free_hugepages": 512, f"{NODES}/online": 0,
                    "dev/vfio/vfio": "", "dev/vfio/7": "", "sys/bus/pci/drivers/vfio-pci/bind": ""})
        self.plug(NIC, "vfio-pci")

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(f"{text}\n")

    def plug(self, address, driver, group=7, kind="0x020000", node=-1):
        folder = f"sys/bus/pci/devices/{address}"
        shutil.rmtree(self.root / folder, ignore_errors=True)
        self.write({f"{folder}/class": kind, f"{folder}/numa_node": node})
        if driver:
            (self.root / folder / "driver").symlink_to(f"../../drivers/{driver}")
        if group:
            self.write({f"sys/kernel/iommu_groups/{group}/devices/{address}": ""})
            (self.root / folder / "iommu_group").symlink_to(f"/sys/kernel/iommu_groups/{group}")

    def add_rdma_device(self, name, address, gids):
        """Each of `gids` is a type and an interface."""
        folder = f"sys/class/infiniband/{name}"
        shutil.rmtree(self.root / folder, ignore_errors=True)
        self.write({f"{folder}/ports/1/gid_attrs/{column}/{index}": text
                    for index, gid in enumerate(gids)
                    for column, text in zip(("types", "ndevs"), gid)} | {f"{folder}/node_type": 1})
        (self.root / folder / "device").symlink_to(f"/sys/bus/pci/devices/{address}")

    def doctor(self, spec, *wrapper, **options):
        return Report(self.namespace.start("unshare", "--mount", "sh", "-c", MOUNT, self.root,
                                           *wrapper, self._uroce, "doctor", "-d", spec, **options))


@pytest.fixture
def machine(tmp_path, network, stage):
    return Machine(tmp_path / "root", network.namespace(), stage.uroce)


@pytest.mark.parametrize("words, complaint", [
    (["--fix"], "'--fix' is not an option"),
    (["-d"], "-d needs a value"),
    (["-d", "udp,iface=absent0"], "no interface absent0"),
    (["udp,addr=192.0.2.1"], "a SPEC after -d"),
    (["127.0.0.2", "127.0.0.3"], "one PEER at most"),
    (["localhost"], "'localhost' is no IP address"),
    (["127.0.0.2:4791"], "without a port"),
    (["127.0.0.2 x"], "is no IP address"),
    ([""], "is no IP address"),
    (["1" * 5000], "is no IP address"),
    *(([group], "not the address of one host")
      for group in ("224.0.0.1", "255.255.255.255", "0.0.0.0", "ff02::1", "::"))],
    ids=lambda value: " ".join(value)[:24] if isinstance(value, list) else "")
def test_wrong_command_line_is_refused_before_any_check(machine, stage, words, complaint):
    process = machine.namespace.attempt(stage.uroce, "doctor", *words)
    assert (process.status, process.stdout) == (125, "") and complaint in process.stderr


def test_plain_user_with_no_argument_has_nothing_to_mend(machine, stage):
    report = Report(machine.namespace.start(*NOBODY, stage.uroce, "doctor"))
    assert not report.failures and report.says("ok", "device", "127.")


def test_variable_names_the_device(machine, stage):
    report = Report(machine.namespace.start(stage.uroce, "doctor",
                                            env={"UROCE_DEVICE": " UDP, Addr=127.0.0.9\r\n"}))
    assert report.says("ok", "device", "127.0.0.9")


@pytest.mark.parametrize("line, verdict, phrase", [
    ("flags\t: pclmulqdq avx2 vpclmulqdq", "ok", "VPCLMULQDQ"),
    ("flags\t: sse4_2 pclmulqdq avx2", "ok", "has PCLMULQDQ"),
    ("Features\t: fp pmull crc32", "ok", "PMULL"),
    ("flags\t: sse4_2 vpclmulqdq", "note", "-cpu host")])
def test_cpu_features_are_read(machine, line, verdict, phrase):
    machine.write({"proc/cpuinfo": f"processor\t: 0\n{line}"})
    assert machine.doctor("udp").says(verdict, "cpu", phrase)


def test_cores_that_are_missing_or_too_few_are_named(machine):
    cpu = min(os.sched_getaffinity(0))
    assert machine.doctor(f"udp,cores={cpu}+1000-1002+1023").says("FAIL", "cpu", "1000-1002+1023,")
    assert machine.doctor(f"udp,cores={cpu},pipelines=2").says("note", "cpu", "use pipelines=1")


@pytest.mark.parametrize("pools, are_enough", [
    ({f"{SMALL}/free_hugepages": 32}, True),
    ({f"{SMALL}/free_hugepages": 31}, False),
    ({f"{SMALL}/free_hugepages": 64, f"{SMALL}/resv_hugepages": 40}, False),
    ({f"{SMALL}/free_hugepages": 0, f"{SMALL}/nr_overcommit_hugepages": 32}, True),
    ({f"{SMALL}/free_hugepages": 0, f"{LARGE}/free_hugepages": 2}, True),
    ({f"{SMALL}/free_hugepages": 0, f"{LARGE}/free_hugepages": 1}, False)])
def test_only_a_nic_fails_for_want_of_hugepages(machine, pools, are_enough):
    machine.write(pools)
    for spec, verdict in (PCI, "FAIL"), (MEMIF, "note"):
        expected = ("ok", "hugepages") if are_enough else (verdict, "hugepages", "`hugeadm ")
        assert machine.doctor(spec).says(*expected)


def test_eal_arguments_count_for_hugepages(machine):
    machine.write({f"{SMALL}/free_hugepages": 16})
    assert machine.doctor(PCI, env={"UROCE_EAL": "--in-memory"}).says("ok", "hugepages")
    assert machine.doctor(PCI, env={"UROCE_EAL": "-m 64 --no-huge"}).says(
        "FAIL", "hugepages", "take --no-huge out")


def test_hugeadm_line_mends_the_lack(hugepages, host, stage):
    hugeadm = need_program("hugeadm", "libhugetlbfs-bin")
    hugepages.take_all_away()
    before = Report(host.start(stage.uroce, "doctor", "-d", MEMIF))
    assert before.says("note", "hugepages") and before.command("hugepages")[0] == "hugeadm"
    host.run(hugeadm, *before.command("hugepages")[1:])
    assert Report(host.start(stage.uroce, "doctor", "-d", MEMIF)).says("ok", "hugepages")


def test_nic_that_is_ready_passes_and_is_left_alone(machine):
    machine.plug("0000:3a:00.0", "pcieport", kind="0x060400")
    report = machine.doctor("PCI, id=3B:00.0, addr=192.0.2.1/24")
    assert not report.failures and report.says("ok", "vfio", NIC, "group 7")
    assert report.says("note", "mtu", "use mtu=4200")
    assert report.says("note", "device", "not opened")


@pytest.mark.parametrize("nic, verdict, phrase", [
    ({"driver": "ice"}, "FAIL", f"run `dpdk-devbind.py -b vfio-pci {NIC}`, which takes it"),
    ({"driver": None}, "FAIL", "bound to no driver"),
    ({"driver": "a\x1b[2J"}, "FAIL", "bound to a?[2J"),
    ({"driver": "ice", "group": None}, "FAIL", "intel_iommu=on"),
    ({"driver": "nvme", "kind": "0x010802"}, "FAIL", "no network controller"),
    ({"driver": "mlx5_core"}, "ok", "stays with mlx5_core"),
    ({"driver": "uio_pci_generic"}, "note", "can write to any memory")])
def test_binding_is_judged(machine, nic, verdict, phrase):
    machine.plug(NIC, **nic)
    assert machine.doctor(PCI).says(verdict, "vfio", phrase)


def test_absent_nic_and_absent_module_are_named(machine):
    assert machine.doctor(PCI.replace("3b", "3c")).says("FAIL", "vfio", "no PCI device 0000:3c")
    machine.plug(NIC, None)
    shutil.rmtree(machine.root / "sys/bus/pci/drivers/vfio-pci")
    assert machine.doctor(PCI).says("FAIL", "vfio", "`modprobe vfio-pci && ")


def test_kernel_driver_in_the_same_group_is_named(machine):
    machine.plug("0000:3b:00.1", "ice")
    assert machine.doctor(PCI).says("FAIL", "vfio", "0000:3b:00.1 is in the same IOMMU group")


def test_vfio_without_an_iommu_needs_root(machine):
    machine.write({"sys/kernel/iommu_groups/7/name": "vfio-noiommu"})
    report = machine.doctor(PCI, *NOBODY)
    assert report.says("note", "vfio", "without an IOMMU")
    assert report.says("FAIL", "permissions", "needs root")
    assert report.says("FAIL", "permissions", "/dev/vfio/noiommu-7: No such file")


def test_plain_user_needs_the_group_file_and_locked_memory(machine):
    (machine.root / "dev/vfio/vfio").chmod(0o666)
    report = machine.doctor(PCI, "prlimit", f"--memlock={8 << 20}", *NOBODY)
    assert report.failures == ["permissions"] * 2
    assert report.says("FAIL", "permissions", "`chown 65534 /dev/vfio/7`")
    assert report.says("FAIL", "permissions", "`ulimit -l` is 8192 KiB", "unlimited")


def test_pipelines_and_pages_belong_on_the_node_of_the_nic(machine):
    machine.write({f"{NODES}/online": "0-1", f"{NODES}/node0/cpulist": "0-3,8",
                   f"{NODES}/node1/cpulist": "4-7,9"})
    machine.plug(NIC, "vfio-pci", node=1)
    report = machine.doctor(f"{PCI},cores=3-4")
    assert report.says("note", "numa", "away from node 1", "use cores=4-7+9")
    assert report.says("note", "numa", "no free hugepages", "numactl -m 1 hugeadm")
    machine.write({f"{NODES}/node1/hugepages/hugepages-2048kB/free_hugepages": 64})
    report = machine.doctor(f"{PCI},cores=4+9")
    assert report.says("ok", "numa", "NIC are on node 1") and not report.says("note", "numa")
    assert machine.doctor("udp,cores=3-5").says("note", "numa", "use cores=4-7+9")


def test_node_of_a_kernel_interface_counts_only_if_sysfs_is_of_this_namespace(machine):
    machine.write({f"{NODES}/online": "0-1", f"{NODES}/node0/cpulist": 0,
                   f"{NODES}/node1/cpulist": 1, "sys/class/net/lo/device/numa_node": 1})
    for index, verdict in (1, "note"), (2, "ok"):
        machine.write({"sys/class/net/lo/ifindex": index})
        assert machine.doctor("udp,cores=0").says(verdict, "numa")


@pytest.mark.parametrize("spec, phrase", [
    ("af_packet,iface=veth0", "needs CAP_NET_RAW"),
    ("af_xdp,iface=veth0,addr=192.0.2.1/24", "needs root"),
    ("vdev,name=net_tap0,addr=192.0.2.1/24", "needs CAP_NET_RAW"),
    (memif_spec(Path("/sys/socket"), "server"), "cannot use the folder /sys"),
    (memif_spec(Path("/proc/cpuinfo"), "client"), "is no socket")])
def test_plain_user_hears_what_a_link_needs(machine, spec, phrase):
    assert machine.doctor(spec, *NOBODY).says("FAIL", "permissions", phrase)


def test_largest_buffer_that_is_named_is_the_largest_that_opens(machine):
    report = machine.doctor("udp")
    most = int(re.findall(r"up to buffer=(\d+)k", str(report))[0])
    if most >= 1 << 20:
        pytest.skip("needs a kernel that limits socket buffers")
    assert machine.doctor(f"udp,buffer={most}k").says("ok", "device")
    assert machine.doctor(f"udp,buffer={most + 2}k").says(
        "FAIL", "buffers", f"`sysctl net.core.rmem_max={(most + 2) * 512}`")


def test_buffers_below_what_peers_assume_are_noted(machine, host, tmp_path):
    (tmp_path / "stingy.c").write_text(STINGY_KERNEL)
    host.run("gcc", "-shared", "-fPIC", "-o", tmp_path / "stingy.so", tmp_path / "stingy.c")
    report = machine.doctor("udp", "env", f"LD_PRELOAD={tmp_path / 'stingy.so'}")
    assert report.says("note", "buffers", "64 KiB", "rmem_max=655360")
    assert report.says("note", "buffers", "64 KiB", "wmem_max=655360")


@pytest.mark.parametrize("spec", ["udp,addr=192.0.2.1", "af_packet,iface=veth0", PCI])
def test_adapter_whose_own_roce_engine_has_the_port_is_named(machine, spec):
    machine.namespace.add_link("veth0", "veth", "peer", "name", "veth1")
    machine.namespace.add_address("veth0", "192.0.2.1/24")
    machine.plug(NIC, "mlx5_core")
    machine.add_rdma_device("mlx5_0", NIC, [("IB/RoCE v1", "veth0"), ("RoCE v2", "veth0")])
    assert machine.doctor(spec).says(
        "FAIL", "interface", "mlx5_0", "4791", f"`devlink dev reload pci/{NIC}`",
        f"`devlink dev param set pci/{NIC} name enable_roce value false cmode driverinit`")
    machine.add_rdma_device("mlx5_0", NIC, [])
    assert "RoCE engine" not in str(machine.doctor(spec))


@pytest.mark.parametrize("driver, gid, files, is_noted", [
    ("bnxt_en", ("RoCE v2", "lo"), {}, True),
    ("mlx5_core", ("RoCE v2", "eth1"), {}, False),
    ("mlx4_core", ("IB/RoCE v1", "lo"), {}, False),
    ("mlx5_core", ("RoCE v2", "lo"), {"sys/class/infiniband/other0/parent": "lo"}, False)],
    ids=["another make", "another interface", "RoCEv1", "Soft-RoCE"])
def test_other_rdma_devices_are_no_failure(machine, driver, gid, files, is_noted):
    machine.plug(NIC, driver)
    machine.add_rdma_device("other0", NIC, [gid])
    machine.write(files)
    report = machine.doctor("udp")
    assert not report.failures and report.says("note", "interface", "RoCE engine") == is_noted


def test_advice_leads_from_a_raw_interface_to_a_clean_report(machine):
    here, spec = machine.namespace, "af_packet,iface=veth0"
    assert machine.doctor(spec).says("FAIL", "interface", "no interface veth0")
    here.add_link("veth0", "veth", "peer", "name", "veth1")
    report = machine.doctor(spec)
    assert report.says("FAIL", "interface", "no address to share")
    assert report.says("note", "mtu", "1500 holds 1024")
    here.ip(*report.command("interface")[1:])
    here.ip(*report.command("mtu")[1:])
    here.add_address("veth0", "192.0.2.1/24")
    report = machine.doctor(spec)
    assert report.failures == ["interface"] and report.says("FAIL", "interface", "no carrier")
    assert report.says("ok", "mtu", "4200 holds 4096")


@pytest.mark.parametrize("spec, topic, phrase", [
    ("udp,addr=192.0.2.9", "interface", "not an address of this machine"),
    ("af_packet,iface=lo", "interface", "no Ethernet interface"),
    ("af_xdp,iface=veth0,addr=192.0.2.1/24,pipelines=2", "interface", "`ethtool -L veth0 rx 2`"),
    ("udp,addr=192.0.2.1,mtu=4200", "mtu", "use mtu=1500 or less")])
def test_spec_that_does_not_fit_the_interface_fails(network, stage, spec, topic, phrase):
    here, _ = network.pair()
    assert Report(here.start(stage.uroce, "doctor", "-d", spec)).says("FAIL", topic, phrase)
