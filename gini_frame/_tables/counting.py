"""Sums per segment, by the tuned path of the engine that holds the rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import isfinite
from typing import Any, TypeAlias

import duckdb
import narwhals as nw
import polars as pl

from gini_frame._core import formulas
from gini_frame._core.rules import OPTIONAL, InputError
from gini_frame._expr import functions
from gini_frame._tables import engines, relations, tally
from gini_frame._tables.table import Table

Keys: TypeAlias = Mapping[str, nw.Expr]
"""The keys to group by, each as an expression of the table's own keys."""
Counter: TypeAlias = Callable[[Keys], pl.DataFrame]
"""Gives `formulas.SUMS` for each segment that has rows."""

ROWS_PER_RANGE = 100_000
MAX_RANGES = 1024
_PASSES_WORTH_A_SORT = 4


def plain(keys: Sequence[str]) -> dict[str, nw.Expr]:
    return {key: nw.col(key) for key in keys}


def counter_for(table: Table, passes: int) -> Counter:
    """Prepare `table` once for the `passes` that its subtotals and windows take."""
    if table.engine == "polars":
        count = _in_polars(table) if passes < _PASSES_WORTH_A_SORT else _in_sorted_polars(table)
    else:
        count = _in_duckdb(table) if table.engine == "duckdb" else _in_narwhals(table)
    types = {name: pl.Int64 if name in formulas.COUNTS else pl.Float64 for name in formulas.SUMS}

    def checked(keys: Keys) -> pl.DataFrame:
        try:
            sums = count(keys)
        except (
            pl.exceptions.InvalidOperationError,
            duckdb.InvalidInputException,
            duckdb.DataError,
        ):
            # The engine met a bad value under our alias. Say it again in the caller's terms.
            try:
                with suppress(duckdb.TransactionException):
                    table.check_values()
            except InputError as error:
                raise error from None
            raise
        return sums.select(*keys, *(pl.col(name).cast(dtype) for name, dtype in types.items()))

    return checked


def _polars_sums(table: Table, rows: pl.DataFrame, keys: Sequence[str | pl.Series]) -> pl.DataFrame:
    weight, frequency = (role if role in table.inputs else None for role in OPTIONAL)
    sums = functions.all_sums("score", "label", table.higher, weight, frequency).alias("sums")
    result = rows.group_by(*keys).agg(sums) if keys else rows.select(sums).head(rows.height)
    return result.unnest("sums")


def _in_polars(table: Table) -> Counter:
    rows = nw.from_native(engines.collect(table.frame))
    return lambda keys: _polars_sums(table, rows.with_columns(**keys).to_native(), list(keys))


def _in_sorted_polars(table: Table) -> Counter:
    """Sort once, so that every pass finds its groups sorted; and shrink the scores to ranks,
    the labels to bits and the keys to one number, so that each pass moves less memory."""
    rows, finest = engines.collect(table.frame).lazy(), list(table.keys)
    replace(table, frame=nw.from_native(rows)).check_values()
    cells = rows.select(finest).unique().with_row_index("cell").collect()
    score = pl.col("score")
    is_present = score.is_not_nan() if table.schema["score"].is_float() else score.is_not_null()
    ranked = (
        rows.join(cells.lazy(), finest, nulls_equal=True)
        .drop(finest)
        .with_columns(pl.col("label").cast(pl.Float32).fill_nan(None) == 1)
        .sort("score")
        .with_columns(score=pl.when(is_present).then(score.rle_id()))
        .collect()
        .rechunk()
    )

    def count(keys: Keys) -> pl.DataFrame:
        if not keys:
            return _polars_sums(table, ranked, [])
        keyed = nw.from_native(cells).with_columns(**keys).to_native()
        first_cell = keyed.select(pl.col("cell").first().over(list(keys))).to_series()
        sums = _polars_sums(table, ranked, [first_cell.gather(ranked["cell"])])
        return sums.join(keyed, "cell")

    return count


def _in_duckdb(table: Table) -> Counter:
    try:
        relations.install(table.frame.to_native())
    except duckdb.InvalidInputException:
        # DuckDB 1.4 cannot show a relation to SQL in a read-only database.
        return _in_narwhals(table)
    weight, frequency = (role if role in table.inputs else "NULL" for role in OPTIONAL)

    def count(keys: Keys) -> pl.DataFrame:
        query = f"""
            SELECT unnest(segment), * EXCLUDE (segment) FROM {relations.prefix()}_sums_by(
                '{relations.VIEW}', score, label, {list(keys)},
                '{table.higher}', {weight}, {frequency})
        """
        return table.keep_types(
            relations.query(table.with_columns(**keys).frame.to_native(), query)
        )

    return count


def _in_narwhals(table: Table) -> Counter:
    table.check_values()
    edges = score_edges(table)
    return lambda keys: table.collect(tally.sums(table.with_columns(**keys), list(keys), edges))


def score_edges(table: Table) -> list[float]:
    """Rough quantiles of a numeric score, at which a cluster splits its work."""
    if table.engine not in ("spark", "ibis") or not table.schema["score"].is_numeric():
        return []
    scores: Any = table.frame.select(nw.col("score").cast(nw.Float64).fill_nan(None)).to_native()
    rows = scores.count() if table.engine == "spark" else scores.count().execute()
    ranges = min(rows // ROWS_PER_RANGE, MAX_RANGES)
    shares = [position / ranges for position in range(1, ranges)]
    if not shares:
        return []
    if table.engine == "spark":
        quantiles = scores.approxQuantile("score", shares, 0.25 / ranges)
    else:
        quantiles = scores["score"].approx_quantile(shares).to_pyarrow().as_py() or []
    return sorted({edge for edge in quantiles if edge is not None and isfinite(edge)})
