"""The section "Addresses", for a rank that is alone on its host and has one address."""

import struct
import time
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv6Address
from typing import NamedTuple

from collectives import Group
from tcp import GREETING, LOOPBACK, Address, Greeting, Listener, connect, greeting

OFFER_HEAD = struct.Struct("=8s16sii")
OFFERED_ADDRESS = struct.Struct("=16sHBx")
OFFER_BYTES = 152
OUTCOME = struct.Struct("=iiHH")
LOOPBACK_PREFIX = 96 + 8
NOT_PROBED, ANY_PORT = -1, 0
PATIENCE_SECONDS = 3


class Offer(NamedTuple):
    host: bytes
    rank: int
    failed: bool
    addresses: list[Address]


def read_offer(data: bytes) -> Offer:
    _, host, rank, count = OFFER_HEAD.unpack_from(data)
    offered = list(OFFERED_ADDRESS.iter_unpack(data[OFFER_HEAD.size:]))
    addresses = []
    for packed, port, _ in offered[:max(count, 0)]:
        address = IPv6Address(packed).ipv4_mapped or IPv6Address(packed)
        assert address.is_loopback, "the test must stay on loopback"
        addresses.append((str(address), port))
    return Offer(host, rank, count < 0, addresses)


def probe(listener: Listener, target: Offer, wait: Callable[..., None]) -> tuple[bool, bool]:
    """Step 2: whether this rank was probed, and whether its own probe was answered."""
    keys, visitors = listener.keys, listener.greeted[Greeting.PROBE]
    deadline = time.monotonic() + PATIENCE_SECONDS
    probed = answered = False
    try:
        # On loopback, the first address is as good as any.
        own = connect(keys, Greeting.PROBE, target.rank, target.addresses[0])
    except ConnectionError:
        return probed, answered

    def is_over() -> bool:
        nonlocal probed, answered
        while visitors:
            rank, connection = visitors.popitem()
            with suppress(ConnectionError):  # it has given up, and will say so
                connection.write(greeting(keys, Greeting.ANSWER, keys.rank, rank))
            connection.socket.close()
            probed = True
        answered = own.has(GREETING.size)
        return probed and answered or time.monotonic() > deadline

    wait(is_over)
    own.socket.close()
    if answered:
        assert own.read(GREETING.size) == greeting(keys, Greeting.ANSWER, target.rank, keys.rank)
    return probed, answered


def exchange_addresses(world: Group, listener: Listener, machine: bytes, host: bytes,
                       wait: Callable[..., None]) -> dict[int, Address]:
    """The address of each rank that uses TCP."""
    own_offer = OFFER_HEAD.pack(machine, host, world.rank, 1) + OFFERED_ADDRESS.pack(
        IPv6Address(f"::ffff:{LOOPBACK}").packed, listener.socket.getsockname()[1], LOOPBACK_PREFIX)
    offers = [read_offer(data) for data in world.allgather(own_offer.ljust(OFFER_BYTES, b"\0"))]
    assert [offer.rank for offer in offers] == world.members
    if any(offer.failed for offer in offers):
        return {}

    # Since this rank is alone on its host, the next in order is the first of the next host.
    ring = sorted(offer for offer in offers if offer.addresses)
    target = ring[(ring.index(offers[world.rank]) + 1) % len(ring)]
    probed, answered = probe(listener, target, wait)

    own_outcome = OUTCOME.pack(0 if probed else NOT_PROBED, not answered, ANY_PORT, ANY_PORT)
    outcomes = [OUTCOME.unpack(data) for data in world.allgather(own_outcome)]
    if any(failed for _, failed, _, _ in outcomes):
        return {}

    chosen, previous_ip = {}, None
    for offer in ring:
        index = outcomes[offer.rank][0]
        if index == NOT_PROBED:
            ips = [ip for ip, _ in offer.addresses]
            index = ips.index(previous_ip) if previous_ip in ips else 0
        chosen[offer.rank] = offer.addresses[index]
        previous_ip = offer.addresses[index][0]
    return chosen
