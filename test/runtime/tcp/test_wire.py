"""The TCP transport across the testbed's cable."""

import itertools
import os
import re
import struct
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

import capture
import pcap
import testbed

JOB, TRAFFIC = os.environ["TEST_PROGRAM"], os.environ["TEST_TRAFFIC"]
RANKS = 4

# Each host gets the address of a container bridge, and one that only it has but that leads nowhere.
ADD_INTERFACES = """
PATH=$PATH:/usr/sbin:/sbin
ip link add docker0 type veth peer name island &&
  ip address add 172.17.0.1/16 dev docker0 &&
  ip address add 10.99.0.$((${OMPI_COMM_WORLD_RANK:-$PMI_RANK} + 1))/24 dev island &&
  ip link set docker0 up && ip link set island up &&
  until ip link show docker0 | grep -q 'state UP' && ip link show island | grep -q 'state UP'
  do sleep 0.05; done && exec "$0"
"""


class Capture(NamedTuple):
    placed: set[str]  # labels
    shown: set[str]
    ours: int  # bytes on connections that open with secmpi's greeting
    others: int


def count_bytes(path: Path) -> tuple[int, int]:
    greetings = {struct.pack("<II", 1, rank) for rank in range(RANKS)}
    connections: dict[frozenset[bytes], list[memoryview]] = {}
    for frame in pcap.frames(memoryview(path.read_bytes())):
        ip = frame[pcap.ETHERNET:]
        if frame[12:pcap.ETHERNET] == pcap.IPV4 and ip[9] == pcap.TCP:
            tcp = ip[(ip[0] & 15) * 4:]
            ends = frozenset((bytes(ip[12:16]) + tcp[:2], bytes(ip[16:20]) + tcp[2:4]))
            if data := tcp[(tcp[12] >> 4) * 4:]:
                connections.setdefault(ends, []).append(data)
    ours = [bytes(segments[0][:8]) in greetings for segments in connections.values()]
    sizes = [sum(map(len, segments)) for segments in connections.values()]
    own = sum(itertools.compress(sizes, ours))
    return own, sum(sizes) - own


class Wire(unittest.TestCase):
    def capture(self, command: list[str], **environment: str) -> Capture:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            wire = folder / "wire.pcap"
            output = testbed.succeed(["--slots", str(RANKS // 2), "--pcap", str(wire)],
                                     [*command, "p2p", "world"], folder,
                                     {"TEST_MARKER_LIST": f"{folder}/markers", **environment})
            self.assertNotIn("secmpi:", output)
            markers = capture.read_markers(folder / "markers")
            return Capture(set(markers.values()), capture.visible(markers, pcap.payloads(wire)),
                           *count_bytes(wire))

    def test_payload_takes_our_connections_sealed(self) -> None:
        plain = self.capture([TRAFFIC], **capture.PLAIN_SETTINGS)
        self.assertTrue(plain.placed)
        self.assertEqual((plain.shown, plain.ours), (plain.placed, 0))
        sealed = self.capture(testbed.sealed([TRAFFIC]), SECMPI_TRANSPORT="tcp")
        self.assertEqual((sealed.placed, sealed.shown), (plain.placed, set()))
        self.assertGreater(sealed.ours, 0.9 * plain.others)
        self.assertLess(sealed.others, 0.05 * plain.others)

    def expect_tcp(self, output: str, *addresses: str) -> None:
        self.assertNotIn("secmpi:", output)
        self.assertEqual(sorted(re.findall(r"^rank (\d) (\S+):\d+ tcp$", output, re.MULTILINE)),
                         [(str(rank), address) for rank, address in enumerate(addresses)], output)

    @unittest.skipIf(testbed.is_mpich(), "Hydra cannot start a job without IPv4")
    def test_ipv6_alone(self) -> None:
        output = testbed.succeed(["--ipv6"], [JOB], Path.cwd(), {"SECMPI_TRANSPORT": "tcp"})
        self.expect_tcp(output, "[fd77::1]", "[fd77::2]")

    def test_it_finds_the_address_that_works(self) -> None:
        output = testbed.succeed([], ["sh", "-c", ADD_INTERFACES, JOB], Path.cwd(),
                                 {"SECMPI_TRANSPORT": "tcp",
                                  "TEST_INTERFACES": "docker0,island,wire"})
        self.expect_tcp(output, "10.77.0.1", "10.77.0.2")


if __name__ == "__main__":
    unittest.main()
