"""The testbed's hosts are separate, and a plain program crosses the cable on the named net.

Usage: nets.py PLACEMENT-PROGRAM
"""

import os
import re
import sys
import tempfile
import unittest
from pathlib import Path

import capture
import pcap
import testbed

SLOTS = 2
VERBOSE = {"OMPI_MCA_pml_base_verbose": "10", "OMPI_MCA_mtl_base_verbose": "10",
           "MPIR_CVAR_DEBUG_SUMMARY": "1"}
# What Open MPI or MPICH then says of the net that it took.
SIGNS = {"ob1": "component ob1 selected",
         "ucx": "component ucx selected|UCX netmod",
         "ofi": "(?s)component ofi selected.*component cm selected|libfabric provider: tcp"}


class Nets(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def cross(self, *options: str) -> list[str]:
        """Checks the cable and the hosts, and returns the nets that the library says it used."""
        cable, listed = self.folder / "wire.pcap", self.folder / "markers"
        output = testbed.succeed([*options, "--slots", str(SLOTS), "--pcap", str(cable)],
                                 [sys.argv[1]], self.folder,
                                 {**VERBOSE, "TEST_MARKER_LIST": str(listed)})
        markers = capture.read_markers(listed)
        shown = capture.visible(markers, pcap.payloads(cable))
        self.assertEqual(len(shown), 4 * SLOTS, output)  # two sizes from each rank

        places = sorted(re.findall(r"placed on (\S+), ipc (\d+), shm (\d+)", output))
        self.assertEqual(places, [places[0]] * SLOTS + [places[-1]] * SLOTS)
        caller = os.stat("/proc/self/ns/ipc").st_ino, os.stat("/dev/shm").st_dev
        for of_a, of_b, outside in zip(places[0], places[-1], ("", *map(str, caller))):
            self.assertEqual(len({of_a, of_b, outside}), 3, places)
        return [net for net, sign in SIGNS.items() if re.search(sign, output)]

    def test_ob1_is_open_mpis_default_and_unknown_to_mpich(self) -> None:
        if testbed.is_mpich():
            status, output = testbed.run(["--net", "ob1"], [sys.argv[1]], self.folder)
            self.assertEqual(status, 125)
            self.assertRegex(output, "MPICH .* has no ob1")
            self.assertEqual(len(self.cross()), 1)
        else:
            self.assertEqual(self.cross(), ["ob1"])

    def test_ucx(self) -> None:
        self.assertEqual(self.cross("--net", "ucx"), ["ucx"])

    def test_ofi(self) -> None:
        self.assertEqual(self.cross("--net", "ofi"), ["ofi"])

    def test_a_net_that_open_mpi_lacks_is_named(self) -> None:
        for tool, answer in (("mpirun", "mpirun (Open MPI) 4.1.4"),
                             ("ompi_info", "mca:pml:cm:version mca:btl:ofi:version")):
            (self.folder / tool).write_text(f"#!/bin/sh\necho '{answer}'\n")
            (self.folder / tool).chmod(0o755)
        for net in SIGNS:
            status, output = testbed.run(["--net", net], ["true"], self.folder,
                                         {"PATH": f"{self.folder}:{os.environ['PATH']}"})
            self.assertEqual(status, 125)
            self.assertRegex(output, f"Open MPI .* has no {net}")


if __name__ == "__main__":
    testbed.succeed(["--probe"], [], Path.cwd())
    unittest.main(argv=sys.argv[:1])
