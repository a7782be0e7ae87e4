"""`to_sql`: the templates in this folder, which the dbt package shares, rendered without dbt."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NoReturn, TypeAlias, get_args

import polars as pl

from gini_frame._core.errors import InputError
from gini_frame._core.names import as_list, require_column
from gini_frame._core.options import check_choice, check_higher
from gini_frame.typing import By, Higher

Dialect: TypeAlias = Literal[
    "postgres",
    "duckdb",
    "spark",
    "databricks",
    "clickhouse",
    "snowflake",
    "bigquery",
    "redshift",
    "trino",
]
_QUERY = re.compile(r"\s*(\(|(select|with)\s.*\bfrom\b|from\s)", re.IGNORECASE | re.DOTALL)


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
    """One plain, commented SELECT of the counts, U, AUC, Gini, their errors and KS by segment.

    Portable SQL cannot raise, so a segment with an invalid label, weight or frequency gets null
    figures, and the number of such rows in `invalid`.

    Parameters
    ----------
    table
        The name of a table, view or CTE. It may be qualified, as in "risk.loans". Quote a part
        that holds a dot as the dialect does.
    score
        The column that ranks the cases.
    label
        The column of outcomes: Boolean, or 0 and 1.
    schema
        The type of each column in use, as the dialect spells it or as a Polars type.
    dialect
        "postgres", "duckdb", "spark", "databricks", "clickhouse", "snowflake", "bigquery",
        "redshift" or "trino".
    by
        The segment columns.
    higher
        Whether a higher score is "riskier" or "safer".
    weight
        A column of weights, such as exposures.
    frequency
        A column with the number of cases that each row stands for.

    Returns
    -------
    str
        A query of the `by` columns and `positives, negatives, missing, invalid, u, auc, auc_se,
        gini, gini_se, ks`.

    Examples
    --------
    >>> import duckdb
    >>> loans = pl.DataFrame({"pd": [0.1, 0.2, 0.3, 0.4], "bad": [0, 1, 0, 1]})
    >>> query = gf.to_sql("loans", "pd", "bad", schema=loans.schema, dialect="duckdb")
    >>> duckdb.sql(query).select("positives, gini, ks").fetchall()
    [(2, 0.5, 0.5)]
    """
    check_choice("dialect", dialect, get_args(Dialect))
    check_higher(higher)
    keys = as_list(by)
    roles = {"score": score, "label": label, "weight": weight, "frequency": frequency}
    used = [score, label, *(name for name in (weight, frequency) if name is not None), *keys]
    for name in used:
        if not isinstance(name, str):
            raise InputError(f"to_sql takes column names, not {name!r}", "name it in a view first")
        require_column(name, list(schema), "the schema")
    types = {name: _type_name(name, schema[name]) for name in used}
    return _macros()["portable_query"](_source(table, dialect), roles, keys, types, higher, dialect)


def _type_name(column: str, dtype: str | pl.DataType | type[pl.DataType]) -> str:
    if isinstance(dtype, str):
        return dtype
    if isinstance(dtype, pl.DataType | type):
        return dtype.__name__ if isinstance(dtype, type) else type(dtype).__name__
    raise InputError(f"column '{column}' has {dtype!r} for a type", "write it as text: 'double'")


def _source(table: str, dialect: Dialect) -> str:
    if not isinstance(table, str) or _QUERY.match(table):
        raise InputError(
            "table must be a name, not a query or the rows",
            "name a view, or a CTE around the result: "
            "WITH recent AS (SELECT ...) SELECT * FROM (<the result for 'recent'>) AS gini",
        )
    quote = _macros()["quote_name"]
    mark = quote("", dialect)[0]
    parts = next(csv.reader(table.splitlines(), delimiter=".", quotechar=mark), [])
    if not (1 <= len(parts) <= 3 and all(parts) and table.isprintable()):
        raise InputError(
            f"table {table!r} is not a table's name",
            "write name, schema.name or catalog.schema.name",
        )
    return ".".join(quote(part, dialect) for part in parts)


def _refuse(cause: str, remedy: str) -> NoReturn:
    raise InputError(cause, remedy)


@cache
def _macros() -> dict[str, Callable[..., str]]:
    """The templates' macros, with what dbt would give them: their package, and `modules.re`."""
    import jinja2

    macros: dict[str, Callable[..., str]] = {"refuse": _refuse, "types_argument": lambda: "schema"}
    jinja = jinja2.Environment(extensions=["jinja2.ext.do"], undefined=jinja2.StrictUndefined)
    jinja.globals.update(gini_frame=macros, modules={"re": re})
    for path in Path(__file__).parent.glob("*.sql"):
        macros.update(vars(jinja.from_string(path.read_text("utf-8")).module))
    return macros
