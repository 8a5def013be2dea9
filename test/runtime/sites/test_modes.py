"""The generated program gives the same bits however each rank was compiled."""

from jobs import require, run, run_reporting

RANKS = 6


def main() -> None:
    expected, ranks = run_reporting(["off"] * RANKS)
    require(expected.count("digest") == RANKS, "every rank gives a digest", expected)
    require(not any(rank["sites"] for rank in ranks), "off specialises nothing", ranks)

    output, ranks = run_reporting(["static"] * RANKS)
    require(output == expected, "static agrees with off", output + expected)
    sites = [site for rank in ranks for site in rank["sites"]]
    served = {site["name"][4:] for site in sites if site["small_calls"]}
    require(served == {"Send", "Isend", "Recv", "Irecv", "Bcast", "Reduce", "Allreduce"},
            "every small entry ran", served)
    require(any("bound" in site for site in sites) and any(site["plans"] for site in sites),
            "bounds and plans were used", sites)

    for programs in (["auto"] * RANKS, ["auto", "off", "static", "plain", "auto", "off"],
                     ["plain", "auto", "off", "auto", "off", "static"]):
        output = run(programs)
        require(output == expected, f"{' '.join(programs)} agrees with off", output + expected)


if __name__ == "__main__":
    main()
