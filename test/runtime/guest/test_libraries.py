"""The runtime neither displaces nor shares the libraries of the program that it is loaded into."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import testbed

SECMPI = os.environ["TEST_SECMPI"]
LIBCRYPTO = Path(os.environ["TEST_LIBCRYPTO"])
SOURCE = Path(__file__).with_name("with_libraries.c")


def dynamic(path: object, tag: str) -> list[str]:
    listing = subprocess.check_output(["readelf", "-d", str(path)], text=True)
    return re.findall(rf"\({tag}\).*\[(.*)\]", listing)


def compile_with_gcc(*words: object) -> None:
    subprocess.run([os.environ["TEST_MPICC"], "-w", *map(str, words)], check=True,
                   env={**os.environ, "OMPI_CC": "gcc", "MPICH_CC": "gcc"})


def launch(*words: object, **environment: object) -> subprocess.CompletedProcess[str]:
    settings = [f"{name}={value}" for name, value in environment.items()]
    return subprocess.run(
        [os.environ["TEST_MPIEXEC"], "-n", "3", "env", *settings, *map(str, words)],
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60,
        env={**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0"})


class Libraries(unittest.TestCase):
    folder: Path
    program: Path
    with_openssl: Path

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.program, cls.with_openssl = cls.folder / "program", cls.folder / "with-openssl"
        compile_with_gcc(SOURCE, "-o", cls.program, "-ldl")
        compile_with_gcc(SOURCE, "-o", cls.with_openssl, "-ldl", "-DUSES_OPENSSL", LIBCRYPTO,
                         "-I" + os.environ["TEST_OPENSSL_INCLUDE"])

    def assert_finishes(self, *words: object, **environment: object) -> None:
        job = launch(SECMPI, "run", *words, **environment)
        self.assertEqual((job.returncode, job.stdout), (0, "finished\n"), job.stderr)
        self.assertNotIn("secmpi", job.stderr)

    def assert_stops(self, cause: str, *words: object, **environment: object) -> None:
        job = launch(SECMPI, "run", *words, **environment)
        self.assertNotEqual(job.returncode, 0)
        self.assertRegex(job.stderr, cause)

    def test_it_links_only_mpi_and_the_c_library(self) -> None:
        needed = dynamic(os.environ["TEST_RUNTIME"], "NEEDED")
        self.assertIn("libc.so.6", needed)
        for name in needed:
            self.assertRegex(name, r"^(lib(c|m|dl|rt|pthread|[atub]+san)\.so|ld|libmpi)")

    def test_it_takes_next_to_nothing_from_each_stack(self) -> None:
        headers = subprocess.check_output(["readelf", "-lW", os.environ["TEST_RUNTIME"]], text=True)
        size, = re.findall(r"^ +TLS(?: +\S+){4} +(\S+)", headers, re.MULTILINE)
        self.assertLessEqual(int(size, 16), 128)

    def test_a_program_with_another_openssl(self) -> None:
        soname, = dynamic(LIBCRYPTO, "SONAME")
        other, source = self.folder / soname, self.folder / "other.c"
        source.write_text("".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in (
            "OPENSSL_init_crypto", "CRYPTO_malloc", "CRYPTO_zalloc", "EVP_KDF_fetch")))
        subprocess.run(["gcc", "-shared", "-fPIC", source, f"-Wl,-soname,{soname}", "-o", other],
                       check=True)
        self.assert_finishes(self.program, other, "init", "finish")
        self.assert_finishes(self.program, "init", other, "finish")

    def test_finalizing_after_the_exit_handler_of_openssl(self) -> None:
        if testbed.is_mpich():
            self.skipTest("this launcher at times kills such a job, with or without secmpi")
        self.assert_finishes(self.with_openssl, "finish-at-exit", "use-openssl", "init")

    def test_what_the_program_does_to_its_openssl(self) -> None:
        self.assert_finishes(self.with_openssl, "init", "use-openssl", "restrict-openssl",
                             "end-openssl", "finish", SECMPI_CIPHER="openssl")

    def test_the_configuration_of_openssl_holds(self) -> None:
        configuration = self.folder / "openssl.cnf"
        configuration.write_text("openssl_conf = all\n[all]\nalg_section = algorithms\n"
                                 "[algorithms]\ndefault_properties = fips=yes\n")
        self.assert_stops("secmpi: .* FIPS mode", self.program, "init", "finish",
                          OPENSSL_CONF=configuration, SECMPI_CIPHER="native")
        # It names no FIPS provider, and no other may stand in.
        self.assert_stops("secmpi: OpenSSL failed", self.program, "init", "finish",
                          OPENSSL_CONF=configuration)

    def test_where_openssl_cannot_be_copied(self) -> None:
        done = subprocess.run(["prlimit", "--fsize=4096", SECMPI, "keygen", self.folder / "key"],
                              capture_output=True, text=True, timeout=60)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex((self.folder / "key").read_text(), "[0-9a-f]{64}")

    def test_address_sanitizer(self) -> None:
        program = self.folder / "sanitized"
        compile_with_gcc(SOURCE, "-o", program, "-ldl", "-fsanitize=address")
        if launch(program, "init", "finish", ASAN_OPTIONS="detect_leaks=0").returncode:
            self.skipTest("this MPI library fails under the sanitizer, even without secmpi")
        # The MPI library leaks, so this also shows that the user's options still hold.
        self.assert_finishes("env", program, "init", "finish", ASAN_OPTIONS="detect_leaks=0")
        self.assert_stops("heap-buffer-overflow", program, "init", "overflow", "finish")


if __name__ == "__main__":
    unittest.main()
