# SPDX-License-Identifier: BSD-3-Clause
"""Linux's iSER initiator, on Soft-RoCE, uses a disk of tgt under `uroce run`."""

import os
import platform
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from harness.needs import need_program
from rxe.guest import HOST_ADDRESS
from rxe.image import output_of

IQN = "iqn.2024-01.org.example:disk"
INITIATOR_IQN = "iqn.2024-01.org.example:guest"
DISK = "/dev/sda"
MIB = 1 << 20
# Of the largest MTU.
FRAME_BYTES = 4096
LIMIT_S = 180
# The last has a suffix in some releases.
PACKAGES = ["tgt", "open-iscsi", "libopeniscsiusr",
            "?name(^libisns0)?architecture(amd64)?not(?virtual)"]


@pytest.fixture
def unpacked():
    """The root of tgt and open-iscsi. Installing them would start their daemons on this machine."""
    release = platform.freedesktop_os_release().get("VERSION_CODENAME")
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "uroce"
    root = cache / f"iscsi-{release}"
    if not root.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as name:
            scratch = Path(name)
            output_of(need_program("apt-get", "apt"), "download", *PACKAGES, cwd=scratch)
            for archive in scratch.glob("*.deb"):
                output_of("dpkg-deb", "--extract", archive, scratch / "root")
            (scratch / "root").rename(root)
    return root


class Target:
    def __init__(self, user, root, contents):
        self._user = user
        self._programs = shutil.copytree(root / "usr/sbin", user.home / "sbin", symlinks=True)
        self._env = {"TGT_IPC_SOCKET": str(user.home / "control")}
        self.image = user.home / "disk.img"
        self.image.write_bytes(contents)
        shutil.chown(self.image, user.home.stat().st_uid)
        self.daemon = user.start(
            self._programs / "tgtd", "--foreground", "--iser", "pool_sz_mb=128",
            device=f"udp,addr={HOST_ADDRESS}", env=self._env, limit_s=LIMIT_S)
        self.daemon.wait_for((user.home / "control.0").exists, "its control socket")
        self._order("new", "target", "--tid=1", f"--targetname={IQN}")
        self._order("new", "logicalunit", "--tid=1", "--lun=1", f"--backing-store={self.image}")
        self._order("bind", "target", "--tid=1", "--initiator-address=ALL")
        # Over iSER, tgt wants the initiator's name as well.
        self._order("bind", "target", "--tid=1", f"--initiator-name={INITIATOR_IQN}")

    def _order(self, operation, mode, *words):
        return self._user.plain.run(self._programs / "tgtadm", "--lld=iser", f"--op={operation}",
                                    f"--mode={mode}", *words, env=self._env)

    def stop(self):
        self.daemon.wait_for(lambda: "I_T nexus:" not in self._order("show", "target"),
                             "the session to end")
        self._order("delete", "target", "--tid=1")
        self._order("delete", "system")
        self.daemon.finish()


class Initiator:
    def __init__(self, guest, root):
        self._guest = guest
        self._prefix = ["env", f"PATH={root}/sbin:{root}/usr/sbin",
                        f"LD_LIBRARY_PATH={root}/usr/lib/x86_64-linux-gnu"]
        self.run("sh", "-ec", f"""
            mkdir -p /etc/iscsi /var/lib/iscsi /run/lock
            echo InitiatorName={INITIATOR_IQN} >/etc/iscsi/initiatorname.iscsi
            # So that no pause of a busy machine passes for a fault.
            echo 'node.conn[0].timeo.noop_out_interval = 600' >/etc/iscsi/iscsid.conf
            dmesg -c""")
        self.daemon = guest.start(*self._prefix, "iscsid", "--foreground", limit_s=LIMIT_S)
        self.node("--op=new")

    def run(self, *command):
        return self._guest.run(*command, limit_s=LIMIT_S)

    def node(self, *words):
        return self.run(*self._prefix, "iscsiadm", "--mode=node", f"--targetname={IQN}",
                        f"--portal={HOST_ADDRESS}", "--interface=iser", *words)

    def log_in(self):
        self.run("sh", "-c", "until grep -q @ISCSIADM /proc/net/unix; do sleep 0.05; done")
        self.node("--login")
        self.run("sh", "-c", f"until true <{DISK}; do sleep 0.05; done")


def test_linux_reads_and_writes_a_disk_of_tgt(guest, user_in, unpacked):
    noise = random.Random(0).randbytes
    old, new = noise(4 * MIB), noise(4 * MIB)
    (guest.shared / "new").write_bytes(new)
    target = Target(user_in(guest.namespace), unpacked, old)
    linux = Initiator(guest, unpacked)
    try:
        linux.log_in()
        # Small writes travel with the command, and large ones are fetched.
        linux.run("sh", "-ec", f"""
            dd if={DISK} of=old bs=1M iflag=direct
            dd if=new of={DISK} bs=4k count=64 oflag=direct
            dd if=new of={DISK} bs=256k skip=1 seek=1 oflag=direct conv=fsync""")
        linux.node("--logout")
    finally:
        log = linux.run("dmesg")
        print(log, linux.daemon, target.daemon, sep="\n")
    target.stop()

    assert (guest.shared / "old").read_bytes() == old
    assert target.image.read_bytes() == new
    assert "iSCSI Initiator over iSER" in log and "error" not in log.lower()
    counters = target.daemon.counters
    assert min(counters["rx_frames"], counters["tx_frames"]) >= len(new) // FRAME_BYTES
