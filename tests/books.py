"""Seeded random books with every awkward kind of value, and the reference's view of them."""

import numpy as np
import polars as pl
from doors import assert_close
from hypothesis import strategies as st

NAN, INF = float("nan"), float("inf")
WEIGHTINGS = [{}, {"weight": "w"}, {"frequency": "f"}, {"weight": "w", "frequency": "f"}]
SEEDS = st.integers(0, 2**32)
LEVEL = pl.col("level")
SCORES = {
    "floats": pl.col("score"),
    "distinct": pl.col("score") + pl.int_range(pl.len()) % 401,
    "float32": pl.col("score").cast(pl.Float32),
    "points": (LEVEL * 20 - 100).cast(pl.Int8),
    "unsigned": LEVEL.cast(pl.UInt64) * 2**60,
    "decimal": (LEVEL / 4 - 1).cast(pl.Decimal(9, 2)),
    "wide": LEVEL.cast(pl.Decimal(38, 25)),
    "date": LEVEL.cast(pl.Date),
    "enum": LEVEL.cast(pl.String).cast(pl.Enum(list("9876543210"))),
    "boolean": LEVEL > 4,
}


def book(seed=0, rows=900, groups=90, rate=0.4):
    """The groups differ in size, and the smallest lack a class."""
    random = np.random.default_rng(seed)

    def pick(*values, dtype=pl.Float64):
        return pl.Series(values, dtype=dtype).gather(random.integers(len(values), size=rows))

    label = pl.Series(random.random(rows) < rate).cast(pl.Int64)
    return pl.DataFrame(
        {
            "group": (random.random(rows) ** 3 * groups).astype(int),
            "score": pick(None, NAN, -INF, -0.0, 0.0, INF, *random.normal(size=9).tolist()),
            "level": pick(None, *range(9), dtype=pl.Int64) + label,
            "other": pick(1, 2, 3, 4, 1, 2, 3, 4, 10**6, None, dtype=pl.Int64),
            "label": label * pick(1, 1, 1, 1, 1, None, dtype=pl.Int64),
            "loss": pick(0.0, 0.0, 0.1, 2.5, 700.0, -3.0, None),
            "w": pick(1.0, 0.1, 0.7, 3.0, 250.0, 0.0, None, NAN),
            "f": pick(1, 2, 3, 7, 0, None, dtype=pl.Int64),
            "borrower": pick(None, *range(12), dtype=pl.Int64),
            "kind": pick("a", "b", "c", None, dtype=pl.String),
        }
    )


def any_book(seed):
    """A small book of any shape and type of score, and any of the options."""
    random = np.random.default_rng(seed)
    shape = random.integers(30, 200), random.choice([1, 2, 12]), random.choice([0.15, 0.5, 0.85])
    frame = book(seed, *shape).with_columns(score=SCORES[random.choice(list(SCORES))])
    higher = str(random.choice(["riskier", "safer"]))
    return frame, {**WEIGHTINGS[random.integers(4)], "higher": higher}


def groups_of(frame):
    return frame.sort("group").partition_by("group")


def hold_to(found, frame, expect, tolerance=1e-7):
    """A row for each group. Figures that the reference has as fractions must agree to 1e-12."""
    for row, group in zip(found.to_dicts(), groups_of(frame), strict=True):
        expected = expect(group)
        expected = expected if isinstance(expected, dict) else {"value": expected}
        # Where one weight dwarfs the rest of its class, the error keeps about seven digits.
        assert_close(row, expected, tolerance)
        exact = {name: value for name, value in expected.items() if not isinstance(value, float)}
        assert_close(row, exact, 1e-12)
