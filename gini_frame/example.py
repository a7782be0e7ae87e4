"""Synthetic loans for the examples."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from functools import partial
from itertools import chain, count, islice
from math import exp, inf, log, sqrt
from random import Random

import polars as pl

from gini_frame._core import options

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
_COLUMNS: dict[str, type[pl.DataType]] = {
    **dict.fromkeys(("product", "region"), pl.String),
    **dict.fromkeys(("exposure", "pd", "challenger"), pl.Float64),
    "bad": pl.Boolean,
}


def example_loans(rows: int = 100_000, *, seed: int = 0, panel: bool = False) -> pl.DataFrame:
    """A synthetic loan book: 36 months from January 2023.

    `pd` is the model's probability of default, with `points` (higher is safer) and `grade` (A to
    G) derived from it; one row in 200 has no score. `challenger` is a better model. From July 2024
    the model gradually stops ranking personal loans; the challenger does not.

    Parameters
    ----------
    rows
        How many rows.
    seed
        The same seed gives the same book.
    panel
        By default a row is a loan in the month in which it was opened, and `bad` is null in the
        last three months. In a panel a row is a monthly snapshot of a `borrower`, and `bad` is a
        default within the next twelve months, as known on 31 December 2025. So in 2025 it is true
        or still null.

    Examples
    --------
    >>> gf.example_loans(3).select("month", "product", "points", "grade", "bad")
    shape: (3, 5)
    ┌────────────┬──────────┬────────┬───────┬───────┐
    │ month      ┆ product  ┆ points ┆ grade ┆ bad   │
    │ ---        ┆ ---      ┆ ---    ┆ ---   ┆ ---   │
    │ date       ┆ str      ┆ i16    ┆ enum  ┆ bool  │
    ╞════════════╪══════════╪════════╪═══════╪═══════╡
    │ 2024-08-01 ┆ auto     ┆ 509    ┆ E     ┆ false │
    │ 2025-04-01 ┆ personal ┆ 565    ┆ C     ┆ false │
    │ 2025-11-01 ┆ auto     ┆ 455    ┆ F     ┆ null  │
    └────────────┴──────────┴────────┴───────┴───────┘
    """
    options.check_whole("rows", rows, 1, 10_000_000)
    random = Random(seed)
    if panel:
        snapshots = islice(chain.from_iterable(map(partial(_borrower, random), count(1))), rows)
        schema: dict[str, type[pl.DataType]] = {"borrower": pl.Int64, "month": pl.Date, **_COLUMNS}
        book = pl.DataFrame(snapshots, schema, orient="row").sort("month", "borrower")
        return _with_scales(book)
    products = random.choices(list(_PRODUCTS), [p[0] for p in _PRODUCTS.values()], k=rows)
    regions = random.choices(list(_REGIONS), list(_REGIONS.values()), k=rows)
    loans = pl.DataFrame(
        [_loan(random, product, region) for product, region in zip(products, regions, strict=True)],
        {"opened": pl.Date, **_COLUMNS},
        orient="row",
    ).sort("opened", maintain_order=True)
    month = pl.col("opened").dt.month_start().alias("month")
    return _with_scales(
        loans.select(pl.int_range(1, rows + 1).alias("loan_id"), "opened", month, *_COLUMNS)
    )


def _with_scales(book: pl.DataFrame) -> pl.DataFrame:
    pd = pl.col("pd")
    notches = sum((pd > edge).cast(pl.UInt8) for edge in _GRADE_EDGES)
    return book.select(
        pl.exclude("challenger", "bad"),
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
    driver = _driver(product, month, seen, newcomer)
    is_bad = random.random() < _logistic(base - 0.15 + 1.1 * driver + 0.6 * unseen)
    return (
        date(2023 + month // 12, month % 12 + 1, random.randint(1, 28)),
        product,
        region,
        round(exposure * random.lognormvariate(0, 0.5), -1),
        *_scores(random, base, seen, driver + 0.35 * unseen + 0.3 * noise),
        is_bad if month < MONTHS - _IMMATURE_MONTHS else None,
    )


def _borrower(random: Random, borrower: int) -> Iterator[tuple[object, ...]]:
    """A snapshot for each month until the borrower defaults. What the model sees changes slowly."""
    (product,) = random.choices(list(_PRODUCTS), [p[0] for p in _PRODUCTS.values()])
    (region,) = random.choices(list(_REGIONS), list(_REGIONS.values()))
    _, base, typical = _PRODUCTS[product]
    exposure = round(typical * random.lognormvariate(0, 0.5), -1)
    seen, unseen, newcomer, noise = (random.gauss(0, 1) for _ in range(4))
    scores, default = {}, inf
    # Most are on the book from the start.
    for month in range(max(random.randrange(-2 * MONTHS, MONTHS), 0), MONTHS):
        driver = _driver(product, month, seen, newcomer)
        if random.random() < _logistic(base + 1.2 * driver + 0.6 * unseen) / 12:
            default = month
            break
        scores[month] = _scores(random, base, seen, driver + 0.35 * unseen + 0.3 * noise)
        seen = 0.98 * seen + 0.2 * random.gauss(0, 1)
    for month, both in scores.items():
        is_bad = default <= month + 12 or (False if month + 12 < MONTHS else None)
        day = date(2023 + month // 12, month % 12 + 1, 1)
        yield borrower, day, product, region, exposure, *both, is_bad


def _driver(product: str, month: int, seen: float, newcomer: float) -> float:
    """What drives default turns from what the model sees to what only the challenger does."""
    decay = min(max(month - _DECAY_STARTS + 1, 0) / 12, 1) if product == "personal" else 0
    kept = 1 - 0.7 * decay
    return kept * seen + sqrt(1 - kept * kept) * newcomer


def _scores(random: Random, base: float, seen: float, better: float) -> tuple[float | None, float]:
    pd = _logistic(base + 1.05 * seen) if random.random() >= 0.005 else None
    return pd, _logistic(base + better)


def _logistic(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
