"""Sends markers between two ranks with mpi4py, as pickled objects and as buffers.

Usage: traffic.py MARKER-LIBRARY
"""

import ctypes
import importlib
import sys
import threading

# By name, so that checking this file's types needs neither package.
MPI = importlib.import_module("mpi4py.MPI")
pkl5 = importlib.import_module("mpi4py.util.pkl5")
numpy = importlib.import_module("numpy")

MARKERS = ctypes.CDLL(sys.argv[1])
WORLD = MPI.COMM_WORLD
PEER = 1 - WORLD.rank
LARGE = 200 << 10


def marker(label: str, size: int = 64) -> bytes:
    buffer = ctypes.create_string_buffer(size)
    MARKERS.marker_fill(buffer, ctypes.c_size_t(size), f"{label} mpi4py".encode())
    return buffer.raw


def objects() -> None:
    for size in (64, LARGE):
        message = {"secret": marker(f"isend,recv {size}", size)}
        request = WORLD.isend(message, PEER)
        status = MPI.Status()
        assert WORLD.recv(status=status) == message and status.source == PEER
        request.wait()
    secret = marker("bcast")
    assert WORLD.bcast(secret if WORLD.rank == 1 else None, root=1) == secret
    secret = marker("allgather")
    assert WORLD.allgather((WORLD.rank, secret)) == [(0, secret), (1, secret)]
    secret = marker("allreduce")
    assert WORLD.allreduce([secret]) == [secret, secret]
    array = numpy.frombuffer(marker("sendrecv out of band", LARGE), "u1")
    assert (pkl5.Intracomm(WORLD).sendrecv(array, PEER) == array).all()


def buffers() -> None:
    sent = numpy.frombuffer(marker("Isend,Irecv", LARGE), "i8")
    received = numpy.zeros_like(sent)
    MPI.Request.Waitall([WORLD.Irecv(received, PEER), WORLD.Isend(sent, PEER)])
    assert (received == sent).all()
    sent = numpy.frombuffer(marker("Allreduce", LARGE), "i8")
    received = sent.copy()
    WORLD.Allreduce(MPI.IN_PLACE, received, MPI.BOR)
    assert (received == sent).all()


def threads() -> None:
    secret = marker("ssend thread")
    comm = WORLD.Dup()
    sender = threading.Thread(target=comm.ssend, args=(secret, PEER))
    sender.start()
    assert comm.recv(source=PEER) == secret
    sender.join()
    comm.Free()


def errors() -> None:
    try:
        WORLD.send(None, 99)
    except MPI.Exception as error:
        assert error.Get_error_class() == MPI.ERR_RANK
    else:
        raise AssertionError("a send to no rank succeeded")


objects()
buffers()
threads()
errors()
