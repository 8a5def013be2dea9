"""Prints the tables for a folder of benchmark results, and draws its plots."""

import argparse
import sys
from pathlib import Path

import plots
import results
import tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("plots", type=Path)
    parser.add_argument("--format", choices=["svg", "png"], default="svg")
    given = parser.parse_args()
    runs = results.load_runs(given.results)
    measured = results.middle(runs)
    text = tables.markdown(measured, runs)
    print(text)
    (given.results / "tables.md").write_text(text, encoding="utf-8")
    given.plots.mkdir(parents=True, exist_ok=True)
    for path in given.results / "tables.md", *plots.draw(measured, given.plots, given.format):
        print(f"dev: wrote {path}", file=sys.stderr)


if __name__ == "__main__":
    main()
