"""Every sealed row that has a data buffer must be named by a marker of a capture test that passed.

Usage: coverage.py MPI-LIBRARY[:MPI-LIBRARY...] RECORD...
"""

import sys
from pathlib import Path

import table
import testbed
from generate import library_symbols

BUFFERS = ("in", "out")


def main() -> None:
    exported = library_symbols("nm", sys.argv[1].split(":"))
    records = [Path(name) for name in sys.argv[2:]]
    if not any(record.exists() for record in records):
        testbed.skip("no capture test could run")
    named = {name for record in records if record.exists()
             for label in record.read_text().splitlines() for name in label.split()[0].split(",")}
    rows = table.read_table(Path(table.__file__).with_name("table"))
    sealed = {row.name for row in rows if row.word == "sealed"
              and any(parameter.kind in BUFFERS for parameter in row.parameters)
              and exported.intersection(row.symbols)}
    if not sealed:
        sys.exit("FAILED: found no sealed row")
    if missing := sealed - named:
        sys.exit(f"FAILED: sealed, but in no capture test: {' '.join(sorted(missing))}")
    print(f"all {len(sealed)} sealed rows with a buffer were captured")


if __name__ == "__main__":
    main()
