"""Judges the log of a mixed, threaded job whose keys step after very little data.

audit.py nonces PROGRAM   no (key, nonce) pair seals twice, and no key seals beyond its limit
audit.py wire PROGRAM     no piece of any secret crosses the network
"""

import collections
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import capture
import pcap
import testbed

# What the test build's two key steps allow: 2^3 records, or 2^7 units and one chunk.
BYTES_PER_KEY = max(8 * 65456, 128 * 1024 + 48 * 1024)


def entries(folder: Path) -> list[list[str]]:
    return [line.split() for log in folder.glob("[0-9]*") for line in log.read_text().splitlines()]


def repeats(uses: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [use for use, count in collections.Counter(uses).items() if count > 1]


def audit_nonces(program: str, folder: Path) -> None:
    job = [os.environ["TEST_MPIEXEC"], "-n", "4", program, "2", "15"]
    subprocess.run(job, env={**os.environ, "TEST_AUDIT": str(folder)}, check=True, timeout=300)
    log = entries(folder)
    derived = {entry[1] for entry in log if entry[0] == "derived"}
    uses = [entry for entry in log if entry[0] in ("seal", "open") and entry[1] in derived]
    seals = [(key, nonce) for what, key, nonce, _ in uses if what == "seal"]
    opens = {(key, nonce) for what, key, nonce, _ in uses if what == "open"}
    volume: collections.Counter[str] = collections.Counter()
    for what, key, _, size in uses:
        volume[key] += int(size) if what == "seal" else 0

    assert len(seals) > 2000 and len(volume) > 200, (len(seals), len(volume))
    assert opens <= set(seals), "something was sealed by a way that the log misses"
    assert not repeats(seals), f"{len(repeats(seals))} pairs of key and nonce were used twice"
    assert max(volume.values()) <= BYTES_PER_KEY, max(volume.values())
    print(f"{len(seals)} seals under {len(volume)} keys, none repeated")


def secrets_on_wire(program: str, folder: Path,
                    environment: dict[str, str]) -> tuple[int, set[str]]:
    folder.mkdir()
    testbed.succeed(["--slots", "2", "--pcap", f"{folder}/wire.pcap"], [program, "1", "8"], folder,
                    {"TEST_AUDIT": str(folder), **environment})
    log = entries(folder)
    derived = {entry[1] for entry in log if entry[0] == "derived"}
    secrets = {entry[1] for entry in log
               if entry[0] == "secret" or (entry[0] == "seal" and entry[1] in derived)}
    assert len(secrets) > 50, len(secrets)
    markers = {bytes.fromhex(secret): secret for secret in secrets}
    return len(markers), capture.visible(markers, pcap.payloads(folder / "wire.pcap"))


def audit_wire(program: str, folder: Path) -> None:
    _, shown = secrets_on_wire(program, folder / "control", {"TEST_AUDIT_LEAK": "1"})
    assert len(shown) == 1, f"the control sends one key, and the capture shows {len(shown)}"
    count, shown = secrets_on_wire(program, folder / "sealed", {})
    assert not shown, f"{len(shown)} secrets are readable on the wire"
    print(f"none of {count} secrets shows on the wire")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"nonces": audit_nonces, "wire": audit_wire}[sys.argv[1]](sys.argv[2], Path(scratch))
