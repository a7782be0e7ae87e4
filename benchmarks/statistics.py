"""Each statistic's time as a multiple of `auc`'s, as an expression and as an aggregate macro."""

from functools import partial

import duckdb
import polars as pl

import gini_frame as gf
from benchmarks.harness import WORKLOADS, database, header, loans, race, ratio, row, uniform

ARGUMENTS = {
    "auc": ["y"],
    "summary": ["y"],
    "ks": ["y"],
    "capture": ["y", 0.1],
    "partial_auc": ["y", 0.1],
    "drop_test": ["y", 0.5],
    "compare": ["y", "other"],
    "u_test": ["y"],
    "normalized": ["loss"],
}


def with_arguments(frame: pl.DataFrame) -> pl.DataFrame:
    """Add a challenger, which gives a third of the rows their neighbour's score, and a loss."""
    noise, score = uniform(frame.height, seed=1), pl.col("s")
    other = pl.when(noise < 1 / 3).then(score.shift(1)).otherwise(score)
    return frame.with_columns(other=other, loss=pl.col("y") * noise)


def macro(con: duckdb.DuckDBPyConnection, name: str) -> object:
    call = f"gini_{name}(s, {', '.join(map(str, ARGUMENTS[name]))})"
    return con.sql(f"SELECT g, {call} FROM t GROUP BY g").to_arrow_table()


def main() -> None:
    header("", "auc, ms", *list(ARGUMENTS)[1:])
    for workload in ("monthly", "points"):
        frame = with_arguments(loans(**WORKLOADS[workload]))
        with database(frame) as con:
            groups = frame.group_by("g")
            doors = {
                "Polars": {
                    name: partial(groups.agg, getattr(gf, name)("s", *rest))
                    for name, rest in ARGUMENTS.items()
                },
                "macro": {name: partial(macro, con, name) for name in ARGUMENTS},
            }
            for door, field in doors.items():
                auc, *others = race(field, rounds=2 if door == "macro" else 3).values()
                row([f"{door}, {workload}", auc, *(ratio(ms, auc) for ms in others)])
