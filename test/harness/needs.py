# SPDX-License-Identifier: BSD-3-Clause
"""Visible skips for what a machine lacks."""

import importlib.util
import os
import shutil
from ipaddress import ip_address
from typing import NoReturn

import pytest


def missing_package(package: str) -> NoReturn:
    """CI installs every package, so a skip there would hide a test for good."""
    reason = f"needs the Debian package {package}"
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def need_program(name: str, package: str) -> str:
    """The path of a program, which may be in sbin."""
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"]))
    return path or missing_package(package)


def need_module(name: str, package: str) -> None:
    if not importlib.util.find_spec(name):
        missing_package(package)


def need_ipv6() -> None:
    need_kernel(os.path.exists("/proc/sys/net/ipv6"), "IPv6")


def need_root() -> None:
    if os.geteuid():
        pytest.skip("needs root")


def need_kernel(present: bool, feature: str) -> None:
    if not present:
        pytest.skip(f"needs a kernel with {feature}")


def need_distinct(default_addresses: list[str]) -> None:
    """Takes one of each of two machines. By a rare chance they are too close to tell apart."""
    first, second = (int(ip_address(address)) for address in default_addresses)
    assert first != second
    if abs(first - second) < 2 * 4096:
        pytest.skip("needs two namespaces whose default addresses lie apart")
