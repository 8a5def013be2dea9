"""A bit flipped anywhere in any TCP stream of a launched job is refused by TLS or by a tag.

TEST_SEED picks the bits, and TEST_FLIPS how many in each stream.
"""

import os
import random
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import testbed
from launching import HERE, LAUNCHED, PROGRAM, REFUSED, Case, main

RELAY = ["--relay", str(HERE / "flip_stream.py")]
# A stream ends with a goodbye that carries nothing, and that its reader need not wait for.
GOODBYE_BYTES = 24
GREETING_BYTES = 40
# Each rank greets the other, and is answered.
PROBE_STREAMS = 4


class Run(NamedTuple):
    status: int
    output: str
    flipped: bytes
    lengths: list[int]


def flip(stream: int, bit: int) -> Run:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # A longer length in a record's head leaves its reader waiting, by default for two minutes.
        status, output = testbed.run([*RELAY, *LAUNCHED], [PROGRAM, "intact"], folder, {
            "HOME": name, "TEST_FLIP": f"{stream} {bit}", "SECMPI_INIT_TIMEOUT": "8"})
        flipped = folder / "flipped"
        return Run(status, output, flipped.read_bytes() if flipped.exists() else b"",
                   list(map(int, (folder / "streams").read_text().split())))


def ends_in_a_length(stream: bytes) -> bool:
    """Whether the last byte is of the length in a TLS record's head."""
    while len(stream) > 5:
        stream = stream[5 + int.from_bytes(stream[3:5], "big"):]
    return len(stream) >= 4


class Flips(Case):
    def refuse(self, stream: int, bit: int) -> None:
        run = flip(stream, bit)
        if not run.flipped:  # streams differ a little from run to run
            if bit:
                self.refuse(stream, bit // 2)
            return
        case = f"bit {bit} of stream {stream} in {run.lengths}:\n{run.output}"
        self.assertNotEqual(run.status, testbed.TIMED_OUT, case)
        if run.status:
            waited = ends_in_a_length(run.flipped) and "SECMPI_INIT_TIMEOUT" in run.output
            # The listener takes a wrong greeting for a stranger's, and resets the connection.
            reset = len(run.flipped) <= GREETING_BYTES and "lost its connection" in run.output
            self.assertTrue(REFUSED in run.output or waited or reset, case)
            return
        self.assertEqual(run.output.count(": intact\n"), 2, case)
        # A refused probe is made again, or payload goes sealed through the MPI library.
        unanswered = not run.lengths[stream ^ 1]
        repeated = run.lengths.count(GREETING_BYTES) > PROBE_STREAMS
        probe_failed = run.lengths[stream] < 64 and (
            unanswered or repeated or "(Protocol error)" in run.output)
        self.assertTrue(REFUSED in run.output or probe_failed
                        or bit // 8 >= run.lengths[stream] - GOODBYE_BYTES, case)

    def test_seeded_bits_of_every_stream(self) -> None:
        usual = flip(-1, 0)
        self.assertEqual(usual.status, 0, usual.output)
        self.assertGreaterEqual(len(usual.lengths), 6)  # the launcher's, MPI's and secmpi's own
        generator = random.Random(int(os.environ.get("TEST_SEED", "1")))
        cases = [(stream, generator.randrange(8 * length))
                 for stream, length in enumerate(usual.lengths) if length
                 for _ in range(int(os.environ.get("TEST_FLIPS", "2")))]
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda case: self.refuse(*case), cases))


if __name__ == "__main__":
    main()
