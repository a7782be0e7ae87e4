"""The commands' options and help. The work is imported only once a command runs."""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]
DIALECTS = (
    *("postgres", "redshift", "duckdb", "spark", "databricks"),
    *("clickhouse", "snowflake", "bigquery", "trino"),
)
PERIODS = ("day", "week", "month", "quarter", "half", "year")
_LEAST_MEMORY = 100_000_000


def _delimiter(text: str) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(text.lower(), text)
    if len(mark) != 1 or mark in '"\r\n':
        raise click.BadParameter("give one character other than a quote, or tab, or space")
    return mark


def _bytes(text: str) -> int:
    size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([MGT])(i?)B?", text, re.IGNORECASE)
    unit = size and (1024 if size[3] else 1000) ** "  MGT".index(size[2].upper())
    if not size or not unit or float(size[1]) * unit < _LEAST_MEMORY:
        raise click.BadParameter("give a size of 100MB or more, such as 500MB or 4GB")
    return int(float(size[1]) * unit)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _columns(*, required: bool) -> Decorator:
    return _together(
        click.option(
            "--score",
            multiple=True,
            required=required,
            metavar="COLUMN",
            help="The score. report takes several: repeat it.",
        ),
        click.option(
            "--label",
            required=required,
            metavar="COLUMN",
            help="The outcome: 1 or TRUE for a default.",
        ),
        click.option(
            "--by", multiple=True, metavar="COLUMN", help="A segment column. Repeat it for more."
        ),
        click.option(
            "--higher",
            type=click.Choice(["riskier", "safer"]),
            multiple=True,
            help="What a higher score means; once, or once for each score.  [default: riskier]",
        ),
        click.option("--weight", metavar="COLUMN", help="A sampling or exposure weight."),
        click.option("--frequency", metavar="COLUMN", help="How many cases a row stands for."),
    )


_reading = _together(
    click.option(
        "--positive",
        multiple=True,
        metavar="TEXT",
        help="A label value that is a default. Repeat it for more.",
    ),
    click.option(
        "--negative",
        multiple=True,
        metavar="TEXT",
        help="A label value that is no default. Values named by neither option are then left out.",
    ),
    click.option(
        "--grades",
        metavar="A,B,C",
        help="A text score's grades: safest first, or riskiest first with --higher safer.",
    ),
    click.option(
        "--missing",
        multiple=True,
        metavar="TEXT",
        help="One more value that means missing, such as NR or -999.",
    ),
    click.option(
        "--table", metavar="NAME", help="The table of a DuckDB file, or the sheet of a workbook."
    ),
    click.option(
        "--encoding", metavar="NAME", help="A text file's encoding if not UTF-8, such as cp1252."
    ),
    click.option(
        "--delimiter",
        type=_delimiter,
        metavar="CHARACTER",
        help="What parts the columns, if not commas, semicolons, tabs, bars or spaces.",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark, where the file leaves it open.",
    ),
    click.option(
        "--date-format",
        metavar="FORMAT",
        help="How dates are written, such as %d/%m/%Y; or excel or sas for day numbers.",
    ),
    click.option(
        "--memory-limit",
        type=_bytes,
        metavar="SIZE",
        help="Spill rows to the temporary folder past this, such as 500MB.  [default: 80% of RAM]",
    ),
)
_output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the result, as .csv, .parquet, .json, .xlsx or .html.",
)


def _run(command: str, options: dict[str, Any]) -> int:
    return int(import_module("gini_frame_cli.commands").run(command, options))


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="gini-frame")
def cli() -> None:
    """How well a score ranks defaults: exact AUC and Gini by period and segment.

    \b
    Examples:
      gini-frame demo
      gini-frame report loans.csv --score pd --label default --time month -o pack.html
      gini-frame check loans.parquet --score pd --label default --by month
      gini-frame sql > gini.sql

    The exit status is 0 if all is well, 1 for an alert or a failed check, 2 for bad input,
    and 3 or more if the command failed or was stopped.
    """


@cli.command()
@click.argument("file")
@_columns(required=True)
@click.option("--time", metavar="COLUMN", help="A date column, to report by period.")
@click.option(
    "--every",
    type=click.Choice(PERIODS),
    help="The period.  [default: month, or the quarter or year that --time holds]",
)
@click.option("--window", type=int, help="Pool this many periods in each row.")
@click.option("--totals", type=click.Choice(["rollup", "cube"]), help="Add subtotals over --by.")
@click.option(
    "--baseline", metavar="GINI|FILE", help="The Gini at development, or the development sample."
)
@click.option("--baseline-table", metavar="NAME", help="As --table, for the baseline's file.")
@click.option(
    "--min-positives",
    default=20,
    show_default=True,
    help="A segment with fewer of either class is thin.",
)
@click.option("--min-gini", type=float, help="Alert under this Gini.")
@click.option(
    "--max-relative-drop",
    type=float,
    help="Alert on a fall by more than this share of the baseline.",
)
@click.option("--level", default=0.95, show_default=True, help="The confidence level.")
@click.option(
    "--interval",
    type=click.Choice(["auto", "delong"]),
    default="auto",
    show_default=True,
    help="auto holds in thin segments; delong is as pROC prints.",
)
@_reading
@_output
def report(**options: Any) -> int:
    """Gini, its interval and KS for each segment of FILE.

    FILE is delimited text (also .gz), Parquet (also a folder or a quoted glob), a workbook,
    .sas7bdat, .dta or .duckdb.

    \b
    Examples:
      gini-frame report loans.csv --score pd --label default --time month \\
          --by product --baseline 0.45 --max-relative-drop 0.15 -o pack.html
      gini-frame report book.xlsx --score rating --grades AAA,AA,A,BBB \\
          --label status --positive "charged off"
    """
    return _run("report", options)


@cli.command()
@click.argument("file")
@_columns(required=True)
@click.option(
    "--claimed", metavar="FILE", help="Figures to check: the --by columns, and gini or auc."
)
@click.option("--claimed-table", metavar="NAME", help="As --table, for the claimed file.")
@click.option(
    "--tolerance",
    type=float,
    help="The largest difference that passes.  [default: 1e-9; for claims 1e-4]",
)
@_reading
@_output
def check(**options: Any) -> int:
    """Hold the engines, or claimed figures, to the exact reference.

    \b
    Example:
      gini-frame check loans.parquet --score pd --label default --by month --claimed legacy.csv
    """
    return _run("check", options)


@cli.command()
@click.option("--temporary", is_flag=True, help="Macros for one session, which change no file.")
@click.option("--uninstall", is_flag=True, help="Print the script that removes the macros.")
@click.option("--dialect", type=click.Choice(DIALECTS), help="Print a SELECT for this warehouse.")
@click.option("--table", metavar="NAME", help="The table to select from, such as risk.loans.")
@_columns(required=False)
@click.option(
    "--type",
    "types",
    multiple=True,
    metavar="COLUMN=TYPE",
    help="A column's SQL type. Give one for each.",
)
def sql(**options: Any) -> int:
    """Print the DuckDB macros, or with --dialect one portable SELECT.

    \b
    Examples:
      gini-frame sql > gini.sql
      gini-frame sql --dialect postgres --table risk.loans --score pd --label bad --by month \\
          --type "pd=double precision" --type bad=boolean --type month=date
    """
    return _run("sql", options)


@cli.command()
@_output
def demo(**options: Any) -> int:
    """Gini by month from both engines, and the alerts, on synthetic loans.

    \b
    Example:
      gini-frame demo -o pack.html
    """
    return _run("demo", options)
