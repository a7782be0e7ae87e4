"""Install the macros of `sql/` on a DuckDB connection, or get them as a script."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import duckdb

# The files around the definitions.
_REMOVE, _START, _FINISH = "00_remove.sql", "00_start.sql", "99_finish.sql"


def install(con: duckdb.DuckDBPyConnection, *, persist: bool = False) -> None:
    """Make `gini`, `gini_by` and the other macros available. It is safe to repeat.

    Parameters
    ----------
    con
        The connection. Its settings stay as they are, and a failed install changes nothing.
    persist
        Store the macros in the database, in place of any release that is there. By default they
        are temporary: that works on a read-only database and leaves the file alone, but
        `con.cursor()` does not see them.

    Examples
    --------
    >>> import duckdb
    >>> con = duckdb.connect()
    >>> gf.install(con)
    >>> con.sql("SELECT gini(s, y) FROM (VALUES (1, 0), (2, 1), (3, 0), (4, 1)) t(s, y)").fetchall()
    [(0.5,)]
    """
    if not persist:
        with _transaction(con):
            _run(con, script(temporary=True))
        return
    with _noting_dependencies(con), _transaction(con):
        _run(con, _removal() + _definitions())


def uninstall(con: duckdb.DuckDBPyConnection) -> None:
    """Remove the macros, temporary and stored, of this or an earlier release.

    Parameters
    ----------
    con
        The connection. Its own macros, views and settings stay, and so does all that is stored in
        a read-only database.

    Examples
    --------
    >>> import duckdb
    >>> con = duckdb.connect()
    >>> gf.install(con, persist=True)
    >>> gf.uninstall(con)
    >>> con.sql("SELECT count(*) FROM duckdb_functions() WHERE function_name = 'gini'").fetchall()
    [(0,)]
    """
    stored = """
        SELECT 1 FROM duckdb_functions() JOIN duckdb_databases() USING (database_name)
        WHERE function_name = '_gini_is_given' AND database_name <> 'temp' AND NOT readonly
            AND in_search_path(database_name, schema_name)
    """
    with _transaction(con):
        _run(con, _removal() if _run(con, stored) else as_temporary(_files()[_REMOVE]))


def script(temporary: bool = False) -> str:
    """All the macros as one script, which any DuckDB client can run.

    Parameters
    ----------
    temporary
        Make them last for the session. By default the script stores them, in a transaction of its
        own.

    Examples
    --------
    >>> import duckdb
    >>> con = duckdb.connect().execute(gf.macros.script(temporary=True))
    >>> con.execute("SELECT gini_auc(s, s > 1) FROM range(4) t(s)").fetchall()
    [(1.0,)]
    """
    if temporary:
        return as_temporary(_files()[_REMOVE] + _definitions())
    return f"BEGIN;\n{_removal()}\n{_files()[_START]}\n{_definitions()}COMMIT;\n{_files()[_FINISH]}"


def uninstall_script() -> str:
    """A script that removes the macros, temporary and stored, in a transaction of its own.

    Examples
    --------
    >>> "DROP MACRO IF EXISTS gini;" in gf.macros.uninstall_script()
    True
    """
    return f"BEGIN;\n{_removal()}COMMIT;\n"


def sources() -> dict[str, str]:
    """The files that define macros, by name, in the order in which they run.

    Examples
    --------
    >>> next(iter(gf.macros.sources()))
    '01_rules.sql'
    """
    return {name: sql for name, sql in _files().items() if name not in (_REMOVE, _START, _FINISH)}


def as_temporary(sql: str) -> str:
    """Turn SQL from these files towards the session's temporary macros.

    Parameters
    ----------
    sql
        The text of one or more files.

    Examples
    --------
    >>> gf.macros.as_temporary("CREATE OR REPLACE MACRO one() AS 1")
    'CREATE OR REPLACE TEMP MACRO one() AS 1'
    """
    return (
        sql.replace("CREATE OR REPLACE MACRO", "CREATE OR REPLACE TEMP MACRO")
        .replace(" IF EXISTS ", " IF EXISTS temp.main.")
        .replace("in_search_path(database_name, schema_name)", "database_name = 'temp'")
    )


@cache
def _files() -> dict[str, str]:
    # A wheel holds the folder inside the package. A clone holds it beside the package, and shadows
    # an installed copy when Python starts there.
    package = Path(__file__).parent
    folder = package / "sql" if (package / "sql").is_dir() else package.parent / "sql"
    return {path.name: path.read_text("utf-8") for path in sorted(folder.glob("*.sql"))}


def _definitions() -> str:
    return "\n".join(sources().values())


def _removal() -> str:
    """Temporary macros go first, since they hide stored ones."""
    return as_temporary(_files()[_REMOVE]) + _files()[_REMOVE]


def _run(con: duckdb.DuckDBPyConnection, sql: str) -> list[tuple[object, ...]]:
    """DuckDB 2 refuses `con.sql` while a result is unread."""
    return con.execute(sql).fetchall()


@contextmanager
def _transaction(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """A transaction, unless the caller has begun one: then two statements share its id."""
    if _run(con, "SELECT txid_current()") == _run(con, "SELECT txid_current()"):
        yield
        return
    con.begin()
    try:
        yield
    except BaseException:
        con.rollback()
        raise
    con.commit()


@contextmanager
def _noting_dependencies(con: duckdb.DuckDBPyConnection) -> Iterator[None]:
    if _run(con, "SELECT current_setting('lock_configuration')") == [(True,)]:
        yield
        return
    _run(con, _files()[_START])
    try:
        yield
    finally:
        _run(con, _files()[_FINISH])
