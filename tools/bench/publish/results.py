"""The JSON files that ./dev bench collects. Each is named LINK.ANYTHING.json.

The first run's are in the results folder, and each further run's in a folder run-N inside it.
"""

import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

KIB = 1 << 10
MIB = 1 << 20
LINKS = {"shm": "Shared memory", "tcp": "Unshaped TCP", "10gbit": "10 Gbit/s", "1gbit": "1 Gbit/s"}
PLACEMENTS = {"by-slot": "by slot", "by-node": "by node"}  # of the case `hosts`

# What stands for each case where there is room for one figure: case, size, label, title.
OPERATIONS = [
    ("bandwidth", 8, "", "Window of 8 B messages"),
    ("bandwidth", 64 * KIB, "", "Window of 64 KiB messages"),
    ("bandwidth", 4 * MIB, "", "Window of 4 MiB messages"),
    ("pairs", 4 * MIB, "", "Two pairs, 4 MiB"),
    ("bidirectional", 64 * KIB, "", "Both directions, 64 KiB"),
    ("bidirectional", 4 * MIB, "", "Both directions, 4 MiB"),
    ("allreduce", 8, "", "Allreduce, 8 B"),
    ("allreduce", MIB, "", "Allreduce, 1 MiB"),
    ("bcast", MIB, "", "Bcast, 1 MiB"),
    ("allgather", MIB, "", "Allgather, 1 MiB"),
    ("alltoall", MIB, "", "Alltoall, 1 MiB"),
    ("put", 4 * MIB, "", "Put between fences, 4 MiB"),
    ("stencil", 2 * MIB, "20% load", "Stencil halos, 20% load"),
    ("stencil", 2 * MIB, "60% load", "Stencil halos, 60% load"),
    ("stencil", 2 * MIB, "80% load", "Stencil halos, 80% load"),
]


class Spread(NamedTuple):
    low: float
    median: float
    high: float


def spread(values: list[float]) -> Spread:
    if len(values) == 1:
        return Spread(values[0], values[0], values[0])
    return Spread(*statistics.quantiles(values, n=4, method="inclusive"))


def size_text(size: int) -> str:
    for unit, name in (MIB, "MiB"), (KIB, "KiB"):
        if size % unit == 0:
            return f"{size // unit} {name}"
    return f"{size:,} B"


@dataclass
class Trial:
    link: str
    case: str
    size: int
    label: str
    variants: dict[str, Any]

    def time(self, variant: str) -> float:
        return float(self.variants[variant]["time_ns"]["median"])

    def rounds(self, *variants: str) -> list[tuple[float, ...]]:
        return list(zip(*(self.variants[name]["samples_ns"] for name in variants)))

    def ratio(self, over: str, under: str) -> Spread:
        return spread([a / b for a, b in self.rounds(over, under)])

    def best_fixed(self) -> str:
        return min((name for name in self.variants if name != "auto"), key=self.time)

    def error(self, variant: str) -> float:
        return float(self.variants[variant]["predicted_ns"]) / self.time(variant) - 1


def model_quality(sweeps: list[Trial]) -> tuple[float, float]:
    """The chosen plan's worst time against the best fixed plan, and its median prediction error."""
    return (max(trial.ratio("auto", trial.best_fixed()).median for trial in sweeps),
            statistics.median(abs(trial.error("auto")) for trial in sweeps))


@dataclass
class Results:
    trials: dict[tuple[str, str, int, str], Trial] = field(default_factory=dict)
    init_times: list[float] = field(default_factory=list)
    survey_times: list[float] = field(default_factory=list)
    launch_times: list[float] = field(default_factory=list)  # added to a job, in seconds
    workers: int = 0  # the most that rank 0 had in a ping-pong
    software: str = ""
    machine: str = ""

    def select(self, case: str, link: str | None = None, label: str | None = None) -> list[Trial]:
        return sorted((trial for trial in self.trials.values()
                       if trial.case == case and link in (None, trial.link)
                       and label in (None, trial.label)), key=lambda trial: trial.size)

    def find(self, case: str, link: str | None, size: int, label: str = "") -> Trial | None:
        return next((one for one in self.select(case, link, label) if one.size == size), None)

    def placed(self, placement: str) -> dict[tuple[str, int], Trial]:
        """The trials of the case `hosts`, by collective and size."""
        return {(trial.label.split()[0], trial.size): trial
                for trial in self.select("hosts", "1gbit") if trial.label.endswith(placement)}

    def links(self, *cases: str) -> list[str]:
        return [link for link in LINKS if any(self.select(case, link) for case in cases)]


def add(results: Results, link: str, suffix: str, document: Any) -> None:
    if (document["format"], document["version"]) != ("secmpi-bench", 1):
        raise ValueError("another format or version")
    results.software = f"secmpi {document['secmpi']}, {document['mpi']}, " \
                       f"OpenSSL {document['openssl']}"
    if document["ranks"] == 4 and not document["results"]:
        results.init_times.append(document["init_added_ns"])
    # The ranks of a placed job may be four to a core, and then mostly wait for each other.
    if "init_survey_ns" in document and not document["calibrated"] and suffix not in PLACEMENTS:
        results.survey_times.append(document["init_survey_ns"])
    for row in document["results"]:
        label = row["label"]
        if row["case"] == "pingpong":
            results.workers = max(results.workers, document["workers"])
        if row["case"] == "sweep":
            label = "calibrated" if document["calibrated"] else "uncalibrated"
        elif link == "shm" and document["scope"] == "internode":
            label = "internode"
        elif suffix in ("own-tcp", "launched", *PLACEMENTS):
            label = f"{label} {suffix}".strip()
        variants = {variant["name"]: variant for variant in row["variants"]}
        trial = Trial(link, row["case"], row["bytes"], label, variants)
        results.trials[link, trial.case, trial.size, label] = trial


def load(folder: Path) -> Results:
    """Where two files hold the same trial, the newer counts."""
    results = Results()
    paths = [path for link in LINKS for path in folder.glob(f"{link}.*.json")]
    if not paths:
        raise SystemExit(f"dev: there are no results in {folder}; run ./dev bench")
    for path in sorted(paths, key=lambda path: path.stat().st_mtime):
        try:
            link, *_, suffix = path.stem.split(".")
            add(results, link, suffix, json.loads(path.read_text()))
        except (ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"dev: {path} is not a result of secmpi bench: {error}") from error
    startup = folder / "startup.txt"
    for line in startup.read_text().splitlines() if startup.exists() else []:
        plain, launched = map(float, line.split())
        results.launch_times.append(launched - plain)
    machine = folder / "machine.txt"
    if machine.exists():
        results.machine = machine.read_text().strip()
    return results


def load_runs(folder: Path) -> list[Results]:
    return [load(run) for run in (folder, *sorted(folder.glob("run-*")))]


def standing(trial: Trial) -> float:
    """secmpi's figure in a trial, as a ratio."""
    if trial.case == "sweep":
        return trial.ratio("auto", trial.best_fixed()).median
    names = list(trial.variants)
    return trial.ratio(names[-1], names[0]).median


def middle(runs: list[Results]) -> Results:
    """Takes each trial whole from the run in which it was the median, or the worse of two."""
    merged = Results(workers=runs[0].workers, software=runs[0].software, machine=runs[0].machine)
    for key in {key: None for run in runs for key in run.trials}:
        trials = sorted((run.trials[key] for run in runs if key in run.trials), key=standing)
        merged.trials[key] = trials[len(trials) // 2]
    return merged
