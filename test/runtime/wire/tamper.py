"""A bit flipped on the cable reaches a plain program, and ends a sealed job before it does.

Usage: tamper.py ONE-MESSAGE-PROGRAM ONE-PUT-PROGRAM
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import testbed

RELAY = Path(__file__).resolve().with_name("flip_relay.py")
FAILURE = "secmpi: authentication failed"
PORT, PORTS = 20000, 16
NEVER = 1 << 30
UCX_HELLO = 4096  # it opens a connection with a segment of about this size

# The message's size, the least size of the segment to change, and the place from that one's end.
CASES = {
    "the body of a small message": (2000, 2000, 1000),
    "the last byte of a small message": (2000, 2000, 1),
    "a medium message": (40000, 8000, 4000),
    "a chunk of a large message": (1 << 20, 8000, 4000),
}


def relay(wrap: bool, command: list[str], least: int, back: int,
          **settings: str) -> tuple[int, str]:
    most = UCX_HELLO - 1 if least < UCX_HELLO else NEVER
    return testbed.run(
        ["--relay", str(RELAY)], testbed.sealed(command) if wrap else command, Path.cwd(),
        {"TEST_FLIP": f"{PORT} {PORT + PORTS} {least} {most} {back}",
         "OMPI_MCA_btl_tcp_port_min_v4": str(PORT), "OMPI_MCA_btl_tcp_port_range_v4": str(PORTS),
         "UCX_TCP_PORT_RANGE": f"{PORT}-{PORT + PORTS}", "FI_TCP_PORT_LOW_RANGE": str(PORT),
         "FI_TCP_PORT_HIGH_RANGE": str(PORT + PORTS),
         "OMPI_MCA_odls_base_sigkill_timeout": "0", **settings})


def send(wrap: bool, size: int, least: int, back: int) -> tuple[int, str]:
    return relay(wrap, [sys.argv[1], str(size)], least, back)


def put(wrap: bool, size: int) -> tuple[set[int], str]:
    """The byte values in a window of sevens after a changed MPI_Put of ones."""
    with tempfile.NamedTemporaryFile() as window:
        Path(window.name).write_bytes(bytes([7]) * size)
        _, output = relay(wrap, [sys.argv[2], window.name, str(size)], 8000, 4000)
        return set(Path(window.name).read_bytes()), output


def last_report(case: tuple[int, int, int]) -> Any:
    with tempfile.NamedTemporaryFile() as report:
        relay(True, [sys.argv[1], str(case[0])], *case[1:], SECMPI_REPORT=report.name)
        return json.loads(Path(report.name).read_text())


def require(holds: bool, what: str, output: str) -> None:
    if not holds:
        sys.exit(f"{output}\nFAILED: {what}")
    print(f"ok {what}")


def main() -> None:
    status, output = send(True, 1 << 20, NEVER, 1)
    require(status == 0 and "delivered intact" in output, "the relay alone does no harm", output)
    for name, case in CASES.items():
        status, output = send(False, *case)
        require(status == 0 and "delivered changed" in output, f"plain MPI accepts {name}", output)
        status, output = send(True, *case)
        require(status != 0 and FAILURE in output and "delivered" not in output,
                f"secmpi rejects {name}", output)
    report = last_report(CASES["a medium message"])
    require(not report["all_sealed"] and "authentication failed" in report["cause"]["message"],
            "the report names the failed tag", str(report))
    values, output = put(False, 1 << 20)
    require(bool(values - {1, 7}), "plain MPI writes a changed byte into a window", output)
    values, output = put(True, 1 << 20)
    require(FAILURE in output and 7 in values and values <= {1, 7},
            "secmpi neither writes it nor wipes what was there", output)


if __name__ == "__main__":
    main()
