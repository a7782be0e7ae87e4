"""What differs between the kinds of table, short of counting: their names, and picking columns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import narwhals as nw
import polars as pl
from narwhals import dependencies as kinds

from gini_frame.rules import InputError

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
        "data must be a Polars, pandas or Arrow table, a DuckDB relation, a Spark DataFrame or an "
        f"Ibis table, not {type(data).__name__}; read a file with pl.scan_parquet or pl.scan_csv"
    )


def column_names(data: Data) -> list[str]:
    if isinstance(data, pl.LazyFrame):
        return data.collect_schema().names()
    return list(data.column_names if kinds.is_pyarrow_table(data) else data.columns)


def select(data: Data, columns: Mapping[str, str | pl.Expr]) -> Frame:
    """`columns` under their aliases. Names are matched literally, whatever they contain."""
    engine = engine_of(data)
    names = {alias: name for alias, name in columns.items() if isinstance(name, str)}
    if engine == "polars":
        data = _as_polars(data, list(names.values()) if names == columns else column_names(data))
        position = column_names(data).index
        picked = {a: pl.nth(position(c)) if isinstance(c, str) else c for a, c in columns.items()}
        data = data.lazy().select(**picked)
    elif len(names) < len(columns):
        raise InputError(f"a Polars expression cannot run on {engine}; add it as a column there")
    elif engine == "duckdb":
        data = data.project(", ".join(f"{_in_duckdb(data, n)} AS {a}" for a, n in names.items()))
    elif engine == "spark":
        data = data.select([data[quote(name, "`")].alias(alias) for alias, name in names.items()])
    else:
        data = data.select(**{alias: _in_ibis(data, name) for alias, name in names.items()})
    frame: Frame = nw.from_native(data)
    return frame


def collect(frame: Frame) -> pl.DataFrame:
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
    if getattr(getattr(column, "type", None), "ordered", False):
        column = column.combine_chunks()
        codes, grades = pl.Series(column.indices), column.dictionary.to_pylist()
    elif getattr(getattr(column, "dtype", None), "ordered", False):
        codes, grades = pl.Series(column.cat.codes).replace(-1, None), column.cat.categories
    else:
        return pl.Series(column)
    grades = [str(grade) for grade in grades]
    return pl.Series(grades, dtype=pl.Enum(grades)).gather(codes)


def _in_duckdb(relation: Any, name: str) -> str:
    """NaN becomes null here, for the reason given at `_gini_is_nan` in sql/01_rules.sql."""
    is_float = relation.types[relation.columns.index(name)].id in ("float", "double")
    return (
        f"if(isnan(nextafter({quote(name)}, 0)), NULL, {quote(name)})" if is_float else quote(name)
    )


def _in_ibis(table: Any, name: str) -> Any:
    """Null for the NaN that Narwhals would miss: in PostgreSQL's decimals, and on DuckDB."""
    from ibis.expr.operations import DatabaseTable

    column = table[name]
    if column.type().is_decimal():
        return column.cast("float64").isnan().ifelse(None, column)
    on_duckdb = any(stored.source.name == "duckdb" for stored in table.op().find(DatabaseTable))
    if on_duckdb and column.type().is_floating():
        return column.atan2(1).isnan().ifelse(None, column)
    return column
