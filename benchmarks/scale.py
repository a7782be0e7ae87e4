"""100 million rows: growth from ten million, exact pair counts, and a memory limit of 1 GB."""

import tempfile
from functools import partial
from pathlib import Path

import duckdb
import polars as pl

import gini_frame as gf
from benchmarks import contenders
from benchmarks.harness import MILLION, database, header, loans, race, ratio, row

ROWS = 100 * MILLION


def growth(folder: Path) -> None:
    times = []
    for rows in (ROWS // 10, ROWS):
        frame = loans(rows)
        frame.write_parquet(folder / "loans.parquet")
        report = partial(gf.report, frame, "s", "y", by="g")
        times.append(
            race({"report": report, ".gini.auc": contenders.in_polars(frame)[".gini.auc"]})
        )
    header("ms", "10M rows", "100M rows", "growth")
    for name, small in times[0].items():
        row([name, small, times[1][name], ratio(times[1][name], small)])


def under_a_limit(folder: Path) -> None:
    path = str(folder / "loans.parquet")
    with duckdb.connect(config={"memory_limit": "1GB", "temp_directory": str(folder)}) as con:
        con.execute("SET enable_progress_bar = false")
        gf.install(con)
        header("ms, 100M rows of Parquet in 1 GB", "gini_by", "report")
        for name, by in {"36 segments": ["g"], "one segment": []}.items():
            field = {
                "gini_by": lambda by=by: con.sql(f"FROM gini_by('{path}', s, y, {by})").pl(),
                "report": lambda by=by: gf.report(con.read_parquet(path), "s", "y", by=by),
            }
            row([name, *race(field, rounds=1, agree=True).values()])


def exactness() -> None:
    """Each of k scores has one positive and one negative: k ties, and k(k - 1)/2 of each other."""
    k = ROWS // 2
    shuffled = pl.int_range(ROWS) * 7_919 % ROWS
    frame = pl.select(s=(shuffled // 2).cast(pl.Float64), y=shuffled % 2 == 1)
    expected = {"concordant": k * (k - 1) // 2, "discordant": k * (k - 1) // 2, "tied": k}
    assert frame.select(gf.pairs("s", "y")).item() == expected
    assert gf.report(frame, "s", "y")["u"].item() == k * k / 2
    with database(frame) as con:
        del frame
        assert con.execute("SELECT u FROM gini_by('t', s, y)").fetchall() == [(k * k / 2,)]
        # The macro is slow on balanced classes, so here only every tenth negative has a positive.
        m = ROWS // 11 + 1
        k = 10 * m
        con.execute(f"""
            CREATE OR REPLACE TABLE t AS
            SELECT if(i < {k}, i, 10 * (i - {k}))::DOUBLE AS s, i >= {k} AS y
            FROM (SELECT range * 7919 % {k + m} AS i FROM range({k + m}))
        """)
        below = 10 * m * (m - 1) // 2
        expected = {"concordant": below, "discordant": m * k - below - m, "tied": m}
        assert con.execute("SELECT gini_pairs(s, y) FROM t").fetchall() == [(expected,)]
    print("Pair counts equal their closed forms in Polars, report, gini_by and gini_pairs.")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))
        print()
        under_a_limit(Path(folder))
    print()
    exactness()
