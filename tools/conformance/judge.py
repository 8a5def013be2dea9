"""Runs MPICH's tests with and without secmpi. Whatever passes without it must pass with it."""

import argparse
import collections
import concurrent.futures
import dataclasses
import fnmatch
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from suite import DIRECTORIES, Case, Suite

TWO_HOSTS = Path(__file__).resolve().parents[1] / "testbed/two-hosts"
REFUSAL = re.compile(r"^secmpi:.*\brefused\b", re.MULTILINE)
PLAIN_RETRIES = 4
NOT_BUILT, TOO_LARGE, PLAIN_FAILS = "not built", "too large", "plain fails"
BOTH_HANG = "both hang"
PLAIN_PASSES, BOTH_PASS, REFUSED, FAILED = "plain passes", "both pass", "refused", "FAILED"
EPILOG = f"""The suite comes from Debian's mpich source package. It, its programs and the plain
results are kept in ~/.cache/secmpi; delete that to start afresh. A test that needs MPI 4 or removed
names is "{NOT_BUILT}". One that times out under secmpi runs again without, and if that times out
too it counts as "{BOTH_HANG}", which proves nothing."""


@dataclasses.dataclass
class Result:
    passed: bool
    timed_out: bool
    seconds: float
    output: str


class Runner:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.suite = Suite(options.cache / "source", options.cache / "programs")

    def launcher(self, case: Case) -> list[str]:
        start = ["mpirun", "--bind-to", "none", "--mca", "btl_tcp_if_include", "lo",
                 "--mca", "oob_tcp_if_include", "lo"]
        if self.options.two_hosts:
            start = [str(TWO_HOSTS), "--slots", str((case.ranks + 1) // 2), "--"]
        io = ["--mca", "io", case.io] if case.io else []
        return [*start, "--mca", "mpi_yield_when_idle", "1", "--mca", "osc", "sm,pt2pt", *io,
                "-n", str(case.ranks)]

    def launch(self, case: Case, program: Path, sealed: bool, limit: float) -> Result:
        start = time.monotonic()
        timed_out = False
        with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
            report = Path(scratch, "secmpi-report")
            environment = os.environ | {"TMPDIR": scratch, "SECMPI_REPORT": str(report)}
            command = [*self.launcher(case), *(["secmpi", "run"] if sealed else []), str(program)]
            job = subprocess.Popen([*command, *case.arguments], cwd=scratch, env=environment,
                                   stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            try:
                job.wait(limit)
            except subprocess.TimeoutExpired:
                timed_out = True
                job.terminate()  # lets the launcher end its ranks
                try:
                    job.wait(30)
                except subprocess.TimeoutExpired:
                    job.kill()
                    job.wait()
            log.seek(0)
            output = log.read(1 << 16).decode(errors="replace")
            passed = job.returncode == 0 and "No Errors" in output
            if passed and sealed and not report.exists():
                passed, output = False, "it ran without secmpi: there is no report"
        return Result(passed, timed_out, time.monotonic() - start, output)

    def plain(self, case: Case, program: Path) -> Result:
        key = hashlib.sha256(f"{case} {self.options.two_hosts}".encode()).hexdigest()[:12]
        path = program.with_suffix(f".{key}.json")
        if path.exists():
            result = Result(**json.loads(path.read_text()))
            # A longer limit may turn a timeout into a pass.
            if not (result.timed_out and result.seconds < self.options.timeout):
                return result
        result = self.launch(case, program, False, self.options.timeout)
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_text(json.dumps(dataclasses.asdict(result)))
        draft.rename(path)
        return result

    def judge(self, case: Case) -> tuple[str, str]:
        """The verdict, and what there is to say about it."""
        if case.gibibytes > self.options.memory:
            return TOO_LARGE, f"needs {case.gibibytes} GiB"
        program = self.suite.build(case)
        if not program:
            return NOT_BUILT, ""
        plain = self.plain(case, program)
        note = "timed out" if plain.timed_out else f"{plain.seconds:.1f} s"
        if self.options.plain_only or not (plain.passed or self.options.all):
            return PLAIN_PASSES if plain.passed else PLAIN_FAILS, note
        limit = max(self.options.timeout, 5 * plain.seconds)
        sealed = self.launch(case, program, True, limit)
        note += ", secmpi " + ("timed out" if sealed.timed_out else f"{sealed.seconds:.1f} s")
        if not plain.passed:
            return PLAIN_FAILS, note + (" and passes" if sealed.passed else " and fails too")
        if sealed.passed:
            return BOTH_PASS, note
        if refusal := REFUSAL.search(sealed.output):
            return REFUSED, sealed.output[refusal.start():].splitlines()[0]
        # Open MPI has races of its own, as between several MPI_Comm_idup calls on one parent.
        for _ in range(PLAIN_RETRIES if sealed.timed_out else 0):
            if self.launch(case, program, False, limit).timed_out:
                return BOTH_HANG, note + ", and so did plain on another run"
        return FAILED, "\n    | ".join([note, *sealed.output.splitlines()[:self.options.lines]])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev conformance", description=__doc__, epilog=EPILOG)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME",
        help=f"a directory ({', '.join(DIRECTORIES)}), a test (coll/allred) or a pattern")
    add("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    add("--two-hosts", action="store_true", help="spread the ranks over the two-host testbed")
    add("--plain-only", action="store_true", help="only build, and run without secmpi")
    add("--all", action="store_true", help="also run under secmpi what fails without it")
    add("--timeout", type=float, default=60, help="seconds per run (%(default)s)")
    add("--memory", type=float, default=7, help="leave out tests that need more GiB (%(default)s)")
    add("--jobs", type=int, default=1, help="tests at a time (%(default)s)")
    add("--lines", type=int, default=12, help="output shown per failure (%(default)s)")
    add("-v", "--verbose", action="store_true", help="list the tests that pass too")
    return parser.parse_args()


def select(cases: list[Case], names: list[str]) -> list[Case]:
    chosen: list[Case] = []
    for name in names:
        pattern = name.rstrip("/")
        matches = [case for case in cases if fnmatch.fnmatch(case.path, pattern)
                   or case.path.startswith(pattern + "/")]
        if not matches:
            sys.exit(f"dev: no test matches '{name}'; the directories are {', '.join(DIRECTORIES)}")
        chosen += matches
    return list(dict.fromkeys(chosen)) or cases


def main() -> int:
    options = parse_options()
    runner = Runner(options)
    cases = select(runner.suite.cases(), options.names)
    runner.suite.prepare()
    counts: dict[str, collections.Counter[str]] = collections.defaultdict(collections.Counter)
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        for case, (verdict, note) in zip(cases, pool.map(runner.judge, cases)):
            counts[case.directory.split("/")[0]][verdict] += 1
            if options.verbose or verdict not in (BOTH_PASS, PLAIN_PASSES):
                print(f"{verdict:<13}{case}{': ' if note else ''}{note}", flush=True)

    good = PLAIN_PASSES if options.plain_only else BOTH_PASS
    columns = (good, FAILED, REFUSED, BOTH_HANG, PLAIN_FAILS, NOT_BUILT, TOO_LARGE)
    print(f"\n{'':<10}" + "".join(f"{column:>13}" for column in columns))
    for directory, row in counts.items():
        print(f"{directory:<10}" + "".join(f"{row[column]:>13}" for column in columns))
    if not any(row[good] for row in counts.values()):
        sys.exit("dev: no test passed")
    return 1 if any(row[FAILED] for row in counts.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
