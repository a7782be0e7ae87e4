"""Inputs of other shapes and types than the workloads."""

from collections.abc import Iterator

import polars as pl

from benchmarks.harness import loans, uniform

s, g = pl.col("s"), pl.col("g")


def inputs(rows: int) -> Iterator[tuple[str, pl.DataFrame]]:
    base, noise = loans(rows), uniform(rows)
    grade = (s.rank() / (rows + 1) * 12).cast(pl.UInt32)
    grades = [f"G{number}" for number in range(12)]
    yield "1,000 rows", loans(1000, groups=3)
    yield "4 rows a group", loans(rows, groups=rows // 4, rate=0.3)
    yield "uneven groups", base.with_columns(g=(1 / (noise + 1e-4)).cast(pl.Int32))
    yield "0.1% positives", loans(rows, rate=0.001)
    yield "95% positives", loans(rows, rate=0.95)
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
