"""The table functions and the command, beside what they stand on or replace."""

import subprocess
import sys
import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import duckdb
import polars as pl
from sklearn.metrics import roc_auc_score

import gini_frame as gf
from benchmarks.harness import WORKLOADS, database, header, loans, race, ratio, row, uniform

KEYS = ["month", "product", "region"]


def beside_their_engines(workload: str) -> None:
    frame = loans(**WORKLOADS[workload])
    with database(frame) as con:
        pairs = {
            "Polars, against `summary`": (
                frame,
                lambda: frame.group_by("g").agg(gf.summary("s", "y")),
            ),
            "DuckDB, against `gini_by`": (
                con.table("t"),
                lambda: con.execute("FROM gini_by('t', s, y, ['g'])").fetchall(),
            ),
        }
        for name, (table, base) in pairs.items():
            ours, theirs = race(
                {"report": partial(gf.report, table, "s", "y", by="g"), "base": base}
            ).values()
            row([f"{workload}: `report` on {name}", ours, theirs, ratio(ours, theirs)])


def full_pack() -> None:
    frame = loans()

    def pick(seed: int, *values: str) -> pl.Series:
        return pl.Series(values).gather((uniform(frame.height, seed) * len(values)).cast(pl.UInt32))

    frame = frame.select(
        "s",
        "y",
        month=pl.date(2023 + pl.col("g") // 12, pl.col("g") % 12 + 1, 1),
        product=pick(1, "card", "personal", "auto", "mortgage"),
        region=pick(2, "North", "South", "East", "West", "Central"),
    )
    table = frame.to_pandas()

    def loop() -> list[float]:
        groupings = [list(keys) for size in (1, 2, 3) for keys in combinations(KEYS, size)]
        parts = (rows for keys in groupings for _, rows in table.groupby(keys)[["s", "y"]])
        return sorted(roc_auc_score(rows["y"], rows["s"]) for rows in (table, *parts))

    pack = partial(gf.report, frame, "s", "y", by=KEYS, totals="cube")
    expected: list[float] = []
    theirs = race({"loop": lambda: expected.extend(loop())}, rounds=1)["loop"]
    ours = race({"pack": pack})["pack"]
    assert (pack()["auc"].sort() - pl.Series(expected)).abs().max() < 1e-9
    row(["the cube, against the scikit-learn loop", ours, theirs, ratio(ours, theirs)])


def command() -> None:
    with tempfile.TemporaryDirectory() as folder:
        loans().write_parquet(path := Path(folder) / "loans.parquet")
        line = [
            sys.executable,
            "-m",
            "gini_frame_cli",
            "report",
            path,
            "--score=s",
            "--label=y",
            "--by=g",
        ]
        field = {
            "command": partial(subprocess.run, line, check=True, capture_output=True),
            "report": lambda: gf.report(duckdb.read_parquet(str(path)), "s", "y", by="g"),
        }
        ours, theirs = race(field).values()
        row(["the command on Parquet, against `report`", ours, theirs, f"+{ours - theirs:.0f} ms"])


def the_other_functions(workload: str) -> None:
    frame = loans(**WORKLOADS[workload])
    with database(frame) as con:
        for engine, table in {"Polars": frame, "DuckDB": con.table("t")}.items():
            field = {
                "curve": partial(gf.curve, table, "s", "y", by="g"),
                "bands": partial(gf.bands, table, "s", "y", by="g"),
                "decompose": partial(gf.decompose, table, "s", "y", segment="g"),
            }
            row([f"{engine}, {workload}", *race(field, rounds=1).values()])


def main() -> None:
    header("ms", "ours", "base", "time")
    for workload in ("monthly", "points"):
        beside_their_engines(workload)
    full_pack()
    command()
    print()
    header("ms", "curve", "bands", "decompose")
    for workload in ("monthly", "points"):
        the_other_functions(workload)
