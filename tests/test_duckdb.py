"""What is particular to the macros."""

from pathlib import Path

import duckdb
import polars as pl
import pytest
from doors import TableMacro, load
from polars.testing import assert_frame_equal

import gini_frame as gf

AGGREGATES = [name for name in vars(gf.GiniNamespace) if not name.startswith("_")]
PUBLIC = {"gini_by", "gini_curve"} | {f"gini_{name}".removesuffix("_gini") for name in AGGREGATES}
QUERY = "SELECT gini(s, y) FROM (VALUES (1, 0), (2, 1), (3, 0), (4, 1)) AS t(s, y)"
CALLS = [
    *(f"gini_{name}(pd, bad)" for name in ("u", "auc", "ks", "normalized")),
    *("gini_pairs(pd, bad).concordant", "gini_summary(points, bad).gini_upper + 1"),
    *("gini_compare(pd, bad, challenger).p_value", "gini_drop_test(pd, bad, 0.5).p_value"),
    *("gini_u_test(pd, bad).z", "gini_capture(pd, bad, 0.1)", "gini_partial_auc(pd, bad, 0.1)"),
]


def described(con):
    rows = con.sql("SELECT function_name FROM duckdb_functions() WHERE len(comment) > 20")
    return {name for (name,) in rows.fetchall()}


def test_the_files_run_as_they_are():
    con = duckdb.connect()
    for path in sorted(Path(__file__).parents[1].glob("sql/*.sql")):
        con.execute(path.read_text("utf-8")).fetchall()
    assert con.sql(QUERY).fetchall() == [(0.5,)]
    assert described(con) == PUBLIC


def test_install_repeats_and_leaves_the_file_alone(tmp_path):
    path = tmp_path / "warehouse.duckdb"
    duckdb.connect(path).close()
    stored = path.read_bytes()
    for read_only in (True, False):
        with duckdb.connect(path, read_only=read_only) as con:
            gf.install(con)
            gf.install(con)
            assert con.sql(QUERY).fetchall() == [(0.5,)]
            assert described(con) == PUBLIC
    assert path.read_bytes() == stored


def test_persisted_macros_work_without_the_package(tmp_path, loans):
    queries = [
        *(f"SELECT {call} FROM loans" for call in CALLS),
        "SELECT gini FROM gini_by(loans, pd, bad)",
        "SELECT sum(tpr) FROM gini_curve(loans, pd, bad)",
    ]
    with duckdb.connect(tmp_path / "warehouse.duckdb") as con:
        load(con, loans)
        gf.install(con)
        expected = [con.sql(query).fetchall()[0][0] for query in queries]
        gf.install(con, persist=True)
        gf.install(con, persist=True)
        con.execute("CREATE TABLE t AS FROM (VALUES (1, 0), (2, 1), (3, 0), (4, 1)) AS t(s, y)")
    with duckdb.connect(tmp_path / "warehouse.duckdb", read_only=True) as con:
        assert con.sql(QUERY).fetchall() == [(0.5,)]
        assert con.sql("SELECT gini_summary(s, y).gini FROM t").fetchall() == [(0.5,)]
        assert con.sql("SELECT gini FROM gini_by(t, s, y)").fetchall() == [(0.5,)]
        assert [con.sql(query).fetchall()[0][0] for query in queries] == pytest.approx(expected)
        assert described(con) == PUBLIC


def test_a_report_hides_no_stored_macro(tmp_path, loans):
    """Macros that another version has stored call their own helpers, not this version's."""
    with duckdb.connect(tmp_path / "warehouse.duckdb") as con:
        con.execute("CREATE MACRO _gini_ratio(x) AS 2 * x; CREATE MACRO gini(x) AS _gini_ratio(x)")
        gf.report(load(con, loans), "pd", "bad")
        assert con.sql("SELECT gini(21)").fetchall() == [(42,)]


def test_a_report_needs_no_install_and_leaves_nothing_in_the_database(tmp_path, loans):
    with duckdb.connect(tmp_path / "warehouse.duckdb") as con:
        load(con, loans)
    with duckdb.connect(tmp_path / "warehouse.duckdb", read_only=True) as con:
        found = gf.report(con.table("loans"), "grade", "bad", by="grade")
        assert con.sql("SELECT view_name FROM duckdb_views() WHERE NOT internal").fetchall() == []
    assert_frame_equal(found, gf.report(loans, "grade", "bad", by="grade"))


@pytest.mark.parametrize("totals", ["rollup", "cube"])
@pytest.mark.parametrize("score", ["pd", "points"])
def test_rollup_cube_and_having(con, loans, totals, score):
    load(con, loans)
    found = con.sql(f"""
        SELECT product, region, grouping(product, region) AS grouping, gini({score}, bad) AS gini
        FROM loans GROUP BY {totals} (product, region) HAVING gini_ks({score}, bad) > 0.38
    """).pl()
    expected = gf.report(loans, score, "bad", by=["product", "region"], totals=totals).filter(
        pl.col("ks") > 0.38
    )
    assert 0 < found.height < 25
    assert_frame_equal(
        found, expected.select(found.columns), check_row_order=False, check_dtypes=False
    )


@pytest.mark.parametrize("call", CALLS)
def test_every_aggregate_works_in_having_directly_and_by_alias(con, loans, call):
    load(con, loans)
    query = f"SELECT {call} AS x FROM loans GROUP BY product HAVING {call} > 0 AND x > 0"
    assert len(con.sql(query).fetchall()) == 4


