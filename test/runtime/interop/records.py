"""The section "Records": all that passes between this rank and one peer, on either transport."""

import struct
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, IntEnum
from typing import Protocol

from streams import Chunk, Keys, Reservation, Stream, ceiling, reserve

HEAD = struct.Struct("<QIB3s")
ANNOUNCEMENT = struct.Struct("<QII")
GRANT = struct.Struct("<QQ")
NUMBER = struct.Struct("<Q")
TIMING_BYTES = 24
SYNCHRONOUS = 128
EAGER, RENDEZVOUS = 0, 1
BODY_MAX, EAGER_MAX = 65440, 131072
CHUNK_MIN, CHUNK_MAX = 1024, 4 << 20
POINT_TO_POINT, COLLECTIVE = 8, 9


class Kind(IntEnum):
    MESSAGE = 1
    ANNOUNCEMENT = 2
    MATCHED = 3
    GRANT = 4
    CREDIT = 5
    CLOSE = 6
    CLOSED = 7
    RECALL = 8
    REPAY = 9
    NARROW_GRANT = 10


class Form(Enum):
    WHOLE = "whole"
    CONTINUED = "continued"
    ANNOUNCED = "announced"
    RENDEZVOUS = "rendezvous"


class Link(Protocol):
    """A transport. A chunk travels according to the form of its message."""

    def put_record(self, sealed: bytes) -> None: ...

    def put_chunk(self, form: Form, sealed: bytes) -> None: ...

    def poll(self) -> None: ...


@dataclass
class Incoming:
    context: int
    tag: int
    position: int
    synchronous: bool
    form: Form
    length: int
    data: bytes = b""
    missing: list[Chunk] = field(default_factory=list)
    narrow: list[Chunk] = field(default_factory=list)


@dataclass
class Outgoing:
    """A rendezvous."""
    data: bytes
    chunks: list[Chunk]
    narrow: list[Chunk]
    granted: int = 0


def cost(length: int) -> int:
    return ceiling(length + 56, 64) * 64


