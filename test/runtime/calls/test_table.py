"""The call table is complete, and all that is made from it agrees with it."""

import os
import re
import subprocess
import tempfile
import unittest
from contextlib import redirect_stderr
from fnmatch import fnmatchcase
from io import StringIO
from pathlib import Path

import coverage_page
import generate
import table

TOOLS = Path(table.__file__).parent
ROWS = table.read_table(TOOLS / "table")
LIBRARY = generate.library_symbols("nm", os.environ["TEST_MPI_LIBRARIES"].split(":"))


def runtime_symbols(option: str) -> set[str]:
    listing = subprocess.check_output(["nm", "-D", option, os.environ["TEST_RUNTIME"]], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


class Table(unittest.TestCase):
    def test_every_function_of_the_library_has_a_row(self) -> None:
        self.assertEqual(generate.functions_without_row(ROWS, LIBRARY), [])

    def test_a_function_without_a_row_is_refused(self) -> None:
        with tempfile.TemporaryDirectory() as out, redirect_stderr(StringIO()) as said:
            generate.write_sources(ROWS, LIBRARY | {"MPI_Teleport"}, Path(out))
            self.assertIn(" MPI_Teleport SECMPI_EXPORT_AS(refuse_",
                          Path(out, "api/refused.c").read_text())
        self.assertIn("MPI_Teleport", said.getvalue())

    def test_the_runtime_exports_exactly_the_rows_that_are_not_plain(self) -> None:
        exported = runtime_symbols("--defined-only")
        for row in ROWS:
            for name in LIBRARY.intersection(row.symbols):
                self.assertEqual(name in exported, row.word != "plain", name)
                self.assertEqual(f"secmpi_{row.name}" in exported, row.word != "plain", name)

    def test_the_runtime_calls_nothing_that_can_be_interposed(self) -> None:
        relocations = subprocess.check_output(["readelf", "-rW", os.environ["TEST_RUNTIME"]],
                                              text=True)
        self.assertIn("PMPI_Init_thread", relocations)
        self.assertEqual(re.findall(r" ((?:MPIX?_[A-Z][a-z]|secmpi_)\w+)", relocations),
                         ["secmpi_poll1_pending"])  # a variable, which the program may hold

    def test_the_coverage_page_is_current(self) -> None:
        page = (TOOLS.parent.parent / "docs/coverage.md").read_text(encoding="utf-8")
        self.assertTrue(page == "\n".join(coverage_page.page(ROWS)) + "\n", "run ./dev coverage")

    def test_the_coverage_page_tells_the_class_of_every_function(self) -> None:
        page = (TOOLS.parent.parent / "docs/coverage.md").read_text(encoding="utf-8")
        served, refused = page.split("## Sealed and tracked")[1].split("## Refused")
        cells = [("refused", names) for names in re.findall(r"^\| `(.*?)`", refused, re.M)]
        for line in re.findall(r"^\|.*`.*", served, re.M):
            cells += zip(("sealed", "tracked"), line.replace("`", "").split("|")[2:])
        listed = {name: word for word, names in cells for name in names.split()}
        for row in ROWS:
            basic = re.sub("(_init)?(_c)?$", "", row.name)
            forms = (row.name.removesuffix("_c"), basic, re.sub("^I", "", basic).capitalize())
            told = {word for name, word in listed.items() for form in forms
                    if fnmatchcase(form, name)}
            self.assertEqual(told or {"plain"}, {row.word}, row.name)

    def test_the_coverage_page_hides_no_exception_and_lacks_no_reason(self) -> None:
        for row, message in ((table.Row("Win_teleport", "plain", ""), "Win_teleport"),
                             (table.Row("Iwait", "refused", "Sessions"), "Iwait"),
                             (table.Row("Teleport", "refused", "Travel"), "no reason.*Travel")):
            with self.assertRaisesRegex(table.TableError, message):
                list(coverage_page.page([*ROWS, row]))

    def test_mistakes_are_named_with_their_place(self) -> None:
        mistakes = {
            "sealed Send(buffer b)": "'buffer' is neither a kind",
            "seeled Send(in b)": "expected sealed",
            "sealed Send": "expected sealed",
            "plain Send(in b)": "expected sealed",
            "sealed Send(in b) huge": "'huge' is not one of the flags",
            "sealed Send(in b) -> nothing": "'nothing' is not a kind of result",
            "sealed Wtime()": "Wtime already has a row",
        }
        for line, message in mistakes.items():
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "a.calls").write_text(f"plain Wtime # a comment\n\n{line}\n")
                with self.assertRaisesRegex(table.TableError, f"a.calls:3: {message}"):
                    table.read_table(Path(folder))


if __name__ == "__main__":
    unittest.main()
