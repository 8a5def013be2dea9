"""The results as Markdown."""

import targets
from results import LINKS, OPERATIONS, PLACEMENTS, Results, Spread, Trial, size_text


def grid(heading: list[str], rows: list[list[str]]) -> str:
    head, *body = (f"| {' | '.join(line)} |" for line in (heading, *rows))
    return "\n".join([head, f"|{'---|' * len(heading)}", *body])


def table(title: str, heading: list[str], rows: list[list[str]]) -> str:
    return f"### {title}\n\n{grid(heading, rows)}\n" if rows else ""


def time_text(nanoseconds: float) -> str:
    for unit, name in (1, "ns"), (1e3, "µs"), (1e6, "ms"), (1e9, "s"):
        if nanoseconds < 999.5 * unit:
            break
    return f"{nanoseconds / unit:#.3g}".rstrip(".") + f" {name}"


def ratio_text(ratio: Spread) -> str:
    return f"{ratio.median:.2f} ({ratio.low:.2f}–{ratio.high:.2f})"


def pingpong(results: Results, link: str) -> str:
    return table(f"Ping-pong: {LINKS[link]}",
                 ["Size", "Plain", "secmpi", "secmpi / plain", "Naive / plain"],
                 [[size_text(trial.size), time_text(trial.time("plain")),
                   time_text(trial.time("secmpi")), ratio_text(trial.ratio("secmpi", "plain")),
                   ratio_text(trial.ratio("naive", "plain"))]
                  for trial in results.select("pingpong", link, "")])


def internode(results: Results) -> str:
    return table("Ping-pong: Shared memory, internode",
                 ["Size", "Plain", "secmpi", "secmpi / plain"],
                 [[size_text(trial.size), time_text(trial.time("plain")),
                   time_text(trial.time("secmpi")), ratio_text(trial.ratio("secmpi", "plain"))]
                  for trial in results.select("pingpong", "shm", "internode")])


def launch(results: Results) -> str:
    return table("Ping-pong: 10 Gbit/s, secmpi's TCP and `secmpi launch`",
                 ["Size", "Plain", "secmpi's TCP", "secmpi / plain", "Launched: secmpi",
                  "Launched: plain MPI through the TLS relay", "Relay / secmpi"],
                 [[size_text(own.size), time_text(own.time("plain")), time_text(own.time("secmpi")),
                   ratio_text(own.ratio("secmpi", "plain")), time_text(launched.time("secmpi")),
                   time_text(launched.time("plain")), ratio_text(launched.ratio("plain", "secmpi"))]
                  for own, launched in zip(results.select("pingpong", "10gbit", "own-tcp"),
                                           results.select("pingpong", "10gbit", "launched"))])


def ahead(results: Results) -> str:
    return table("Key stream ahead of time",
                 ["Link", "Size", "Plain", "At once", "Ahead", "Ahead / plain", "Ahead / at once",
                  "The same in a window"],
                 [[LINKS[link], size_text(trial.size),
                   *(time_text(trial.time(name)) for name in ("plain", "at once", "ahead")),
                   ratio_text(trial.ratio("ahead", "plain")),
                   *(ratio_text(one.ratio("ahead", "at once")) for one in (trial, window))]
                  for link in LINKS
                  for trial, window in zip(results.select("ahead", link, "ping-pong"),
                                           results.select("ahead", link, "window"))])


def datatypes(results: Results) -> str:
    links = results.links("datatypes")
    shapes = results.select("datatypes", links[0]) if links else []
    return table("Data with gaps: time of **secmpi** / naive, where plain is 1",
                 ["Shape", "Packed", *(LINKS[link] for link in links)],
                 [[shape.label, size_text(shape.size),
                   *(both_ratios(results.find("datatypes", link, shape.size, shape.label))
                     for link in links)] for shape in shapes])


def both_ratios(trial: Trial | None) -> str:
    if not trial:
        return ""
    return f"**{trial.ratio('secmpi', 'plain').median:.2f}** / " \
           f"{trial.ratio('naive', 'plain').median:.2f}"


