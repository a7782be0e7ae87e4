"""The command: files as people save them in, whole and harmless files out."""

import csv
import gzip
import json
import os
import re
import shutil
import subprocess
import sys

import duckdb
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from servers import need

import gini_frame as gf
import gini_frame_cli

COLUMNS = ["--score", "pd", "--label", "default", "--time", "month", "--by", "region"]
REGIONS = {"North": "NA", "South": "007", "East": "Île-de-France", "West": "東京"}


@pytest.fixture
def run(monkeypatch, capfd, tmp_path):
    """Runs the command in a scratch folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["gini-frame", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            gini_frame_cli.main()
        out, err = capfd.readouterr()
        return stop.value.code, out, re.sub(r".* \.\.\. \d+ s\n", "", err)

    return command


@pytest.fixture(scope="module")
def book(loans):
    return loans.filter(pl.col("loan_id") % 5 == 0).select(
        pl.col("region").replace(REGIONS),
        pl.col("pd").round(4),
        month="opened",
        default=pl.col("bad").cast(pl.Int8),
    )


@pytest.fixture
def same_result(run, book):
    def check(file, *options):
        status, _, errors = run(
            "report", file, *COLUMNS, "--every", "year", *options, "-o", "out.parquet"
        )
        assert (status, errors) == (0, "")
        expected = gf.report(book, "pd", "default", time="month", every="year", by="region")
        assert_frame_equal(pl.read_parquet("out.parquet"), expected)

    return check


@pytest.fixture
def refused(run):
    def check(*arguments, says):
        status, _, errors = run(*arguments)
        assert (status, errors.count("\n")) == (2, 1)
        assert says in errors

    return check


def dated(book, spelling):
    return book.with_columns(pl.col("month").dt.to_string(spelling)).write_csv()


SAVED = {
    "clean": lambda book: book.write_csv(),
    "semicolons": lambda book: book.write_csv(separator=";", decimal_comma=True),
    "tabs": lambda book: book.write_csv(separator="\t"),
    "bom-crlf": lambda book: "\ufeff" + book.write_csv(line_terminator="\r\n"),
    "title": lambda book: "Loans; as of May, 2025\n\n" + book.write_csv(),
    "blank-rows": lambda book: book.write_csv().replace("\n", "\n\n,,,\n,-,,--\n", 3) + "\n\n",
    "mixed-line-ends": lambda book: book.write_csv().replace("\n", "\r\n  \n", 5),
    "header": lambda book: book.rename({"pd": " PD ", "default": "Default"}).write_csv(),
    "padding": lambda book: book.write_csv().replace(",", " , "),
    "true-false": lambda book: book.cast({"default": bool}).write_csv().replace("true", "TRUE"),
    "na": lambda book: book.write_csv(null_value="NA"),
    "excel-na": lambda book: book.write_csv(null_value="#N/A"),
    "percent": lambda book: book.with_columns(
        pl.format("{}%", (pl.col("pd") * 100).round(2))
    ).write_csv(),
    "day-first": lambda book: dated(book, "%d.%m.%Y"),
    "month-first": lambda book: dated(book, "%-m/%-d/%Y 0:00"),
    "month-names": lambda book: dated(book, "%d-%b-%y"),
    "yyyymm": lambda book: dated(book, "%Y%m"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_csv_as_people_save_it(same_result, book, tmp_path, way):
    (tmp_path / "in.csv").write_bytes(SAVED[way](book).encode())
    same_result("in.csv")


def test_other_kinds_of_file(same_result, book, tmp_path):
    (tmp_path / "in.tsv.gz").write_bytes(gzip.compress(book.write_csv(separator="\t").encode()))
    book.write_parquet(odd := tmp_path / 'it\'s "[1]".parquet')
    book.write_parquet(tmp_path / "parts", partition_by="region")
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("loans")
    for row in (["Loan extract"], [], book.columns, *book.rows()):
        sheet.append(row)
    workbook.save(tmp_path / "in.xlsx")
    for file in ("in.tsv.gz", odd, "parts", "parts/*/*.parquet", "in.xlsx"):
        same_result(file)


def test_a_duckdb_file_is_left_alone(same_result, refused, book, tmp_path):
    with duckdb.connect(tmp_path / "in.duckdb") as con:
        con.execute('CREATE TABLE "my ""loans" AS FROM book; CREATE TABLE other AS SELECT 1')
    stored = (tmp_path / "in.duckdb").read_bytes()
    refused("report", "in.duckdb", *COLUMNS, says="name one with --table")
    same_result("in.duckdb", "--table", 'my "loans')
    assert (tmp_path / "in.duckdb").read_bytes() == stored


def test_another_encoding_needs_its_name(same_result, refused, book, tmp_path):
    (tmp_path / "in.csv").write_bytes(book.write_csv().encode("utf-16"))
    refused("report", "in.csv", *COLUMNS, says="--encoding")
    same_result("in.csv", "--encoding", "utf-16")
    late = "region,pd,month,default\n" + "a,0.1,2024-01-01,0\n" * 5000 + "é,0.2,2024-01-01,1\n"
    (tmp_path / "late.csv").write_bytes(late.encode("cp1252"))
    refused("report", "late.csv", *COLUMNS, says="--encoding")


def test_day_and_month_are_never_guessed(run, refused, tmp_path):
    (tmp_path / "in.csv").write_text(
        "region,pd,month,default\na,0.1,01/02/2024,0\na,0.2,01/02/2024,1\n"
    )
    refused("report", "in.csv", *COLUMNS, says="--date-format")
    assert "2024-02-01" in run("report", "in.csv", *COLUMNS, "--date-format", "%d/%m/%Y")[1]


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("s;y\n1.250;0\n950;1\n", "--decimal"),
        ("s,y\n10%,0\n20,1\n", "mixes percentages"),
        ("s,y\n0.1,0\nabc,1\n", "column 's' holds 'abc'"),
        ("s,y\n0.1,0\n0.2,2\n", "holds '0', '2', not just 0 and 1"),
        ("s,y\n0.1,0\n0,2,1\n", "line 3 of 'in.csv' has more cells"),
        ("s,y,S,s\n1,0,1,1\n", "3 columns called 's'"),
        ("score,y\n1,0\n", "no column 's'"),
        ("s,y\n", "no rows"),
        ("", "no column"),
    ],
)
def test_bad_files_get_one_clear_line(refused, tmp_path, rows, says):
    (tmp_path / "in.csv").write_text(rows)
    refused("report", "in.csv", "--score", "s", "--label", "y", says=says)


def test_segments_that_look_alike_are_pointed_out(run, tmp_path):
    (tmp_path / "in.csv").write_text("s,y,k\n1,0,card\n2,1,CARD\n")
    assert "has 'CARD' and 'card'" in run("report", "in.csv", "--score=s", "--label=y", "--by=k")[1]


def test_bad_arguments_get_one_clear_line(refused):
    refused("report", "absent.csv", *COLUMNS, says="found no file")
    refused("report", "absent.csv", says="Missing option '--score'")


def test_text_labels_and_grades(run, refused, tmp_path):
    (tmp_path / "in.csv").write_text(
        "rating,status\nAAA,paid\nAA,Bad\nA,paid\nBBB,bad\nA,current\n"
    )
    command = ["report", "in.csv", "--score", "rating", "--label", "status", "--positive", "bad"]
    refused(*command, "--negative", "paid", says="--grades")
    refused(*command, "--grades", "AAA,AA,A", says="holds 'BBB'")
    command += ["--grades", "AAA,AA,A,BBB"]
    refused(*command, says="'bad', 'current', 'paid'")
    _, out, _ = run(*command, "--negative", "paid", "-o", "out.json")
    assert "neither --positive nor --negative: current" in out
    assert pl.read_json("out.json").select("missing", "gini").row(0) == (1, 0.5)


def test_named_values_are_not_missing_and_others_can_be(run, refused, tmp_path):
    (tmp_path / "in.csv").write_text("s,y\n1,None\n2,\n3,90+\n4,30\n5,90+\n9999,30\n")
    command = ["report", "in.csv", "--score=s", "--label=y", "--missing=9999", "--negative=None"]
    run(*command, "--negative=", "--negative=30", "--positive=90+", "-o", "out.json")
    assert pl.read_json("out.json").select("negatives", "missing", "u").row(0) == (3, 1, 5)
    refused(*command, "--positive=90", says="check the spelling")


def test_a_zoned_time_keeps_its_month(run):
    midnight = pl.datetime(2024, 2, 1, time_zone="Asia/Tokyo")
    pl.DataFrame({"s": [1, 2], "y": [0, 1]}).with_columns(t=midnight).write_parquet("in.parquet")
    out = run("report", "in.parquet", "--score=s", "--label=y", "--time=t")[1]
    assert "2024-02-01" in out
    assert "Asia/Tokyo" in out


def test_the_baseline_has_its_own_table(run, refused, book):
    with duckdb.connect("in.duckdb") as con:
        con.execute("CREATE TABLE now AS FROM book; CREATE TABLE dev AS FROM book LIMIT 600")
        con.execute("CREATE TABLE other AS SELECT * REPLACE ('x' AS region) FROM book")
    command = ["report", "in.duckdb", "--table=now", *COLUMNS, "--baseline=in.duckdb"]
    refused(*command, says="name one with --baseline-table")
    refused(*command, "--baseline-table=other", says="none of the segments")
    run(*command, "--baseline-table=dev", "-o", "out.parquet")
    expected = gf.report(book.head(600), "pd", "default", by="region")["gini"].to_list()
    assert pl.read_parquet("out.parquet")["baseline_gini"][:4].to_list() == pytest.approx(expected)


def test_alerts_set_the_status_and_thin_segments_are_counted(run, loans):
    loans.write_parquet("now.parquet")
    loans.head(2000).write_csv("then.csv")
    command = ["report", "now.parquet", "--score", "pd", "--label", "bad", "--by", "product"]
    status, out, _ = run(*command, "--baseline", "then.csv", "--max-relative-drop", 0.9)
    assert (status, out.splitlines()[-1]) == (0, "Alerts: 0 of 4 segments; 1 too thin to judge.")
    status, out, _ = run(*command, "--min-gini", 0.9)
    assert (status, out.count("ALERT")) == (1, 3)


def test_check_with_claims(run, loans):
    loans.write_parquet("in.parquet")
    command = ["check", "in.parquet", "--score", "grade", "--label", "bad", "--by", "month"]
    command += ["--grades", "A,B,C,D,E,F,G"]
    assert run(*command)[0] == 0
    claims = gf.report(loans, "grade", "bad", by="month").select(
        Month=pl.col("month").dt.to_string("%b %Y"), AUC="auc"
    )
    claims.write_csv("legacy.csv", separator=";", decimal_comma=True)
    assert run(*command, "--claimed", "legacy.csv")[0] == 0
    claims.rename({"AUC": "Gini"}).write_csv("legacy.csv")
    status, out, _ = run(*command, "--claimed", "legacy.csv", "-o", "check.html")
    assert (status, out.count("AUC reported as Gini")) == (1, 33)


def test_output_is_whole_or_absent_and_never_the_input(refused, book, tmp_path, monkeypatch):
    book.write_csv("in.csv")
    (tmp_path / "link.csv").symlink_to("in.csv")
    refused("report", "in.csv", *COLUMNS, "-o", "link.csv", says="part of the input")

    def fill_the_disk(table, path):
        path.write_text("half")
        raise OSError("No space left on device")

    (tmp_path / "out.json").write_text("last month")
    monkeypatch.setattr(pl.DataFrame, "write_json", fill_the_disk)
    refused("report", "in.csv", *COLUMNS, "-o", "out.json", says="No space left")
    assert (tmp_path / "out.json").read_text() == "last month"
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "link.csv", "out.json"}


@pytest.fixture
def hostile(book, run):
    names = {"NA": "<b>x</b>", "007": "=1+1"}
    book.with_columns(pl.col("region").replace(names)).rename({"region": "=a\"b'"}).write_csv(
        "in.csv"
    )
    return lambda output: run(
        "report",
        "in.csv",
        *COLUMNS[:-1],
        "=a\"b'",
        "--min-gini",
        0.9,
        "--min-positives",
        2,
        "-o",
        output,
    )


def test_text_stays_text_in_spreadsheets(hostile):
    hostile("out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active["B"]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {"=1+1", "=a\"b'"} <= {cell.value for cell in cells}
    hostile("out.csv")
    with open("out.csv", encoding="utf-8", newline="") as file:
        assert {"'=1+1", "'=a\"b'"} <= {row[1] for row in csv.reader(file)}


def test_the_page_in_a_browser(hostile, tmp_path):
    need(browser := shutil.which("chromium"), "chromium")
    hostile("out.html")
    page = (tmp_path / "out.html").read_text("utf-8")
    assert not re.search(r"<script|<link|https?:", page)
    probe = """<script>onload = () => { document.title = JSON.stringify([
        [...document.images].map(image => image.naturalWidth > 200),
        [...document.querySelectorAll('h2')].map(heading => heading.textContent),
        document.querySelectorAll('td b').length]) }</script>"""
    (tmp_path / "probe.html").write_text(page + probe, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += [f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    dom = subprocess.run(
        [browser, *flags, (tmp_path / "probe.html").as_uri()],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    headings = [
        "Alerts",
        "Over time",
        "ROC and CAP of pd",
        "All segments",
        "Rows left out",
        "Method",
    ]
    assert json.loads(re.search("<title>(.*)</title>", dom)[1]) == [[True] * 4, headings, 0]
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in dom


def test_sql_prints_what_runs(run):
    con = duckdb.connect()
    con.execute(run("sql")[1]).fetchall()
    con.execute("CREATE TABLE t AS FROM (VALUES (1, 0), (2, 1), (3, 0), (4, 1)) AS t(s, y)")
    assert con.sql("SELECT gini(s, y) FROM t").fetchall() == [(0.5,)]
    options = ["--table", "t", "--score", "s", "--label", "y", "--type", "s=int", "--type", "y=int"]
    assert con.sql(run("sql", "--dialect", "postgres", *options)[1]).pl()["gini"].item() == 0.5


def test_demo_shows_both_engines_and_finds_the_decay(run):
    status, out, _ = run("demo")
    months, _, alerts = out.partition("Quarters")
    figures = re.findall(r"\d{4}-\d\d-01 +(\S+) +(\d\S+) \|", months)
    assert (status, len(figures)) == (0, 33)
    assert all(polars == duck for polars, duck in figures)
    assert alerts.count("personal") >= 3


def test_help_imports_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "gini_frame_cli", "report", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Examples" in result.stdout
    assert "click" in result.stderr
    assert not re.search("polars|duckdb|pyarrow|narwhals", result.stderr)
