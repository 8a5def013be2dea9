"""The results as figures. Each function returns None where nothing was measured for it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.figure import Figure

from results import KIB, LINKS, MIB, OPERATIONS, Results, Trial, size_text

INK, GRID = "#24292f", "#e6e9ed"
COLOURS = {"plain": "#6e7781", "naive": "#d9730d", "secmpi": "#0b62c4", "openssl": "#d9730d"}
NAMES = {"plain": "Plain MPI", "naive": "Naive: seal, then send", "secmpi": "secmpi",
         "openssl": "OpenSSL"}
UNDERLAY = {"linewidth": 6, "alpha": 0.35, "markersize": 0}  # shows where another line covers it
SIZE_TICKS = [1, 64, 4 * KIB, 256 * KIB, 16 * MIB]
STYLE = {
    "font.size": 9.5, "text.color": INK, "axes.labelcolor": INK, "axes.edgecolor": "#afb8c1",
    "xtick.color": "#57606a", "ytick.color": "#57606a", "xtick.major.size": 0,
    "ytick.major.size": 0, "xtick.major.pad": 5, "axes.spines.top": False,
    "axes.spines.right": False, "axes.spines.left": False, "axes.grid": True, "grid.color": GRID,
    "axes.axisbelow": True, "axes.titlelocation": "left", "axes.titlesize": 10.5,
    "axes.titleweight": "bold", "legend.frameon": False, "lines.linewidth": 2,
    "lines.markersize": 4, "svg.hashsalt": "secmpi",
}


def panels(title: str, count: int, columns: int, height: float, **options: Any) -> list[Any]:
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(9, 0.5 + rows * height), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)
    figure.suptitle(title, x=0.014, ha="left", fontsize=12.5, fontweight="bold")
    grid = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for unused in grid[count:]:
        unused.set_visible(False)
    return grid[:count]


def size_axis(axes: Any, ticks: list[int]) -> None:
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(ticker.FixedLocator(ticks))
    axes.xaxis.set_major_formatter(lambda size, _: size_text(int(size)))
    axes.minorticks_off()


def draw_ratios(axes: Any, trials: list[Trial]) -> None:
    sizes = [trial.size for trial in trials]
    axes.axhline(1, color=COLOURS["plain"], linewidth=1.2, label=NAMES["plain"])
    top = 1.0
    for way in "naive", "secmpi":
        lows, medians, highs = zip(*(trial.ratio(way, "plain") for trial in trials))
        axes.fill_between(sizes, lows, highs, color=COLOURS[way], alpha=0.15, linewidth=0)
        axes.plot(sizes, medians, "o-", color=COLOURS[way], label=NAMES[way])
        top = max(top, *medians)
    size_axis(axes, SIZE_TICKS)
    axes.set_ylim(0, top * 1.15)
    axes.yaxis.set_major_formatter("{x:g}×")


def draw_rates(axes: Any, trials: list[Trial], ways: list[str], scale: float) -> None:
    for way in ways:
        rates = [scale * trial.size / trial.time(way) for trial in trials]
        axes.plot([trial.size for trial in trials], rates, "o-", color=COLOURS[way],
                  label=NAMES[way], **(UNDERLAY if way == "plain" else {}))
    axes.set_ylim(bottom=0)


def headline(results: Results) -> Any:
    trials = results.select("pingpong", "10gbit", "")
    if not trials:
        return None
    rates, ratios = panels("Ping-pong on a 10 Gbit/s link", 2, 2, 3.1)
    draw_rates(rates, trials, ["plain", "naive", "secmpi"], 8)
    size_axis(rates, SIZE_TICKS)
    rates.set(title="Throughput, Gbit/s (higher is better)", xlabel="Message size")
    rates.legend(loc="upper left")
    draw_ratios(ratios, trials)
    ratios.set(title="Time against plain MPI (lower is better)", xlabel="Message size")
    return rates.figure


def pingpong(results: Results) -> Any:
    links = [link for link in LINKS if results.select("pingpong", link, "")]
    if not links:
        return None
    grid = panels("Ping-pong time against plain MPI, by message size (median and quartiles)",
                  len(links), 2, 2.8)
    for axes, link in zip(grid, links):
        draw_ratios(axes, results.select("pingpong", link, ""))
        axes.set_title(LINKS[link])
    grid[-1].legend(loc="lower center", ncols=3, columnspacing=1.2, fontsize=8.5)
    return grid[0].figure


def operations(results: Results) -> Any:
    links = results.links(*(case for case, _, _, _ in OPERATIONS))
    rows = [row for row in OPERATIONS if results.find(row[0], None, row[1], row[2])]
    if not rows:
        return None
    grid = panels("Time against plain MPI (lower is better)", len(links), 4,
                  1 + 0.33 * len(rows), sharey=True)
    for axes, link in zip(grid, links):
        found = [results.find(case, link, size, label) for case, size, label, _ in rows]
        for way, shift in ("secmpi", -0.2), ("naive", 0.2):
            bars = axes.barh([place + shift for place, trial in enumerate(found) if trial],
                             [trial.ratio(way, "plain").median for trial in found if trial],
                             0.38, color=COLOURS[way], label=NAMES[way])
            axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
        axes.axvline(1, color=INK, linewidth=0.8, alpha=0.5, zorder=0.8)
        axes.margins(x=0.22)
        axes.xaxis.set_major_formatter("{x:g}×")
        axes.grid(False, axis="y")
        axes.set_title(LINKS[link])
    grid[0].set_yticks(range(len(rows)), [title for _, _, _, title in rows], color=INK)
    grid[0].set_ylim(len(rows) - 0.4, -0.6)
    grid[0].figure.legend(*grid[0].get_legend_handles_labels(), loc="upper right", ncols=2)
    return grid[0].figure


def draw_sweep(axes: Any, trial: Trial) -> None:
    chosen = trial.variants["auto"]
    fixed = sorted((plan["chunk"], name) for name, plan in trial.variants.items()
                   if name != "auto" and plan["threads"] == chosen["threads"])
    chunks = [chunk for chunk, _ in fixed]
    axes.plot(chunks, [trial.time(name) / 1e6 for _, name in fixed], "o-",
              color=COLOURS["secmpi"], label="Measured")
    axes.plot(chunks, [trial.variants[name]["predicted_ns"] / 1e6 for _, name in fixed], "--",
              color=COLOURS["plain"], linewidth=1.5, label="Predicted")
    axes.plot(chosen["chunk"], trial.time("auto") / 1e6, "o", markersize=11, markerfacecolor="none",
              markeredgewidth=2, color=COLOURS["naive"], label="The model's choice")
    size_axis(axes, [4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB])
    axes.set_ylim(0, axes.get_ylim()[1] * 1.1)
    axes.set_title(LINKS[trial.link])


def model(results: Results) -> Any:
    trials = [trial for link in LINKS
              if (trial := results.find("sweep", link, 4 * MIB, "calibrated"))]
    if not trials:
        return None
    grid = panels("Milliseconds for a 4 MiB message, by chunk size, with a calibrated profile",
                  len(trials), 2, 2.6)
    for axes, trial in zip(grid, trials):
        draw_sweep(axes, trial)
    grid[-1].legend(loc="lower center", ncols=3, columnspacing=1.2, fontsize=8.5)
    return grid[0].figure


def cipher(results: Results) -> Any:
    trials = results.select("cipher", label="seal")
    if not trials:
        return None
    sizes = [trial.size for trial in trials]
    rates, gains = panels("Sealing with AES-256-GCM on one thread", 2, 2, 2.8)
    draw_rates(rates, trials, ["secmpi", "openssl"], 1)
    size_axis(rates, sizes)
    rates.set(title="GB/s", xlabel="Message size")
    rates.legend(loc="upper left")
    bars = gains.bar([size_text(size) for size in sizes],
                     [trial.ratio("openssl", "secmpi").median for trial in trials], 0.6,
                     color=COLOURS["secmpi"])
    gains.bar_label(bars, fmt="%.1f×", padding=2)
    gains.margins(y=0.12)
    gains.grid(False, axis="x")
    gains.set(title="Speed against OpenSSL", xlabel="Message size")
    return rates.figure


def draw(results: Results, folder: Path, suffix: str, only: list[str] | None = None) -> list[Path]:
    figures: list[Callable[[Results], Any]] = [headline, pingpong, operations, model, cipher]
    written = []
    with matplotlib.rc_context(STYLE):
        for make in figures:
            if only is not None and make.__name__ not in only:
                continue
            if (figure := make(results)) is not None:
                written.append(folder / f"{make.__name__}.{suffix}")
                figure.savefig(written[-1], metadata={"Date": None, "Creator": None})
    return written
