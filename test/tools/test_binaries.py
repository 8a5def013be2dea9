"""The rules for binaries: each fires, and each has a near miss."""

import os
import re
import shutil
import struct
import unittest

from support import MPICC, MPICXX, MPIFORT, PROGRAMS, RUNTIME, SAMPLE_FINDINGS, Case

DIRECT = SAMPLE_FINDINGS["DIRECT"]
LIBRARY = ["-shared", "-fPIC", "-Dmain=library_main"]
GCC = {"OMPI_CC": "gcc", "MPICH_CC": "gcc"}


def searching(folders: str) -> dict[str, str]:
    """Puts them ahead of those in which the MPI library may lie."""
    return {"LD_LIBRARY_PATH": ":".join(filter(None, [folders, os.environ.get("LD_LIBRARY_PATH")]))}


class Programs(Case):
    def test_no_runtime(self) -> None:
        self.expect(["no-runtime"], self.build("plain"))
        self.expect([], "--preloaded", "plain")
        self.expect([], self.build("linked", *RUNTIME))
        self.expect([], self.build("silent", "-DSILENT"))
        self.expect([], "/bin/sh")

    def test_a_clean_result_says_what_it_saw(self) -> None:
        self.assertEqual(self.summary("--require-mpi", self.build("a", *RUNTIME)),
                         "2 MPI calls, all sealed")
        self.assertEqual(self.report("a")["calls"]["binaries"], {"all": 5, "moving_data": 2})
        self.assertEqual(self.summary("--require-mpi", self.build("silent", "-DSILENT")),
                         "3 MPI calls, none of which moves data")
        for way in ([], ["--preloaded"]):
            self.assertEqual(self.summary(*way, "/bin/sh"), "no MPI call seen")
            self.expect_error("no MPI call was found", *way, "--require-mpi", "/bin/sh")

    def test_a_serial_stand_in_is_not_mpi(self) -> None:
        self.write("stub.c", "int MPI_Barrier(int all) { return all; }")
        self.write("a.c", "int MPI_Barrier(int); int main(void) { return MPI_Barrier(0); }")
        self.call("cc", "-shared", "stub.c", "-o", "libstub.so")
        self.call("cc", "a.c", "-o", "a", "./libstub.so")
        self.assertEqual(self.summary("a"), "no MPI call seen")

    def test_loads_code(self) -> None:
        self.write("open.c", "#include <dlfcn.h>\nvoid *load(char *s) { return dlopen(s, 1); }")
        self.expect(["note loads-code"], self.build("a", "open.c", *RUNTIME))
        for name, findings in (("libpython9.so", ["note loads-code"]), ("libother.so", [])):
            self.call("cc", "-shared", "open.c", "-o", name)
            self.expect(findings, self.build("a", *RUNTIME, f"./{name}"))

    def test_the_input_is_never_run(self) -> None:
        self.write("a.c", '#include <stdio.h>\n__attribute__((constructor))\n'
                          'int main(void) { return !fopen("ran", "w"); }')
        self.call("cc", "a.c", "-o", "a")
        self.expect([], "--preloaded", "a")
        self.assertFalse((self.folder / "ran").exists())

    def test_runtime_after_mpi(self) -> None:
        self.expect(["note runtime-after-mpi"], self.build("late", "-lmpi", *RUNTIME))
        self.expect([], "--preloaded", "late")

    def test_an_mpi_name_that_is_looked_up(self) -> None:
        self.expect([], self.build("a", "-DNEXT", *RUNTIME))
        self.expect(["dlsym-mpi MPI_Recv", "dlsym-mpi MPI_Send"], self.build("a", "-DNEXT"))

    def test_each_rule_in_a_stripped_program(self) -> None:
        for switch, findings in SAMPLE_FINDINGS.items():
            with self.subTest(switch):
                self.expect(findings, self.build("a", f"-D{switch}", "-s", "-fPIC", *RUNTIME))

    def test_an_mpi_like_name_from_the_programs_own_library(self) -> None:
        self.write("own.c", "int MPI_Teleport(void *data) { return !data; }")
        self.call("cc", "-shared", "own.c", "-o", "libown.so")
        self.expect([], self.build("a", "-DUNKNOWN", "-fPIC", *RUNTIME, "./libown.so"))

    def test_without_a_section_table(self) -> None:
        image = bytearray((self.folder / self.build("a", "-DDIRECT", *RUNTIME)).read_bytes())
        struct.pack_into("<Q", image, 0x28, 0)
        struct.pack_into("<HH", image, 0x3c, 0, 0)
        self.expect(DIRECT, self.write("bare", bytes(image)))

    def test_static_mpi(self) -> None:
        self.write("mpi.c", '#include <stdio.h>\nint PMPI_Init(void) { return puts('
                            '"ompi_mpi_init: failed") + puts("MPI_ERR_TRUNCATE"); }')
        self.write("a.c", "int main(void) { return 0; }")
        for flags in ("", "-s", "-s -static"):
            self.call("cc", "a.c", "mpi.c", "-o", "a", *flags.split())
            self.expect(["static-mpi"], "a")
        self.call("cc", "a.c", "-o", "a", "-static")
        self.expect([], "a")
        self.expect(["preload-ignored"], "--preloaded", "a")

    def test_the_real_mpi_library_is_known_by_its_texts(self) -> None:
        listing = self.call("ldd", self.build("a")).stdout.splitlines()
        library = next(line.split()[2] for line in listing if "libmpi.so" in line)
        with open(library, "rb") as file:
            disguised = file.read().replace(b"PMPI_", b"QQQQ_").replace(b"libmpi.so", b"libfoo.so")
        rules = {item["rule"] for item in self.report(self.write("libfoo.so", disguised), env={
            "LD_LIBRARY_PATH": library.rsplit("/", 1)[0]})["findings"]}
        self.assertIn("static-mpi", rules)

    def test_preload_ignored(self) -> None:
        (self.folder / self.build("a")).chmod(0o4700)
        self.expect(["no-runtime", "preload-ignored"], "--preloaded", "a")

    def test_wrong_mpi(self) -> None:
        self.write("mpi.c", "int PMPI_Init(void) { return 0; } int MPI_Init(void) { return 0; }")
        self.write("a.c", "int MPI_Init(void); int main(void) { return MPI_Init(); }")
        self.call("cc", "-shared", "mpi.c", "-o", "libmpi.so.999", "-Wl,-soname,libmpi.so.999")
        self.call("cc", "a.c", "-o", "a", "libmpi.so.999", "-Wl,-rpath,$ORIGIN")
        self.expect(["wrong-mpi"], "--preloaded", "a")

    def test_other_transport(self) -> None:
        self.write("a.c", "void ncclCommInitRank(void); void f(void) { ncclCommInitRank(); }")
        self.write("b.c", "void shmem_helper(void); void f(void) { shmem_helper(); }")
        self.call("cc", "-c", "a.c", "b.c")
        self.expect(["note other-transport NCCL"], "a.o")
        self.expect([], "b.o")

    def test_debian_programs(self) -> None:
        for name in ("lmp", "hpcc"):
            with self.subTest(name):
                path = shutil.which(name)
                if not path or MPICC.parent.as_posix() not in ("/usr/bin", "/bin"):
                    self.skipTest(f"{name} is not installed, or is for another MPI")
                found = self.report(path)["findings"]
                self.assertEqual([item["rule"] for item in found if item["level"] == "error"],
                                 ["no-runtime"])
                self.assertRegex(self.summary("--preloaded", path), "MPI calls, all sealed")


