"""The project's speed targets, each beside the figure that was measured."""

import statistics
from collections.abc import Iterator
from dataclasses import dataclass

from results import KIB, LINKS, MIB, PLACEMENTS, Results, Trial, model_quality, size_text, spread


@dataclass
class Target:
    what: str
    bound: str  # "at most" or "at least"
    limit: float
    unit: str  # a format, such as "{:.2f}x plain"
    measured: float | None

    def is_met_by(self, figure: float) -> bool:
        return figure <= self.limit if self.bound == "at most" else figure >= self.limit

    def number(self, figure: float) -> str:
        return self.unit.format(figure).split()[0].removesuffix("x")


def row(runs: tuple[Target, ...]) -> list[str]:
    """One target, as several runs measured it."""
    target = runs[0]
    wanted = f"{target.bound} {target.unit.format(target.limit)}"
    figures = [run.measured for run in runs if run.measured is not None]
    if not figures:
        return [target.what, wanted, "not measured", ""]
    median = statistics.median(figures)
    measured = target.unit.format(median)
    met = "yes" if target.is_met_by(median) else "**no**"
    if len(figures) > 1:
        measured += f" ({target.number(min(figures))} to {target.number(max(figures))})"
        met += f", {sum(map(target.is_met_by, figures))} of {len(figures)}"
    return [target.what, wanted, measured, met]


def ratio(trial: Trial | None, over: str, under: str) -> float | None:
    return trial.ratio(over, under).median if trial else None


def against_plain(results: Results, title: str, case: str, link: str, size: int,
                  limit: float) -> Target:
    return Target(f"{title}, {size_text(size)}, {LINKS[link]}", "at most", limit, "{:.2f}x plain",
                  ratio(results.find(case, link, size), "secmpi", "plain"))


def stencil_overhead(trial: Trial | None) -> float | None:
    """secmpi's added communication time, as a part of what the naive way adds."""
    if not trial:
        return None
    rounds = trial.rounds("plain", "naive", "secmpi")
    naive = spread([naive - plain for plain, naive, _ in rounds]).median
    return spread([ours - plain for plain, _, ours in rounds]).median / naive if naive > 0 else None


def transfers(results: Results) -> Iterator[Target]:
    for size, limit in (8, 1.05), (64 * KIB, 1.10), (MIB, 1.03), (4 * MIB, 1.03):
        yield against_plain(results, "Ping-pong", "pingpong", "10gbit", size, limit)
    yield against_plain(results, "Ping-pong", "pingpong", "shm", 8, 0.9)
    yield against_plain(results, "Window", "bandwidth", "shm", 8, 1.0)
    yield Target("Ping-pong, worst size, Shared memory, `internode`", "at most", 1.0,
                 "{:.2f}x plain",
                 max((trial.ratio("secmpi", "plain").median
                      for trial in results.select("pingpong", "shm", "internode")), default=None))
    for link, limit in ("tcp", 1.8), ("shm", 2.5):
        yield Target(f"Ping-pong, 4 MiB, {LINKS[link]}", "at least", limit,
                     "{:.2f}x faster than naive",
                     ratio(results.find("pingpong", link, 4 * MIB), "naive", "secmpi"))
    for case in "allreduce", "bcast", "allgather", "alltoall":
        yield against_plain(results, case.capitalize(), case, "10gbit", MIB, 1.15)
    yield against_plain(results, "Put between fences", "put", "10gbit", 4 * MIB, 1.10)
    yield Target("Stencil, 2 MiB halos, 60% load, 10 Gbit/s", "at most", 0.25,
                 "{:.2f} of naive's overhead",
                 stencil_overhead(results.find("stencil", "10gbit", 2 * MIB, "60% load")))


def hosts(results: Results) -> Iterator[Target]:
    for placement, title in PLACEMENTS.items():
        for what, sizes in ("Barrier or 8 B", (0, 8)), ("512 KiB", (512 * KIB,)):
            yield Target(f"Worst collective, {what}, 8 ranks {title}, 1 Gbit/s", "at most", 1.05,
                         "{:.2f}x plain",
                         max((trial.ratio("secmpi", "plain").median
                              for trial in results.placed(placement).values()
                              if trial.size in sizes), default=None))
    for call in "Bcast", "Allgather":
        yield Target(f"{call}, 512 KiB, 8 ranks by slot, 1 Gbit/s", "at most", 0.6, "{:.2f}x plain",
                     ratio(results.placed("by-slot").get((call, 512 * KIB)), "secmpi", "plain"))