def operations(results: Results) -> str:
    links = results.links(*(case for case, _, _, _ in OPERATIONS))
    rows = [[title, *(both_ratios(results.find(case, link, size, label)) for link in links)]
            for case, size, label, title in OPERATIONS]
    return table("Other operations: time of **secmpi** / naive, where plain is 1",
                 ["", *(LINKS[link] for link in links)], [row for row in rows if any(row[1:])])


def placed_cells(trial: Trial | None) -> list[str]:
    if not trial:
        return ["", "", ""]
    return [time_text(trial.time("plain")), time_text(trial.time("secmpi")),
            ratio_text(trial.ratio("secmpi", "plain"))]


def hosts(results: Results) -> str:
    placed = [results.placed(placement) for placement in PLACEMENTS]
    return table("Collectives: 8 ranks on two hosts, 1 Gbit/s",
                 ["", *(text for title in PLACEMENTS.values()
                        for text in (f"{title.capitalize()}: plain", "secmpi", "secmpi / plain"))],
                 [[f"{call}, {size_text(size)}" if size else call,
                   *(cell for trials in placed for cell in placed_cells(trials.get((call, size))))]
                  for call, size in {key: None for trials in placed for key in trials}])


def sweep_row(trial: Trial) -> list[str]:
    chosen = trial.variants["auto"]
    best = trial.best_fixed()
    return [LINKS[trial.link], size_text(trial.size),
            f"{size_text(chosen['chunk'])} x {chosen['threads']}", time_text(trial.time("auto")),
            f"{trial.error('auto'):+.0%}", best, ratio_text(trial.ratio("auto", best))]


def sweeps(results: Results, label: str) -> str:
    return table(f"The model, {label}",
                 ["Link", "Size", "Plan (chunk x threads)", "Time", "Prediction's error",
                  "Best fixed plan", "Model's / best"],
                 [sweep_row(trial) for link in LINKS
                  for trial in results.select("sweep", link, label)])


def two_variants(title: str, trials: list[Trial], first: str, second: str) -> str:
    return table(title, ["", first, second, f"{second} / {first}"],
                 [[f"{size_text(trial.size)}, {trial.label}".rstrip(", "),
                   time_text(trial.time(first)), time_text(trial.time(second)),
                   ratio_text(trial.ratio(second, first))] for trial in trials])


def overlap(results: Results) -> str:
    variants = ["plain", "naive", "no worker", "1 worker"]
    return table("Overlap: the sender's time in MPI",
                 ["Link", "Calls", *(name.capitalize() for name in variants)],
                 [[LINKS[link], trial.label, *(time_text(trial.time(name)) for name in variants)]
                  for link in LINKS for trial in results.select("overlap", link)])


def markdown(results: Results, runs: list[Results]) -> str:
    parts = [
        "; ".join(filter(None, [results.software, results.machine])) + ".\nTimes are medians. "
        "A ratio is the median of the rounds' ratios, with their quartiles.\n",
        table("Targets", ["Case", "Target", "Measured", "Met"], targets.rows(runs)),
        *(pingpong(results, link) for link in LINKS),
        internode(results),
        launch(results),
        ahead(results),
        operations(results),
        hosts(results),
        datatypes(results),
        sweeps(results, "uncalibrated"),
        sweeps(results, "calibrated"),
        two_variants("Cipher", results.select("cipher"), "secmpi", "openssl"),
        two_variants("Cipher with its key stream made ahead", results.select("prepared"), "ahead",
                     "at once"),
        two_variants("Pool", results.select("pool"), "2 threads", "1 thread"),
        two_variants("A counter in shared memory", results.select("counter", "shm"), "plain",
                     "secmpi"),
        overlap(results),
        two_variants("Time per message, by pending requests", results.select("pending"),
                     "10,000", "100,000"),
    ]
    return "\n".join(part for part in parts if part)
