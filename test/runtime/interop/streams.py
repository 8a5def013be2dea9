"""The section "Keys and positions"."""

from typing import NamedTuple

from primitives import derive, seal, unseal

POSITIONS_PER_KEY = {"record": 2**20, "chunk": 2**25, "frame": 2**20}
BYTES_PER_POSITION = 1024
NARROW_CHUNK = 32768


def ceiling(dividend: int, divisor: int) -> int:
    return -(-dividend // divisor)


class Keys(NamedTuple):
    rank: int
    job_secret: bytes
    misspelt: str | None  # a label that this rank gets wrong in what it sends, as a control

    def key(self, name: str, sender: int, receiver: int, number: int) -> bytes:
        if name == self.misspelt and sender == self.rank:
            name = name.upper()
        return derive(self.job_secret, name, sender, receiver, number)


class Stream:
    """The records, chunks or frame heads from one rank to another."""

    def __init__(self, keys: Keys, name: str, sender: int, receiver: int) -> None:
        self.keys, self.name, self.sender, self.receiver = keys, name, sender, receiver
        self.position = 0

    def take(self, positions: int = 1) -> int:
        first = self.position
        self.position += positions
        return first

    def key_at(self, position: int) -> bytes:
        number = position // POSITIONS_PER_KEY[self.name]
        return self.keys.key(self.name, self.sender, self.receiver, number)

    def seal(self, position: int, plain: bytes) -> bytes:
        return seal(self.key_at(position), position, plain)

    def unseal(self, position: int, sealed: bytes) -> bytes:
        return unseal(self.key_at(position), position, sealed)


class Chunk(NamedTuple):
    position: int
    offset: int
    length: int


class Reservation(NamedTuple):
    chunks: list[Chunk]
    narrow: list[Chunk]  # empty unless the chunks are wider than that


def reserve(stream: Stream, length: int, chunk_size: int) -> Reservation:
    def cut(size: int) -> list[Chunk]:
        stride = ceiling(size, BYTES_PER_POSITION)
        return [Chunk(stream.take(stride), offset, min(size, length - offset))
                for offset in range(0, max(length, 1), size)]

    return Reservation(cut(chunk_size), cut(NARROW_CHUNK) if chunk_size > NARROW_CHUNK else [])
