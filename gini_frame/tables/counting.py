"""Sums per segment, by the tuned path of the engine that holds the rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

import duckdb
import narwhals as nw
import polars as pl

from gini_frame import formulas, macros
from gini_frame.expr import functions
from gini_frame.tables import tally
from gini_frame.tables.table import Table

ROWS_PER_RANGE = 100_000
MAX_RANGES = 1024


class Counter:
    """Counts one table as often as subtotals and windows need, preparing it only once."""

    def __init__(self, table: Table) -> None:
        self.edges: list[float] = []
        if table.engine == "polars":
            table = replace(table, frame=nw.from_native(table.frame.to_native().collect().lazy()))
        elif table.engine == "duckdb":
            macros.install_beside(table.frame.to_native())
        else:
            table.check_values()
            self.edges = score_edges(table)
        self.table = table

    def sums(self, keys: Sequence[str], **derived_keys: nw.Expr) -> pl.DataFrame:
        """`formulas.SUMS` for each segment that has rows."""
        table = self.table.with_columns(**derived_keys) if derived_keys else self.table
        keys = [*keys, *derived_keys]
        try:
            if table.engine == "polars":
                sums = _polars_sums(table, keys)
            elif table.engine == "duckdb":
                sums = table.keep_types(_duckdb_sums(table, keys))
            else:
                sums = table.collect(tally.sums(table, keys, self.edges))
        except (
            pl.exceptions.InvalidOperationError,
            duckdb.InvalidInputException,
            duckdb.DataError,
        ):
            # The engine found a bad value under our alias. Say it again in the caller's terms.
            try:
                table.check_values()
            except ValueError as error:
                raise error from None
            raise
        others = [name for name in formulas.SUMS if name not in formulas.COUNTS]
        return sums.select(
            *keys, pl.col(formulas.COUNTS).cast(pl.Int64), pl.col(others).cast(pl.Float64)
        )


def _polars_sums(table: Table, keys: Sequence[str]) -> pl.DataFrame:
    weight, frequency = (role if role in table.inputs else None for role in ("weight", "frequency"))
    sums = functions.all_sums("score", "label", table.higher, weight, frequency).alias("sums")
    rows: pl.DataFrame = table.frame.to_native().collect()
    result = rows.group_by(keys).agg(sums) if keys else rows.select(sums).head(rows.height)
    return result.unnest("sums")


def _duckdb_sums(table: Table, keys: Sequence[str]) -> pl.DataFrame:
    weight, frequency = (
        role if role in table.inputs else "NULL" for role in ("weight", "frequency")
    )
    query = f"""
        SELECT unnest(segment), * EXCLUDE (segment) FROM _gini_sums_by(
            {macros.VIEW}, score, label, {list(keys)}, '{table.higher}', {weight}, {frequency})
    """
    return macros.query(table.frame.to_native(), query)


def score_edges(table: Table) -> list[float]:
    """Rough quantiles of a numeric score, at which a cluster splits its work."""
    if table.engine not in ("spark", "ibis") or not table.schema["score"].is_numeric():
        return []
    scores: Any = table.frame.select(
        score=nw.col("score").cast(nw.Float64).fill_nan(None)
    ).to_native()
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
