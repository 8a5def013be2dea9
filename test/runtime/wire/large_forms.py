"""Writes a header that makes a program call the large-count form of each sealed function."""

import sys
from pathlib import Path

import table

rows = table.read_table(Path(table.__file__).with_name("table"))
renamed = [f"#define MPI_{row.name} MPI_{row.name}_c\n" for row in rows
           if row.word == "sealed" and row.has_large_form]
Path(sys.argv[1]).write_text("".join(["#include <mpi.h>\n#define TEST_LARGE_FORMS\n", *renamed]))
