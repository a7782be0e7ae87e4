"""`check`: hold the engines, or someone's claimed figures, to the reference."""

from __future__ import annotations

from typing import Any

import duckdb
import polars as pl

from gini_frame import macros, reference
from gini_frame._core.rules import Column, Higher, InputError
from gini_frame._expr import functions
from gini_frame._tables import engines
from gini_frame._tables.diagnosis import likely_cause
from gini_frame._tables.engines import Data
from gini_frame._tables.keys import check_comparable, match_types
from gini_frame._tables.table import By, Table, as_list, open_table, require_column
from gini_frame._tables.tally import WHOLE

_COLUMNS = ("engine", "value", "reference", "ok")


def check(
    data: Data,
    score: Column,
    label: Column,
    *,
    by: By = None,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
    claimed: Data | None = None,
    tolerance: float | None = None,
) -> pl.DataFrame:
    """Hold each segment's Gini from Polars, the aggregate macro and `gini_by` to the reference.

    With `claimed`, a table of the `by` columns and a `gini` or `auc` column, check those figures
    instead; `cause` then names the likely reason for each mismatch. `tolerance` is the largest
    difference that is `ok`: by default 1e-9 for the engines and 1e-4 for claims.

    The reference runs in Python, so the rows are fetched: a million take a few seconds. The other
    arguments are those of `report`.
    """
    if tolerance is None:
        tolerance = 1e-9 if claimed is None else 1e-4
    if not (isinstance(tolerance, int | float) and 0 <= tolerance < 1):
        raise InputError(f"tolerance must be from 0 to below 1, such as 0.001, not {tolerance!r}")
    columns = _COLUMNS if claimed is None else (*_COLUMNS, "cause")
    table = open_table(data, score, label, as_list(by), higher, weight, frequency, results=columns)
    table.check_values()
    rows = table.collect(table.frame)
    if table.grades is not None:
        rows = rows.cast({"score": pl.String}).cast({"score": pl.Enum(table.grades)})
    first_row = pl.col("segment").first()
    rows = rows.with_row_index("segment").with_columns(
        first_row.over(list(table.keys)) if table.keys else first_row
    )
    segments = _plain(rows).group_by("segment").agg(pl.col(table.keys).first(), *table.inputs)
    metric = "gini" if claimed is None else _metric(claimed, table)
    truths = [
        getattr(reference, metric)(reference.Sample(**inputs, higher=higher))
        for inputs in segments.select(*table.inputs).iter_rows(named=True)
    ]
    segments = segments.with_columns(
        reference=pl.Series([None if t is None else float(t) for t in truths], dtype=pl.Float64)
    )
    value, truth = pl.col("value"), pl.col("reference")
    ok = ((value - truth).abs() <= tolerance).fill_null(value.is_null() & truth.is_null())
    if claimed is None:
        result = _engine_figures(table, rows).join(
            segments, "segment", "left", maintain_order="left"
        )
        return table.publish(result.with_columns(ok=ok), columns=columns)
    result = _with_claims(table, segments, claimed, metric).with_columns(
        ok=ok, engine=pl.lit("claimed")
    )
    causes = [_cause(row, table, metric, tolerance) for row in result.iter_rows(named=True)]
    return table.publish(
        result.with_columns(cause=pl.Series(causes, dtype=pl.String)), columns=columns
    )


def _plain(rows: pl.DataFrame) -> pl.DataFrame:
    """Grades and times as integers: Python and DuckDB would lose their order or nanoseconds."""
    dtype = rows.schema["score"]
    return rows.with_columns(pl.col("score").to_physical()) if not dtype.is_numeric() else rows


def _engine_figures(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    options = {role: role for role in ("weight", "frequency") if role in table.inputs}
    in_polars = functions.gini("score", "label", higher=table.higher, **options)
    figures = {"polars": rows.group_by("segment").agg(value=in_polars)}
    named = ", ".join([f"higher := '{table.higher}'", *(f"{role} := {role}" for role in options)])
    arguments = f"score, label, {named}"
    queries = {
        "aggregate macro": f"SELECT segment, gini({arguments}) AS value FROM loans GROUP BY 1",
        "table macro": "SELECT segment, gini AS value "
        f"FROM gini_by('loans', {arguments}, segments := ['segment'])",
    }
    with duckdb.connect() as con:
        macros.install(con)
        con.register("loans", _plain(rows).select("segment", *table.inputs).to_arrow())
        figures |= {engine: con.sql(query).pl() for engine, query in queries.items()}
    # Every segment gets a row for every engine, so one that an engine lost cannot pass unseen.
    segments = rows.select("segment").unique()
    return pl.concat(
        segments.join(found, "segment", "left").with_columns(engine=pl.lit(engine))
        for engine, found in figures.items()
    )


def _metric(claimed: Data, table: Table) -> str:
    engines.engine_of(claimed)
    available = engines.column_names(claimed)
    for name in table.keys.values():
        require_column(name, available, "claimed")
    for metric in ("gini", "auc"):
        if metric in available:
            return metric
    raise InputError(f"claimed needs a column called gini or auc; it has {available}")


def _with_claims(table: Table, segments: pl.DataFrame, claimed: Data, metric: str) -> pl.DataFrame:
    keys, constant = list(table.keys), pl.lit(0).alias(WHOLE)
    claims = engines.collect(engines.select(claimed, table.keys, {"value": metric}))
    if not (claims.schema["value"].is_numeric()):
        raise InputError(f"claimed '{metric}' is {claims.schema['value']}; cast it to a number")
    if claims.height > (claims.select(keys).n_unique() if keys else 1):
        raise InputError("claimed has several rows for one segment; name all its keys in by")
    claims = claims.with_columns(pl.col("value").cast(pl.Float64).fill_nan(None)).with_columns(
        constant
    )
    check_comparable(segments, claims, table.keys)
    segments, claims = match_types(segments.with_columns(constant), claims, keys)
    return segments.join(claims, [*keys, WHOLE], "full", coalesce=True, nulls_equal=True)


def _cause(row: dict[str, Any], table: Table, metric: str, tolerance: float) -> str | None:
    if row["ok"]:
        return None
    if row["segment"] is None:
        return "no such segment in the data"
    if row["value"] is None:
        return "no figure claimed"
    inputs = {str(role): row[role] for role in table.inputs}
    return likely_cause(row["value"], metric, inputs, table.higher, tolerance)
