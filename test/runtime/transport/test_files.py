"""The segment is no file: it needs no /dev/shm, and a killed job leaves none."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import testbed

ISOLATE = ["unshare", "--mount"]
if os.geteuid():
    ISOLATE += ["--map-current-user", "--keep-caps"]

# Each prepares the job's own /dev/shm. They start in an empty folder.
FULL = "mount -t tmpfs -o size=4k none /dev/shm && head -c 4096 /dev/zero >/dev/shm/full"
MISSING = """mkdir dev && mount -t tmpfs none dev && for name in null zero random urandom; do
  touch dev/$name && mount --bind /dev/$name dev/$name; done &&
  mount --rbind dev /dev && test ! -e /dev/shm"""
VISIBLE = "mkdir shm && mount --bind shm /dev/shm"


def command(preparation: str, *steps: str, sealed: bool = True) -> list[str]:
    return [*ISOLATE, "sh", "-c", f'{preparation} && exec "$@"', "sh", os.environ["TEST_MPIEXEC"],
            "-n", "2", *[os.environ["TEST_SECMPI"], "run"] * sealed, os.environ["TEST_PROGRAM"],
            *steps]


def left_by_killed_job(*steps: str, sealed: bool) -> set[str]:
    """What is in its /dev/shm and its working, home and temporary folder, less varying parts."""
    with tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen(command(VISIBLE, *steps, "hang", sealed=sealed), cwd=folder,
                              env={**os.environ, "TMPDIR": folder, "HOME": folder}, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as launcher:
            assert launcher.stdout
            ranks = [int(launcher.stdout.readline()) for _ in range(2)]
            # Stopped first, so that the launcher cannot tidy up after the ranks.
            launcher.send_signal(signal.SIGSTOP)
            for process in *ranks, launcher.pid:
                os.kill(process, signal.SIGKILL)
        return {re.sub(r"[0-9a-f]*[0-9][0-9a-f]*", "N", str(path.relative_to(folder)))
                for path in Path(folder).rglob("*")}


class Files(unittest.TestCase):
    def expect_shared_memory(self, preparation: str) -> None:
        if testbed.is_mpich():
            self.skipTest("plain MPICH cannot start without room in /dev/shm")
        with tempfile.TemporaryDirectory() as folder:
            job = subprocess.run(command(preparation), cwd=folder, stdin=subprocess.DEVNULL,
                                 capture_output=True, text=True, timeout=60)
        said = job.stdout.strip("\0")  # Open MPI 5 prints one with its own warning
        self.assertEqual((job.returncode, said), (0, "2 ranks share memory\n"), job.stderr)
        self.assertNotIn("secmpi:", job.stderr)

    def test_full_dev_shm(self) -> None:
        self.expect_shared_memory(FULL)

    def test_missing_dev_shm(self) -> None:
        self.expect_shared_memory(MISSING)

    def test_a_killed_job_leaves_only_what_plain_mpi_does(self) -> None:
        # The one file that the program makes is the control.
        left = left_by_killed_job("litter", sealed=True) - left_by_killed_job(sealed=False)
        self.assertEqual(left, {"shm/litter"})


if __name__ == "__main__":
    if subprocess.run([*ISOLATE, "true"]).returncode:
        sys.exit(77)
    unittest.main()
