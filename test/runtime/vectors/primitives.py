"""The functions that docs/wire-format.md builds on, sharing no code with the runtime."""

import hashlib
import hmac
import struct

from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def extract(salt: bytes, material: bytes) -> bytes:
    return hmac.digest(salt, material, "sha256")


def expand(secret: bytes, name: str, rest: bytes) -> bytes:
    """32 bytes are HKDF's first block."""
    return hmac.digest(secret, f"secmpi 1 {name}\0".encode() + rest + b"\x01", "sha256")


def derive(job_secret: bytes, name: str, sender: int, receiver: int, number: int) -> bytes:
    """The page's `Key`."""
    return expand(job_secret, name, struct.pack("<3Q", sender, receiver, number))


def nonce(position: int) -> bytes:
    return struct.pack(">IQ", 0, position)


def seal(key: bytes, position: int, plain: bytes) -> bytes:
    return bytes(AESGCM(key).encrypt(nonce(position), plain, None))


def unseal(key: bytes, position: int, sealed: bytes) -> bytes:
    return bytes(AESGCM(key).decrypt(nonce(position), sealed, None))
