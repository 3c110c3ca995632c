# SPDX-License-Identifier: BSD-3-Clause
"""The hardware and the software that figures were taken with."""

import os
import platform
import re
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

from comparison.runs import Bench

PACKAGES = {"DPDK": "libdpdk-dev", "ISA-L": "libisal-dev", "UCX": "ucx-utils",
            "libfabric": "libfabric-bin", "iperf3": "iperf3", "perftest": "perftest",
            "QEMU": "qemu-system-x86"}


def output_of(*command: str | Path) -> str:
    """Empty if the program is missing, or fails."""
    if not shutil.which(command[0]):
        return ""
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
    return "" if done.returncode else done.stdout.strip()


def hardware() -> dict[str, Any]:
    cpu = dict(re.findall(r"^\s*([^:\n]+): +(.*)", output_of("lscpu"), re.M))
    caches = output_of("lscpu", "--caches=ONE-SIZE", "--bytes").split()[1:]
    return {"cpu": cpu.get("Model name", platform.machine()), "family": cpu.get("CPU family"),
            "model": cpu.get("Model"), "cpus": os.cpu_count(),
            "hypervisor": cpu.get("Hypervisor vendor"),
            "last_cache_mib": max(map(int, caches), default=0) / 2**20,
            "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30)}


def versions(build: Path) -> dict[str, str]:
    found = {"uroce": output_of(build / "app/perftest/uroce-perftest", "-V").rpartition(" ")[2],
             "Linux": platform.release()}
    for name, package in PACKAGES.items():
        found[name] = output_of("dpkg-query", "-Wf", "${source:Upstream-Version}", package)
    return {name: version for name, version in found.items() if version}


def describe_setting(bench: Bench) -> dict[str, Any]:
    return {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "commit": output_of("git", "-C", bench.build, "describe", "--always", "--dirty"),
            "cores": bench.cores, "hardware": hardware(),
            "system": platform.freedesktop_os_release()["PRETTY_NAME"],
            "versions": versions(bench.build)}
