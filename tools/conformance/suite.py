"""Reads and builds MPICH's test suite, without its configure script."""

import dataclasses
import os
import re
import subprocess
from pathlib import Path
from typing import Iterator

DIRECTORIES = ("pt2pt", "coll", "comm", "datatype", "topo", "threads", "rma", "io")
THREAD_DIRECTORIES = ("pt2pt", "comm", "coll", "init", "rma")
IO_COMPONENTS = ("ompio", "romio321")

# What the suite's configure script would find on Linux with an MPI-3 library.
FEATURES = """DOUBLE__COMPLEX FLOAT__COMPLEX GETRUSAGE LONG_DOUBLE LONG_DOUBLE__COMPLEX LONG_LONG
    LONG_LONG_INT MEMORY_H MPI2_COMBINERS MPI_INIT_THREAD MPI_IO MPI_TYPE_CREATE_STRUCT
    MPI_WIN_CREATE PTHREAD_BARRIER_INIT STDARG_H STDINT_H STDLIB_H STRING_H SYS_RESOURCE_H
    SYS_TIME_H UNISTD_H _BOOL""".split()

# MPI 4's persistent collectives, which Open MPI 4 offers as an extension.
PERSISTENT = """Allgather Allgatherv Allreduce Alltoall Alltoallv Alltoallw Barrier Bcast Exscan
    Gather Gatherv Reduce Reduce_scatter Reduce_scatter_block Scan Scatter Scatterv
    Neighbor_allgather Neighbor_allgatherv Neighbor_alltoall Neighbor_alltoallv
    Neighbor_alltoallw""".split()


@dataclasses.dataclass(frozen=True)
class Case:
    directory: str
    program: str
    ranks: int
    arguments: tuple[str, ...] = ()
    io: str = ""
    gibibytes: float = dataclasses.field(default=0, compare=False)

    @property
    def path(self) -> str:
        return f"{self.directory}/{self.program}"

    def __str__(self) -> str:
        io = [f"({self.io})"] if self.io else []
        return " ".join([self.path, f"-n {self.ranks}", *self.arguments, *io])


def lines(path: Path) -> Iterator[str]:
    for line in path.read_text().replace("\\\n", " ").splitlines():
        if line.strip() and not line.startswith("#"):
            yield line


class Suite:
    def __init__(self, source: Path, output: Path) -> None:
        self.source = source
        self.output = output
        self.compiler = ["mpicc", "-w", "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0", f"-I{output}",
                         f"-I{source}/include", f"-I{source}/dtpools/include"]

    def cases(self) -> list[Case]:
        found: list[Case] = []
        for name in DIRECTORIES:
            if name == "threads":
                found += [c for part in THREAD_DIRECTORIES for c in self.listed(f"threads/{part}")]
            elif name == "io":
                found += [dataclasses.replace(case, io=component)
                          for component in IO_COMPONENTS for case in self.listed(name)]
            else:
                found += [*self.listed(name), *self.with_random_datatypes(name)]
        # Lines that differ only in MPICH's own tuning variables are one case.
        return list(dict.fromkeys(found))

    def listed(self, directory: str) -> Iterator[Case]:
        path = self.source / directory / "testlist.in"
        for line in lines(path if path.exists() else path.with_suffix("")):
            program, ranks, *words = re.sub(r"@\w+@", "", line).split()
            arguments = tuple(word[4:] for word in words if word.startswith("arg="))
            memory = [float(word[4:]) for word in words if word.startswith("mem=")]
            # There is no device memory to choose from.
            arguments = tuple(a.replace("-memtype=random", "-memtype=host") for a in arguments)
            yield Case(directory, program, int(ranks), arguments, gibibytes=sum(memory))

    def with_random_datatypes(self, directory: str) -> Iterator[Case]:
        """Two of the dozens of type and count pairs that the suite has for each such program."""
        for seed, line in enumerate(lines(self.source / "maint/dtp-test-config.txt"), 1):
            path, _, counts, limits, ranks, repeats, *_ = line.split(":")
            if limits or not path.startswith(directory + "/"):
                continue
            sizes = sorted(int(count) for count in counts.split() if int(count) < 1 << 16)
            names = ("sendcnt", "recvcnt") if directory == "pt2pt" else ("count",)
            for datatype, count in (("MPI_INT:4+MPI_DOUBLE:8", sizes[len(sizes) // 3]),
                                    ("MPI_INT", sizes[-1])):
                arguments = (f"-type={datatype}", *(f"-{name}={count}" for name in names),
                             f"-seed={seed}", f"-testsize={repeats}")
                yield Case(directory, Path(path).name, int(ranks), arguments)

    def prepare(self) -> None:
        """Builds the library that the programs share."""
        library = self.output / "libmtest.a"
        if library.exists():
            return
        self.output.mkdir(parents=True, exist_ok=True)
        (self.source / "dtpools/dtpoolsconf.h").write_text("")
        (self.output / "mpitestconf.h").write_text(
            "".join(f"#define HAVE_{name} 1\n" for name in FEATURES)
            + "#define USE_STRICT_MPI 1\n#define THREAD_PACKAGE_NAME THREAD_PACKAGE_POSIX\n"
            + "#include <mpi.h>\n#if MPI_VERSION < 4\n#include <mpi-ext.h>\n"
            + "".join(f"#define MPI_{name}_init MPIX_{name}_init\n" for name in PERSISTENT)
            + "#endif\n")
        shared = [self.source / f"util/{name}.c" for name in ("mtest", "mtest_common", "dtypes")]
        shared += (self.source / "dtpools/src").glob("*.c")
        variants = [self.source / f"util/mtest_{name}.c" for name in ("single", "thread")]
        subprocess.run([*self.compiler, "-O1", "-c", *shared, *variants], cwd=self.output,
                       check=True)
        subprocess.run(["ar", "rcs", library, *(path.stem + ".o" for path in shared)],
                       cwd=self.output, check=True)

    def automake(self, case: Case, variable: str) -> list[str]:
        for line in lines(self.source / case.directory / "Makefile.am"):
            name, _, value = line.partition("=")
            if name.strip() == f"{case.program}_{variable}":
                return [word for word in value.split() if "$" not in word]
        return []

    def build(self, case: Case) -> Path | None:
        """The case's program, or None if it needs more than this MPI library has."""
        program = self.output / case.path
        log = program.with_suffix(".failed")
        if not program.exists() and not log.exists():
            program.parent.mkdir(parents=True, exist_ok=True)
            sources = self.automake(case, "SOURCES") or [case.program + ".c"]
            variant = "thread" if case.directory.startswith("threads/") else "single"
            draft = program.with_suffix(f".{os.urandom(4).hex()}")
            result = subprocess.run(
                [*self.compiler, *self.automake(case, "CPPFLAGS"), "-o", draft,
                 *(name for name in sources if name.endswith(".c")),
                 self.output / f"mtest_{variant}.o", self.output / "libmtest.a", "-lm", "-pthread"],
                cwd=self.source / case.directory, capture_output=True, text=True)
            if result.returncode == 0:
                draft.rename(program)
            elif result.returncode == 1:
                log.write_text(result.stderr)
        return program if program.exists() else None
