# SPDX-License-Identifier: BSD-3-Clause
"""uroce-perftest beside whichever stock perftest is installed, which runs under `uroce run`."""

import re
import signal
from pathlib import Path

import pytest

from harness.needs import need_program
from harness.process import finish_both

PORT = 18515


def stock(test):
    return need_program(f"ib_{test}", "perftest")


@pytest.fixture
def stock_flags(host):
    """getopt lists every long flag as a match for the empty name, hidden ones too."""
    program = stock("write_bw")
    complaint = host.attempt(program, "--=", env={"LC_ALL": "C"}).stderr
    letters = re.search(rb"(?:[A-Za-z]:){20,}[A-Za-z]+", Path(program).read_bytes())[0].decode()
    return {*re.findall(r"'(--\w[\w-]*)'", complaint),
            *(f"-{letter}" for letter in letters.replace(":", ""))}


@pytest.fixture
def start(network, user_in, perftest, stock_flags):
    """Starts both ends, the server first, and returns ours and the stock one."""
    def start_ends(role, words):
        test, *flags = words.split()
        if lacked := {flag.partition("=")[0] for flag in flags if flag[:2] == "--"} - stock_flags:
            pytest.skip(f"this perftest has no {lacked.pop()}")
        namespace = network.namespace()
        user = user_in(namespace)
        ours, theirs = [perftest, test, *flags], [stock(test), "-F", *flags]
        if role == "client":
            server = user.serve(*theirs, port=None if "-R" in flags else PORT)
            return namespace.start(*ours, "127.0.0.1"), server
        server = namespace.start(*ours)
        server.wait_for_output("Waiting for client")
        return server, user.start(*theirs, "127.0.0.1")
    return start_ends


def shapes(end):
    return [(int(size), int(count))
            for size, count in re.findall(r"^ (\d+) +(\d+) ", end.stdout, re.MULTILINE)]


def test_every_stock_flag_is_taken_or_refused_for_want_of_hardware(host, perftest, stock_flags):
    assert len(stock_flags) > 150 and {"-j", "--tclass", "--promiscuous"} <= stock_flags
    taken = re.compile(r"needs a value|name a test|which uroce does not have|^$")
    # Alone, so that no test runs.
    answers = {flag: host.attempt(perftest, flag).stderr for flag in stock_flags}
    assert {flag: answer for flag, answer in answers.items() if not taken.search(answer)} == {}
    assert all(re.search(rf"{flag}\b.* needs ", answer)
               for flag, answer in answers.items() if "does not have" in answer)


@pytest.mark.parametrize("role, words, size", [
    ("server", "write_bw -i 1 -S 1 --tclass=104 -N --perform_warm_up", 65536),
    ("client", "read_bw --reversed --mr_per_qp", 65536),
    ("server", "read_bw --reversed", 65536),
    ("client", "send_lat", 2),
    ("client", "send_bw -R --recv_post_list=4", 65536),
    ("client", "atomic_bw -R", 8),
    ("server", "read_bw -R -b --report-both", 65536),
    ("server", "write_lat -R", 2),
    ("client", "write_bw --write_with_imm -b", 65536),
    ("server", "write_lat --write_with_imm", 2),
])
def test_both_ends_report_the_same_test(start, role, words, size):
    ours, theirs = start(role, f"{words} -n 20")
    finish_both(ours, theirs)
    assert shapes(ours)[0] == shapes(theirs)[0] == (size, 20)


@pytest.mark.parametrize("role, test", [("server", "write_bw"), ("client", "send_bw")])
def test_an_endless_test_runs_until_its_client_is_stopped(start, role, test):
    ours, theirs = start(role, f"{test} --run_infinitely -D 1 -s 64")
    client = ours if role == "client" else theirs
    ours.wait_for(lambda: shapes(ours) if role == "client" else "#bytes" in ours.stdout, "the test")
    client.send_signal(signal.SIGINT)
    assert ours.wait() == (128 + signal.SIGINT if role == "client" else 0), ours
