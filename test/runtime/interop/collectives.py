"""The algorithms in the section "Start-up"."""

import itertools
import struct
from collections.abc import Callable, Iterator

from records import COLLECTIVE, Peer

MESSAGE_COST = 8192  # in the choice of an allgather


def distances(limit: int) -> list[int]:
    """1, 2, 4... below the limit. There are ceil(log2 limit) of them."""
    return [1 << power for power in range((limit - 1).bit_length())]


class Group:
    """Some of the job's ranks, numbered in order."""

    def __init__(self, rank: int, members: list[int], peers: dict[int, Peer],
                 tags: Iterator[int] | None = None) -> None:
        self.rank, self.members, self.peers = rank, members, peers
        self.index, self.size = members.index(rank), len(members)
        self.tags = tags or itertools.count()
        self.tag = -1  # of the collective under way
        self.seen: set[str] = set()

    def subgroup(self, members: list[int]) -> "Group":
        return Group(self.rank, members, self.peers, self.tags)

    def send(self, index: int, data: bytes) -> None:
        self.peers[self.members[index % self.size]].start_send(COLLECTIVE, self.tag, data)

    def receive(self, index: int) -> bytes:
        return self.peers[self.members[index % self.size]].receive(COLLECTIVE, self.tag)

    def allgather(self, block: bytes) -> list[bytes]:
        self.tag = next(self.tags)
        total = self.size * len(block)
        bruck_cost = MESSAGE_COST * len(distances(self.size)) + total // 4 + total // 8
        if bruck_cost < MESSAGE_COST * (self.size - 1):
            return self.bruck(block)
        return self.ring(block)

    def bruck(self, block: bytes) -> list[bytes]:
        self.seen.add("bruck")
        blocks = [block]  # from this rank's upwards
        for distance in distances(self.size):
            count = min(distance, self.size - distance)
            self.send(self.index - distance, b"".join(blocks[:count]))
            received = self.receive(self.index + distance)
            blocks += struct.unpack(f"{len(block)}s" * count, received)
        return [blocks[(index - self.index) % self.size] for index in range(self.size)]

    def ring(self, block: bytes) -> list[bytes]:
        self.seen.add("ring")
        blocks = [block]  # from this rank's downwards
        for _ in range(self.size - 1):
            self.send(self.index + 1, blocks[-1])
            blocks.append(self.receive(self.index - 1))
        return [blocks[(self.index - index) % self.size] for index in range(self.size)]

    def allreduce(self, operation: Callable[[int, int], int], values: list[int]) -> list[int]:
        self.tag = next(self.tags)
        layout = struct.Struct(f"={len(values)}i")

        def combined_with(index: int) -> list[int]:
            return list(map(operation, values, layout.unpack(self.receive(index))))

        power_of_two = 1 << (self.size.bit_length() - 1)
        paired = 2 * (self.size - power_of_two)
        if self.index < paired and self.index % 2 == 0:
            self.seen.add("allreduce by proxy")
            self.send(self.index + 1, layout.pack(*values))
            return list(layout.unpack(self.receive(self.index + 1)))
        if self.index < paired:
            self.seen.add("allreduce as proxy")
            values = combined_with(self.index - 1)
        doubling = [index for index in range(self.size) if index >= paired or index % 2]
        for distance in distances(power_of_two):
            partner = doubling[doubling.index(self.index) ^ distance]
            self.send(partner, layout.pack(*values))
            values = combined_with(partner)
        if self.index < paired:
            self.send(self.index - 1, layout.pack(*values))
        return values

    def barrier(self) -> None:
        self.tag = next(self.tags)
        for distance in distances(self.size):
            self.send(self.index + distance, b"")
            received = self.receive(self.index - distance)
            assert not received
