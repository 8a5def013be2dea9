"""Judges the log of a mixed, threaded job whose keys step after very little data.

audit.py nonces PROGRAM      on one host, no (key, nonce) pair seals twice, and no key seals
                             beyond its limit
audit.py two_hosts PROGRAM   the same with shared memory beside MPI, in either scope, and beside TCP
audit.py wire PROGRAM        no piece of any secret crosses the network
audit.py collectives PROGRAM no pair seals twice under the keys of relays and of boards
audit.py ahead PROGRAM       key stream that is made ahead serves its own position, once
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
RANKS = 4
FRAME_HEAD = 4


def logs(folder: Path) -> list[list[list[str]]]:
    return [[line.split() for line in log.read_text().splitlines()]
            for log in folder.glob("[0-9]*")]


def entries(folder: Path) -> list[list[str]]:
    return [entry for log in logs(folder) for entry in log]


def uses(log: list[list[str]], kind: str) -> list[tuple[str, str, int]]:
    """Key, nonce and bytes. The cipher's check of itself has fixed keys, which do not count."""
    derived = {entry[1] for entry in log if entry[0] == "derived"}
    return [(entry[1], entry[2], int(entry[3])) for entry in log
            if entry[0] == kind and entry[1] in derived]


def repeats(folder: Path) -> int:
    seals = [use[:2] for use in uses(entries(folder), "seal")]
    return len(seals) - len(set(seals))


def keys_that_changed_transport(folder: Path) -> set[str]:
    keys = set()
    for log in logs(folder):
        change = [entry[0] for entry in log].index("shared")
        opened_there = {entry[1] for entry in log[change:] if entry[0] == "open"}
        keys |= {key for key, _, _ in uses(log[:change], "open")} & opened_there
    return keys


def frame_keys(folder: Path) -> set[str]:
    """A frame's head is shorter than any record, and the program's few such chunks share their
    keys with longer ones."""
    seals = uses(entries(folder), "seal")
    counts = collections.Counter(key for key, _, _ in seals)
    return ({key for key, count in counts.items() if count > 3} -
            {key for key, _, size in seals if size != FRAME_HEAD})


def judge(folder: Path, sharing: int) -> None:
    """`sharing` is the number of ranks in each segment, or 0 if there must be none."""
    log = entries(folder)
    seals = uses(log, "seal")
    volume: collections.Counter[str] = collections.Counter()
    for key, _, size in seals:
        volume[key] += size

    segments = [int(entry[1]) for entry in log if entry[0] == "shared"]
    assert segments == ([sharing] * RANKS if sharing else []), segments
    assert len(seals) > 1000 and len(volume) > 100, (len(seals), len(volume))
    assert {use[:2] for use in uses(log, "open")} <= {use[:2] for use in seals}, \
        "something was sealed by a way that the log misses"
    assert not repeats(folder), f"{repeats(folder)} pairs of key and nonce were used twice"
    assert max(volume.values()) <= BYTES_PER_KEY, max(volume.values())
    print(f"{folder.name}: {len(seals)} seals under {len(volume)} keys, none repeated")


def run_on_one_host(program: str, folder: Path, rounds: int, **environment: str) -> Path:
    folder.mkdir()
    job = [os.environ["TEST_MPIEXEC"], "-n", str(RANKS), program, "2", str(rounds)]
    subprocess.run(job, env={**os.environ, "TEST_AUDIT": str(folder), **environment}, check=True,
                   timeout=100)
    return folder


def audit_nonces(program: str, folder: Path) -> None:
    control = run_on_one_host(program, folder / "control", 2, TEST_AUDIT_REWIND="1")
    assert repeats(control), "the control uses nonces twice, and the log does not show it"
    shared = run_on_one_host(program, folder / "shared memory", 15)
    judge(shared, RANKS)
    assert keys_that_changed_transport(shared), "no key served both transports"
    judge(run_on_one_host(program, folder / "mpi", 15, SECMPI_TRANSPORT="mpi"), 0)