def datatypes(results: Results) -> Iterator[Target]:
    limits = {"column": 1.0, "face": 0.9, "structures": 0.8, "two of four": 1.03, "rows": 1.03}
    for label, limit in limits.items():
        trial = next(iter(results.select("datatypes", "10gbit", label)), None)
        yield Target(f"Ping-pong with gaps, {label}, 10 Gbit/s", "at most", limit, "{:.2f}x plain",
                     ratio(trial, "secmpi", "plain"))


def progress(results: Results) -> Iterator[Target]:
    computing = results.find("counter", "shm", 8, "target computing")
    yield Target("Fetch and flush, target computing, Shared memory", "at most", 1000, "{:.0f} µs",
                 computing.time("secmpi") / 1000 if computing else None)
    yield Target("Sending 4 MiB while computing, on secmpi's TCP, 1 Gbit/s", "at most", 0.75,
                 "{:.2f}x plain",
                 ratio(results.find("background", "1gbit", 4 * MIB), "secmpi", "plain"))
    for link, limit in ("1gbit", 0.8), ("10gbit", 1.1):
        yield Target(f"Stencil, 60% load, on secmpi's TCP, {LINKS[link]}", "at most", limit,
                     "{:.2f}x plain", ratio(results.find("stencil", link, 2 * MIB,
                                                         "60% load own-tcp"), "secmpi", "plain"))
    for link in "shm", "10gbit":
        yield Target(f"Ping-pong with the helper, 8 B, {LINKS[link]}", "at most", 1.1,
                     "{:.2f}x without", ratio(results.find("helper", link, 8), "auto", "none"))


def launch(results: Results) -> Iterator[Target]:
    for size, limit in (8, 0.95), (4 * KIB, 1.15):
        yield Target(f"Ping-pong on secmpi's TCP, {size_text(size)}, 10 Gbit/s", "at most", limit,
                     "{:.2f}x plain",
                     ratio(results.find("pingpong", "10gbit", size, "own-tcp"), "secmpi", "plain"))
    yield Target("Ping-pong on secmpi's TCP, worst from 1 MiB, 10 Gbit/s", "at most", 1.03,
                 "{:.2f}x plain",
                 max((trial.ratio("secmpi", "plain").median
                      for trial in results.select("pingpong", "10gbit", "own-tcp")
                      if trial.size >= MIB), default=None))
    yield Target("Added to a job on two hosts by `secmpi launch`", "at most", 100, "{:.0f} ms",
                 1e3 * statistics.median(results.launch_times) if results.launch_times else None)


def one_host(results: Results) -> Iterator[Target]:
    for title, sizes, limit in ("8 to 64 B", range(8, 65), 5), ("256 KiB", [256 * KIB], 1.7):
        gains = [trial.ratio("openssl", "secmpi").median
                 for trial in results.select("cipher") if trial.size in sizes]
        yield Target(f"Cipher, {title}, worst of seal and open", "at least", limit,
                     "{:.2f}x OpenSSL's speed", min(gains, default=None))
    saved = [1 - trial.ratio("ahead", "at once").median for trial in results.select("prepared")]
    yield Target("Cipher, 4 to 64 KiB, with its key stream made ahead, median", "at least", 1 / 3,
                 "{:.0%} less time", statistics.median(saved) if saved else None)
    yield Target("Pool, two threads", "at least", 1.6, "{:.2f}x one thread's speed",
                 ratio(results.find("pool", None, 8 * MIB), "1 thread", "2 threads"))
    growth = [trial.ratio("100,000", "10,000").median for trial in results.select("pending")]
    yield Target("Time per message at 100,000 pending, worst order", "at most", 2,
                 "{:.2f}x that at 10,000", max(growth, default=None))
    yield Target("Added to `MPI_Init` on 4 ranks", "at most", 30, "{:.1f} ms",
                 statistics.median(results.init_times) / 1e6 if results.init_times else None)
    yield Target("The model's measuring at start-up, worst job", "at most", 10, "{:.1f} ms",
                 max(results.survey_times) / 1e6 if results.survey_times else None)


def model(results: Results) -> Iterator[Target]:
    for label in "uncalibrated", "calibrated":
        for link, title in LINKS.items():
            trials = results.select("sweep", link, label)
            loss, error = model_quality(trials) if trials else (None, None)
            yield Target(f"Model's plan, worst size, {title}, {label}", "at most", 1.10,
                         "{:.2f}x the best fixed", loss)
            yield Target(f"Model's median error, {title}, {label}", "at most", 0.15, "{:.0%}",
                         error)


def rows(runs: list[Results]) -> list[list[str]]:
    parts = transfers, hosts, launch, datatypes, progress, one_host, model
    return [row(same) for part in parts for same in zip(*map(part, runs))]
