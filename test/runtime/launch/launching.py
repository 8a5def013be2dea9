"""What the tests of `secmpi launch` share. The user has no key file unless a test makes one."""

import json
import os
import re
import tempfile
import unittest
from pathlib import Path
from typing import Any

import pcap
import testbed

HERE = Path(__file__).resolve().parent
PROGRAMS = Path(os.environ["TEST_PROGRAMS"])
PROGRAM = str(PROGRAMS / "launch_program")
SECMPI = os.environ["TEST_SECMPI"]
MPIRUN = os.environ["TEST_MPIEXEC"]
IS_MPICH = testbed.is_mpich()
LAUNCHED = ["--clean", "--launch", SECMPI]
REFUSED = "secmpi: authentication failed"


def with_agent(agent: str) -> list[str]:
    """The launcher's options that name an ssh agent."""
    if IS_MPICH:
        return ["-launcher-exec", agent]
    return ["--prtemca", "plm_ssh_agent", agent] if testbed.is_open_mpi_5() else [
        "--mca", "plm_rsh_agent", agent]


def across(*options: str) -> list[str]:
    """A whole command line for two ranks on two hosts, for the testbed's --exec."""
    own = ["-launcher", "rsh", "-hosts"] if IS_MPICH else ["--host"]
    return [MPIRUN, *own, "host-a:1,host-b:1", *options, "-n", "2"]


def passing(name: str, value: str) -> list[str]:
    return ["-genv", name, value] if IS_MPICH else ["-x", f"{name}={value}"]


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def job(self, options: list[str], job: list[str], stdin: str = "",
            seconds: int = testbed.JOB_SECONDS, **variables: str) -> tuple[int, str]:
        variables = {"HOME": str(self.folder), **variables}
        return testbed.run(options, job, self.folder, variables, stdin, seconds=seconds)

    def succeed(self, options: list[str], job: list[str], stdin: str = "", **variables: str) -> str:
        status, output = self.job(options, job, stdin, **variables)
        self.assertEqual(status, 0, output)
        return output

    def fail_with(self, message: str, options: list[str], job: list[str], **variables: str) -> None:
        # If a rank ends while another connects, Open MPI 5's launcher can deadlock in PMIx, even
        # without secmpi, or lose the rank's message. On a busy machine, one job in eight hangs.
        # It can also lose the library's own reason for a failed MPI_Init.
        tries, seconds = (6, 45) if testbed.is_open_mpi_5() else (1, testbed.JOB_SECONDS)
        for _ in range(tries):
            status, output = self.job(options, job, "", seconds, **variables)
            self.assertNotEqual(status, 0, output)
            self.assertNotIn(" of 2 on ", output)
            told = status != testbed.TIMED_OUT and re.search(message, output)
            lost = status != testbed.TIMED_OUT and "not able to aggregate error messages" in output
            if told or not (lost or "PMIX_ERR_UNREACH" in output):
                break
        self.assertNotEqual(status, testbed.TIMED_OUT, output)
        self.assertRegex(output, message)

    def captured(self) -> bytes:
        return b"\n".join(pcap.payloads(self.folder / "wire.pcap"))

    def report(self) -> Any:
        return json.loads((self.folder / "report.json").read_text())

    def script(self, name: str, body: str) -> str:
        path = self.folder / name
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return str(path)


def main() -> None:
    for name in ("SECMPI_KEY_FILE", "XDG_CONFIG_HOME"):
        os.environ.pop(name, None)
    # Open MPI would wait a second before it kills the ranks of a job that has failed.
    os.environ["OMPI_MCA_odls_base_sigkill_timeout"] = "0"
    testbed.succeed(["--probe"], [], Path.cwd())
    unittest.main()
