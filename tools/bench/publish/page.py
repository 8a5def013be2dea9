"""Writes docs/results.md: the words in page.md.in, around figures from saved measurements."""

import argparse
import re
import statistics
import sys
from pathlib import Path
from string import Template

import logs
import results
from logs import Log, Row
from results import (KIB, LINKS, MIB, OPERATIONS, PLACEMENTS, Results, Trial, model_quality,
                     size_text)
from tables import grid, time_text

WORDS = Path(__file__).with_name("page.md.in")
SIZES = [8, 64, 4 * KIB, 16 * KIB, 64 * KIB, 256 * KIB, MIB, 4 * MIB, 64 * MIB]

Fields = dict[str, str]


def some(measured: Results, case: str, link: str, label: str | None = None) -> list[Trial]:
    if trials := measured.select(case, link, label):
        return trials
    raise SystemExit(f"dev: there is no result of {case} {label or ''}".rstrip() +
                     f" on {link}; run ./dev bench")


def one(measured: Results, case: str, link: str, size: int, label: str = "") -> Trial:
    if trial := measured.find(case, link, size, label):
        return trial
    raise SystemExit(f"dev: there is no result of {case} {label}".rstrip() +
                     f" at {size_text(size)} on {link}; run ./dev bench")


def ratio(trial: Trial, over: str = "secmpi", under: str = "plain") -> str:
    return f"{trial.ratio(over, under).median:.2f}"


def both(trial: Trial) -> str:
    return f"{ratio(trial)} ({ratio(trial, 'naive')})"


def span(values: list[float], form: str) -> str:
    return f"{min(values):{form}} to {max(values):{form}}"


def worst(measured: Results, link: str, label: str = "") -> str:
    """The case `ahead` has sizes that the ping-pong lacks, and `ahead` is secmpi's default."""
    ratios = {trial.size: trial.ratio("ahead", "plain").median
              for trial in measured.select("ahead", link, "ping-pong") if not label}
    ratios |= {trial.size: trial.ratio("secmpi", "plain").median
               for trial in some(measured, "pingpong", link, label)}
    size = max(ratios, key=ratios.__getitem__)
    return f"{ratios[size]:.2f} at {size_text(size)}"


def pingpong(measured: Results) -> Fields:
    rows = [[size_text(size), *(both(one(measured, "pingpong", link, size)) for link in LINKS),
             ratio(one(measured, "pingpong", "10gbit", size, "own-tcp"))] for size in SIZES]
    rows.append(["Worst", *(worst(measured, link) for link in LINKS),
                 worst(measured, "10gbit", "own-tcp")])
    rows += [[f"Plain, {size_text(size)}",
              *(time_text(one(measured, "pingpong", link, size).time("plain")) for link in LINKS),
              ""] for size in (8, 4 * MIB)]
    relayed = [trial.ratio("plain", "secmpi").median
               for trial in some(measured, "pingpong", "10gbit", "launched")]
    return {"pingpong": grid(["Size", *LINKS.values(), "Own TCP"], rows),
            "internode": span([trial.ratio("secmpi", "plain").median
                               for trial in some(measured, "pingpong", "shm", "internode")], ".2f"),
            "relay": span(relayed, ".1f")}


def operations(measured: Results) -> Fields:
    shapes = [("datatypes", shape.size, shape.label,
               f"Datatype: {shape.label}, {size_text(shape.size)}")
              for shape in some(measured, "datatypes", "shm")]
    rows = [[title, *(both(one(measured, case, link, size, label)) for link in LINKS)]
            for case, size, label, title in OPERATIONS + shapes]
    return {"operations": grid(["", *LINKS.values()], rows)}


