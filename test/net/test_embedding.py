# SPDX-License-Identifier: BSD-3-Clause
"""examples/own_port.c on an EAL with hugepages. test_example.py runs it without."""


def test_hugepages_of_the_application_are_sent_in_place_with_no_thread(hugepages, host, build):
    output = host.run(build / "examples/own_port", "--in-memory", "--no-pci", "--no-telemetry",
                      "--log-level=*:crit")
    assert output.splitlines() == ["Frames of our own protocol: 2",
                                   "Payloads sent in place from hugepages: 16, copied: 0",
                                   "Threads that uroce started: 0",
                                   "Mbufs still out: 0"]
