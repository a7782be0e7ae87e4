"""Each interface on inputs that nothing was tuned to, beside the hand-written recipes."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

import gini_frame as gf
from benchmarks import contenders
from benchmarks.harness import MILLION, database, header, loans, race, row, uniform

ROWS = 4 * MILLION
s, g = pl.col("s"), pl.col("g")


def inputs() -> Iterator[tuple[str, pl.DataFrame]]:
    base, noise = loans(ROWS), uniform(ROWS)
    grade = (s.rank() / (ROWS + 1) * 12).cast(pl.UInt32)
    grades = [f"G{number}" for number in range(12)]
    yield "1,000 rows", loans(1000, groups=3)
    yield "1M groups", loans(ROWS, groups=MILLION, rate=0.3)
    yield "uneven groups", base.with_columns(g=(1 / (noise + 1e-4)).cast(pl.Int32))
    yield "0.1% positives", loans(ROWS, rate=0.001)
    yield "95% positives", loans(ROWS, rate=0.95)
    yield "Float32", base.cast({"s": pl.Float32})
    yield "Decimal", base.with_columns(s.round(6).cast(pl.Decimal(9, 6)))
    yield "distinct integers", base.with_columns((s * 1e12).cast(pl.Int64))
    yield (
        "Enum",
        base.with_columns(s=pl.lit(pl.Series(grades, dtype=pl.Enum(grades))).gather(grade)),
    )
    yield "grade-level PDs", base.with_columns(s=0.0003 * 1.8**grade)
    yield "sorted", base.sort("g", "s")
    yield "30% nulls", base.with_columns(s=pl.when(noise > 0.3).then(s))
    yield "text keys", base.with_columns(g=pl.format("a rather long product name {}", g))
    yield "date keys", base.with_columns(g=pl.date(2023 + g // 12, g % 12 + 1, 1))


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
        rounds = 1 if name == "1M groups" else 2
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
    for name, frame in inputs():
        each_interface(name, frame)
    print()
    header("ms", "this", "base")
    several_at_once()
