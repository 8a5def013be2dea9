"""NetPIPE, unmodified, passes its own integrity check across two hosts."""

import re
import shutil
import sys
import tempfile
from pathlib import Path

import testbed

LARGEST = 1 << 21


def main() -> None:
    if not shutil.which("NPopenmpi"):
        testbed.skip("NPopenmpi (Debian's netpipe-openmpi) is not installed")
    if testbed.is_mpich():
        testbed.skip("NPopenmpi is built for Open MPI")
    with tempfile.TemporaryDirectory() as scratch:
        command = ["NPopenmpi", "-i", "-n", "3", "-u", str(LARGEST)]
        output = testbed.succeed([], testbed.sealed(command), Path(scratch))
    sizes = [int(size) for size in re.findall(r"(\d+) bytes .* Integrity check passed", output)]
    if "check failed" in output or not sizes or max(sizes) < LARGEST // 2:
        sys.exit(f"{output}\nFAILED")
    print(f"{len(sizes)} sizes passed, up to {max(sizes)} bytes")


if __name__ == "__main__":
    main()
