# SPDX-License-Identifier: BSD-3-Clause
"""The kinds of row. Each measures, and says whether its target, if it has one, is met."""

import time
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from comparison.links import Link
from comparison.process import Result, RunFailed
from comparison.runs import (Bench, Peer, listening, run_against_server, run_scale, run_uroce,
                             unmodified)

IDLE_S = 3


class Metric(NamedTuple):
    unit: str
    read: Callable[[Result], float]
    more_is_better: bool


class Speed(NamedTuple):
    """The target is for the ratio of our figure to the peer's."""
    link: Link
    flags: str
    peer: Peer
    metric: Metric
    target: float | None
    run: Callable[[Bench, Link, str], Result] = run_uroce

    def measure(self, bench: Bench) -> tuple[bool | None, str]:
        unit, read, more_is_better = self.metric
        runs = [(self.run(bench, self.link, self.flags), self.peer.run(bench, self.link))
                for _ in range(bench.pairs)]
        ours, theirs = (median(map(read, results)) for results in zip(*runs))
        ratios = [read(us) / read(them) for us, them in runs]
        ratio = median(ratios)
        figures = (f"uroce {ours:.2f}, {self.peer.name} {theirs:.2f} {unit}; "
                   f"ratio {ratio:.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
        if self.target is None:
            return None, figures
        figures += f", target at {'least' if more_is_better else 'most'} {self.target:g}"
        reached = ratio >= self.target if more_is_better else ratio <= self.target
        resent = [us["retransmits"] for us, _ in runs if "retransmits" in us]
        lost = [us["lost"] for us, _ in runs if "lost" in us]
        if lost:
            figures += f"; {sum(lost)} messages lost"
        elif resent:
            figures += f"; {sum(resent)} retransmissions"
        return reached and not any(resent), figures


class IdleMemory(NamedTuple):
    """The peak of a server that connects and does next to nothing bounds an idle endpoint."""
    link: Link
    limit_mib: int
    flags: str = "write_lat -s 8 -n 5"

    def measure(self, bench: Bench) -> tuple[bool, str]:
        peak = run_uroce(bench, self.link, self.flags)["server_peak_mib"]
        return peak < self.limit_mib, (
            f"{peak:.0f} MiB resident without hugepages, target under {self.limit_mib}")


class QpMemory(NamedTuple):
    """The rings have one entry each and are counted too, so this bounds what a QP takes besides."""
    link: Link
    limit_bytes: int
    flags: str = "-t 1 -D 0.1 -q 10000"

    def measure(self, bench: Bench) -> tuple[bool, str]:
        # The difference leaves out what any traffic takes, such as packet buffers.
        few, many = (run_scale(bench, self.link, flags)
                     for flags in (f"{self.flags} -q 100", self.flags))
        heap, resident = ((many[name] - few[name]) / (many["qps"] - few["qps"])
                          for name in ("heap_bytes", "resident_bytes"))
        return max(heap, resident) <= self.limit_bytes, (
            f"{heap:.0f} bytes of heap and {resident:.0f} resident for each of {many['qps']} RC "
            f"QPs that have carried traffic, target at most {self.limit_bytes}")


class IdleCore(NamedTuple):
    """An unmodified server that has made its QP, and waits for a client."""
    link: Link
    limit_percent: float
    flags: str = "ibv_rc_pingpong -g 0"

    def measure(self, bench: Bench) -> tuple[bool, str]:
        with listening(bench, self.link, unmodified(bench, self.link.specs[0], self.flags)) as idle:
            before = idle.cpu_seconds()
            time.sleep(IDLE_S)
            percent = 100 * (idle.cpu_seconds() - before) / IDLE_S
            if not before or not idle.is_listening():
                raise RunFailed("the server has gone, or the kernel does not show its CPU time")
        return percent < self.limit_percent, (
            f"{percent:.2f}% of a core over {IDLE_S} s, target under {self.limit_percent:g}%")


class ConnectionRate(NamedTuple):
    """Has no peer, and no target."""
    link: Link
    flags: str

    def measure(self, bench: Bench) -> tuple[None, str]:
        program = "perf/uroce-connect-rate"
        runs = [run_against_server(bench, self.link, program, f"{program} {self.flags}")
                for _ in range(bench.pairs)]
        rates = [run["connections_per_s"] for run in runs]
        return None, (f"{median(rates):.0f} connections set up and torn down per second "
                      f"({min(rates):.0f} to {max(rates):.0f}), {runs[0]['depth']} at a time")
