"""Running the macros on a DuckDB relation, whose connection Python cannot reach."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any
from zlib import crc32

import duckdb
import polars as pl

from gini_frame import macros

VIEW = "_gini_frame_input"
"""The name under which `query` shows the relation to SQL."""

# The aggregate macros are slow to create, and the table functions do not use them.
_FILES = ("01_rules.sql", "02_normal.sql", "03_formulas.sql", "09_tables.sql")


@cache
def prefix() -> str:
    """What stands for `_gini` in these macros' names, so that they hide none that are stored."""
    return f"_gini_{crc32(macros.script().encode())}"


def install(relation: duckdb.DuckDBPyRelation) -> None:
    """Add this version's internal macros to the relation's connection, unless they are there."""
    marker = f"{prefix()}_installed()"
    with _viewed(relation):
        try:
            relation.query(VIEW, f"SELECT {marker}")
        except duckdb.CatalogException:
            script = macros.as_temporary("".join(macros.sources()[name] for name in _FILES))
            # Each statement binds its relation anew, so use one that is quick to bind.
            trivial: Any = relation.query(VIEW, "SELECT 1")
            for statement in duckdb.extract_statements(script):
                if "MACRO _gini" in statement.query:  # Public names are the user's to install.
                    trivial.query(VIEW, re.sub(r"\b_gini(?=_)", prefix(), statement.query))
            relation.query(VIEW, f"CREATE TEMP MACRO {marker} AS true")


def query(relation: duckdb.DuckDBPyRelation, sql: str) -> pl.DataFrame:
    with _viewed(relation):
        return to_polars(relation.query(VIEW, sql))


def to_polars(relation: Any) -> pl.DataFrame:
    """Polars cannot read Arrow's intervals, so they travel as microseconds."""
    types = zip(relation.columns, relation.types, strict=True)
    intervals = [name for name, dtype in types if dtype.id == "interval"]
    if intervals:
        counted = ", ".join(f"epoch_us({name}) AS {name}" for name in intervals)
        relation = relation.project(f"* REPLACE ({counted})")
    return pl.DataFrame(relation.pl()).cast(dict.fromkeys(intervals, pl.Duration("us")))


@contextmanager
def _viewed(relation: duckdb.DuckDBPyRelation) -> Iterator[None]:
    try:
        yield
    finally:
        with suppress(duckdb.TransactionException):  # An aborted transaction drops it anyway.
            relation.query(VIEW, f"DROP VIEW IF EXISTS temp.{VIEW}")
