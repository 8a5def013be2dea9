"""Nothing of a launched job is readable on the cable, and its own connections are left alone."""

import json
import shutil

from launching import IS_MPICH, LAUNCHED, PROGRAM, PROGRAMS, Case, main, passing

SECRETS = {"secret of short payload", "secret of long payload", "secret of short PMPI call",
           "secret of long PMPI call", "secret of stdin", "secret of stdout", "secret of stderr",
           "secret-of-argument", "secret-of-environment", "secret-of-file-name",
           "secret-of-published-name"}


class Capture(Case):
    def readable(self, *options: str) -> set[str]:
        """Rank 0 runs on the second host, so that its input crosses too."""
        whole = ["./secret-of-file-name.exe", "secret-of-argument"]
        shutil.copy(PROGRAMS / "launch_whole_job", self.folder / whole[0])
        secret = passing("TEST_SECRET", "secret-of-environment")
        launcher = ["-launcher", "rsh", "-launcher-exec", "/run/two-hosts/ssh", "-hosts",
                    "host-b,host-a", *secret, "-n", "2", *whole] if IS_MPICH else [
            "--host", "host-b", *secret, "-n", "1", *whole, ":",
            "--host", "host-a", *secret, "-n", "1", *whole]
        output = self.succeed(["--clean", "--exec", "--pcap", "wire.pcap", *options],
                              ["mpirun", *launcher], "secret of stdin\n", SECMPI_REPORT="report")
        for stream in ("stdout", "stderr"):
            for rank in (0, 1):
                self.assertIn(f"secret of {stream} from {rank}", output)
        cable = self.captured()
        return {secret for secret in SECRETS if secret.encode() in cable}

    def check(self, *options: str) -> None:
        self.assertEqual(self.readable(*options), SECRETS)
        self.assertEqual(self.readable(*options, *LAUNCHED), set())
        self.assertIn("mpi_headers", self.verdict()["protected"])

    def verdict(self) -> dict[str, list[str]]:
        return json.loads((self.folder / "report").read_text())["verdict"]

    def test_on_the_default_net(self) -> None:
        self.check(*(["--net", "ofi"] if IS_MPICH else []))
        report = json.loads((self.folder / "report").read_text())
        self.assertGreater(report["sealed"]["bytes"], 1 << 19)

    def test_on_ucx(self) -> None:
        self.check("--net", "ucx")

    def test_on_libfabric(self) -> None:
        self.check("--net", "ofi")

    def test_the_report_admits_that_udp_is_in_clear(self) -> None:
        provider = "udp;ofi_rxd"
        choice = passing("FI_PROVIDER", provider) if IS_MPICH else [
            "--mca", "mtl_ofi_provider_include", provider, "--mca", "btl", "self"]
        self.succeed([*LAUNCHED, "--net", "ofi", "--pcap", "wire.pcap"], [*choice, PROGRAM],
                     SECMPI_REPORT="report")
        self.assertIn("mpi_headers", self.verdict()["not_protected"])
        self.assertNotIn(b"secret of rank", (self.folder / "wire.pcap").read_bytes())

    def test_on_ipv6(self) -> None:
        if IS_MPICH or self.job(["--exec"], ["sh", "-c", "ompi_info | grep 'IPv6.*yes'"])[0]:
            self.skipTest("this launcher has no IPv6")
        self.check("--ipv6")

    def test_the_programs_own_connection_is_untouched(self) -> None:
        output = self.succeed([*LAUNCHED, "--pcap", "wire.pcap"], [PROGRAM, "call=4242"])
        self.assertNotIn("secmpi:", output)
        self.assertIn(b"\nthe program's own line\0\n", b"\n" + self.captured())
        self.assertNotIn(b"secret of rank", self.captured())


if __name__ == "__main__":
    main()