class Libraries(Case):
    def program_with(self, *words: str) -> str:
        self.write("main.c", "int library_main(int, char **);\n"
                             "int main(int argc, char **argv) { return library_main(argc, argv); }")
        self.call("cc", "main.c", "-o", "main", *words)
        return "main"

    def test_calls_in_a_needed_library(self) -> None:
        (self.folder / "lib").mkdir()
        self.build("lib/libwork.so", *LIBRARY)
        link = ["-Llib", "-lwork", "-Wl,-rpath,$ORIGIN/lib"]
        self.expect(["no-runtime"], "lib/libwork.so")
        found = self.expect(["no-runtime"], self.program_with(*link))
        self.assertIn("libwork.so calls MPI_", found[0]["message"])
        self.expect([], self.program_with(*RUNTIME, *link))
        self.build("lib/libwork.so", *LIBRARY, "-DDIRECT", "-DREFUSED")
        self.expect([*DIRECT, "note library-refused-call MPI_Comm_join"], "main")

    def test_the_runtime_that_a_library_brings_comes_too_late(self) -> None:
        self.build("libwork.so", *LIBRARY, *RUNTIME)
        self.expect([], self.program_with("./libwork.so"))
        self.call(MPICC, "main.c", "-o", "main", "-Wl,--no-as-needed", "./libwork.so")
        self.expect(["note runtime-after-mpi"], "main")

    def test_a_definition_counts_only_ahead_of_the_runtime(self) -> None:
        self.build("libwork.so", *LIBRARY, "-DREDEFINE")
        self.expect(["mpi-redefined MPI_Ssend"], self.program_with("./libwork.so", *RUNTIME))
        self.expect([], self.program_with(*RUNTIME, "./libwork.so"))

    def test_search_order(self) -> None:
        for folder, switch in (("good", "-DSILENT"), ("bad", "-DDIRECT")):
            (self.folder / folder).mkdir()
            self.build(f"{folder}/libwork.so", *LIBRARY, switch)
        link = ["-Lgood", "-lwork", "-Wl,-rpath,${ORIGIN}/good"]
        bad = searching("bad")
        self.expect([], self.program_with(*link, "-Wl,--disable-new-dtags"), env=bad)
        self.expect(DIRECT, self.program_with(*link, "-Wl,--enable-new-dtags"), env=bad)
        self.expect([], "main")
        shutil.rmtree(self.folder / "good")
        self.expect_error("needs libwork.so", "main")

    def test_the_library_that_is_checked_is_the_one_that_is_loaded(self) -> None:
        self.build("libwork.so", *LIBRARY, "-DSILENT")
        bad = self.folder / self.build("bad.so", *LIBRARY, "-DDIRECT")
        self.program_with("-L.", "-lwork", "-Wl,-rpath,$ORIGIN/r/${LIB}/x")
        environment = searching("none;p/$PLATFORM:$ORIGIN/o$LIBRARY")
        trace = self.call("./main", status=127, env={**environment, "LD_DEBUG": "libs"}).stderr
        tried = re.findall(r"trying file=(.*/libwork.so)$", trace, re.MULTILINE)
        places = [path for path in dict.fromkeys(self.folder / path for path in tried)
                  if self.folder in path.parents]
        self.assertGreaterEqual(len(places), 4)
        # Each place in turn is the loader's first choice, with a clean library in all later ones.
        for place in reversed(places):
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(bad, place)
            with self.subTest(place):
                self.expect(DIRECT, "main", env=environment)
            shutil.copy(self.folder / "libwork.so", place)

    def test_a_folder(self) -> None:
        self.write("tree/CMakeFiles/notes", "text")
        self.write("tree/.libs/script", "#!/bin/sh\n")
        self.expect_error("holds no binary", "tree")
        shutil.copy(self.folder / self.build("tree/.libs/app"), self.folder / "tree/CMakeFiles")
        self.build("tree/libwork.so.1", *LIBRARY, "-DDIRECT")
        for link, target in (("libwork.so", "libwork.so.1"), ("loop", "."), ("dangling", "gone")):
            (self.folder / "tree" / link).symlink_to(target)
        self.expect(["no-runtime", *DIRECT], "tree/")
        self.assertEqual(self.report("tree")["checked"], ["tree/.libs/app", "tree/libwork.so.1"])


