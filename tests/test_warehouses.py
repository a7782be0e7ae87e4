"""What is particular to Spark, Ibis and the portable SQL."""

import polars as pl
import pytest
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
