# SPDX-License-Identifier: BSD-3-Clause
"""A Soft-RoCE guest, booted when a test first asks for it and kept for the whole run."""

from contextlib import closing

import pytest

from harness.network import Network
from harness.process import Host
from rxe.guest import Guest


@pytest.fixture(scope="session")
def booted_guest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("guest")
    with closing(Network(folder / "network")) as network:
        yield Guest(network.namespace(), folder)


@pytest.fixture
def guest(booted_guest):
    """Runs commands in the guest, and ends them with the test."""
    yield booted_guest
    booted_guest.kill_jobs()


@pytest.fixture
def neighbour(booted_guest, tmp_path):
    """Runs commands at the other end of the guest's wire, and ends them with the test."""
    enter = ["nsenter", f"--net=/proc/{booted_guest.namespace.pid}/ns/net"]
    with closing(Host(tmp_path / "neighbour", enter)) as machine:
        yield machine
