"""Inputs of other shapes and types than the workloads, each by its number of rows."""

from collections.abc import Callable

import polars as pl

from benchmarks.harness import loans, uniform

s, g = pl.col("s"), pl.col("g")
GRADE = (s.rank() / (pl.len() + 1) * 12).cast(pl.UInt32)
GRADES = [f"G{number}" for number in range(12)]
MONTH = pl.date(2023 + g // 12 % 3, g % 12 + 1, 1)

SHAPES: dict[str, Callable[[int], pl.DataFrame]] = {
    "1,000 rows": lambda _: loans(1000, groups=3),
    "4 rows a group": lambda n: loans(n, groups=n // 4, rate=0.3),
    "uneven groups": lambda n: loans(n).with_columns(g=(1 / (uniform(n) + 1e-4)).cast(pl.Int32)),
    "0.1% positives": lambda n: loans(n, rate=0.001),
    "95% positives": lambda n: loans(n, rate=0.95),
    "Float32": lambda n: loans(n).cast({"s": pl.Float32}),
    "Decimal": lambda n: loans(n).with_columns(s.round(6).cast(pl.Decimal(9, 6))),
    "distinct integers": lambda n: loans(n).with_columns((s * 1e12).cast(pl.Int64)),
    "Enum": lambda n: loans(n).with_columns(
        s=pl.lit(pl.Series(GRADES, dtype=pl.Enum(GRADES))).gather(GRADE)
    ),
    "grade-level PDs": lambda n: loans(n).with_columns(s=0.0003 * 1.8**GRADE),
    "sorted": lambda n: loans(n).sort("g", "s"),
    "30% nulls": lambda n: loans(n).with_columns(s=pl.when(uniform(n) > 0.3).then(s)),
    "text keys": lambda n: loans(n).with_columns(g=pl.format("a rather long product name {}", g)),
    "date keys": lambda n: loans(n).with_columns(g=MONTH),
}


def with_other_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """A weight w, a second score o, a borrower of twelve rows, two keys, and a loss."""
    rows = frame.height

    def pick(seed: int, count: float) -> pl.Series:
        return (uniform(rows, seed) * count).cast(pl.Int32)

    return frame.with_columns(
        w=uniform(rows, 1),
        o=uniform(rows, 2) + pl.col("y") / 4,
        borrower=pick(3, rows / 12),
        region=pick(4, 5),
        product=pick(5, 4),
        loss=pl.col("y") * pick(6, 12),
    )