class Objects(Case):
    def test_thin_archives(self) -> None:
        (self.folder / "lib").mkdir()
        self.call("ar", "rc", "inner.a", self.build("direct.o", "-c", "-DDIRECT"))
        self.call("ar", "rcT", "lib/thin.a", "inner.a", self.build("plain.o", "-c"))
        self.expect([*DIRECT, "no-plugin ../plain.o"], "lib/thin.a")
        whole = (self.folder / "lib/thin.a").read_bytes()
        cuts = [self.write(f"lib/{size}", whole[:size]) for size in range(9, len(whole))]
        self.assertEqual(self.report(*cuts, status=2)["checked"], [])
        (self.folder / "plain.o").unlink()
        self.expect_error("plain.o: No such file", "lib/thin.a")

    def test_gccs_intermediate_code(self) -> None:
        self.expect(["no-plugin"], self.build("a.o", "-c", "-flto", env=GCC))
        for switch in ("DIRECT", "REDEFINE"):
            self.expect(SAMPLE_FINDINGS[switch], "--preloaded",
                        self.build("a.o", "-c", "-flto", f"-D{switch}", env=GCC))
        self.expect(["note check-the-program"],
                    self.build("a.o", "-c", "-flto", "-DLOOK_UP", env=GCC))

    def test_objects_and_archives(self) -> None:
        self.expect(["no-plugin"], self.build("plain.o", "-c"))
        self.expect([], "--preloaded", "plain.o")
        self.expect([], self.build("silent.o", "-c", "-DSILENT"))
        self.build("a-member-with-a-long-name.o", "-c", "-DDIRECT")
        self.call("ar", "rcs", "all.a", "silent.o", "a-member-with-a-long-name.o", "plain.o")
        found = self.expect([*DIRECT, "no-plugin plain.o"], "all.a")
        self.assertIn("a-member-with-a-long-name.o calls PMPI_Recv", found[0]["message"])

    def test_fortran(self) -> None:
        source = PROGRAMS / "sample.F90"
        for module, end in (("-UF08", "_"), ("-DF08", "_f08")):
            self.call(MPIFORT, "-c", source, module, "-DBCAST=MPI_Bcast", "-o", "a.o")
            self.expect(["note check-the-program"], "a.o")
            self.call(MPIFORT, "a.o", "-o", "plain")
            self.expect(["no-runtime"], "plain")
            self.expect([], "--preloaded", "plain")
            self.write("direct.f90", f"subroutine f(e)\nuse mpi{end.rstrip('_')}\ninteger e\n"
                                     "call PMPI_Barrier(MPI_COMM_WORLD, e)\nend\n")
            self.call(MPIFORT, "-c", "direct.f90")
            self.assertEqual([item["rule"] for item in self.report("direct.o")["findings"]],
                             ["pmpi-call"])

    def test_mpichs_direct_fortran_names(self) -> None:
        self.write("a.c", "void pmpir_send_f08ts_(void); void f(void) { pmpir_send_f08ts_(); }")
        self.call("cc", "-c", "a.c")
        self.assertEqual([item["rule"] for item in self.report("a.o")["findings"]], ["pmpi-call"])

    def test_names_that_the_cxx_header_imports_unasked(self) -> None:
        for name, flags in (("silent", ["-DSILENT", "-O1"]), ("refused", ["-DREFUSED"])):
            findings = ["refused-call MPI_Comm_join"] if name == "refused" else []
            self.build(f"{name}.o", "-c", "-fPIC", *flags, compiler=MPICXX)
            self.expect(findings, "--preloaded", f"{name}.o")
            for flags in (["-s"], ["-no-pie"], ["-shared", "-Wl,-z,ibtplt"]):
                self.call(MPICXX, f"{name}.o", "-o", name, *flags)
                self.expect(findings and [*findings, "no-runtime"], name)
        self.expect([], "silent.o")

    def test_data_sent_through_the_cxx_bindings(self) -> None:
        self.write("a.cpp", "#include <mpi.h>\nint main(int n, char **) { MPI::Comm &all = "
                            "MPI::COMM_WORLD; all.Bcast(&n, 1, MPI::INT, 0); }")
        if self.call(MPICXX, "a.cpp", "-o", "a", "-s", status=None).returncode:
            self.skipTest("this MPI has no C++ bindings")
        self.expect(["no-runtime"], "a")
        self.expect([], "--preloaded", "a")

    def test_bindings_whose_methods_lie_in_a_library(self) -> None:
        """As MPICH's do: the caller of a virtual method imports no MPI function."""
        declared = ("namespace MPI { struct Comm { virtual void Barrier(); };"
                    " extern Comm *COMM_WORLD; }\n")
        self.write("methods.cpp",
                   declared + "void MPI::Comm::Barrier() {} MPI::Comm *MPI::COMM_WORLD;")
        self.write("a.cpp", declared + "int main() { MPI::COMM_WORLD->Barrier(); }")
        self.call("c++", "-shared", "-fPIC", "methods.cpp", "-o", "libmpicxx.so.0",
                  "-Wl,-soname,libmpicxx.so.0")
        self.call("c++", "-c", "a.cpp")
        self.expect(["note check-the-program"], "a.o")
        link = ["c++", "a.o", "-o", "a", "libmpicxx.so.0", "-Wl,-rpath,$ORIGIN"]
        self.call(*link)
        self.assertIn("C++ bindings", self.expect(["no-runtime"], "a")[0]["message"])
        self.expect([], "--preloaded", "a")
        self.call(*link, *RUNTIME)
        self.expect([], "a")
        self.write("work.cpp", declared + "void work(MPI::Comm &comm) { comm.Barrier(); }")
        self.call("c++", "-O2", "-s", "-shared", "-fPIC", "work.cpp", "-o", "libwork.so")
        self.expect(["no-runtime"], "libwork.so")
        self.write("clock.cpp", "namespace MPI { double Wtime(); } void f() { MPI::Wtime(); }")
        self.call("c++", "-shared", "-fPIC", "clock.cpp", "-o", "libclock.so")
        self.expect([], "libclock.so")


