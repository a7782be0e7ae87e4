"""Synthetic loans for the examples."""

from __future__ import annotations

from datetime import date
from math import exp, log
from random import Random

import polars as pl

from gini_frame._core import rules

MONTHS = 36
_IMMATURE_MONTHS = 3
_DECAY_STARTS = 18
_GRADES = tuple("ABCDEFG")
_GRADE_EDGES = (0.01, 0.02, 0.04, 0.07, 0.12, 0.2)
_REGIONS = {"North": 0.3, "South": 0.3, "East": 0.25, "West": 0.15}
# Share of the book, log-odds of default, and median exposure.
_PRODUCTS = {
    "card": (0.4, -2.9, 3_000),
    "personal": (0.35, -2.7, 9_000),
    "auto": (0.15, -3.3, 18_000),
    "mortgage": (0.1, -4.0, 210_000),
}


def example_loans(rows: int = 100_000, *, seed: int = 0) -> pl.DataFrame:
    """A synthetic loan book, the same for the same `seed`: 36 months from January 2023.

    `pd` is the model's probability of default, with `points` (higher is safer) and `grade` (A to
    G) derived from it; one loan in 200 has no score. `challenger` is a better model. `bad` is the
    outcome, null in the last three months, which are immature. From July 2024 the model gradually
    stops ranking personal loans; the challenger does not.
    """
    rules.check_whole("rows", rows, 1, 10_000_000)
    random = Random(seed)
    products = random.choices(list(_PRODUCTS), [p[0] for p in _PRODUCTS.values()], k=rows)
    regions = random.choices(list(_REGIONS), list(_REGIONS.values()), k=rows)
    loans = pl.DataFrame(
        [_loan(random, product, region) for product, region in zip(products, regions, strict=True)],
        schema={
            "opened": pl.Date,
            "product": pl.String,
            "region": pl.String,
            "exposure": pl.Float64,
            "pd": pl.Float64,
            "challenger": pl.Float64,
            "bad": pl.Boolean,
        },
        orient="row",
    ).sort("opened", maintain_order=True)
    pd = pl.col("pd")
    notches = sum((pd > edge).cast(pl.UInt8) for edge in _GRADE_EDGES)
    return loans.select(
        pl.int_range(1, rows + 1).alias("loan_id"),
        "opened",
        pl.col("opened").dt.month_start().alias("month"),
        "product",
        "region",
        "exposure",
        "pd",
        # 600 points at odds of 50 to 1, and 40 more for each doubling.
        (600 + 40 / log(2) * ((1 - pd) / pd / 50).log()).round().cast(pl.Int16).alias("points"),
        pl.lit(pl.Series(_GRADES, dtype=pl.Enum(_GRADES))).gather(notches).alias("grade"),
        "challenger",
        "bad",
    )


def _loan(random: Random, product: str, region: str) -> tuple[object, ...]:
    _, base, exposure = _PRODUCTS[product]
    month = random.randrange(MONTHS)
    seen, unseen, newcomer, noise = (random.gauss(0, 1) for _ in range(4))
    decay = min(max(month - _DECAY_STARTS + 1, 0) / 12, 1) if product == "personal" else 0
    # What drives default turns from what the model sees to something that only the challenger does.
    kept = 1 - 0.7 * decay
    driver = kept * seen + (1 - kept * kept) ** 0.5 * newcomer
    is_bad = random.random() < _logistic(base - 0.15 + 1.1 * driver + 0.6 * unseen)
    return (
        date(2023 + month // 12, month % 12 + 1, random.randint(1, 28)),
        product,
        region,
        round(exposure * random.lognormvariate(0, 0.5), -1),
        _logistic(base + 1.05 * seen) if random.random() >= 0.005 else None,
        _logistic(base + 1.0 * driver + 0.35 * unseen + 0.3 * noise),
        is_bad if month < MONTHS - _IMMATURE_MONTHS else None,
    )


def _logistic(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
