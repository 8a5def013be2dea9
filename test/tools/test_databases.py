"""compile_commands.json as real tools write it: modules, precompiled headers and other steps."""

import json
import os
import shutil
import unittest
from typing import Any

from support import BUILD, SECMPI, Case

CLANG = os.environ["TEST_CLANG"]
LEAK = "PMPI_Barrier(MPI_COMM_WORLD);"
FOUND = "pmpi-call PMPI_Barrier"
# Quicker to parse than mpi.h under C++.
SMALL_HEADER = 'extern "C" { int PMPI_Barrier(int), MPI_Barrier(int); }\n#define MPI_COMM_WORLD 0\n'


class Database(Case):
    def database(self, *entries: tuple[str, str]) -> None:
        self.write("compile_commands.json", json.dumps(
            [{"directory": str(self.folder), "file": file, "command": command}
             for file, command in entries]))

    def places(self, expected: list[str], *words: str) -> Any:
        return [item["file"] for item in self.expect(expected, *words)]


class Modules(Database):
    def setUp(self) -> None:
        super().setUp()
        self.write("small.h", SMALL_HEADER)
        start = 'module;\n#include "small.h"\n'
        self.write("part.ixx", f"{start}export module net.io : part; /* not\nimport use; */\n"
                               f"export void leak() {{ {LEAK} }}\n")
        self.write("net.cxx", f"{start}export module net.io;\nexport import :part;\n"
                              f"export inline void stamp() {{\n"
                              f"  {LEAK} // secmpi-accept(pmpi-call): public\n}}\n"
                              "export template <class T> void meet(T all) { MPI_Barrier(all); }\n")
        self.write("use.cpp", "import net.io;\nvoid f() { leak(); stamp(); meet(0); }\n")

    def test_any_order_and_no_built_interfaces(self) -> None:
        self.write("net.modmap", "-x c++-module\n-fmodule-output=net.pcm\n")
        self.write("net.pcm", "stale")
        self.database(
            ("use.cpp", "secmpicxx -std=c++20 -fmodule-file=net.io=net.pcm -c use.cpp"),
            ("net.cxx", "clang-scan-deps -format=p1689 -- secmpicxx -c net.cxx > net.ddi"),
            ("net.cxx", "secmpicxx -std=c++20 @net.modmap -c net.cxx"),
            ("part.ixx", "secmpicxx -std=c++20 @unwritten.modmap -c part.ixx"))
        before = sorted(self.folder.iterdir())
        self.assertEqual(self.places([f"accepted {FOUND}", FOUND], "-p", "."),
                         ["net.cxx", "part.ixx"])
        self.assertEqual(sorted(self.folder.iterdir()), before)
        self.assertEqual(self.report("-p", ".", "use.cpp", status=1)["checked"], ["use.cpp"])

    def test_gcc_commands(self) -> None:
        self.database(*((name, f"g++ -std=c++20 -fmodules-ts -fmodule-mapper=map -xc++ -c {name}")
                        for name in ("use.cpp", "net.cxx", "part.ixx")))
        self.expect([f"accepted {FOUND}", FOUND, "no-plugin"], "-p", ".", "use.cpp")

    def test_two_modules_of_one_name(self) -> None:
        for name in "ab":
            self.write(f"{name}/m.cppm", f"export module m;\nexport void {name}();\n")
            self.write(f"{name}/main.cpp", f"import m;\nint main() {{ {name}(); }}\n")
        self.assertEqual(len(self.report("a", "b", "--", "-std=c++20", status=0)["checked"]), 4)

    def test_a_module_from_outside_the_project(self) -> None:
        # Some MPI wrappers add -pthread, on which a module and its user must agree.
        self.call(f"{CLANG}++", "-std=c++20", "-pthread", "--precompile", "-o", "m.pcm",
                  self.write("m.cppm", f'module;\n#include "small.h"\nexport module m;\n'
                                       f"export void g() {{ {LEAK} }}\n"))
        self.write("a.cpp", "import m;\nvoid f() { g(); }\n")
        self.database(("a.cpp", "c++ -std=c++20 -pthread -fmodule-file=m=m.pcm -c a.cpp"))
        self.assertEqual(self.places([FOUND], "-p", "."), ["m.cppm"])

    def test_a_missing_or_circular_import_is_not_clean(self) -> None:
        self.write("a.cppm", "export module a;\nimport b;\n")
        self.write("b.cppm", "export module b;\nimport a;\n")
        self.expect_error("module 'a' not found", "a.cppm", "b.cppm")