class Peer:
    link: Link

    def __init__(self, keys: Keys, rank: int, size: int, wait: Callable[..., None]) -> None:
        self.rank, self.wait = rank, wait
        self.records_out = Stream(keys, "record", keys.rank, rank)
        self.records_in = Stream(keys, "record", rank, keys.rank)
        self.chunks_out = Stream(keys, "chunk", keys.rank, rank)
        self.chunks_in = Stream(keys, "chunk", rank, keys.rank)
        self.credit = max(2**24 // (size - 1), 4096)
        self.owed = 0  # the cost of matched messages, until it is returned
        self.repaid: int | None = None
        self.unmatched: list[Incoming] = []
        self.due: dict[Form, deque[Incoming]] = {form: deque() for form in Form}
        self.awaiting_match: set[int] = set()
        self.awaiting_grant: dict[int, Outgoing] = {}
        self.closing = self.closed = False
        self.seen: set[str] = set()  # what has occurred, for the test to check

    # Sending

    def put_record(self, kind: Kind, body: bytes = b"", context: int = 0, tag: int = 0,
                   length: int = 0, synchronous: bool = False) -> int:
        position = self.records_out.take()
        head = HEAD.pack(context, tag, kind + SYNCHRONOUS * synchronous,
                         length.to_bytes(3, "little"))
        self.link.put_record(self.records_out.seal(position, head + body))
        self.seen.add(f"sent {kind.name.lower()}")
        return position

    def put_chunks(self, form: Form, chunks: list[Chunk], data: bytes) -> None:
        for position, offset, length in chunks:
            self.link.put_chunk(form, self.chunks_out.seal(position, data[offset:offset + length]))

    def start_send(self, context: int, tag: int, data: bytes, form: Form = Form.WHOLE,
                   chunk_size: int = 0, synchronous: bool = False) -> None:
        self.seen.add(f"sent {form.value}")
        if form in (Form.WHOLE, Form.CONTINUED):
            body = data if form is Form.WHOLE else data[:chunk_size]
            position = self.put_record(Kind.MESSAGE, body, context, tag, len(data), synchronous)
            if form is Form.CONTINUED:
                rest = data[chunk_size:]
                self.put_chunks(form, reserve(self.chunks_out, len(rest), chunk_size).chunks, rest)
        else:
            delivery = RENDEZVOUS if form is Form.RENDEZVOUS else EAGER
            body = ANNOUNCEMENT.pack(len(data), chunk_size, delivery)
            position = self.put_record(Kind.ANNOUNCEMENT, body, context, tag, 0, synchronous)
            chunks, narrow = reserve(self.chunks_out, len(data), chunk_size)
            if form is Form.RENDEZVOUS:
                self.awaiting_grant[position] = Outgoing(data, chunks, narrow)
                return
            self.put_chunks(form, chunks, data)
        self.credit -= cost(len(data))
        assert self.credit >= 0, "the test sends more than its credit"
        if synchronous:
            self.awaiting_match.add(position)

    def finish_sends(self) -> None:
        self.wait(lambda: not self.awaiting_match and not self.awaiting_grant)

    def take_grant(self, kind: Kind, body: bytes) -> None:
        assert len(body) in (GRANT.size, GRANT.size + TIMING_BYTES)
        position, count = GRANT.unpack_from(body)
        message = self.awaiting_grant[position]
        if kind is Kind.NARROW_GRANT:
            assert message.narrow and not message.granted
            message.chunks = message.narrow
        assert message.granted < count <= len(message.chunks)
        self.put_chunks(Form.RENDEZVOUS, message.chunks[message.granted:count], message.data)
        message.granted = count
        if count == len(message.chunks):
            del self.awaiting_grant[position]

    # Receiving

    def take_record(self, sealed: bytes) -> None:
        position = self.records_in.take()
        plain = self.records_in.unseal(position, sealed)
        context, tag, flagged_kind, length_field = HEAD.unpack_from(plain)
        kind, synchronous = Kind(flagged_kind % SYNCHRONOUS), flagged_kind >= SYNCHRONOUS
        length, body = int.from_bytes(length_field, "little"), plain[HEAD.size:]
        assert len(body) <= BODY_MAX and (kind is Kind.MESSAGE or not length)
        self.seen.add(f"got {kind.name.lower()}")
        if kind not in (Kind.MESSAGE, Kind.ANNOUNCEMENT):
            assert not (context or tag or synchronous)
            self.take_control(kind, body)
            return

        if kind is Kind.ANNOUNCEMENT:
            length, chunk_size, delivery = ANNOUNCEMENT.unpack(body)
            assert CHUNK_MIN <= chunk_size <= CHUNK_MAX
            form = {EAGER: Form.ANNOUNCED, RENDEZVOUS: Form.RENDEZVOUS}[delivery]
            data, reserved = b"", reserve(self.chunks_in, length, chunk_size)
        elif len(body) == length:
            form, data, reserved = Form.WHOLE, body, Reservation([], [])
        else:
            assert CHUNK_MIN <= len(body) < length
            form, data = Form.CONTINUED, body
            reserved = reserve(self.chunks_in, length - len(body), len(body))
        assert length <= EAGER_MAX or form is Form.RENDEZVOUS
        assert not self.due[Form.CONTINUED], "a message has passed a continued one"
        message = Incoming(context, tag, position, synchronous, form, length, data, *reserved)
        self.unmatched.append(message)
        if form in (Form.CONTINUED, Form.ANNOUNCED):
            self.due[form].append(message)
        self.seen.add(f"got {form.value}")

    def take_chunk(self, form: Form, sealed: bytes) -> None:
        message = self.due[form][0]
        chunk = message.missing.pop(0)
        payload = self.chunks_in.unseal(chunk.position, sealed)
        assert len(payload) == chunk.length
        message.data += payload
        if not message.missing:
            self.due[form].popleft()

    def take_control(self, kind: Kind, body: bytes) -> None:
        if kind in (Kind.GRANT, Kind.NARROW_GRANT):
            self.take_grant(kind, body)
        elif kind is Kind.MATCHED:
            self.awaiting_match.remove(*NUMBER.unpack(body))
        elif kind is Kind.CREDIT:
            self.credit += NUMBER.unpack(body)[0]
        elif kind is Kind.RECALL and not self.closing:
            amount = min(NUMBER.unpack(body)[0], self.credit)
            self.credit -= amount
            self.put_record(Kind.REPAY, NUMBER.pack(amount))
        elif kind is Kind.REPAY:
            self.repaid, = NUMBER.unpack(body)
        elif kind is Kind.CLOSE:
            assert not body
            self.put_record(Kind.CLOSED)
        elif kind is Kind.CLOSED:
            assert self.closing and not self.closed and not body
            self.closed = True

    def receive(self, context: int, tag: int, narrow: bool = False) -> bytes:
        """With `narrow`, a rendezvous gets a narrow grant if it may."""
        def matches() -> list[Incoming]:
            return [each for each in self.unmatched if (each.context, each.tag) == (context, tag)]

        self.wait(matches)
        message = matches()[0]
        self.unmatched.remove(message)
        if message.form is Form.RENDEZVOUS:
            self.grant(message, narrow and bool(message.narrow))
        else:
            self.owed += cost(message.length)
            if message.synchronous:
                self.put_record(Kind.MATCHED, NUMBER.pack(message.position))
        self.wait(lambda: not message.missing)
        return message.data

    def grant(self, message: Incoming, narrow: bool) -> None:
        """One chunk and then the rest, so that the second count includes the first."""
        if narrow:
            message.missing = message.narrow
        self.due[Form.RENDEZVOUS].append(message)
        first_kind = Kind.NARROW_GRANT if narrow else Kind.GRANT
        self.put_record(first_kind, GRANT.pack(message.position, 1))
        if len(message.missing) > 1:
            self.put_record(Kind.GRANT, GRANT.pack(message.position, len(message.missing)))

    # Credit and closing

    def return_credit(self, loan: int = 0) -> None:
        self.put_record(Kind.CREDIT, NUMBER.pack(self.owed + loan))
        self.owed = 0

    def recall(self, amount: int) -> int | None:
        self.repaid = None
        self.put_record(Kind.RECALL, NUMBER.pack(amount))
        self.wait(lambda: self.repaid is not None)
        return self.repaid

    def close(self) -> None:
        self.closing = True
        self.put_record(Kind.CLOSE)
