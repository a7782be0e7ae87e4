"""What is particular to Spark, Ibis and the portable SQL."""

from decimal import Decimal

import polars as pl
import pytest
import sqlglot
from polars.testing import assert_frame_equal
from servers import copy_to_postgres

import gini_frame as gf
from gini_frame._engines import warehouse


def results(rows):
    options = {"higher": "safer", "weight": "exposure"}
    return [
        gf.report(rows, "pd", "bad"),
        gf.report(rows, "pd", "bad", by="region", **options),
        gf.curve(rows, "pd", "bad", max_points=25),
        gf.bands(rows, "pd", "bad", by="region", **options),
        gf.decompose(rows, "pd", "bad", segment="region"),
    ]


@pytest.fixture(scope="module")
def awkward(loans):
    extreme = (
        pl.col("loan_id").mod(50).replace_strict({0: "inf", 1: "-inf", 2: "nan"}, default=None)
    )
    return loans.select(
        "bad",
        "exposure",
        pl.col("region").replace("West", None),
        pd=pl.coalesce(extreme.cast(pl.Float64), pl.col("pd").round(2)),
    )


@pytest.mark.parametrize("as_table", ["ibis", "spark"], indirect=True)
def test_any_split_into_ranges_gives_the_same_results(as_table, awkward, monkeypatch):
    monkeypatch.setattr(warehouse, "ROWS_PER_RANGE", 400)
    for found, expected in zip(results(as_table(awkward)), results(awkward), strict=True):
        assert_frame_equal(found, expected, rel_tol=1e-9, abs_tol=1e-12)


def test_ibis_on_postgres(postgres, awkward, monkeypatch):
    import ibis

    monkeypatch.setattr(warehouse, "ROWS_PER_RANGE", 2000)
    copy_to_postgres(postgres, awkward, "book")
    book = ibis.postgres.from_connection(postgres).table("book")
    for found, expected in zip(results(book), results(awkward), strict=True):
        assert_frame_equal(found, expected, rel_tol=1e-9, abs_tol=1e-12)


def test_a_decimal_nan_is_missing_on_postgres(postgres):
    rows = pl.DataFrame({"s": [Decimal(1), Decimal(2)], "y": [0, 1]})
    copy_to_postgres(postgres, rows, "decimals")
    postgres.execute("INSERT INTO decimals VALUES ('NaN', 0)")
    query = gf.to_sql(
        "public.decimals", "s", "y", schema={"s": "numeric", "y": "int8"}, dialect="postgres"
    )
    assert postgres.execute(f"SELECT missing, auc FROM ({query}) AS t").fetchall() == [(1, 1)]


@pytest.mark.parametrize(
    "dialect", ["postgres", "spark", "databricks", "clickhouse", "snowflake", "bigquery", "trino"]
)
def test_each_dialect_is_one_select_with_its_names_quoted(dialect):
    key = 'odd "key"`' if dialect != "bigquery" else "odd key"
    schema = {"pd": "double", "bad": "boolean", key: "date", "w": "decimal(12, 2)"}
    query = gf.to_sql(
        "risk.my loans", "pd", "bad", schema=schema, dialect=dialect, by=key, weight="w"
    )
    (select,) = sqlglot.parse(query, dialect)
    assert select.named_selects == [
        key,
        "positives",
        "negatives",
        "missing",
        "invalid",
        "u",
        "auc",
        "auc_se",
        "gini",
        "gini_se",
    ]
    assert {(table.db, table.name) for table in select.find_all(sqlglot.exp.Table)} == {
        ("risk", "my loans")
    }
    assert "NAN" in query.upper()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"schema": {"pd": "varchar", "bad": "boolean"}}, "no risk order"),
        ({"schema": {"pd": "flaot", "bad": "boolean"}}, "does not know"),
        ({"schema": {"PD": "float", "bad": "boolean"}}, "did you mean 'PD'"),
        ({"dialect": "oracle"}, "dialect must be 'postgres' or"),
    ],
)
def test_bad_requests_are_refused(changes, words):
    request = {"schema": {"pd": "float", "bad": "boolean"}, "dialect": "trino", **changes}
    with pytest.raises(gf.InputError, match=words):
        gf.to_sql("loans", "pd", "bad", **request)
