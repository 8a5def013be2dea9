"""The section "Connections and frames"."""

import socket
import struct
from enum import IntEnum

from records import Form, Peer
from streams import Keys, Stream

LOOPBACK = "127.0.0.1"
GREETING = struct.Struct("<II32s")
SEALED_HEAD_BYTES = 20
READ_BYTES = 1 << 20

Address = tuple[str, int]


class Greeting(IntEnum):
    CONNECT = 1
    PROBE = 2
    ANSWER = 3


class Frame(IntEnum):
    RECORD = 1
    CONTINUING = 2
    GRANTED = 3
    MOVE = 4
    MOVED = 5
    GOODBYE = 6


CHUNK_FRAMES = {Form.CONTINUED: Frame.CONTINUING, Form.RENDEZVOUS: Frame.GRANTED}
CHUNK_FORMS = {frame: form for form, frame in CHUNK_FRAMES.items()}


def greeting(keys: Keys, kind: Greeting, sender: int, receiver: int) -> bytes:
    return GREETING.pack(kind, sender, keys.key("greeting", sender, receiver, kind))


class Connection:
    """A socket that never blocks."""

    def __init__(self, connected: socket.socket) -> None:
        connected.setblocking(False)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connected
        self.unsent, self.unread = bytearray(), bytearray()
        self.ended = False

    def write(self, data: bytes = b"") -> None:
        self.unsent += data
        try:
            while self.unsent:
                del self.unsent[:self.socket.send(self.unsent)]
        except BlockingIOError:
            pass

    def has(self, length: int) -> bool:
        while len(self.unread) < length and not self.ended:
            try:
                data = self.socket.recv(READ_BYTES)
            except BlockingIOError:
                break
            except ConnectionResetError:
                data = b""
            self.unread += data
            self.ended = not data
        return len(self.unread) >= length

    def read(self, length: int) -> bytes:
        data = bytes(self.unread[:length])
        del self.unread[:length]
        return data


def connect(keys: Keys, kind: Greeting, rank: int, address: Address) -> Connection:
    connection = Connection(socket.create_connection(address))
    connection.write(greeting(keys, kind, keys.rank, rank))
    return connection


class Listener:
    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        self.socket = socket.create_server((LOOPBACK, 0))
        self.socket.setblocking(False)
        self.silent: list[Connection] = []
        self.greeted: dict[Greeting, dict[int, Connection]] = {kind: {} for kind in Greeting}

    def poll(self) -> None:
        try:
            self.silent.append(Connection(self.socket.accept()[0]))
        except BlockingIOError:
            pass
        for connection in list(self.silent):
            if connection.has(GREETING.size):
                self.silent.remove(connection)
                received = connection.read(GREETING.size)
                kind, sender, _ = GREETING.unpack(received)
                assert received == greeting(self.keys, kind, sender, self.keys.rank)
                self.greeted[kind][sender] = connection
            elif connection.ended:
                self.silent.remove(connection)
                connection.socket.close()


class TcpLink:
    def __init__(self, listener: Listener, peer: Peer, address: Address) -> None:
        self.keys, self.listener, self.peer, self.address = listener.keys, listener, peer, address
        self.frames_out = Stream(self.keys, "frame", self.keys.rank, peer.rank)
        self.frames_in = Stream(self.keys, "frame", peer.rank, self.keys.rank)
        self.is_lower = self.keys.rank < peer.rank
        self.made: Connection | None = None
        self.accepted: Connection | None = None
        self.sending: Connection | None = None
        self.receiving: Connection | None = None
        self.head: tuple[Frame, int] | None = None  # of a frame that is still arriving
        self.said_goodbye = self.heard_goodbye = False

    def peer_has_greeted(self) -> bool:
        return self.peer.rank in self.listener.greeted[Greeting.CONNECT]

    def connect(self) -> None:
        self.made = connect(self.keys, Greeting.CONNECT, self.peer.rank, self.address)
        self.sending = self.receiving = self.made
        self.peer.seen.add("connected")

    def accept(self) -> None:
        assert not self.accepted and not self.frames_in.position
        self.accepted = self.receiving = self.listener.greeted[Greeting.CONNECT].pop(self.peer.rank)
        self.peer.seen.add("accepted")
        if not self.made:
            self.sending = self.accepted
        elif self.is_lower:
            self.put_frame(Frame.MOVE)

    def put_frame(self, kind: Frame, data: bytes = b"") -> None:
        if not self.sending:
            self.connect()
        assert self.sending
        head = bytes([kind]) + len(data).to_bytes(3, "little")
        self.sending.write(self.frames_out.seal(self.frames_out.take(), head) + data)
        self.peer.seen.add(f"sent frame {kind.name.lower()}")

    def put_record(self, sealed: bytes) -> None:
        self.put_frame(Frame.RECORD, sealed)

    def put_chunk(self, form: Form, sealed: bytes) -> None:
        self.put_frame(CHUNK_FRAMES[form], sealed)

    def poll(self) -> None:
        if self.peer_has_greeted():
            self.accept()
        for connection in filter(None, (self.made, self.accepted)):
            connection.write()
        while self.receiving and not self.heard_goodbye:
            length = self.head[1] if self.head else SEALED_HEAD_BYTES
            if not self.receiving.has(length):
                assert not self.receiving.ended, f"rank {self.peer.rank} left without goodbye"
                return
            data = self.receiving.read(length)
            if self.head:
                kind, self.head = self.head[0], None
                self.take_frame(kind, data)
            else:
                head = self.frames_in.unseal(self.frames_in.take(), data)
                self.head = Frame(head[0]), int.from_bytes(head[1:], "little")

    def take_frame(self, kind: Frame, data: bytes) -> None:
        self.peer.seen.add(f"got frame {kind.name.lower()}")
        if kind is Frame.RECORD:
            self.peer.take_record(data)
            assert not self.peer.due[Form.ANNOUNCED], "that form is forbidden on TCP"
        elif kind in CHUNK_FORMS:
            self.peer.take_chunk(CHUNK_FORMS[kind], data)
        elif kind is Frame.MOVE:
            assert not data and not self.is_lower and self.made and self.accepted
            if not self.said_goodbye:
                self.put_frame(Frame.MOVED)
                self.sending = self.accepted
        elif kind is Frame.MOVED:
            assert not data and self.is_lower and self.made and self.accepted
            self.accepted.socket.close()
            self.receiving = self.made
        else:
            assert not data and not self.peer.due[Form.RENDEZVOUS]
            self.heard_goodbye = True

    def say_goodbye(self) -> None:
        self.put_frame(Frame.GOODBYE)
        self.said_goodbye = True

    def has_parted(self) -> bool:
        return self.heard_goodbye and not any(
            connection.unsent for connection in filter(None, (self.made, self.accepted)))
