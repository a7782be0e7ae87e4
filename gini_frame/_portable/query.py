"""`to_sql`: the Narwhals counting query as text, for an engine that we cannot reach."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Literal, TypeAlias, get_args

import narwhals as nw
import polars as pl

from gini_frame._core import formulas, rules
from gini_frame._core.names import as_list
from gini_frame._core.rules import Higher, InputError
from gini_frame._tables import tally
from gini_frame._tables.table import open_table
from gini_frame.extras import require
from gini_frame.typing import By

Dialect: TypeAlias = Literal[
    "postgres", "spark", "databricks", "clickhouse", "snowflake", "bigquery", "trino"
]
_RESULTS = (*formulas.COUNTS, "invalid", "u", "auc", "auc_se", "gini", "gini_se")


def to_sql(
    table: str,
    score: str,
    label: str,
    *,
    schema: Mapping[str, str | pl.DataType | type[pl.DataType]],
    dialect: Dialect,
    by: By = None,
    higher: Higher = "riskier",
    weight: str | None = None,
    frequency: str | None = None,
) -> str:
    """One self-contained SELECT of the counts, U, AUC, Gini and their errors for each segment.

    `table` may be qualified, as in "risk.loans". `schema` gives each column's type, as the dialect
    spells it or as a Polars type. Portable SQL cannot raise, so a segment with an invalid label,
    weight or frequency gets null figures, and the number of such rows in `invalid`. The other
    arguments are those of `report`.
    """
    rules.check_choice("dialect", dialect, get_args(Dialect))
    ibis = require("ibis", extra="ibis")
    # One text serves both, and Ibis compiles it for Databricks without needing pyspark.
    backend = "databricks" if dialect == "spark" else dialect
    *path, name = table.split(".")
    if len(path) > 2 or not all([*path, name]):
        raise InputError(f"table must be name, schema.name or catalog.schema.name, not {table!r}")
    unbound = ibis.table(
        {column: _ibis_type(ibis, backend, column, dtype) for column, dtype in schema.items()},
        name=name,
        **dict(zip(("database", "catalog"), reversed(path), strict=False)),
    )
    source = open_table(
        unbound, score, label, as_list(by), higher, weight, frequency, results=_RESULTS
    )
    col = nw.col
    valid = nw.when(col("invalid") == 0)
    figures = (
        tally.sums(source, list(source.keys), edges=[])
        .with_columns(**formulas.ratios(nw, col))
        .with_columns(auc_se=formulas.auc_error(nw, col))
        .with_columns(gini_se=2 * col("auc_se"))
        .with_columns(
            **{name: valid.then(col(name)) for name in _RESULTS if name != "invalid"},
        )
        .with_columns(col(*formulas.COUNTS, "invalid").cast(nw.Int64))
        .select(*source.keys, *_RESULTS)
        .to_native()
    )
    renamed = figures.rename({name: key for key, name in source.keys.items()})
    return str(ibis.to_sql(renamed, dialect=backend))


def _ibis_type(ibis: Any, backend: str, column: str, dtype: Any) -> Any:
    if not isinstance(dtype, str):
        return ibis.Schema.from_polars(pl.Schema({column: dtype}))[column]
    types = import_module(f"ibis.backends.sql.compilers.{backend}").compiler.type_mapper
    parsed = types.from_string(dtype)
    if parsed.is_unknown():
        raise InputError(
            f"column '{column}' has the type {dtype!r}, which {backend} does not know; "
            "write it as in a CREATE TABLE, such as double, int or varchar"
        )
    return parsed.copy(nullable=True)
