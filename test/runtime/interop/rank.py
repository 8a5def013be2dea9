"""A rank written from docs/wire-format.md. It has echo.c return messages of every form.

It writes what occurred with each peer, and in the collectives, to a JSON file.
"""

import argparse
import json
import os
import random
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from agreement import agree, read_key_file
from job import Job
from native import Native, wait_until
from records import BODY_MAX, CHUNK_MIN, EAGER_MAX, POINT_TO_POINT, Form, Peer
from streams import NARROW_CHUNK, Keys

LOAN = 4096


class Tag(IntEnum):
    """As in echo.c."""
    HELLO = 0
    STOP = 1
    SEND = 2
    SSEND = 3
    ISEND = 4


class Trip(NamedTuple):
    """A message there and back."""
    form: Form
    length: int
    chunk_size: int
    echo: Tag
    synchronous: bool = False
    narrow: bool = False  # the grant for its echo


# Few chunks each: on a busy machine, every further grant takes a time slice.
TRIPS = [
    Trip(Form.WHOLE, 0, 0, Tag.SEND),
    Trip(Form.WHOLE, 300, 0, Tag.SSEND, synchronous=True),
    Trip(Form.WHOLE, BODY_MAX, 0, Tag.SEND),
    Trip(Form.CONTINUED, 4001, CHUNK_MIN, Tag.ISEND),
    Trip(Form.CONTINUED, EAGER_MAX, BODY_MAX, Tag.SSEND, synchronous=True),
    Trip(Form.ANNOUNCED, 0, CHUNK_MIN, Tag.ISEND),
    Trip(Form.ANNOUNCED, 10000, 1500, Tag.SEND, synchronous=True),
    Trip(Form.ANNOUNCED, EAGER_MAX, NARROW_CHUNK + 1, Tag.ISEND),
    Trip(Form.RENDEZVOUS, 0, CHUNK_MIN, Tag.SEND),
    Trip(Form.RENDEZVOUS, EAGER_MAX + 1, NARROW_CHUNK, Tag.SSEND, synchronous=True),
    Trip(Form.RENDEZVOUS, 300000, 100000, Tag.ISEND, narrow=True),
]


def open_connections(job: Job, openings: list[str]) -> None:
    """Both ends greet if this rank connects after it has been greeted, but before it accepts."""
    crossing = [link for rank, link in job.tcp_links.items() if openings[rank] == "cross"]
    for link in crossing:
        wait_until(link.peer_has_greeted, job.serve_below_links)
        link.connect()
    for rank, peer in job.peers.items():
        if openings[rank] != "listen":
            assert peer.receive(POINT_TO_POINT, Tag.HELLO) == b""


def make_trips(peers: list[Peer], trips: list[Trip], chance: random.Random) -> None:
    """With all peers at once."""
    for trip in chance.sample(trips, len(trips)):
        payloads = [chance.randbytes(trip.length) for _ in peers]
        for peer, payload in zip(peers, payloads):
            peer.start_send(POINT_TO_POINT, trip.echo, payload, trip.form, trip.chunk_size,
                            trip.synchronous)
        for peer, payload in zip(peers, payloads):
            assert peer.receive(POINT_TO_POINT, trip.echo, trip.narrow) == payload, trip
            peer.finish_sends()


def converse(job: Job, chance: random.Random) -> None:
    peers = list(job.peers.values())
    trips = [trip for trip in TRIPS if not (job.tcp_links and trip.form is Form.ANNOUNCED)]
    make_trips(peers, trips, chance)
    # Whichever came last, this shows that it left the chunk positions right.
    make_trips(peers, [Trip(Form.CONTINUED, 100000, 50000, Tag.SEND)], chance)
    for peer in peers:
        peer.return_credit(LOAN)
        assert peer.recall(LOAN) == LOAN
    for peer in peers:
        peer.start_send(POINT_TO_POINT, Tag.STOP, b"")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="built from native.c")
    parser.add_argument("report", type=Path)
    parser.add_argument("openings", nargs="+", help="for each rank: see test_interop.py")
    parser.add_argument("--misspell", help="a key's label to get wrong")
    arguments = parser.parse_args()

    native = Native(arguments.library)
    secret = agree(native, read_key_file(Path(os.environ["SECMPI_KEY_FILE"])))
    job = Job(native, Keys(native.rank, secret, arguments.misspell))
    job.start(wants_tcp=os.environ["SECMPI_TRANSPORT"] == "tcp")
    open_connections(job, arguments.openings)
    converse(job, random.Random(int(os.environ.get("TEST_SEED", "1"), 0)))
    job.finish()
    seen = [job.peers[rank].seen if rank in job.peers else job.world.seen
            for rank in job.world.members]
    arguments.report.write_text(json.dumps([sorted(each) for each in seen]))


if __name__ == "__main__":
    main()
