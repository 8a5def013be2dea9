"""Installs into a scratch prefix, moves it to a path with a space, and uses it from outside."""

import re
import shlex
import unittest

from outside import CLANG, CMAKE, Outside
from support import BUILD, MPICC, SOURCE


class Moved(Outside):
    def setUp(self) -> None:
        super().setUp()
        self.call(CMAKE, "--install", BUILD, "--prefix", self.folder / "first")
        self.prefix = (self.folder / "first").rename(self.folder / "moved prefix")

    def test_contents(self) -> None:
        for part in ("bin/secmpi bin/secmpicc bin/secmpicxx bin/secmpifort lib/libsecmpi.so "
                     "lib/libsecmpi-launch.so libexec/secmpi/secmpi-tunnel "
                     "lib/secmpi include/secmpi/site.h share/man/man1/secmpi.1 "
                     "share/bash-completion/completions/secmpi").split():
            self.assertTrue((self.prefix / part).is_file(), part)
        for file in self.prefix.rglob("*"):
            content = file.read_bytes() if file.is_file() else b""
            if content.startswith(b"\x7fELF"):
                content = self.call("readelf", "-d", file).stdout.split("\n", 1)[1].encode()
            if SOURCE in MPICC.parents:  # an MPI that ./dev matrix installed
                content = content.replace(bytes(MPICC.parents[1]), b"")
            for place in (f"{BUILD}/", f"{SOURCE}/", f"{self.folder}/first"):
                self.assertFalse(place.encode() in content, f"{file} names {place}")
        runtime = self.prefix / "lib/libsecmpi.so"
        self.assertIn("soname: [libsecmpi.so.0]", self.call("readelf", "-d", runtime).stdout)
        exports = self.call("nm", "-D", "--defined-only", "-j", runtime).stdout.split()
        self.assertIn("secmpi_Send", exports)
        public = re.compile(r"(?i:mpix?_)|secmpi_([A-Z]|site|packer|poll|abi)")
        self.assertEqual({name for name in exports if not public.match(name)},
                         {"SECMPI_BARE", "__gmon_start__", "dlmopen"})  # a version, and two hooks
        self.assertIn("Usage", self.call(self.prefix / "bin/secmpi", "bench", "--help").stdout)

    def test_wrapper_and_run(self) -> None:
        self.build("wrapped", compiler=self.prefix / "bin/secmpicc")
        self.expect_sealed("./wrapped", rewritten=True)
        self.build("plain")
        self.expect_sealed(self.prefix / "bin/secmpi", "run", "./plain", rewritten=False)
        self.call(self.prefix / "bin/secmpi", "check", "wrapped",
                  SOURCE / "test/tools/programs/sample.c")

    def test_the_plugin_by_its_bare_name(self) -> None:
        lib = self.prefix / "lib"
        self.call(MPICC, "-fplugin=secmpi", "-c", SOURCE / "test/tools/programs/sample.c",
                  env={"OMPI_CC": CLANG, "MPICH_CC": CLANG, "LD_LIBRARY_PATH": str(lib)})
        self.expect([], "sample.o")

    def test_cmake(self) -> None:
        found = f"-DCMAKE_PREFIX_PATH={self.prefix}"
        self.cmake_project("clang", found, f"-DCMAKE_C_COMPILER={CLANG}")
        self.expect_sealed("clang/with_plugin", rewritten=True)
        self.cmake_project("gcc", found, "-DCMAKE_C_COMPILER=gcc")
        self.expect_sealed("gcc/with_runtime", rewritten=False)
        refusal = self.call("cmake", "--build", "gcc", "--target", "with_plugin", status=None)
        self.assertNotEqual(refusal.returncode, 0)
        self.assertIn("secmpi: the plugin needs Clang", refusal.stdout + refusal.stderr)

    def test_pkg_config(self) -> None:
        for module, compiler in (("secmpi", CLANG), ("secmpi-runtime", "cc")):
            flags = self.call("pkg-config", "--cflags", "--libs", module,
                              env={"PKG_CONFIG_PATH": str(self.prefix / "lib/pkgconfig")}).stdout
            self.build(module, *shlex.split(flags), compiler=compiler)
            self.expect_sealed(f"./{module}", rewritten=compiler == CLANG)


if __name__ == "__main__":
    unittest.main()
