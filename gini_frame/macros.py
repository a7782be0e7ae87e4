"""Install the macros of `sql/` on a DuckDB connection."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import duckdb

_CREATE = "CREATE OR REPLACE MACRO"


def install(con: duckdb.DuckDBPyConnection, *, persist: bool = False) -> None:
    """Make `gini`, `gini_by` and the other macros available on `con`. It is safe to repeat.

    By default they are temporary: that works on a read-only database and leaves the file alone,
    but `con.cursor()` does not see them. `persist=True` stores them in the database instead.
    """
    # Temporary copies would hide the stored macros, and take their descriptions.
    sql = "".join(_drop_temporary()) + script() if persist else as_temporary(script())
    con.execute(sql).fetchall()


def script() -> str:
    """All the macros as one script, which any DuckDB client can run."""
    return "\n".join(sources().values())


@cache
def sources() -> dict[str, str]:
    # A wheel holds the folder inside the package. A clone holds it beside the package, and shadows
    # an installed copy when Python starts there.
    package = Path(__file__).parent
    folder = package / "sql" if (package / "sql").is_dir() else package.parent / "sql"
    return {path.name: path.read_text("utf-8") for path in sorted(folder.glob("*.sql"))}


def as_temporary(sql: str) -> str:
    return sql.replace(_CREATE, "CREATE OR REPLACE TEMP MACRO")


def _drop_temporary() -> Iterator[str]:
    for name, table in re.findall(rf"{_CREATE} (\w+)\([^)]*\) AS( TABLE)?", script()):
        yield f"DROP MACRO{table} IF EXISTS temp.{name};"
