"""Every workload beside every alternative, in one run, with the answers checked."""

import polarbearings

import gini_frame as gf
from benchmarks import contenders
from benchmarks.harness import WORKLOADS, database, header, loans, race, ratio, row, uniform

POLARS = [
    ".gini.auc",
    "polars-ds",
    "polarbearings",
    "rank()",
    "scors",
    "scikit-learn",
    "ClickHouse",
]
DUCKDB = ["gini_by", "gini_auc", "mid-rank", "tally"]


def main() -> None:
    results = {}
    header("ms", *POLARS, "lead over plugins", "lead over all")
    for name, shape in WORKLOADS.items():
        frame = loans(**shape)
        with database(frame) as con:
            field = (
                contenders.in_polars(frame)
                | contenders.in_duckdb(con)
                | contenders.in_clickhouse(frame)
            )
            if name != "tiny groups":  # The loop takes a minute there.
                field |= contenders.in_pandas(frame)
            times = results[name] = race(field, rounds=15 if name == "small" else 3, agree=True)
        ours = times[".gini.auc"]
        others = [ms for other, ms in times.items() if "gini" not in other]
        plugins = min(times["polars-ds"], times["polarbearings"])
        row([name, *map(times.get, POLARS), ratio(plugins, ours), ratio(min(others), ours)])

    print()
    header(
        "ms",
        *DUCKDB,
        "gini_by's lead over mid-rank",
        "over the better recipe",
        "gini_auc's over mid-rank",
    )
    for name, times in results.items():
        by, aggregate, mid_rank, tally = map(times.get, DUCKDB)
        leads = ratio(mid_rank, by), ratio(min(mid_rank, tally), by), ratio(mid_rank, aggregate)
        row([name, by, aggregate, mid_rank, tally, *leads])

    print()
    frame = loans()
    groups = frame.with_columns(w=uniform(frame.height)).group_by("g")
    field = {
        ".gini.auc": lambda: groups.agg(auc=gf.auc("s", "y", weight="w")),
        "polarbearings": lambda: groups.agg(auc=polarbearings.roc_auc("y", "s", weight="w")),
    }
    ours, theirs = race(field, agree=True).values()
    header("ms", *field, "lead")
    row(["weighted", ours, theirs, ratio(theirs, ours)])
