"""The MPI library's own calls, through native.c, and waiting."""

import ctypes
import time
from collections.abc import Callable
from ctypes import byref, c_bool, c_int, c_void_p
from enum import IntEnum
from typing import NamedTuple

ANY = -1
NAP_SECONDS = 0.0002


class Communicator(IntEnum):
    RECORD = 0
    CHUNK = 1


class Arrival(NamedTuple):
    source: int
    tag: int
    data: bytes


def wait_until(ready: Callable[[], object], work: Callable[[], None] = lambda: None) -> None:
    """Sleeps between tries, since on a busy machine each yield would lose a whole time slice."""
    while not ready():
        work()
        if not ready():
            time.sleep(NAP_SECONDS)


class Native:
    def __init__(self, path: str) -> None:
        # Open MPI's components look for the library's symbols in the global scope.
        self.library = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
        for name in "duplicate", "minimum", "send", "receive":
            getattr(self.library, f"native_{name}").restype = c_void_p
        self.library.native_test.argtypes = [c_void_p]
        self.library.native_test.restype = self.library.native_probe.restype = c_bool
        rank, size = c_int(), c_int()
        self.library.native_init(byref(rank), byref(size))
        self.rank, self.size = rank.value, size.value
        self.sends: list[tuple[int, bytes]] = []  # each request keeps its data alive

    def complete(self, request: int) -> None:
        while not self.library.native_test(request):
            time.sleep(NAP_SECONDS)

    def duplicate(self, communicator: Communicator) -> None:
        self.complete(self.library.native_duplicate(communicator))

    def minimum(self, communicator: Communicator, value: int) -> int:
        result = c_int(value)
        self.complete(self.library.native_minimum(communicator, byref(result)))
        return result.value

    def send(self, communicator: Communicator, to: int, tag: int, data: bytes) -> None:
        self.sends.append((self.library.native_send(communicator, to, tag, data, len(data)), data))

    def advance_sends(self) -> None:
        self.sends = [(request, data) for request, data in self.sends
                      if not self.library.native_test(request)]

    def poll(self, communicator: Communicator, source: int = ANY, tag: int = ANY) -> Arrival | None:
        envelope = (c_int * 3)()
        if not self.library.native_probe(communicator, source, tag, envelope):
            return None
        source, tag, length = envelope
        data = ctypes.create_string_buffer(length)
        self.complete(self.library.native_receive(communicator, envelope, data))
        return Arrival(source, tag, data.raw)

    def receive(self, communicator: Communicator, source: int, tag: int) -> bytes:
        while not (arrival := self.poll(communicator, source, tag)):
            time.sleep(NAP_SECONDS)
        return arrival.data

    def finalize(self) -> None:
        wait_until(lambda: not self.sends, self.advance_sends)
        self.library.native_free(Communicator.RECORD)
        self.library.native_free(Communicator.CHUNK)
        self.library.native_finalize()
