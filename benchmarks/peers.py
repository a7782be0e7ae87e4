"""`report`, the expression and the macros beside every alternative, with the answers checked."""

from functools import partial

import polars as pl

import gini_frame as gf
from benchmarks import contenders
from benchmarks.harness import MILLION, WORKLOADS, database, header, loans, race, ratio, row
from benchmarks.inputs import SHAPES

OURS = ["report", ".gini.auc", "gini_by", "gini_auc"]
IN_MEMORY = ["polars-ds", "polarbearings", "rank()", "scors", "ClickHouse"]
RECIPES = ["mid-rank", "tally"]
# These go group by group in Python, which takes minutes on many groups.
TOO_SLOW = {"tiny groups": ["polars-ds"], "4 rows a group": ["polars-ds", "scors"]}


def workloads() -> dict[str, partial[pl.DataFrame]]:
    found = {name: partial(loans, **shape) for name, shape in WORKLOADS.items()}
    for name in ("date keys", "Enum", "grade-level PDs"):
        found[name] = partial(SHAPES[name], 10 * MILLION)
    return found | {"4 rows a group": partial(SHAPES["4 rows a group"], 4 * MILLION)}


def main() -> None:
    header("ms", *OURS, "fastest peer in memory", "`report`'s lead", "`rank()`", *RECIPES)
    for name, make in workloads().items():
        frame = make()
        # The peers take no grades, so they get them as numbers.
        plain = frame.with_columns(pl.selectors.enum().to_physical().cast(pl.Int32))
        with database(frame) as con:
            field = contenders.in_polars(plain) | contenders.in_clickhouse(plain)
            field |= contenders.in_duckdb(con)
            field["report"] = partial(
                gf.report, frame, "s", "y", by=None if name == "whole" else "g"
            )
            field = {k: run for k, run in field.items() if k not in TOO_SLOW.get(name, [])}
            quick = {k: field[k] for k in ("report", ".gini.auc", "rank()", "ClickHouse")}
            times = race(field, rounds=1, agree=True)
            # Only those that are near the fastest get more rounds.
            quick |= {k: field[k] for k, ms in times.items() if ms < 1000}
            again = race(quick, rounds=20 if name == "small" else 4)
            times |= {k: min(ms, times[k]) for k, ms in again.items()}
        best = min((peer for peer in IN_MEMORY if peer in times), key=times.__getitem__)
        lead = ratio(times[best], times["report"])
        row(
            [
                name,
                *map(times.get, OURS),
                f"{times[best]:,.0f} ({best})",
                lead,
                *map(times.get, ["rank()", *RECIPES]),
            ]
        )
