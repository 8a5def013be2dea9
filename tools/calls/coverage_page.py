"""docs/coverage.md: coverage.md.in, with the names that the table gives in place of each @...@.

The page leaves out what a reader can infer, so the table must bear each inference out.
"""

import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Dict, Iterator, List, Sequence

from table import Row, TableError

# Each is listed once, in place of all the functions that it matches.
PATTERNS = ("Win_*", "Session_*", "MPIX_Query_*_support", "MPIX_*_enqueue", "MPIX_Threadcomm_*",
            "File_*_all_begin", "File_*_end")


def basic_form(name: str, known: Dict[str, Row]) -> str:
    """Send for Isend_c or Send_init. A function that is no form of another is its own."""
    for shorter in (name.removesuffix("_c"), name.removesuffix("_init"),
                    re.sub("^I(.)", lambda match: match[1].upper(), name)):
        if shorter != name and shorter in known:
            return basic_form(shorter, known)
    return name


def listed_as(row: Row, known: Dict[str, Row]) -> str:
    basic = basic_form(row.name, known)
    return next((pattern for pattern in PATTERNS if fnmatchcase(basic, pattern)), basic)


def entries(rows: Sequence[Row]) -> Dict[str, Row]:
    """Each name or pattern of the page, with the first row that it stands for."""
    known = {row.name: row for row in rows}
    found: Dict[str, Row] = {}
    for row in rows:
        entry = listed_as(row, known)
        first = found.setdefault(entry, row)
        if first.word != row.word:
            raise TableError(f"the coverage page would list {first.name} and {row.name} as "
                             f"{entry}, but one is {first.word} and the other {row.word}")
    return found


def cell(names: Sequence[str]) -> str:
    return f"`{' '.join(names)}`" if names else ""


def page(rows: Sequence[Row]) -> Iterator[str]:
    served: Dict[str, Dict[str, List[str]]] = {}
    refused: Dict[str, List[str]] = {}
    for entry, row in entries(rows).items():
        if row.has_body:
            served.setdefault(row.family, {"sealed": [], "tracked": []})[row.word].append(entry)
        elif row.word == "refused":
            refused.setdefault(row.family, []).append(entry)
    text = (Path(__file__).parent / "coverage.md.in").read_text(encoding="utf-8").rstrip()
    for family, names in refused.items():
        if f"@{family}@" not in text:
            raise TableError(f"coverage.md.in gives no reason for refusing @{family}@")
        text = text.replace(f"@{family}@", cell(names))
    lines = (f"| {family} | {cell(names['sealed'])} | {cell(names['tracked'])} |"
             for family, names in served.items())
    yield text.replace("@served@", "\n".join(lines))
