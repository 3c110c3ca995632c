# SPDX-License-Identifier: BSD-3-Clause
"""Throwaway network namespaces and the wires between them."""

import json
import os
from pathlib import Path
from typing import Any

import pytest

from harness.needs import need_ipv6, need_kernel, need_program, need_root
from harness.process import Host, Process, Word, wait_until


class Namespace(Host):
    """Has no name. A process holds it, so it cannot outlive the test run."""

    def __init__(self, logs: Path, holder: Process) -> None:
        super().__init__(logs, ["nsenter", f"--net=/proc/{holder.pid}/ns/net"])
        self.pid = holder.pid
        self._ip = need_program("ip", "iproute2")
        # Keeps the kernel's own chatter off the wires.
        if Path("/proc/sys/net/ipv6").exists():
            self.sysctl("net/ipv6/conf/default/disable_ipv6", 1)
        self.ip("link", "set", "lo", "up")

    def ip(self, *words: Word) -> str:
        return self.run(self._ip, *words)

    def sysctl(self, path: str, value: int) -> None:
        self.run("sh", "-c", 'echo "$1" >"$2"', "sh", value, f"/proc/sys/{path}")

    def link(self, name: str) -> Any:
        """What `ip -json -statistics link show` says of an interface."""
        return json.loads(self.ip("-json", "-statistics", "link", "show", "dev", name))[0]

    def add_link(self, name: str, kind: str, *words: Word) -> None:
        added = self.attempt(self._ip, "link", "add", "name", name, "type", kind, *words)
        need_kernel("Unknown device type" not in added.stderr, f"{kind} interfaces")
        added.finish()

    def add_address(self, name: str, address: str) -> None:
        self.ip("address", "add", address, "dev", name)

    def enable_ipv6(self, name: str, *addresses: str) -> None:
        """The interface has these addresses alone, and can use them at once."""
        need_ipv6()
        self.ip("link", "set", name, "addrgenmode", "none")
        self.sysctl(f"net/ipv6/conf/{name}/accept_dad", 0)
        self.sysctl(f"net/ipv6/conf/{name}/disable_ipv6", 0)
        for address in addresses:
            self.ip("address", "add", address, "dev", name, "nodad")

    def add_tap(self, name: str, mtu: int = 1500) -> None:
        need_kernel(Path("/dev/net/tun").exists(), "tap interfaces")
        self.ip("tuntap", "add", "dev", name, "mode", "tap")
        self.ip("link", "set", name, "mtu", mtu, "up")

    def add_bridge(self, name: str, *ports: str) -> None:
        self.add_link(name, "bridge", "mcast_snooping", 0)
        for port in ports:
            self.ip("link", "set", port, "master", name)
        self.ip("link", "set", name, "up")


class Network:
    """Makes namespaces, and removes them with all that runs in them."""

    def __init__(self, logs: Path) -> None:
        need_root()
        self._logs = logs
        self._machine = Host(logs)
        self._namespaces: list[Namespace] = []

    def namespace(self) -> Namespace:
        holder = self._machine.start("unshare", "--net", "sh", "-c", "echo ready; exec cat")
        wait_until(lambda: holder.stdout or holder.status is not None, "a network namespace")
        if not holder.stdout:
            pytest.skip(f"needs network namespaces: {holder.stderr.strip()}")
        assert not os.path.samefile(f"/proc/{holder.pid}/ns/net", "/proc/self/ns/net")
        self._namespaces.append(Namespace(self._logs / f"ns{len(self._namespaces)}", holder))
        return self._namespaces[-1]

    def veth(self, a: Namespace, a_name: str, b: Namespace, b_name: str, mtu: int = 1500) -> None:
        """Joins two namespaces, and waits until both ends carry frames."""
        a.add_link(a_name, "veth", "peer", "name", b_name, "netns", b.pid)
        ends = (a, a_name), (b, b_name)
        for namespace, name in ends:
            namespace.ip("link", "set", name, "mtu", mtu, "up")
        wait_until(lambda: all(namespace.link(name)["operstate"] == "UP"
                               for namespace, name in ends), "carrier on a veth pair")

    def pair(self, mtu: int = 1500) -> tuple[Namespace, Namespace]:
        """Two namespaces, each with a veth0, at 192.0.2.1/24 and 192.0.2.2/24."""
        a, b = self.namespace(), self.namespace()
        self.veth(a, "veth0", b, "veth0", mtu)
        a.add_address("veth0", "192.0.2.1/24")
        b.add_address("veth0", "192.0.2.2/24")
        return a, b

    def close(self) -> None:
        for host in (*self._namespaces, self._machine):
            host.close()
