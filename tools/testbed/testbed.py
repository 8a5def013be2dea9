"""Runs a test's jobs across the testbed. As a command it takes two-hosts' arguments."""

import functools
import os
import subprocess
import sys
from pathlib import Path
from typing import Mapping, Sequence

TWO_HOSTS = Path(__file__).resolve().with_name("two-hosts")
SKIPPED, TIMED_OUT = 77, 124
JOB_SECONDS = 180


def sealed(command: Sequence[str]) -> list[str]:
    return [os.environ["TEST_SECMPI"], "run", *command]


@functools.cache
def appending(descriptor: int, path: Path) -> list[str]:
    """Goes before a rank's variables and command. A launcher that aborts may drop output."""
    return ["sh", "-c", f'exec env "$@" {descriptor}>>"$0"', str(path)]


def launcher_version() -> str:
    return subprocess.check_output([os.environ["TEST_MPIEXEC"], "--version"], timeout=60, text=True)


def is_mpich() -> bool:
    return "HYDRA" in launcher_version()


def is_open_mpi_5() -> bool:
    return ") 5." in launcher_version()


def skip(reason: str) -> None:
    print(f"SKIPPED: {reason}")
    sys.exit(SKIPPED)


def run(options: Sequence[str], job: Sequence[str], folder: Path,
        environment: Mapping[str, str] = {}, stdin: str = "",
        seconds: int = JOB_SECONDS) -> tuple[int, str]:
    """The job's exit status and output. Ends the test as skipped if there can be no testbed."""
    launcher = os.environ["TEST_MPIEXEC"]
    path = f"{Path(launcher).parent}:{os.environ['PATH']}"
    result = subprocess.run(
        ["timeout", str(seconds), TWO_HOSTS, *options, "--", *job], cwd=folder,
        env={**os.environ, "PATH": path, **environment}, input=stdin,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    if result.returncode == SKIPPED:
        skip(result.stdout)
    return result.returncode, result.stdout


def succeed(options: Sequence[str], job: Sequence[str], folder: Path,
            environment: Mapping[str, str] = {}) -> str:
    """The output of a job that must exit with 0."""
    status, output = run(options, job, folder, environment)
    if status != 0:
        sys.exit(f"{output}\nFAILED with status {status}: {' '.join(job)}")
    return output


if __name__ == "__main__":
    split = sys.argv.index("--")
    print(succeed(sys.argv[1:split], sys.argv[split + 1:], Path.cwd()))