class BadInput(Case):
    def test_every_cut_is_noticed(self) -> None:
        self.build("a.o", "-c", "-DSILENT")
        self.build("b.o", "-c")
        self.call("ar", "rcs", "all.a", "a.o", "b.o")
        for name in ("a.o", "all.a", self.build("program")):
            whole = (self.folder / name).read_bytes()
            sizes = {0, 3, 7, 20, 63, len(whole) - 2, *range(100, len(whole) - 2, 97)}
            if name == "all.a":
                sizes.add(whole.index(b"b.o/"))
            cuts = [self.write(f"{name}-{size}", whole[:size]) for size in sizes]
            report = self.report(*cuts, status=2)
            self.assertEqual((report["checked"], len(report["errors"])), ([], len(cuts)))

    def test_what_cannot_be_checked(self) -> None:
        slim = self.folder / self.build("slim.o", "-c", "-flto", env=GCC)
        slim.write_bytes(slim.read_bytes().replace(b"lto_.symtab", b"lto_.future"))
        self.write("script", "#!/bin/sh\n")
        self.write("bitcode.o", b"BC\xc0\xde" + bytes(100))
        self.write("a.f90", "end\n")
        self.call("ar", "rc", "mixed.a", "script")
        for name, cause in {"missing": "No such file", "/dev/null": "not a regular",
                            "slim.o": "intermediate code", "a.f90": "neither",
                            "script": "is a script", "bitcode.o": "bitcode",
                            "mixed.a": "member script"}.items():
            self.expect_error(cause, name)
        self.expect_error("No such file", self.build("plain"), "missing")
        self.expect_error("compiler flag", "plain", "--", "other")


if __name__ == "__main__":
    unittest.main()
