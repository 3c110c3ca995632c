# SPDX-License-Identifier: BSD-3-Clause
"""uroce-nvmf-load against uroce-nvmf, which checks both."""

import json
from contextlib import closing

import pytest

from nvmf_host import ADDRESS, HOST_NQN, NQN
from nvmf_target import Rig

SIZE = 4 << 20
RAM, FILE = 1, 2


@pytest.fixture(scope="module")
def rig(build, tmp_path_factory):
    with closing(Rig(build, tmp_path_factory.mktemp("load"))) as made:
        made.target = made.start_target(f"ram:{SIZE}", made.file("disk", SIZE)).wait_until_ready()
        yield made
        made.target.stop()


def start(rig, words):
    return rig.host.start(rig.build / "perf/uroce-nvmf-load", "-d", rig.host_spec, "--nqn", NQN,
                          "--host-nqn", HOST_NQN, "--json", *words.split(), ADDRESS)


def load(rig, words):
    return json.loads(start(rig, words).finish())


def failure(rig, words):
    process = start(rig, words)
    assert process.wait() and not process.stdout, process
    return process.stderr


@pytest.mark.parametrize("nsid", [RAM, FILE], ids=["ram", "file"])
def test_deep_random_reads_are_verified(rig, nsid):
    result = load(rig, f"randread -n {nsid} -s 4k -q 128 -D 0.2 --fill")
    assert result["verified"] and result["seconds"] >= 0.2
    assert result["iops"] == pytest.approx(result["commands"] / result["seconds"], rel=0.001)
    rig.target.wait_until_freed(HOST_NQN, rig.target.count("created", HOST_NQN))


def test_one_wrong_bit_is_found(rig):
    assert load(rig, f"write -n {FILE} -s 128k --seed 7")["commands"] == SIZE >> 17
    with (rig.folder / "disk").open("r+b") as file:
        file.seek(SIZE - 1)
        last = file.read(1)[0]
        file.seek(SIZE - 1)
        file.write(bytes([last ^ 0x80]))
    assert f"wrong data in the 512 bytes at offset {SIZE - 512};" in failure(
        rig, f"read -n {FILE} -s 64k -q 1 --seed 7")


def test_other_seed_fails_unless_unchecked(rig):
    load(rig, "write --span 64k --seed 8")
    assert "wrong data" in failure(rig, "read --span 64k --seed 9")
    assert not load(rig, "read --span 64k --seed 9 --no-verify")["verified"]


@pytest.mark.parametrize("words, cause", [
    ("read --nqn nqn.2026-01.invalid.uroce:other", "is the NQN right?"),
    ("read -s 1000", "multiple of the namespace's 512-byte blocks"),
    ("read -q 0", "--depth takes a whole number from 1 to 1024"),
    ("read -D 1m", "--duration takes seconds"),
    ("trim", "choose read, write, randread or randwrite"),
])
def test_bad_request_is_refused_with_its_cause(rig, words, cause):
    assert cause in failure(rig, words)
