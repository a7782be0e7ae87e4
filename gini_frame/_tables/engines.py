"""What differs between the kinds of table, short of counting: their names, and picking columns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import narwhals as nw
import polars as pl
from narwhals import dependencies as kinds

from gini_frame._core.rules import Column, InputError
from gini_frame._tables import relations

Data: TypeAlias = Any
"""A Polars, pandas or Arrow table, a DuckDB relation, a Spark DataFrame or an Ibis table."""
Engine: TypeAlias = Literal["polars", "duckdb", "spark", "ibis"]
Frame: TypeAlias = "nw.LazyFrame[Any]"


def engine_of(data: Data) -> Engine:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return "polars"
    if kinds.is_pandas_dataframe(data) or kinds.is_pyarrow_table(data):
        return "polars"
    if kinds.is_duckdb_relation(data):
        return "duckdb"
    if kinds.is_pyspark_dataframe(data) or kinds.is_pyspark_connect_dataframe(data):
        return "spark"
    if kinds.is_ibis_table(data):
        return "ibis"
    raise InputError(
        "expected a Polars, pandas or Arrow table, a DuckDB relation, a Spark DataFrame or an "
        f"Ibis table, not {type(data).__name__}; read a file with pl.scan_parquet or pl.scan_csv"
    )


def column_names(data: Data) -> list[str]:
    if isinstance(data, pl.LazyFrame):
        return data.collect_schema().names()
    return list(data.column_names if kinds.is_pyarrow_table(data) else data.columns)


def select(data: Data, keys: Mapping[str, str], inputs: Mapping[str, Column]) -> Frame:
    """The columns under their aliases. Names are matched literally, whatever they contain."""
    engine, columns = engine_of(data), {**keys, **inputs}
    names = {alias: name for alias, name in columns.items() if isinstance(name, str)}
    if engine == "polars":
        data = _as_polars(data, list(names.values()) if names == columns else column_names(data))
        position = column_names(data).index
        picked = {a: pl.nth(position(c)) if isinstance(c, str) else c for a, c in columns.items()}
        untyped = pl.selectors.by_dtype(pl.Null) & pl.selectors.by_name(*inputs)
        data = data.lazy().select(**picked).with_columns(untyped.cast(pl.Float64))
    elif len(names) < len(columns):
        raise InputError(f"a Polars expression cannot run on {engine}; add it as a column there")
    elif engine == "duckdb":
        sql = {a: quote(n) if a in keys else _duckdb_input(data, n) for a, n in names.items()}
        data = data.project(", ".join(f"{column} AS {alias}" for alias, column in sql.items()))
    elif engine == "spark":
        data = data.select([data[quote(name, "`")].alias(alias) for alias, name in names.items()])
    else:
        data = data.select(
            **{a: data[n] if a in keys else _ibis_input(data, n) for a, n in names.items()}
        )
    frame: Frame = nw.from_native(data)
    return frame


def collect(frame: Frame) -> pl.DataFrame:
    if frame.implementation.is_duckdb():
        return relations.to_polars(frame.to_native())
    result: pl.DataFrame = frame.collect(backend="polars").to_native()
    return result


def quote(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def _as_polars(data: Data, names: list[str]) -> pl.DataFrame | pl.LazyFrame:
    """Convert just `names`, with each ordered category as an Enum in its order."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data
    return pl.DataFrame({name: _as_series(data[name]) for name in names})


def _as_series(column: Any) -> pl.Series:
    """An Arrow or pandas column."""
    if getattr(getattr(column, "type", None), "ordered", False):
        column = column.combine_chunks()
        return _in_order(column.dictionary.to_pylist()).gather(pl.Series(column.indices))
    dtype = getattr(column, "dtype", None)
    if getattr(dtype, "ordered", False):
        codes = pl.Series(column.cat.codes).replace(-1, None)
        return _in_order(column.cat.categories.to_list()).gather(codes)
    if str(dtype).startswith("period"):
        return pl.Series(column.dt.to_timestamp())
    series = pl.Series(column)
    return series.cast(pl.Null) if str(dtype) == "object" and column.isna().all() else series


def _in_order(categories: list[Any]) -> pl.Series:
    if all(isinstance(c, int | float) for c in categories) and categories == sorted(categories):
        return pl.Series(categories)
    grades = [str(category) for category in categories]
    return pl.Series(grades, dtype=pl.Enum(grades))


def _duckdb_input(relation: Any, name: str) -> str:
    """NaN becomes null here, for the reason given at `_gini_is_nan` in sql/01_rules.sql."""
    kind, column = str(relation.types[relation.columns.index(name)]), quote(name)
    if kind in ("FLOAT", "DOUBLE"):
        return f"if(isnan(nextafter({column}, 0)), NULL, {column})"
    return f"{column}::DOUBLE" if kind == '"NULL"' else column


def _ibis_input(table: Any, name: str) -> Any:
    """Null for the NaN that Narwhals would miss: in PostgreSQL's decimals, and on DuckDB."""
    from ibis.expr.operations import DatabaseTable

    column = table[name]
    if column.type().is_decimal():
        return column.cast("float64").isnan().ifelse(None, column)
    on_duckdb = any(stored.source.name == "duckdb" for stored in table.op().find(DatabaseTable))
    if on_duckdb and column.type().is_floating():
        return column.atan2(1).isnan().ifelse(None, column)
    return column
