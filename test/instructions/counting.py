# SPDX-License-Identifier: BSD-3-Clause
"""Has callgrind count the instructions of loads.c, and holds the counts against the baseline."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

PROGRAM = "test/instructions/counted-loads"
BASELINE = Path(__file__).with_name("baseline.json")
MOST_GROWTH = 0.1


class Column(NamedTuple):
    """Counts compare only if what they depend on is the same."""
    depends_on: str
    per_packet: dict[str, float]


def by_column(profile: str) -> dict[str, int]:
    """The line after `calls=` has a callee's cost, which is also given under the callee."""
    totals = {"uroce": 0, "libraries": 0}
    column = "uroce"
    for line in re.sub(r"^calls=.*\n.*\n", "", profile, flags=re.M).splitlines():
        if line.startswith("ob="):
            column = "uroce" if line.endswith(PROGRAM) else "libraries"
        elif line[:1].isdigit():
            totals[column] += sum(map(int, line.split()[1:2]))
    return totals


def count(build: Path, folder: Path) -> dict[str, Column]:
    """Leaves a profile in the folder for each load, under the load's name."""
    output = folder / "callgrind.out"
    run = subprocess.run(
        ["valgrind", "-v", "--tool=callgrind", "--instr-atstart=no", "--compress-strings=no",
         "--compress-pos=no", f"--callgrind-out-file={output}", build / PROGRAM],
        env=os.environ | {"UROCE_EAL": "--no-huge", "CMOCKA_TEST_ABORT": "1"}, text=True,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300)
    cpu = re.search(r"Arch and hwcaps: (.*)", run.stdout)
    compiler = re.search(r"^Built with (.*)", run.stdout, re.M)
    if run.returncode or not cpu or not compiler:
        raise RuntimeError(f"the loads ended with status {run.returncode}:\n" +
                           re.sub(r"^--\d+--.*\n", "", run.stdout, flags=re.M))
    # libc and ISA-L choose their routines by the CPU, of which valgrind shows one of a few.
    vectors = "AVX2" if "-avx2" in cpu[1] else "no AVX2"
    columns = {"uroce": Column(compiler[1], {}),
               "libraries": Column(f"{compiler[1]}, {vectors}", {})}
    for path in sorted(folder.glob(f"{output.name}.*"), key=lambda path: int(path.suffix[1:])):
        profile = path.read_text()
        (load, packets), = re.findall(r"Trigger: Client Request: (\S+) (\d+)", profile)
        for name, total in by_column(profile).items():
            columns[name].per_packet[load] = round(total / int(packets), 1)
        path.replace(folder / load)
    output.unlink()
    return columns


def read_baseline() -> dict[str, Column]:
    return {name: Column(**column) for name, column in json.loads(BASELINE.read_text()).items()}


def write_baseline(columns: dict[str, Column]) -> None:
    plain = {name: column._asdict() for name, column in columns.items()}
    BASELINE.write_text(json.dumps(plain, indent=2) + "\n")


def complaints(now: Column, before: Column) -> list[str]:
    if now.per_packet.keys() != before.per_packet.keys():
        return ["the loads are not those of the baseline"]
    return [f"{load} takes {count} instructions a packet, up from {before.per_packet[load]}"
            for load, count in now.per_packet.items()
            if count >= before.per_packet[load] * (1 + MOST_GROWTH)]
