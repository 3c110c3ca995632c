# SPDX-License-Identifier: BSD-3-Clause
"""Passes frames between two interfaces, and spoils or drops some RoCEv2 packets.

usage: perftest_relay.py INTERFACE INTERFACE OPCODE NTH spoil OFFSET
       perftest_relay.py INTERFACE INTERFACE OPCODE NTH drop COUNT

Goes by the NTH packet that has OPCODE, counting from 1 and without retransmissions. `spoil` flips
a bit in it behind a good ICRC; OFFSET counts back from the end of the payload, whose last byte is
1. `drop` loses COUNT such packets from there on.
"""

import select
import socket
import struct
import sys
import zlib

ETH_P_ALL = 3
IP, UDP, BTH = 14, 34, 42
# The ICRC takes these bytes for 0xff: traffic class, TTL, both checksums, the congestion bits.
VARIANT_BYTES = IP + 1, IP + 8, IP + 10, IP + 11, UDP + 6, UDP + 7, BTH + 4


def is_roce(frame: bytes) -> bool:
    return frame[12:14] == b"\x08\x00" and frame[UDP + 2:UDP + 4] == struct.pack("!H", 4791)


def spoil(frame: bytes, offset: int) -> bytes:
    (ip_length,) = struct.unpack_from("!H", frame, IP + 2)
    body = bytearray(frame[:IP + ip_length - 4])
    padding = body[BTH + 1] >> 4 & 3
    body[-padding - offset] ^= 0x10
    masked = bytearray(body)
    for index in VARIANT_BYTES:
        masked[index] = 0xff
    return bytes(body) + struct.pack("<I", zlib.crc32(b"\xff" * 8 + masked[IP:]))


def attach(interface: str) -> socket.socket:
    port = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    port.bind((interface, ETH_P_ALL))
    return port


def relay(one: socket.socket, other: socket.socket, opcode: int, nth: int, harm: str,
          amount: int) -> None:
    ranks: dict[bytes, int] = {}
    while True:
        for port in select.select([one, other], [], [])[0]:
            frame = port.recv(65536)
            if is_roce(frame) and frame[BTH] == opcode:
                source_and_psn = frame[6:12] + frame[BTH + 9:BTH + 12]
                rank = ranks.setdefault(source_and_psn, len(ranks) + 1)
                if harm == "drop" and nth <= rank < nth + amount:
                    continue
                if harm == "spoil" and rank == nth:
                    frame = spoil(frame, amount)
            (other if port is one else one).send(frame)


if __name__ == "__main__":
    ports = attach(sys.argv[1]), attach(sys.argv[2])
    print("ready", flush=True)
    relay(*ports, int(sys.argv[3]), int(sys.argv[4]), sys.argv[5], int(sys.argv[6]))
