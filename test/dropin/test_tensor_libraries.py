# SPDX-License-Identifier: BSD-3-Clause
"""Gloo and TensorPipe, which carry PyTorch's tensors. The build needs no C++, so these compile."""

import subprocess
from pathlib import Path

import pytest

from harness.needs import missing_package, need_program

# Gloo's path MTU, and the largest.
GLOO_FRAME_BYTES, FRAME_BYTES = 1024, 4096
RANKS = 3
TENSORPIPE_PORT = 29500


def compile_against(library, name, stage):
    if not Path("/usr/include", library).is_dir():
        missing_package(f"lib{library}-dev")
    program = stage.folder / name
    subprocess.run([need_program("g++", "build-essential"), "-std=c++17", "-pthread", "-o", program,
                    Path(__file__).with_name(f"{name}.cc"), f"-l{library}"], check=True)
    program.chmod(0o755)
    return program


@pytest.fixture(scope="module")
def gloo_collectives(stage):
    return compile_against("gloo", "gloo_collectives", stage)


@pytest.fixture(scope="module")
def tensorpipe_exchange(stage):
    return compile_against("tensorpipe", "tensorpipe_exchange", stage)


@pytest.mark.parametrize("completions", ["events", "polling"])
def test_gloo_reduces_and_broadcasts(user, gloo_collectives, completions):
    ranks = [user.start(gloo_collectives, rank, RANKS, user.home, completions)
             for rank in range(RANKS)]
    assert [(rank.wait(), rank.stdout) for rank in ranks] == [(0, "0 wrong\n")] * RANKS, \
        "\n".join(map(str, ranks))
    for rank in ranks:
        # No rank can know six sums of 1 MiB without receiving as much.
        assert rank.counters["rx_frames"] >= (6 << 20) // GLOO_FRAME_BYTES


def test_tensorpipe_exchanges_tensors(user, tensorpipe_exchange):
    server, client = ([tensorpipe_exchange, role, f"ibv://127.0.0.1:{TENSORPIPE_PORT}"]
                      for role in ("server", "client"))
    for end in user.pair(server, client, port=TENSORPIPE_PORT):
        assert end.stdout == "0 wrong\n", end
        assert end.counters["rx_frames"] >= (8 << 20) // FRAME_BYTES
