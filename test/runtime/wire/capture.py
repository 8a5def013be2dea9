"""Runs a program with and without secmpi, and looks for its markers on the wire."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pcap
import testbed

WORD = 8

# The programs receive from any source, on which plain MPICH hangs with its UCX netmod.
PLAIN_SETTINGS = {"MPIR_CVAR_CH4_NETMOD": "ofi"}


def read_markers(path: Path) -> dict[bytes, str]:
    lines = path.read_text().splitlines() if path.exists() else []
    return {bytes.fromhex(text): label for text, label in (line.split(" ", 1) for line in lines)}


def visible(markers: dict[bytes, str], streams: list[bytes]) -> set[str]:
    """The labels that show in the streams.

    Any 15 bytes of a stream contain an aligned word, so comparing aligned words with every
    8-byte piece of a marker finds each run of that length. Shorter markers are sought whole.
    """
    labels = {int.from_bytes(marker[at:at + WORD], sys.byteorder): label
              for marker, label in markers.items() for at in range(len(marker) - WORD + 1)}
    pieces = set(labels)
    found: set[str] = set()
    for stream in streams:
        words = memoryview(stream)[:len(stream) // WORD * WORD].cast("Q")
        found.update(labels[piece] for piece in pieces.intersection(words))
    return found | {label for marker, label in markers.items()
                    if len(marker) < 2 * WORD and any(marker in stream for stream in streams)}


def check_report(path: Path, slots: str, leaks: bool) -> None:
    if not path.exists():
        sys.exit("FAILED: the sealed job ran without secmpi")
    report = json.loads(path.read_text())
    skips = os.environ.get("SECMPI_SCOPE") == "internode" and slots != "1"
    if bool(report["unsealed"]["bytes"]) != skips:
        sys.exit(f"FAILED: {report['unsealed']['bytes']} bytes skipped the cipher")
    if report["all_sealed"] != (not skips and not leaks):
        sys.exit(f"FAILED: the report's all_sealed is {report['all_sealed']}")


def capture(options: argparse.Namespace, sealed: bool) -> tuple[set[str], set[str], int]:
    """The labels that the job placed, those that showed, and the bytes that crossed."""
    command = options.command
    if sealed:
        command = options.sealed_command or testbed.sealed(command)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        testbed.succeed(["--slots", options.slots, "--pcap", f"{folder}/wire.pcap"],
                        [*options.mpirun_args, *command], folder,
                        {**({} if sealed else PLAIN_SETTINGS),
                         "TEST_MARKER_LIST": f"{folder}/markers",
                         "SECMPI_REPORT": f"{folder}/report"})
        if sealed:
            check_report(folder / "report", options.slots, options.expect_leak)
        markers = read_markers(folder / "markers")
        streams = pcap.payloads(folder / "wire.pcap")
    return set(markers.values()), visible(markers, streams), sum(map(len, streams))


def in_large_forms(labels: set[str], program: str) -> set[str]:
    """The labels, naming MPI_Send_c and its kin where that is what the program imports."""
    imports = subprocess.check_output(["nm", "-D", "-u", "-j", program], text=True).split()

    def called(name: str) -> str:
        return name if f"MPI_{name}" in imports or f"MPI_{name}_c" not in imports else f"{name}_c"

    return {" ".join([",".join(map(called, names.split(","))), *words])
            for names, *words in map(str.split, labels)}


def require_none(problem: str, labels: set[str]) -> None:
    if labels:
        sys.exit("\n  ".join([f"FAILED: {problem}:", *sorted(labels)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("command", "sealed_command", "mpirun_args"):
        parser.add_argument(f"--{name}", action="append", default=[], metavar="WORD")
    parser.add_argument("--slots", default="1")
    parser.add_argument("--expect_leak", action="store_true")
    parser.add_argument("--large_forms", action="store_true")
    parser.add_argument("--record", type=Path, required=True, help="receives the labels proven")
    options = parser.parse_args()
    options.record.unlink(missing_ok=True)

    expected, shown, plain_bytes = capture(options, sealed=False)
    if not expected:
        sys.exit("FAILED: the program placed no marker")
    require_none("not seen without secmpi, so these cases prove nothing", expected - shown)

    placed, shown, sealed_bytes = capture(options, sealed=True)
    require_none("placed by only one of the two jobs", expected ^ placed)
    if options.expect_leak:
        require_none("expected to leak, but not seen", placed - shown)
    else:
        require_none("READABLE ON THE WIRE under secmpi", shown)
    print(f"plain: all {len(expected)} markers in {plain_bytes} bytes; "
          f"secmpi: {len(shown)} in {sealed_bytes} bytes")
    options.record.parent.mkdir(parents=True, exist_ok=True)
    proven = placed - shown
    if options.large_forms:
        proven = in_large_forms(proven, options.command[0])
    options.record.write_text("".join(f"{label}\n" for label in sorted(proven)))


if __name__ == "__main__":
    main()
