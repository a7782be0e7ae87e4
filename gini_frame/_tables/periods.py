"""Calendar periods, and windows pooled over them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, TypeAlias

import narwhals as nw
import polars as pl

from gini_frame._core.rules import InputError
from gini_frame._tables.counting import Counter, plain
from gini_frame._tables.keys import join
from gini_frame._tables.table import Table

Every: TypeAlias = Literal["month", "quarter", "year"]
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
PERIOD = "key_0"


def number_periods(table: Table, every: Every) -> Table:
    """Replace the time, which is the first key, with its period's number since the year 0."""
    dtype, name = table.schema[PERIOD], table.keys[PERIOD]
    if dtype not in (nw.Date, nw.Datetime):
        raise InputError(
            f"time '{name}' is {dtype.base_type().__name__} but must be a date; parse it, "
            f"as in pl.col('{name}').str.to_date('%Y-%m'), or pass it as by"
        )
    time = nw.col(PERIOD).dt
    months = time.year().cast(nw.Int32) * 12 + time.month().cast(nw.Int32) - 1
    return table.with_columns(**{PERIOD: _floor_divide(months, MONTHS_IN[every])})


def first_day(every: Every) -> pl.Expr:
    months = pl.col(PERIOD) * MONTHS_IN[every]
    return pl.date(months // 12, months % 12 + 1, 1).alias(PERIOD)


def pooled_sums(count: Counter, keys: Sequence[str], window: int) -> pl.DataFrame:
    """Sums over the `window` periods that end at each period, and how many of those had outcomes.

    Windows that end `window` periods apart do not overlap, so one pass counts all of those at
    once. That takes `window` passes, but never copies a row.
    """
    period = pl.col(PERIOD)
    single = count(plain([PERIOD, *keys])).with_columns(period.cast(pl.Int32))
    has_outcomes = (pl.col("positives") + pl.col("negatives") > 0).cast(pl.Int64)
    first, last = single.select(first=period.min(), last=period.max()).row(0)
    if window == 1 or first is None:
        return single.with_columns(periods=has_outcomes)
    passes = []
    for end in range(first, min(first + window, last + 1)):
        shift = -end % window + window - 1
        block = _floor_divide(nw.col(PERIOD) + shift, window)
        sums = count({PERIOD: block, **plain(keys)})
        passes.append(sums.with_columns((period * window - shift + window - 1).cast(pl.Int32)))
    windows = pl.concat(passes).filter(period <= last)
    periods = (
        single.select(
            *keys, pl.int_ranges(period, period + window, dtype=pl.Int32), periods=has_outcomes
        )
        .explode(PERIOD)
        .group_by(PERIOD, *keys)
        .sum()
    )
    undated = single.filter(period.is_null()).with_columns(periods=has_outcomes)
    return pl.concat([undated, join(windows, periods, [PERIOD, *keys])], how="diagonal")


def _floor_divide(number: nw.Expr, divisor: int) -> nw.Expr:
    return number if divisor == 1 else (number.cast(nw.Float64) / divisor).floor().cast(nw.Int32)
