"""Jobs in which one rank is rank.py, which knows only docs/wire-format.md, and the rest are secmpi.

A layout has a word for each rank: "python", or how that rank's traffic with it opens. The rank
sends first ("speak"), or rank.py does ("listen"), or on TCP both connect at once ("cross").
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

import testbed

RANK = str(Path(__file__).with_name("rank.py"))
TIMEOUT_SECONDS = 60
FALL_BACK_TRIES = 3
# Above the narrow size, and small enough for a continued message.
CHUNK = "40K"


def both_ways(*events: str) -> set[str]:
    return {f"{way} {event}" for way in ("sent", "got") for event in events}


# secmpi itself grants narrowly only when many ranks at once have filled its staging memory.
ALWAYS = both_ways("whole", "continued", "rendezvous", "grant", "matched", "close", "closed") | {
    "sent narrow_grant", "sent credit", "sent recall", "got repay"}
ON_TRANSPORT = {
    "mpi": both_ways("announced"),
    "tcp": both_ways("frame record", "frame continuing", "frame granted", "frame goodbye"),
}


class Outcome(NamedTuple):
    status: int
    output: str
    seen: list[set[str]]  # with each rank, and at rank.py's own place in the collectives


def command(layout: list[str], report: Path, errors: Path, options: tuple[str, ...]) -> list[str]:
    # rank.py sleeps when idle, so its MPI library need not give up the processor as well.
    python = ["OMPI_MCA_mpi_yield_when_idle=0", "MPIR_CVAR_ENABLE_HEAVY_YIELD=0", sys.executable,
              "-B", RANK, os.environ["TEST_NATIVE"], str(report), *layout, *options]
    echo = [f"LD_PRELOAD={os.environ['TEST_APART']}", os.environ["TEST_ECHO"],
            str(layout.index("python"))]
    programs = {"python": python, "listen": [*echo, "listen"], "speak": [*echo, "speak"],
                "cross": [*echo, "speak"]}
    start = [":", "-n", "1", *testbed.appending(2, errors)]
    words = [word for role in layout for word in (*start, *programs[role])]
    return [os.environ["TEST_MPIEXEC"], *words[1:]]


def run_once(transport: str, layout: list[str], hosts: str, options: tuple[str, ...]) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        report, errors = Path(folder, "report.json"), Path(folder, "errors.txt")
        errors.touch()
        environment = {**os.environ, "TMPDIR": folder, "OMPI_MCA_odls_base_sigkill_timeout": "0",
                       "SECMPI_TRANSPORT": transport, "SECMPI_CHUNK": CHUNK, "TEST_PLACE": hosts}
        with subprocess.Popen(command(layout, report, errors, options), env=environment, text=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT) as job:
            try:
                output = job.communicate(timeout=TIMEOUT_SECONDS)[0]
            except subprocess.TimeoutExpired:
                job.terminate()  # unlike a kill, this lets the launcher end the ranks
                output = job.communicate()[0] + errors.read_text()
                raise AssertionError(f"the job timed out:\n{output}") from None
        output += errors.read_text()
        seen = json.loads(report.read_text()) if report.exists() else []
    return Outcome(job.returncode, output, [set(each) for each in seen])


def run(transport: str, layout: list[str], hosts: str, *options: str) -> Outcome:
    """`hosts` has a letter for each rank's host.

    A job rightly gives up TCP if a rank gets no processor during the probes. It is then run again.
    """
    for _ in range(FALL_BACK_TRIES):
        outcome = run_once(transport, layout, hosts, options)
        used_tcp = any("sent frame record" in each for each in outcome.seen)
        if outcome.status or used_tcp == (transport == "tcp"):
            break
    return outcome


def tcp_opening(role: str, python_is_lower: bool) -> set[str]:
    if role != "cross":
        return {"accepted" if role == "speak" else "connected"}
    if python_is_lower:
        return {"accepted", "connected", "sent frame move", "got frame moved"}
    return {"accepted", "connected", "got frame move", "sent frame moved"}


class Interoperation(unittest.TestCase):
    def expect(self, transport: str, layout: list[str], hosts: str, collectives: set[str]) -> None:
        outcome = run(transport, layout, hosts)
        self.assertEqual(outcome.status, 0, outcome.output)
        python = layout.index("python")
        self.assertEqual(outcome.seen[python], collectives)
        for rank, role in enumerate(layout):
            if rank != python:
                expected = ALWAYS | ON_TRANSPORT[transport]
                if transport == "tcp":
                    expected |= tcp_opening(role, python < rank)
                self.assertEqual(expected - outcome.seen[rank], set(),
                                 f"missing with rank {rank}\n{outcome.output}")

    def test_mpi_as_the_root(self) -> None:
        self.expect("mpi", ["python", "speak", "listen"], "-ab", {"ring", "allreduce by proxy"})

    def test_mpi_as_child_and_parent(self) -> None:
        self.expect("mpi", ["speak", "python", "listen", "speak", "listen"], "a-aba",
                    {"bruck", "allreduce as proxy"})

    def test_tcp_with_every_opening(self) -> None:
        self.expect("tcp", ["cross", "listen", "python", "cross", "speak"], "ab-cd", {"bruck"})

    def test_tcp_with_a_rank_that_nobody_probes(self) -> None:
        self.expect("tcp", ["speak", "python", "listen"], "a-a", {"ring", "allreduce as proxy"})

    def expect_refusal(self, transport: str, label: str) -> None:
        outcome = run(transport, ["listen", "python"], "a-", "--misspell", label)
        self.assertNotEqual(outcome.status, 0, outcome.output)
        self.assertRegex(outcome.output,
                         f"secmpi: .*authentication failed: a {label}.* from rank 1 to rank 0")

    def test_a_wrong_label_for_chunks_ends_the_job(self) -> None:
        self.expect_refusal("mpi", "chunk")

    def test_a_wrong_label_for_frames_ends_the_job(self) -> None:
        self.expect_refusal("tcp", "frame")


if __name__ == "__main__":
    unittest.main()