def hosts(measured: Results) -> Fields:
    cells: dict[str, dict[int, str]] = {}
    some(measured, "hosts", "1gbit")
    for call, size in measured.placed("by-slot"):
        cells.setdefault(call, {})[size or 8] = " / ".join(
            ratio(one(measured, "hosts", "1gbit", size, f"{call} {placement}"))
            for placement in PLACEMENTS)
    sizes = [8, 512 * KIB]
    return {"hosts": grid(["", *map(size_text, sizes)],
                          [[call, *(row.get(size, "") for size in sizes)]
                           for call, row in cells.items()])}


def model(runs: list[Results]) -> Fields:
    def cell(link: str, label: str) -> str:
        losses, errors = zip(*(model_quality(some(run, "sweep", link, label)) for run in runs))
        return f"{statistics.median(losses):.2f}, {statistics.median(errors):.0%}"

    return {"model": grid(["", *LINKS.values()],
                          [[label.capitalize(), *(cell(link, label) for link in LINKS)]
                           for label in ("uncalibrated", "calibrated")])}


def fixed_costs(measured: Results, runs: list[Results]) -> Fields:
    init = [statistics.median(run.init_times) for run in runs if run.init_times]
    launch = [statistics.median(run.launch_times) for run in runs if run.launch_times]
    if not init or not launch:
        raise SystemExit("dev: there are no results of start-up; run ./dev bench")
    cipher = [one(measured, "cipher", "shm", size, "seal") for size in (64, 256 * KIB)]
    counter = [one(measured, "counter", "shm", 8, f"target {state}")
               for state in ("in MPI", "computing")]
    return {"init": time_text(statistics.median(init)),
            "launch": time_text(1e9 * statistics.median(launch)),
            "cipher_rate": f"{cipher[1].size / cipher[1].time('secmpi'):.1f}",
            "cipher_short": ratio(cipher[0], "openssl", "secmpi"),
            "cipher_long": ratio(cipher[1], "openssl", "secmpi"),
            "pool": ratio(one(measured, "pool", "shm", 8 * MIB), "1 thread", "2 threads"),
            "background": ratio(one(measured, "background", "1gbit", 4 * MIB)),
            "counter": ratio(counter[0]), "counter_computing": ratio(counter[1])}


def variation(runs: list[Results]) -> Fields:
    trials = [one(run, "pingpong", "shm", 64 * KIB) for run in runs]
    return {"variation": span([trial.ratio("secmpi", "plain").median for trial in trials], ".2f")}


def bench(folder: Path, measured: Results, runs: list[Results]) -> Fields:
    commands = Log(folder, "bench/command.txt").text.splitlines()
    return {"bench": " and ".join(f"`{command}`" for command in commands),
            "machine": measured.machine, "software": measured.software,
            "workers": str(measured.workers),
            **pingpong(measured), **operations(measured), **hosts(measured), **model(runs),
            **fixed_costs(measured, runs), **variation(runs)}


def apps(log: Log, machine: str) -> Fields:
    rate = log.find(r"^2 hosts, .* link (\S+),", "its setting")[1]
    rows = re.findall(r"^(\S+) +([\d.]+) +[\d.]+ +([\d.]+)x .* same answer$", log.text, re.M)
    if not rows or re.search(r"^\S+ +FAILED", log.text, re.M):
        raise log.lacks("a run in which every application passed")
    names, times, ratios = zip(*rows)
    return {"apps_origin": log.origin(machine), "apps_link": LINKS.get(rate, rate),
            "apps": grid(["", *names], [["Plain, s", *times], ["secmpi", *ratios]])}


def conformance(log: Log, machine: str) -> Fields:
    heading, body = log.find(r"^ +(both pass .*)\n((?:\w+(?: +\d+)+\n)+)", "its totals").groups()
    columns = zip(*(map(int, line.split()[1:]) for line in body.splitlines()))
    return {"conformance_origin": log.origin(machine),
            "conformance": grid([name.capitalize() for name in re.split(r"  +", heading)],
                                [[str(sum(column)) for column in columns]])}


def median_of(cell: str) -> str:
    """The study's cells have their quartiles or a speed-up in brackets."""
    return cell.partition(" (")[0]


