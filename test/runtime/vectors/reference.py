"""Recomputes vectors.txt from docs/wire-format.md, sharing no code with the runtime.

That page leaves out pins, which never leave a host. Their vectors follow runtime/wire/.
"""

import difflib
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

from primitives import derive, digest, expand, extract, seal

Vectors = Iterator[tuple[str, bytes]]


def counting(first: int, length: int) -> bytes:
    return bytes((first + i) % 256 for i in range(length))


JOB_SECRET = counting(0x00, 32)
SENDER, RECEIVER = 3, 1


def seal_at(name: str, step: int, position: int, plain: bytes) -> bytes:
    key = derive(JOB_SECRET, name, SENDER, RECEIVER, position // step)
    return seal(key, position, plain)


def hello(rank: int, public_key: bytes) -> bytes:
    version, internode, size = 2, 1, 7
    numbers = struct.pack("<4I", version, internode, size, rank)
    return b"secmpi\0\0" + numbers + digest(b"job-1") + public_key


def agreement() -> Vectors:
    parent, child = hello(2, counting(0x60, 65)), hello(5, counting(0xA0, 65))
    transcript = digest(parent + child)
    edge = extract(counting(0x20, 32), counting(0x40, 32))
    yield "parent hello", parent
    yield "child hello", child
    yield "parent confirmation", expand(edge, "parent", transcript)
    yield "child confirmation", expand(edge, "child", transcript)
    yield "wrapped secret", seal(expand(edge, "wrap", transcript), 0, JOB_SECRET)


def head(kind: int, context: int = 0, tag: int = 0, length: int = 0) -> bytes:
    return struct.pack("<QIB", context, tag, kind) + length.to_bytes(3, "little")


PAYLOAD, CHUNK_SIZE, FIRST_CHUNK = counting(0x00, 3010), 1500, 2**25 - 2


def records() -> Vectors:
    rendezvous, synchronous = 1, 0x80
    stream = {
        "message": head(1, 8, 77, 5) + b"hello",
        "synchronous message": head(1 + synchronous, 8, 77, 12) + b"hello, world",
        "announcement": head(2, 8, 77) + struct.pack("<QII", len(PAYLOAD), CHUNK_SIZE, rendezvous),
        "matched": head(3) + struct.pack("<Q", 9),
        "grant": head(4) + struct.pack("<QQ", 9, 32),
        "credit": head(5) + struct.pack("<Q", 2 << 20),
        "recall": head(8) + struct.pack("<Q", 1 << 20),
        "repay": head(9) + struct.pack("<Q", 4096),
        "narrow grant": head(10) + struct.pack("<QQ", 9, 32),
        "close": head(6),
        "closed": head(7),
        "pin": head(11, 8, 77) + struct.pack("<IIQ", len(PAYLOAD), 2, 5),
        "grant with a timing": head(4) + struct.pack("<QQ", 9, 32)
        + struct.pack("<QQIHH", 1 << 20, 850_000, 62464, 2, 3),
    }
    for position, (name, plain) in enumerate(stream.items(), start=2**20 - 4):
        yield name, seal_at("record", 2**20, position, plain)


def chunks() -> Vectors:
    stride = -(-CHUNK_SIZE // 1024)
    for i, offset in enumerate(range(0, len(PAYLOAD), CHUNK_SIZE)):
        plain = PAYLOAD[offset:offset + CHUNK_SIZE]
        yield f"chunk {i}", digest(seal_at("chunk", 2**25, FIRST_CHUNK + i * stride, plain))
    wide, narrow = 2 * 40, 3 * 32  # the positions of 70,000 bytes in chunks of 40,000 and of 32 KiB
    for name, position in ("first", wide), ("second", wide + narrow + wide):
        sealed = seal_at("chunk", 2**25, position, counting(0x00, 32 << 10))
        yield f"narrow chunk of the {name}", digest(sealed)
    board = derive(JOB_SECRET, "chunk", SENDER, SENDER, 0)
    yield "pinned chunk", digest(seal(board, 5, PAYLOAD))


def tcp() -> Vectors:
    for kind, name in enumerate(["connect", "probe", "answer"], start=1):
        proof = derive(JOB_SECRET, "greeting", SENDER, RECEIVER, kind)
        yield f"{name} greeting", struct.pack("<II", kind, SENDER) + proof
    lengths = {"record": 37, "continuing": 1516, "granted": 70016, "move": 0, "moved": 0,
               "goodbye": 0}
    for i, (name, length) in enumerate(lengths.items()):
        plain = bytes([1 + i]) + length.to_bytes(3, "little")
        yield f"{name} head", seal_at("frame", 2**20, 2**20 - 2 + i, plain)


def main(pinned: Path) -> None:
    lines = [line for line in pinned.read_text().splitlines() if line and line[0] != "#"]
    computed = [f"{name} = {value.hex()}"
                for name, value in (*agreement(), *records(), *chunks(), *tcp())]
    if computed != lines:
        sys.exit("\n".join(difflib.unified_diff(lines, computed, pinned.name, "reference")))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
