"""Whole jobs on loopback: who uses TCP, on which ports, and how a job ends."""

import os
import re
import socket
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import testbed

PROGRAM = os.environ["TEST_PROGRAM"]
MPIEXEC = os.environ["TEST_MPIEXEC"]
OPEN_MPI = not testbed.is_mpich()
FALL_BACK = "so messages between hosts go sealed through the MPI library"


class Job(NamedTuple):
    status: int
    places: list[str]  # where each rank listens
    transports: list[str]
    said: list[str]
    errors: str


def run(*ending: str, settings: tuple[str, ...] = ("tcp", "tcp"), **environment: str) -> Job:
    """One rank for each value of SECMPI_TRANSPORT."""
    # Launchers that start together would race to make one folder of the same name.
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output")
        output.touch()
        ranks = [word for setting in settings for word in (
            ":", "-n", "1", *testbed.appending(1, output),
            f"SECMPI_TRANSPORT={setting}", PROGRAM, *ending)]
        job = subprocess.run(
            [MPIEXEC, *ranks[1:]], stdin=subprocess.DEVNULL, capture_output=True, text=True,
            timeout=90, env={**os.environ, "TMPDIR": folder,
                             "OMPI_MCA_odls_base_sigkill_timeout": "0", **environment})
        lines = sorted(re.findall(r"^rank (\d+) (\S+) (.*)$", output.read_text(), re.MULTILINE))
    return Job(job.returncode, [line[1] for line in lines], [line[2] for line in lines],
               [line for line in job.stderr.splitlines() if "secmpi:" in line], job.stderr)


def free_ports(count: int) -> range:
    """Below those that the kernel hands out."""
    for first in range(10000 + os.getpid() % 1000 * 16, 32000, count):
        try:
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
            return range(first, first + count)
        except OSError:
            continue
    raise RuntimeError("no ports are free")


class Jobs(unittest.TestCase):
    def expect(self, job: Job, transports: list[str], *said: str) -> None:
        self.assertEqual((job.status, job.transports), (0, transports), job.errors)
        self.assertEqual(len(job.said), len(said), job.errors)
        for line, pattern in zip(job.said, said):
            self.assertRegex(line, pattern)

    def test_a_pair_uses_tcp_only_if_both_want_it(self) -> None:
        job = run(settings=("tcp", "auto", "tcp", "mpi"))
        self.expect(job, ["mpi tcp mpi", "mpi mpi mpi", "tcp mpi mpi", "mpi mpi mpi"])
        self.assertEqual(job.places[1::2], ["never-listened"] * 2)

    def test_nobody_listens_in_vain(self) -> None:
        jobs = {"shm": run(TEST_ONE_HOST="1"), "mpi": run(settings=("tcp", "auto"))}
        for transport, job in jobs.items():
            self.expect(job, [transport] * 2)
            self.assertEqual(job.places, ["never-listened"] * 2)

    @unittest.skipUnless(OPEN_MPI, "the other settings may name devices that have no address")
    def test_it_falls_back_without_an_interface(self) -> None:
        self.expect(run(TEST_INTERFACES="absent0"), ["mpi"] * 2,
                    f"rank 0 cannot listen.*no network interface.*{FALL_BACK}")

    @unittest.skipUnless(OPEN_MPI, "MPICH would take some of the ports itself")
    def test_it_keeps_to_a_port_range(self) -> None:
        first, last = free_ports(2)
        job = run(MPICH_PORT_RANGE=f"{first}:{last}")
        self.expect(job, ["tcp"] * 2)
        self.assertEqual(sorted(job.places), [f"127.0.0.1:{first}", f"127.0.0.1:{last}"])
        self.expect(run(MPICH_PORT_RANGE=f"{first}:{first}"), ["mpi"] * 2,
                    f"cannot listen.*Address already in use.*{FALL_BACK}")

    @unittest.skipUnless(OPEN_MPI, "parameter files are Open MPI's")
    def test_it_reads_open_mpis_parameter_files(self) -> None:
        ports = free_ports(8)
        with tempfile.TemporaryDirectory() as home:
            (Path(home) / ".openmpi").mkdir()
            (Path(home) / ".openmpi/mca-params.conf").write_text(
                f"btl_tcp_port_min_v4 = {ports[0]}\nbtl_tcp_port_range_v4 = {len(ports)}\n")
            job = run(HOME=home)
        self.expect(job, ["tcp"] * 2)
        self.assertLessEqual(set(job.places), {f"127.0.0.1:{port}" for port in ports})

    def test_waits_that_run_out(self) -> None:
        with ThreadPoolExecutor() as pool:
            refused = pool.submit(run, TEST_REFUSE_CONNECTIONS="1")
            cut = {how: pool.submit(run, how) for how in ("reset", "close")}
        with self.subTest("it falls back if it cannot connect"):
            self.expect(refused.result(), ["mpi"] * 2, r"rank 0 cannot connect to rank 1 at "
                        rf"127\.0\.0\.1:\d+.* \(Connection refused\), {FALL_BACK}")
        for how, cause in ("reset", "reset by peer|Broken pipe"), ("close", "closed before"):
            with self.subTest(f"a {how} ends the job, and names the peer"):
                job = cut[how].result()
                self.assertEqual(job.status, 1, job.errors)
                # The helper of the rank that made the cut may notice it too, and even first.
                causes = cause, f"{cause}|Bad file descriptor"
                self.assertIn(len(job.said), (1, 2), job.errors)
                for line in job.said:
                    self.assertRegex(line, "|".join(
                        f"rank {rank} has lost its connection to rank {1 - rank} at "
                        f"{job.places[1 - rank]}: .*({causes[rank]})" for rank in (0, 1)))

    def test_a_rank_that_ends_decides_the_status(self) -> None:
        for how in "abort", "exit":
            with self.subTest(how):
                job = run(how)
                self.assertEqual((job.transports, job.said), (["tcp"] * 2, []), job.errors)
                # MPICH's launcher mixes in the signal with which it ends the other rank.
                self.assertIn(job.status, {7} if OPEN_MPI or how == "abort" else {7, 9, 7 | 9})


if __name__ == "__main__":
    unittest.main()
