#!/usr/bin/env python3
"""A relay for `two-hosts --relay` that flips one bit on its way from host-a to host-b.

TEST_FLIP is "FIRST-PORT LAST-PORT LEAST MOST BACK". In the first TCP segment to or from those ports
that has LEAST to MOST bytes of payload, the byte that is BACK from its end changes.
"""

import os
import select
import socket
import struct
import sys
from typing import Callable

SOL_PACKET, PACKET_VNET_HDR, EVERY_PROTOCOL = 263, 15, 3
# Each frame comes after the kernel's offload header, which says that its checksum is yet to be
# computed. Passing that on lets the changed segment through TCP's own check.
IP = 10 + 14


def open_end(name: str) -> socket.socket:
    end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    end.setsockopt(SOL_PACKET, PACKET_VNET_HDR, 1)
    end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 24)
    end.bind((name, EVERY_PROTOCOL))
    return end


def payload_bytes(frame: bytearray, ports: range) -> int:
    if frame[IP - 2:IP] != b"\x08\x00" or frame[IP + 9] != socket.IPPROTO_TCP:
        return 0
    tcp = IP + (frame[IP] & 15) * 4
    if not any(port in ports for port in struct.unpack_from(">HH", frame, tcp)):
        return 0
    return len(frame) - tcp - (frame[tcp + 12] >> 4) * 4


def carry(change: Callable[[bytearray, bool], None]) -> None:
    """Passes each frame on for ever, after `change` has seen it and whether it is from host-a."""
    left, right = map(open_end, sys.argv[1:])
    while True:
        for end in select.select([left, right], [], [])[0]:
            data, address = end.recvfrom(1 << 18)
            if address[2] == socket.PACKET_OUTGOING:
                continue
            frame = bytearray(data)
            change(frame, end is left)
            (right if end is left else left).send(frame)


def main() -> None:
    first_port, last_port, least, most, back = map(int, os.environ["TEST_FLIP"].split())
    flipped = False

    def change(frame: bytearray, from_a: bool) -> None:
        nonlocal flipped
        ports = range(first_port, last_port + 1)
        if from_a and not flipped and least <= payload_bytes(frame, ports) <= most:
            frame[-back] ^= 0x10
            flipped = True

    carry(change)


if __name__ == "__main__":
    main()
