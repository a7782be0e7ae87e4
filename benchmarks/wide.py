"""AUC through each interface on other inputs, beside the hand-written recipes."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import gini_frame as gf
from benchmarks import contenders
from benchmarks.harness import MILLION, database, header, loans, race, row, uniform
from benchmarks.inputs import inputs

ROWS = 4 * MILLION


def each_interface(name: str, frame: pl.DataFrame) -> None:
    auc = gf.auc("s", "y").alias("auc")
    with database(frame) as con:
        agreeing = {
            "agg": lambda: frame.group_by("g").agg(auc),
            "rank()": lambda: frame.drop_nulls("s").group_by("g").agg(auc=contenders.rank_recipe()),
            "report": partial(gf.report, frame, "s", "y", by="g"),
            **contenders.in_duckdb(con),
        }
        others = {
            "over": partial(frame.select, auc.over("g")),
            "select": partial(frame.select, auc),
        }
        rounds = 1 if name == "4 rows a group" else 2
        row([name, *race(agreeing, rounds, agree=True).values(), *race(others, rounds).values()])


def several_at_once() -> None:
    frame = loans(ROWS)
    scores = {f"s{number}": uniform(MILLION, number) for number in range(50)}
    fifty = loans(MILLION).with_columns(**scores).group_by("g")
    with database(frame) as con, tempfile.TemporaryDirectory() as folder:
        frame.write_parquet(path := Path(folder) / "loans.parquet")

        def macros(*names: str) -> object:
            return con.execute(
                f"SELECT {', '.join(f'{n}(s, y)' for n in names)} FROM t GROUP BY g"
            ).fetchall()

        three = {name: getattr(gf, name)("s", "y") for name in ("auc", "gini", "ks")}
        pairs = {
            "AUC, Gini and KS in one `agg`, against AUC": (
                lambda: frame.lazy().group_by("g").agg(**three).collect(),
                lambda: frame.lazy().group_by("g").agg(three["auc"]).collect(),
            ),
            "the same as macros": (
                partial(macros, "gini_auc", "gini", "gini_ks"),
                partial(macros, "gini_auc"),
            ),
            "fifty scores of 1M rows, against one": (
                lambda: fifty.agg(gf.auc(pl.col(list(scores)), "y")),
                lambda: fifty.agg(gf.auc("s0", "y")),
            ),
            "a Parquet scan, against memory": (
                lambda: pl.scan_parquet(path).group_by("g").agg(three["auc"]).collect(),
                lambda: frame.group_by("g").agg(three["auc"]),
            ),
            "the same with `gini_by`": (
                lambda: con.execute(f"FROM gini_by('{path}', s, y, ['g'])").fetchall(),
                contenders.in_duckdb(con)["gini_by"],
            ),
        }
        for name, (this, base) in pairs.items():
            row([name, *race({"this": this, "base": base}, rounds=2).values()])


def main() -> None:
    header(
        "ms",
        "agg",
        "rank()",
        "report",
        "gini_by",
        "gini_auc",
        "mid-rank",
        "tally",
        "over",
        "select",
    )
    for name, frame in inputs(ROWS):
        each_interface(name, frame)
    print()
    header("ms", "this", "base")
    several_at_once()