class PrecompiledHeaders(Database):
    def setUp(self) -> None:
        super().setUp()
        # It has no guard, and the source does not compile without it.
        self.write("pch/p.h", f"#include <mpi.h>\nstatic inline void leak(void) {{ {LEAK} }}\n")
        self.write("a.c", "int main(void) { MPI_Comm all = MPI_COMM_WORLD; return !all; }\n")

    def test_each_spelling(self) -> None:
        self.write("out/p.h.gch", "another compiler's")
        self.write("out/p.h.pch", "another compiler's")
        self.write("b.c", '#include "p.h"\nMPI_Comm all;\n')
        for made, file, flags in (
                ("out/p.h.gch", "a.c", "-include p.h -I out -fpch-preprocess"),
                ("out/p.h.gch", "b.c", "-Iout"),
                ("out/app.gch/c", "a.c", "-include out/app"),
                ("out/p.h.pch", "a.c", "-include-pch out/p.h.pch"),
                ("out/p.h.pch", "a.c", "-Xclang -include-pch -Xclang out/p.h.pch "
                                       "-Xclang -include -Xclang pch/p.h"),
                ("other.gch", "a.c", "-include-pch pch/p.h.pch")):
            with self.subTest(flags):
                self.database((file, f"cc {flags} -c {file}"),
                              ("pch/p.h", f"cc -x c-header -c pch/p.h -o {made}"))
                self.assertEqual(self.places([FOUND], "-p", ".", file), ["pch/p.h"])

    @unittest.skipUnless(shutil.which("meson"), "Meson is not installed")
    def test_meson(self) -> None:
        self.write("meson.build", "project('a', 'c')\nexecutable('a', 'a.c', c_pch: 'pch/p.h')\n")
        self.call("meson", "setup", "build", env={"CC": "gcc"})
        self.assertEqual(self.places([FOUND], "-p", "build", "a.c"), ["pch/p.h"])


class OtherSteps(Database):
    SOURCE = f"#include <mpi.h>\n#ifdef ON\nvoid f(void) {{ {LEAK} }}\n#endif\n"

    def test_a_compiler_behind_something_else(self) -> None:
        self.write("sub/on.h", "#define ON\n")
        commands = [": && cd sub && cc -include on.h -c ../{} && touch stamp",
                    "cd sub; cc -include on.h -c ../{}", "/bin/sh -c 'cc -DON -c {}'",
                    "/bin/bash ../libtool --tag=CC --mode=compile --silent cc -DON -c {}",
                    "cmake -E __run_co_compile --tidy=x --source={0} -- cc -DON -c {0}",
                    "/usr/libexec/gcc/cc1 -quiet -imultiarch any -D ON {} -o x.s",
                    "unheard-of -DON {}"]
        names = [self.write(f"{number}.c", self.SOURCE).name for number in range(len(commands))]
        self.database(*((name, command.format(name)) for name, command in zip(names, commands)))
        self.assertEqual(self.places([FOUND] * len(names), "-p", "."), names)

    def test_clangs_front_end(self) -> None:
        self.write("a.c", self.SOURCE + "void g(void) { MPI_Barrier(MPI_COMM_WORLD); }\n")
        shown = self.call(BUILD / "bin/secmpicc", "-###", "-DON", "-c", "a.c").stderr
        front_end = next(line for line in shown.splitlines() if '"-cc1"' in line)
        self.database(("a.c", front_end))
        self.expect([FOUND], "-p", ".")
        self.database(("a.c", "cc1 a.c"), ("a.c", "secmpicc -DON -c a.c"))
        self.expect([FOUND], "-p", ".")

    def test_every_step_of_a_ninja_build(self) -> None:
        self.write("a.c", self.SOURCE)
        self.write("template.h", "not C")
        self.write("template.c", "not C")
        self.write("build.ninja", """rule compile
  command = cc -DON -c $in -o $out
rule link
  command = : && cc -O2 $in -o $out && :
rule generate
  command = python3 -c pass $in
build a.o: compile a.c
build a: link a.o
build a.txt: generate a.c
build made.h: generate template.h
build made.c: generate template.c
build all: phony a
""")
        self.write("compile_commands.json", self.call("ninja", "-t", "compdb").stdout)
        self.assertEqual(self.places([FOUND, "note check-the-program"], "-p", "."),
                         ["a.c", "template.c"])
        self.assertIn("has no compile command",
                      self.call(SECMPI, "check", "-p", ".", "template.c", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