@pytest.mark.parametrize("call", CALLS)
def test_an_option_may_be_a_subquery(con, loans, call):
    load(con, loans.gather_every(20))
    plain = ", higher := 'safer', frequency := 2)"
    queried = ", higher := (SELECT 'safer'), frequency := (SELECT 2))"
    calls = ", ".join(call.replace(")", options) for options in (plain, queried))
    ((expected, found),) = con.sql(f"SELECT {calls} FROM loans").fetchall()
    assert found == pytest.approx(expected)


@pytest.mark.parametrize(("score", "expected"), [("NULL", "None"), ("0.5", "0.0"), ("1", "0.0")])
def test_a_literal_is_a_score(con, loans, score, expected):
    load(con, loans)
    calls = [f"gini({score}, bad)", f"gini_compare({score}, bad, pd).gini"]
    (row,) = con.sql(f"SELECT {', '.join(calls)} FROM loans").fetchall()
    assert list(map(repr, row)) == [expected] * 2


def test_nan_that_parquet_statistics_hide_is_missing(con, tmp_path):
    nan, path = float("nan"), tmp_path / "loans.parquet"
    rows = [(0.1, 0.0, 1.0), (0.3, 1.0, 1.0), (nan, 0.0, 1.0), (0.9, nan, 1.0), (0.9, 0.0, nan)]
    pl.DataFrame(rows, ["s", "y", "w"], orient="row").write_parquet(path, use_pyarrow=True)
    expected = [(3, 1.0)]
    assert (
        con.sql(f"SELECT missing, auc FROM gini_by('{path}', s, y, weight := w)").fetchall()
        == expected
    )
    summaries = f"SELECT gini_summary(s, y, weight := w) AS x FROM '{path}'"
    assert con.sql(f"SELECT x.missing, x.auc FROM ({summaries})").fetchall() == expected
    curve = gf.curve(con.read_parquet(str(path)), "s", "y", weight="w")
    assert curve["threshold"].to_list() == [None, 0.3, 0.1]


def test_expressions_and_a_cte_as_arguments(con, loans):
    load(con, loans)
    expected = loans.filter(product="card").select(gf.gini("pd", "bad")).item()
    for query in (
        "SELECT gini(if(product = 'card', -pd, NULL), bad = true, higher := 'safer') FROM loans",
        "WITH t AS (FROM loans WHERE product = 'card') SELECT gini FROM gini_by(t, ln(pd), bad)",
    ):
        assert con.sql(query).fetchall() == [(pytest.approx(expected),)]


@pytest.mark.parametrize("options", [{}, {"higher": "safer", "weight": "exposure"}])
@pytest.mark.parametrize("score", ["pd", "grade"])
def test_gini_curve_equals_curve(con, loans, score, options):
    found = TableMacro(con).figures(
        loans, score, "bad", by=["month"], macro="gini_curve", **options
    )
    expected = gf.curve(loans, score, "bad", by="month", max_points=None, **options)
    assert_frame_equal(
        found.cast({"threshold": pl.String}), expected.cast({"threshold": pl.String})
    )


@pytest.mark.parametrize(("macro", "key"), [("gini_by", "gini"), ("gini_curve", "lift")])
def test_a_segment_named_like_a_result_is_refused(con, loans, macro, key):
    with pytest.raises(duckdb.Error, match=f'RENAME \\("{key}" AS'):
        TableMacro(con).figures(loans.rename({"product": key}), "pd", "bad", by=[key], macro=macro)


@pytest.mark.parametrize("sample", ["USING SAMPLE 4000 ROWS", "WHERE random() < 0.5"])
def test_a_source_that_changes_between_reads_gives_no_wrong_figure(con, loans, sample):
    """DuckDB 1.4 reads such a source just once; later versions read it again, and are refused."""
    load(con, loans.with_columns(bad=pl.col("pd") > 0.1))
    try:
        outcome = set(gf.report(con.sql(f"FROM loans {sample}"), "pd", "bad", by="month")["gini"])
    except duckdb.InvalidInputException as error:
        outcome = str(error)
    assert outcome == {1} or "store it in a table first" in outcome


def test_a_bad_value_inside_a_transaction_keeps_its_message():
    con = duckdb.connect()
    con.execute("CREATE TABLE t AS SELECT 1 AS s, 2 AS y; BEGIN")
    with pytest.raises((gf.InputError, duckdb.InvalidInputException), match="must be 0 or 1"):
        gf.report(con.table("t"), "s", "y")


def test_intervals_as_scores_and_keys(con, loans):
    rows = loans.select(
        "bad", age=pl.duration(days="points"), term=pl.duration(days=pl.col("loan_id") % 2)
    )
    for function in (gf.report, gf.curve, gf.check):
        found, expected = (function(t, "age", "bad", by="term") for t in (load(con, rows), rows))
        assert_frame_equal(found, expected)


def test_a_misspelt_segment_is_an_error(con, loans):
    with pytest.raises(duckdb.Error, match="prodcut"):
        TableMacro(con).figures(loans, "pd", "bad", by=["prodcut"])


def test_under_a_memory_limit_the_aggregate_fails_cleanly_and_gini_by_spills(tmp_path):
    rows = 12_000_000
    con = duckdb.connect(
        config={"memory_limit": "150MB", "threads": 2, "temp_directory": str(tmp_path)}
    )
    gf.install(con)
    con.execute(
        f"CREATE VIEW big AS SELECT i::DOUBLE AS s, i % 20 = 19 AS y FROM range({rows}) AS t(i)"
    )
    with pytest.raises(duckdb.OutOfMemoryException):
        con.sql("SELECT gini(s, y) FROM big").fetchall()
    positives = rows // 20
    assert con.sql("SELECT u FROM gini_by(big, s, y)").fetchall() == [
        (19 * positives * (positives + 1) / 2,)
    ]
