"""Install and run the macros of `sql/` on DuckDB."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from typing import Any
from zlib import crc32

import duckdb
import polars as pl

VIEW = "_gini_frame_input"
"""The name under which `query` shows a relation to SQL."""

_CREATE = "CREATE OR REPLACE MACRO"
_TABLE_MACROS = ("01_rules.sql", "02_normal.sql", "03_formulas.sql", "07_tables.sql")


def script() -> str:
    """All the macros as one script, which any DuckDB client can run."""
    return "\n".join(_sources().values())


@cache
def _sources() -> dict[str, str]:
    paths = sorted(files("gini_frame.sql").iterdir(), key=lambda path: path.name)
    return {path.name: path.read_text("utf-8") for path in paths if path.name.endswith(".sql")}


def install(con: duckdb.DuckDBPyConnection, *, persist: bool = False) -> None:
    """Make `gini`, `gini_by` and the other macros available on `con`. It is safe to repeat.

    By default they are temporary: that works on a read-only database and leaves the file alone,
    but `con.cursor()` does not see them. `persist=True` stores them in the database instead.
    """
    if persist:
        # Temporary copies would hide the stored macros, and take their descriptions.
        con.execute("".join(_drop_temporary()) + script()).fetchall()
    else:
        con.execute(_temporary(script())).fetchall()


def install_beside(relation: duckdb.DuckDBPyRelation) -> None:
    """Install this version's internal macros on the connection that holds `relation`, just once."""
    marker = f"_gini_version_{crc32(script().encode())}()"
    with _viewed(relation):
        try:
            relation.query(VIEW, f"SELECT {marker}")
        except duckdb.CatalogException:
            needed = "".join(_sources()[name] for name in _TABLE_MACROS)
            for statement in duckdb.extract_statements(_temporary(needed)):
                if "TEMP MACRO _gini" in statement.query:
                    relation.query(VIEW, statement.query)
            relation.query(VIEW, f"CREATE TEMP MACRO {marker} AS true")


def query(relation: duckdb.DuckDBPyRelation, sql: str) -> pl.DataFrame:
    with _viewed(relation):
        result: Any = relation.query(VIEW, sql)
        return pl.DataFrame(result.pl())


@contextmanager
def _viewed(relation: duckdb.DuckDBPyRelation) -> Iterator[None]:
    try:
        yield
    finally:
        relation.query(VIEW, f"DROP VIEW IF EXISTS temp.{VIEW}")


def _temporary(sql: str) -> str:
    return sql.replace(_CREATE, "CREATE OR REPLACE TEMP MACRO")


def _drop_temporary() -> Iterator[str]:
    for name, table in re.findall(rf"{_CREATE} (\w+)\([^)]*\) AS( TABLE)?", script()):
        yield f"DROP MACRO{table} IF EXISTS temp.{name};"
