# SPDX-License-Identifier: BSD-3-Clause
"""Prints, as a line of JSON, each RoCEv2 packet over IPv4 that arrives at an interface.

usage: perftest_sniffer.py INTERFACE

Ends once its input has, and no frame is left.
"""

import json
import select
import socket
import struct
import sys

from perftest_relay import BTH, IP, UDP, attach, is_roce

SO_RCVBUFFORCE = 33
SOL_PACKET, PACKET_AUXDATA = 263, 8


def describe(frame: bytes, vlan_tag: int) -> None:
    if is_roce(frame):
        print(json.dumps({
            "priority": vlan_tag >> 13, "tos": frame[IP + 1], "ttl": frame[IP + 8],
            "port": struct.unpack_from("!H", frame, UDP)[0], "opcode": frame[BTH],
            "qp": frame[BTH + 5:BTH + 8].hex(), "psn": frame[BTH + 9:BTH + 12].hex(),
            "body": frame[BTH + 12:-4].hex(),
        }))


def main(interface: str) -> None:
    port = attach(interface)
    port.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 1 << 22)
    port.setsockopt(SOL_PACKET, PACKET_AUXDATA, 1)
    print("ready", file=sys.stderr, flush=True)
    while port in select.select([port, sys.stdin], [], [])[0]:
        frame, notes, _, (_, _, kind, *_) = port.recvmsg(65536, 256)
        if kind != socket.PACKET_OUTGOING and notes:
            describe(frame, struct.unpack_from("H", notes[0][2], 16)[0])


if __name__ == "__main__":
    main(sys.argv[1])
