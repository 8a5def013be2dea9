"""The sections "The key file" and "Key agreement", without MUNGE."""

import os
import re
import struct
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from native import Communicator, Native
from primitives import digest, expand, extract, seal, unseal

INT_MAX = 2**31 - 1
WIRE_VERSION, SCOPE_ALL = 2, 0
HELLO_TAG, CONFIRMATION_TAG, SECRET_TAG = 1000, 1001, 1002
SECRET_BYTES, POINT_BYTES = 32, 65
JOB_VARIABLES = "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_JOBID"
CURVE = ec.SECP256R1()


def read_key_file(path: Path) -> bytes:
    return bytes.fromhex(re.sub(r"#.*|secmpi-key 1|\s", "", path.read_text()))


def check(native: Native) -> None:
    assert native.minimum(Communicator.CHUNK, INT_MAX) == INT_MAX, "a rank has failed"


def hello_fields(size: int, sender: int) -> bytes:
    """All but the public key."""
    job = next((os.environ[name] for name in JOB_VARIABLES if name in os.environ), "")
    numbers = struct.pack("<4I", WIRE_VERSION, SCOPE_ALL, size, sender)
    return b"secmpi\0\0" + numbers + digest(job.encode())


def shake_hands(native: Native, file_key: bytes, neighbour: int) -> bytes:
    """Steps 3 and 4 on one edge of the tree. Returns its wrap key."""
    private_key = ec.generate_private_key(CURVE)
    point = private_key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    own_hello = hello_fields(native.size, native.rank) + point
    native.send(Communicator.CHUNK, neighbour, HELLO_TAG, own_hello)
    their_hello = native.receive(Communicator.CHUNK, neighbour, HELLO_TAG)
    assert their_hello[:-POINT_BYTES] == hello_fields(native.size, neighbour)

    their_key = ec.EllipticCurvePublicKey.from_encoded_point(CURVE, their_hello[-POINT_BYTES:])
    edge = extract(file_key, private_key.exchange(ec.ECDH(), their_key))
    if native.rank < neighbour:
        own_role, their_role, transcript = "parent", "child", digest(own_hello + their_hello)
    else:
        own_role, their_role, transcript = "child", "parent", digest(their_hello + own_hello)
    native.send(Communicator.CHUNK, neighbour, CONFIRMATION_TAG, expand(edge, own_role, transcript))
    confirmation = native.receive(Communicator.CHUNK, neighbour, CONFIRMATION_TAG)
    assert confirmation == expand(edge, their_role, transcript)
    return expand(edge, "wrap", transcript)


def agree(native: Native, file_key: bytes) -> bytes:
    """Returns the job secret."""
    native.duplicate(Communicator.RECORD)
    native.duplicate(Communicator.CHUNK)
    check(native)

    parent = (native.rank - 1) // 2
    children = [rank for rank in range(1, native.size) if (rank - 1) // 2 == native.rank]
    neighbours = [parent, *children] if native.rank else children
    wrap_keys = {rank: shake_hands(native, file_key, rank) for rank in neighbours}
    check(native)

    if native.rank == 0:
        secret = os.urandom(SECRET_BYTES)
    else:
        wrapped = native.receive(Communicator.CHUNK, parent, SECRET_TAG)
        secret = unseal(wrap_keys[parent], 0, wrapped)
    for child in children:
        native.send(Communicator.CHUNK, child, SECRET_TAG, seal(wrap_keys[child], 0, secret))
    return secret
