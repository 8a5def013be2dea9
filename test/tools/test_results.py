"""The generator of docs/results.md, on made-up measurements."""

import json
import sys
import unittest
from typing import Any

from support import SOURCE, Case, Done

PUBLISH = SOURCE / "tools/bench/publish"
sys.path.insert(0, str(PUBLISH))
from page import SIZES  # noqa: E402
from results import KIB, LINKS, MIB, OPERATIONS  # noqa: E402

TIMES = {"plain": 1000, "naive": 3000, "openssl": 4500, "secmpi": 1500, "ahead": 1700,
         "1 thread": 200, "2 threads": 100}
LOGS = {
    "bench/command.txt": "./dev bench --time 7\n",
    "bench/machine.txt": "An abacus\n",
    "bench/startup.txt": "0.5 0.75\n",
    "apps.txt": "./dev apps\nA slide rule\n2 hosts, 1 ranks each, link 1gbit, median of 1\n"
                "hpcc   2.00   2.50   1.25x   1,000  same answer\n",
    "conformance.txt": "./dev conformance\nAn abacus\nFAILED       rma/a\n\n"
                       "      both pass       FAILED\npt2pt   5   0\nrma   6   1\n",
    "study.txt": "./dev study\nAn abacus, with Clang 1\n" + "".join(
        f"\n{title}\n\n| {heading} |\n|---|\n| {row} |\n" for title, heading, row in [
            *((f"Time over {link}", "Calls | Bytes | Saved by auto",
               "allreduce | 8 | -7% (-9 to 1)") for link in ("shared memory", "loopback TCP")),
            ("What takes specialised sites", "Code | Report | Calls | Bytes", "A | no | 1% | 2%"),
            ("Nanoseconds for each", "Operation | Speed-up", "ping-pong | 1.10x (1 to 2)"),
            ("Sending 4 MiB", "Program | Against plain MPI", "Compiled | 0.60x (0 to 1)"),
            ("A loop's time with polls", "Nothing pending | A receive pending in vain", "1x | 2x"),
            ("Instructions of Clang", "File | Added", "a.c | 3.0%")]),
    "simulation.txt": "| Link | In one piece | No worker | 1 worker | 3 | 7 |\n|---|\n"
                      "| TCP, 25 Gbit/s | 5 | 4 | 3 | 2 | 1 |\n",
    "aes-study-results.md": "- Processor: `Beads`\n- cuda: not run: no GPU\n\n"
                            "| Cipher | Mode | 1 MiB |\n|---|\n| table | mpi | 3 ms (2x) |\n\n"
                            "| Finding | Theirs | Here |\n|---|\n| Tables | 99% | 97% |\n",
}


class Page(Case):
    def setUp(self) -> None:
        super().setUp()
        for name, text in LOGS.items():
            self.write(name, text)
        pingpong = [("pingpong", size, "") for size in SIZES]
        for link in LINKS:
            self.measure(f"{link}.all", [
                *pingpong, *(row[:3] for row in OPERATIONS), ("datatypes", 8, "rows"),
                ("cipher", 64, "seal"), ("cipher", 256 * KIB, "seal"), ("pool", 8 * MIB, ""),
                ("counter", 8, "target in MPI"), ("counter", 8, "target computing"),
                ("background", 4 * MIB, "")])
            for calibrated in False, True:
                self.measure(f"{link}.{calibrated}", [("sweep", MIB, "")],
                             {"auto": 120, "fixed": 100}, calibrated=calibrated)
        self.measure("10gbit.ahead", [("ahead", 32 * KIB, "ping-pong")])
        self.measure("shm.internode", pingpong, scope="internode")
        self.measure("shm.init", [], ranks=4, init_added_ns=3e6)
        for suffix in "own-tcp", "launched":
            self.measure(f"10gbit.{suffix}", pingpong)
        for suffix in "by-slot", "by-node":
            self.measure(f"1gbit.{suffix}", [("hosts", 512 * KIB, "Bcast")])

    def measure(self, name: str, rows: list[tuple[str, int, str]], times: dict[str, int] = TIMES,
                **job: Any) -> None:
        variants = [{"name": way, "samples_ns": [time], "time_ns": {"median": time},
                     "predicted_ns": time / 2} for way, time in times.items()]
        self.write(f"bench/{name}.json", json.dumps({
            "format": "secmpi-bench", "version": 1, "secmpi": "1", "mpi": "M", "openssl": "3",
            "ranks": 2, "workers": 0, "scope": "all", "calibrated": False, **job,
            "results": [{"case": case, "bytes": size, "label": label, "variants": variants}
                        for case, size, label in rows]}))

    def generate(self, status: int) -> Done:
        done = self.call(sys.executable, "-B", PUBLISH / "page.py", ".", "page.md", status=status)
        self.assertEqual((self.folder / "page.md").exists(), status == 0)
        return done

    def test_figures_and_their_origin_reach_the_page(self) -> None:
        self.generate(0)
        page = (self.folder / "page.md").read_text(encoding="utf-8")
        for text in ["`./dev bench --time 7`", "| 8 B | 1.50 (3.00) |", "| 1.70 at 32 KiB |",
                     "| Bcast |  | 1.50 / 1.50 |", "| Calibrated | 1.20, 50% |", "3.00 ms",
                     "250 ms", "`./dev apps`, on A slide rule", "| secmpi | 1.25 |", "| 11 | 1 |",
                     "on the same machine, with Clang 1", "| allreduce | 8 | -7% (-9 to 1) |",
                     "| TCP, 25 Gbit/s | 5 |", "(Beads, cuda not run)", "| table | 3 ms |"]:
            self.assertIn(text, page)

    def test_the_spread_of_the_runs_is_shown(self) -> None:
        self.measure("run-2/shm.all", [("pingpong", 64 * KIB, "")], {**TIMES, "secmpi": 2250})
        for link in LINKS:
            for calibrated in False, True:
                self.measure(f"run-2/{link}.{calibrated}", [("sweep", MIB, "")],
                             {"auto": 120, "fixed": 100}, calibrated=calibrated)
        self.generate(0)
        self.assertIn("the runs gave 1.50 to 2.25", (self.folder / "page.md").read_text("utf-8"))

    def test_each_missing_input_names_its_command(self) -> None:
        for name in "study.txt", "conformance.txt":
            (self.folder / name).unlink()
        self.assertRegex(self.generate(1).stderr, r"run \./dev conformance\n.*run \./dev study\n")

    def test_a_missing_case_is_named(self) -> None:
        (self.folder / "bench/1gbit.by-node.json").unlink()
        self.assertRegex(self.generate(1).stderr, r"Bcast by-node .* run \./dev bench\n")

    def test_an_interrupted_study_is_refused(self) -> None:
        self.write("study.txt", LOGS["study.txt"].partition("Sending")[0])
        self.assertRegex(self.generate(1).stderr, r"lacks the table .* run \./dev study\n")

    def test_a_failed_application_is_not_left_out(self) -> None:
        self.write("apps.txt", LOGS["apps.txt"] + "lammps       FAILED the answers differ\n")
        self.assertIn("every application passed", self.generate(1).stderr)

    def test_the_manual_has_the_generators_words(self) -> None:
        page = (SOURCE / "docs/results.md").read_text(encoding="utf-8").splitlines()
        for line in (PUBLISH / "page.md.in").read_text(encoding="utf-8").splitlines():
            if "$" not in line:
                self.assertIn(line, page, "run ./dev results")


if __name__ == "__main__":
    unittest.main()
