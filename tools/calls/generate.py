"""Turns the call table into the sources that depend on it."""

import argparse
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterable, Sequence, Set

import c_entries
import site_entries
from table import Row, TableError, read_table


def library_symbols(nm: str, libraries: Sequence[str]) -> Set[str]:
    symbols: Set[str] = set()
    for library in libraries:
        table = [] if library.endswith(".a") else ["-D"]
        listing = subprocess.run([nm, *table, "--defined-only", library], check=False,
                                 capture_output=True, text=True).stdout
        symbols.update(re.findall(r"^\S+ \w (\w+)", listing, re.MULTILINE))
    if "PMPI_Init" not in symbols:
        raise TableError(f"{nm} finds no PMPI_Init in {', '.join(libraries)}")
    return symbols


def write(path: Path, lines: Iterable[str]) -> None:
    """Leaves an unchanged file alone, so that nothing is rebuilt for it."""
    text = "\n".join(lines) + "\n"
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def write_sources(rows: Sequence[Row], library: Set[str], out: Path) -> None:
    names = [name for row in rows for name in c_entries.exported(row, library)]
    write(out / "api/calls.h", c_entries.calls_header(rows))
    write(out / "api/call_ids.h", c_entries.ids_header(rows))
    write(out / "api/entries.h", c_entries.entries_header(rows, library))
    write(out / "api/entries.c", c_entries.entries_source(rows, library))
    write(out / "api/forbidden.c", c_entries.forbidden_source(rows, library))
    write(out / "api/site_entries.h", site_entries.header(rows, library))
    write(out / "api/site_entries.c", site_entries.source(rows, library))
    write(out / "calls/rows.def", c_entries.rows_file(rows))
    write(out / "exports.map", c_entries.export_list(names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, default=Path(__file__).parent / "table")
    parser.add_argument("--nm", default="nm")
    parser.add_argument("out", type=Path)
    parser.add_argument("libraries", nargs="+")
    options = parser.parse_args()
    try:
        write_sources(read_table(options.table), library_symbols(options.nm, options.libraries),
                      options.out)
    except TableError as error:
        sys.exit(f"secmpi: {error}")


if __name__ == "__main__":
    main()
