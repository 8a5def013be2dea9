"""A segment that cannot be made, and a forked child that would use one."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Sequence

PROGRAM = [os.environ["TEST_SECMPI"], "run", os.environ["TEST_PROGRAM"]]
# Room for the MPI library's own files, and not for the rings of two ranks. Open MPI 5's are too
# large by default.
LIMITED = ["prlimit", f"--fsize={8 << 20}", "env", f"OMPI_MCA_btl_sm_segment_size={4 << 20}"]
FREE: list[str] = []


def launch(first: Sequence[str], second: Sequence[str],
           **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [os.environ["TEST_MPIEXEC"], "-n", "1", *first, ":", "-n", "1", *second],
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60,
        env={**os.environ, **environment})


class Segment(unittest.TestCase):
    def expect(self, job: subprocess.CompletedProcess[str], sharing: int, *said: str) -> None:
        self.assertEqual((job.returncode, job.stdout), (0, f"{sharing} ranks share memory\n"),
                         job.stderr)
        lines = [line for line in job.stderr.splitlines() if "secmpi:" in line]
        self.assertEqual(len(lines), len(said), job.stderr)
        for line, pattern in zip(lines, said):
            self.assertRegex(line, pattern)

    def unsealed_bytes(self, first: Sequence[str], second: Sequence[str], sharing: int,
                       *said: str) -> int:
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.json"
            job = launch([*first, *PROGRAM], [*second, *PROGRAM], SECMPI_SCOPE="internode",
                         SECMPI_REPORT=str(report))
            self.expect(job, sharing, *said)
            return int(json.loads(report.read_text())["unsealed"]["bytes"])

    def test_with_a_segment_internode_seals_nothing(self) -> None:
        self.assertGreater(self.unsealed_bytes(FREE, FREE, 2), 0)

    def test_without_one_it_seals_everything(self) -> None:
        said = r"cannot share memory \(File too large\).*sealed through the MPI library"
        for first, second in (LIMITED, LIMITED), (LIMITED, FREE), (FREE, LIMITED):
            with self.subTest(first=first, second=second):
                self.assertEqual(self.unsealed_bytes(first, second, 0, said), 0)

    def test_a_forked_child_leaves_the_rings_alone(self) -> None:
        steps = ["child-sends", "child-sends-long", "child-receives"]
        for scope in "all", "internode":
            with self.subTest(scope):
                job = launch([*PROGRAM, *steps], [*PROGRAM, *steps], SECMPI_SCOPE=scope)
                self.expect(job, 2, *["forked child"] * len(steps))

    def test_a_forked_child_cannot_send_through_mpi(self) -> None:
        rank = [*PROGRAM, "child-sends"]
        self.expect(launch(rank, rank, SECMPI_TRANSPORT="mpi"), 0, "forked child")


if __name__ == "__main__":
    unittest.main()
