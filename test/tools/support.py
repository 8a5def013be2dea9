"""What the tests of the tools share: a scratch folder, compilers, and the checker's report."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, Mapping, Optional, Union

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "test/tools/programs"
SAMPLES = SOURCE / "test/formats"
SECMPI = Path(os.environ["TEST_SECMPI"])
BUILD = SECMPI.parents[1]
MPICC = Path(os.environ["TEST_MPICC"])
MPICXX, MPIFORT = (MPICC.with_name(MPICC.name.replace("mpicc", name))
                   for name in ("mpicxx", "mpifort"))
RUNTIME = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-Wl,--no-as-needed", "-lsecmpi"]
# What each switch of programs/sample.c brings, in the source and in the binary alike.
SAMPLE_FINDINGS: dict[str, list[str]] = {
    "DIRECT": ["pmpi-call PMPI_Recv", "pmpi-call PMPI_Send"],
    "LOOK_UP": ["dlsym-mpi PMPI_Recv", "dlsym-mpi PMPI_Send"],
    "REFUSED": ["refused-call MPI_Comm_join"],
    "REDEFINE": ["mpi-redefined MPI_Ssend"],
    "UNKNOWN": ["unknown-mpi-function MPI_Teleport"],
    "NEAR_MISSES": [],
}

Word = Union[str, Path]
Done = subprocess.CompletedProcess[str]


class Case(unittest.TestCase):
    """Each test starts in an empty folder of its own."""

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="secmpi-test-")).resolve()
        self.addCleanup(shutil.rmtree, self.folder)

    def call(self, *words: Word, status: Optional[int] = 0, env: Mapping[str, str] = {},
             cwd: str = ".") -> Done:
        done = subprocess.run(words, cwd=self.folder / cwd, env={**os.environ, **env}, timeout=800,
                              stdin=subprocess.DEVNULL, capture_output=True, text=True,
                              errors="surrogateescape")
        if status is not None:
            self.assertEqual(done.returncode, status, f"{words}\n{done.stdout}{done.stderr}")
        return done

    def write(self, name: str, content: Union[str, bytes]) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def build(self, output: str, *words: Word, compiler: Word = MPICC,
              env: Mapping[str, str] = {}) -> str:
        """Compiles programs/sample.c; its -D switches choose what it does."""
        self.call(compiler, PROGRAMS / "sample.c", "-o", output, *words, env=env)
        return output

    def report(self, *words: Word, status: Optional[int] = None, cwd: str = ".",
               env: Mapping[str, str] = {}) -> Any:
        done = self.call(SECMPI, "check", "--format", "json", *words, status=status, cwd=cwd,
                         env=env)
        report = json.loads(done.stdout)
        self.assertEqual(["clean", "findings", "incomplete"][done.returncode], report["verdict"])
        return report

    def expect(self, expected: list[str], *words: Word, env: Mapping[str, str] = {}) -> Any:
        """The findings, each as "rule name", after "note " or "accepted " if it is no error."""
        report = self.report(*words, env=env)
        self.assertEqual(report["errors"], [])
        found = [" ".join(word for word in (item["level"], item["rule"], item["name"])
                          if word not in ("", "error")) for item in report["findings"]]
        self.assertEqual(sorted(found), sorted(expected), report)
        fails = any(not line.startswith(("note ", "accepted ")) for line in expected)
        self.assertEqual(report["verdict"], "findings" if fails else "clean")
        return report["findings"]

    def summary(self, *words: Word) -> str:
        """What a clean result says that it saw."""
        return self.call(SECMPI, "check", *words).stdout.rstrip().rpartition("; ")[2]

    def expect_error(self, cause: str, *words: Word) -> None:
        self.assertIn(cause, self.call(SECMPI, "check", *words, status=2).stderr)
