# SPDX-License-Identifier: BSD-3-Clause
"""Checks who may include and call whom. Run from the top of the tree: rooms.py BUILD-FOLDER."""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PUBLIC = "lib/include"
# A room includes only itself and those before it.
ROOMS = [PUBLIC, "lib/base", "lib/wire", "lib/link", "lib/memory", "lib/queue", "lib/net",
         "lib/transport", "lib/pipeline", "drivers", "lib/verbs", "lib/cm", "lib/telemetry"]
DRIVERS_SEE = [PUBLIC, "lib/base", "lib/wire", "lib/link"]
PROGRAMS = ["app", "examples", "perf", "lib/compat"]
# The yardstick that uroce is measured against, which is plain DPDK.
BARE_LINK = Path("perf/bare_link.c")
# It, and the example of an application that has its own port.
DPDK_PROGRAMS = [BARE_LINK, Path("examples/own_port.c")]

# All that transport may call outside lib/: memory, text, assertions and the compiler's helpers.
TRANSPORT_MAY_CALL = re.compile(
    r"(__)?(mem(cpy|move|set|cmp)|v?snprintf)(_chk)?|strlen|calloc|malloc|free|aligned_alloc"
    r"|__assert_fail|__rte_panic|__errno_location|__stack_chk_fail|__tls_get_addr"
    r"|_GLOBAL_OFFSET_TABLE_|rte_mempool_ops_table|per_lcore__lcore_id")
# Clocks and ports that leave no symbol behind: inline functions, and a link's operations.
TRANSPORT_MAY_NOT_NAME = re.compile(
    r"\b(rte_rdtsc|rte_get_tsc|rte_get_timer|rte_eth_|__rdtsc)\w*"
    r"|->\s*(now_ns|rx_burst|tx_burst|tx_reclaim|is_up|rx_missed)\s*\(")


def room_of(path: Path) -> str:
    """Each driver, and each program under app/, is a room of its own."""
    depth = 2 if path.parts[0] in ("lib", "drivers", "app") else 1
    return "/".join(path.parent.parts[:depth])


def within(room: str, folders: list[str]) -> bool:
    return any(Path(room).is_relative_to(folder) for folder in folders)


def visible_from(room: str) -> list[str]:
    if within(room, PROGRAMS):
        return [PUBLIC, room]
    if within(room, ["drivers"]):
        return DRIVERS_SEE + [room]
    return ROOMS[:ROOMS.index(room) + 1]


def resolve(source: Path, header: str) -> Path | None:
    """Finds one of our headers as the compiler would."""
    for folder in (source.parent, Path(PUBLIC), Path("lib"), Path("drivers")):
        path = (folder / header).resolve()
        if path.is_file() and path.is_relative_to(Path.cwd()):
            return path.relative_to(Path.cwd())
    return None


def include_fault(source: Path, header: str) -> str | None:
    room, ours = room_of(source), resolve(source, header)
    if ours and (source == BARE_LINK or not within(room_of(ours), visible_from(room))):
        return f"{room} may not include {ours}"
    is_dpdk = Path(header).name.startswith("rte_")
    if is_dpdk and within(room, [PUBLIC] + PROGRAMS) and source not in DPDK_PROGRAMS:
        return f"{room} may not include DPDK's {header}"
    return None


def source_faults(source: Path) -> Iterator[str]:
    room = room_of(source)
    if not within(room, ROOMS + PROGRAMS):
        yield f"{source}: {room} is no room; give it a place in test/tools/rooms.py"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        include = re.match(r'\s*#\s*include\s*["<](.+?)[">]', line)
        if include and (fault := include_fault(source, include[1])):
            yield f"{source}:{number}: {fault}"
        if room == "lib/transport" and (call := TRANSPORT_MAY_NOT_NAME.search(line)):
            yield f"{source}:{number}: transport may call no clock or port: {call[0]}"


def symbols(path: Path, *options: str) -> list[tuple[str, str]]:
    """The global symbols of an archive, each with its member's name."""
    listing = subprocess.run(["nm", "-APg", *options, path], check=True, text=True,
                             stdout=subprocess.PIPE).stdout
    return re.findall(r"\[(?:.*/)?(.+?)\]: (\S+)", listing)


def call_faults(build: Path) -> Iterator[str]:
    archive = build / "lib/liburoce-core.a"
    ours = {name for _, name in symbols(archive, "--defined-only")}
    calls = [(member, name) for member, name in symbols(archive, "--undefined-only")
             if member.startswith("transport_")]
    if not calls:
        yield f"{archive}: found nothing of lib/transport to check"
    for member, name in calls:
        if name not in ours and not TRANSPORT_MAY_CALL.fullmatch(name):
            yield f"{member}: transport may not call {name}"


def main(build: str) -> int:
    sources = [path for top in ("lib", "drivers", "app", "examples", "perf")
               for path in sorted(Path(top).rglob("*.[ch]"))]
    faults = [fault for source in sources for fault in source_faults(source)]
    faults += call_faults(Path(build))
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
