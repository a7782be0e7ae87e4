"""The caller's tables, read once and cut to a span of days, on any engine."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date
from typing import Any

import narwhals as nw
import polars as pl

from gini_frame import _engines
from gini_frame.typing import Data


def held(data: Data, names: Iterable[str], table: str) -> Data:
    """These columns as a Polars frame, unless a database holds the rows."""
    if _engines.library_of(data, table) not in ("polars", "pandas", "arrow"):
        return data
    aliases = {f"column_{position}": name for position, name in enumerate(names)}
    return _engines.fetch(data, aliases, table).rename(aliases)


def between(data: Any, time: str, first: date, last: date) -> Data:
    if isinstance(data, pl.DataFrame):
        column = pl.nth(data.columns.index(time))
        return data.filter(_is_between(pl, column, data.schema[time], first, last))
    frame = nw.from_native(data)
    kept = frame.filter(_is_between(nw, nw.col(time), frame.collect_schema()[time], first, last))
    return kept.to_native()


def with_a_value(data: Any, column: str | pl.Expr) -> Data:
    if isinstance(data, pl.DataFrame):
        values = data[column] if isinstance(column, str) else data.select(column).to_series()
        values = values.fill_nan(None) if values.dtype.is_float() else values
        return data.filter(values.is_not_null()) if values.has_nulls() else data
    return nw.from_native(data).drop_nulls(str(column)).to_native()


def _is_between(lib: Any, time: Any, dtype: Any, first: date, last: date) -> Any:
    if not dtype.is_numeric():
        return (time if dtype == lib.Date else time.dt.date()).is_between(first, last)
    number, days = time.cast(lib.Float64), [int(f"{day:%Y%m%d}") for day in (first, last)]
    return number.is_between(*days) | (number * 100 + 1).is_between(*days)  # yyyymmdd or yyyymm
