"""The runtime takes over every Fortran procedure that is not plain, and needs no Fortran library.

Usage: names.py RUNTIME MPI-LIBRARY[:MPI-LIBRARY...]
"""

import re
import subprocess
import sys
from pathlib import Path

import table
from generate import library_symbols

SPELLING = re.compile(r"(mpix?_\w+?)(_cptr)?(_f08_large_|_f08_|_f08|_f|_|__)?", re.IGNORECASE)


def main() -> None:
    runtime, libraries = sys.argv[1], sys.argv[2].split(":")
    rows = table.read_table(Path(table.__file__).with_name("table"))
    stems = {name.lower() for row in rows if row.word != "plain" for name in row.symbols}
    theirs = library_symbols("nm", libraries)
    listing = subprocess.check_output(["nm", "-D", "--defined-only", runtime], text=True)
    wanted = {name for name in theirs
              if (match := SPELLING.fullmatch(name)) and match[1].lower() in stems}
    # MPICH's procedures with descriptors call the C entries. Open MPI's would not.
    if "ompi_mpi_comm_world" in theirs:
        wanted |= {name for name in theirs if name.split("_f08ts")[0] in stems}
    if "mpi_send_" not in wanted:
        sys.exit(f"FAILED: no Fortran binding in {libraries}")
    if missing := wanted - set(listing.split()):
        sys.exit(f"FAILED: these go around the runtime: {' '.join(sorted(missing))}")
    needs = subprocess.check_output(["readelf", "-d", runtime], text=True)
    if needed := re.findall(r"NEEDED.*(?:fort|mpifh|usempi).*", needs):
        sys.exit(f"FAILED: C programs would load {needed}")
    print(f"all {len(wanted)} names are taken over")


if __name__ == "__main__":
    main()
