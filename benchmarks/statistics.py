"""Each statistic's time as a multiple of `auc`'s, as an expression and as an aggregate macro."""

from functools import partial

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


def main() -> None:
    header("", "auc, ms", *list(ARGUMENTS)[1:])
    for workload in ("monthly", "points"):
        frame = loans(**WORKLOADS[workload])
        noise = uniform(frame.height)
        frame = frame.with_columns(
            other=(pl.col("s") * (0.9 + 0.2 * noise)).cast(frame.schema["s"]),
            loss=pl.col("y") * noise,
        )
        with database(frame) as con:

            def macro(call: str) -> object:
                return con.execute(f"SELECT g, gini_{call} FROM t GROUP BY g").fetchall()

            groups = frame.group_by("g")
            doors = {
                "Polars": {
                    name: partial(groups.agg, getattr(gf, name)("s", *rest))
                    for name, rest in ARGUMENTS.items()
                },
                "macro": {
                    name: partial(macro, f"{name}(s, {', '.join(map(str, rest))})")
                    for name, rest in ARGUMENTS.items()
                },
            }
            for door, field in doors.items():
                auc, *others = race(field, rounds=2 if door == "macro" else 3).values()
                row([f"{door}, {workload}", auc, *(ratio(ms, auc) for ms in others)])