def audit_two_hosts(program: str, folder: Path) -> None:
    for scope in "all", "internode":
        (folder / scope).mkdir()
        testbed.succeed(["--slots", str(RANKS // 2)], [program, "2", "15"], folder,
                        {"TEST_AUDIT": str(folder / scope), "SECMPI_SCOPE": scope})
        judge(folder / scope, RANKS // 2)
        assert not frame_keys(folder / scope)
    tcp = folder / "tcp"
    tcp.mkdir()
    testbed.succeed(["--slots", str(RANKS // 2)], [program, "2", "15"], folder,
                    {"TEST_AUDIT": str(tcp), "SECMPI_TRANSPORT": "tcp"})
    judge(tcp, RANKS // 2)
    assert len(frame_keys(tcp)) > 50, "the job did not use TCP, or its frames' keys did not step"


def audit_collectives(program: str, folder: Path) -> None:
    def run(name: str, hosts: str, **environment: str) -> collections.Counter[str]:
        """How many seals were made under each kind of key."""
        (folder / name).mkdir()
        testbed.succeed(["--place", hosts], [program], folder,
                        {"TEST_AUDIT": str(folder / name), **environment})
        log = entries(folder / name)
        kinds = {entry[1]: entry[0] for entry in log if entry[0] in ("relay", "board")}
        seals = uses(log, "seal")
        assert {use[:2] for use in uses(log, "open")} <= {use[:2] for use in seals}
        return collections.Counter(kinds.get(key, "other") for key, _, _ in seals)

    apart = "0,1,2,3,4,5"
    run("control", apart, TEST_AUDIT_RESTART="1")
    assert repeats(folder / "control"), "the control reuses a key, and the log does not show it"
    # In the second job one half of the ranks relays, and the other half shares a host.
    for name, hosts, kinds in (("apart", apart, ["relay"]),
                               ("mixed", "0,1,0,2,0,3", ["relay", "board"])):
        seals = run(name, hosts)
        assert all(seals[kind] > 100 for kind in kinds), seals
        assert not repeats(folder / name), f"{name}: pairs of key and nonce were used twice"
        print(f"{name}: {dict(seals)}, none repeated")


def judge_ahead(folder: Path) -> tuple[int, int]:
    """How many packets were sealed, and opened, with key stream that was made ahead."""
    assert not repeats(folder)
    counts: collections.Counter[str] = collections.Counter()
    for log in logs(folder):
        made, passed, latest = set(), set(), None
        for kind, *fields in log:
            place = tuple(fields[:2])
            if kind == "made":
                assert place not in passed, "key stream was made for a position that has been used"
                made.add(place)
            elif kind in ("seal", "open"):
                passed.add(latest := place)
            elif kind.endswith("-ahead"):
                assert place == latest and place in made, f"{kind}: not its own, or used twice"
                made.remove(place)
                counts[kind] += 1
    return counts["sealed-ahead"], counts["opened-ahead"]


def audit_ahead(program: str, folder: Path) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        print("skipped: ranks that share a processor make no key stream ahead")
        sys.exit(77)
    for name, hosts, environment in (("openssl", "0,0", {"SECMPI_CIPHER": "openssl"}),
                                     ("shared", "0,0", {}), ("mpi", "0,1", {}),
                                     ("tcp", "0,1", {"SECMPI_TRANSPORT": "tcp"})):
        (folder / name).mkdir()
        output = testbed.succeed(["--place", hosts], [program], folder,
                                 {"TEST_AUDIT": str(folder / name), **environment})
        counts = judge_ahead(folder / name)
        print(f"{name}: %d packets sealed and %d opened with key stream made ahead" % counts)
        # Each rank times the two ciphers for itself, and a near tie can go either way.
        if name == "openssl" or "native:" not in output:
            assert max(counts) == 0, output
        elif output.count("native: all sizes") == 2:
            assert min(counts) > 100, output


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
    for transport in "auto", "tcp":
        count, shown = secrets_on_wire(program, folder / transport, {"SECMPI_TRANSPORT": transport})
        assert not shown, f"{len(shown)} secrets are readable on the wire"
        print(f"{transport}: none of {count} secrets shows on the wire")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"nonces": audit_nonces, "two_hosts": audit_two_hosts, "wire": audit_wire,
                 "collectives": audit_collectives, "ahead": audit_ahead}
        parts[sys.argv[1]](sys.argv[2], Path(scratch))