def column(rows: list[Row], name: str) -> list[float]:
    return [float(median_of(row[name]).rstrip("x%")) for row in rows]


def study(log: Log, machine: str) -> Fields:
    shown = [row for row in log.table("Time over shared memory")
             if (row["Calls"], int(row["Bytes"])) in {
                 ("send_recv", 8), ("send_recv", 512), ("send_recv", 32 * KIB),
                 ("isend_irecv", 8), ("allreduce", 8)}]
    packers = [row for row in log.table("Nanoseconds for each") if row["Operation"] == "ping-pong"]
    loops = log.table("A loop's time with polls")
    heading = ["Code", "Report", "Calls", "Bytes"]
    return {
        "study_origin": log.origin(machine),
        "sites": grid(["Calls", "Bytes", "Time saved"],
                      [[row["Calls"], row["Bytes"], row["Saved by auto"]] for row in shown]),
        "sites_tcp": span(column(log.table("Time over loopback TCP"), "Saved by auto"), ".0f"),
        "shares": grid(heading, [[row[name] for name in heading]
                                 for row in log.table("What takes specialised sites")]),
        "packers": span(column(packers, "Speed-up"), ".2f"),
        "polls": median_of(log.table("Sending 4 MiB")[-1]["Against plain MPI"]).rstrip("x"),
        "polls_cost": span(column(loops, "Nothing pending") +
                           column(loops, "A receive pending in vain"), ".3f"),
        "compile": span(column(log.table("Instructions of Clang"), "Added"), ".1f")}


def simulation(log: Log) -> Fields:
    rows = [row for row in log.table("| Link | In one piece")
            if re.search(r" (25|100) Gbit/s", row["Link"])]
    return {"simulation": grid(["Link", "Naive", "No worker", "1 worker", "3", "7"],
                               [list(row.values()) for row in rows])}


def aes(log: Log) -> Fields:
    rows = log.table("| Cipher | Mode")
    size = list(rows[0])[-1]
    modes = list(dict.fromkeys(row["Mode"] for row in rows))
    times = {(row["Cipher"], row["Mode"]): median_of(row[size]) for row in rows}
    saving = log.table("| Finding")[0]
    _, published, here = saving.values()
    setting = [f"{name} not run" if text.startswith("not run") else text
               for name, text in re.findall(r"^- (\w+): ([^,\n]+)", log.text, re.M)]
    return {"aes_setting": ", ".join(setting).replace("`", ""), "aes_size": size,
            "aes_published": published, "aes_saving": here,
            "aes": grid(["", *modes],
                        [[cipher, *(times.get((cipher, mode), "") for mode in modes)]
                         for cipher in dict.fromkeys(row["Cipher"] for row in rows)])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds the measurements")
    parser.add_argument("page", type=Path)
    parser.add_argument("--plots", action="store_true", help="also draw the page's images")
    given = parser.parse_args()
    logs.require(given.build)
    runs = results.load_runs(given.build / "bench")
    measured = results.middle(runs)
    text = Template(WORDS.read_text(encoding="utf-8")).substitute(
        **bench(given.build, measured, runs),
        **apps(Log(given.build, "apps.txt"), measured.machine),
        **conformance(Log(given.build, "conformance.txt"), measured.machine),
        **study(Log(given.build, "study.txt"), measured.machine),
        **simulation(Log(given.build, "simulation.txt")),
        **aes(Log(given.build, "aes-study-results.md")))
    given.page.write_text(text, encoding="utf-8")
    written = [given.page]
    if given.plots:
        import plots  # the page itself needs no Matplotlib
        images = given.page.with_name("images")
        images.mkdir(exist_ok=True)
        written += plots.draw(measured, images, "svg", re.findall(r"\(images/(\w+)\.svg\)", text))
    for path in written:
        print(f"dev: wrote {path}", file=sys.stderr)


if __name__ == "__main__":
    main()
