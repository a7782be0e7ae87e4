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
_DIRECTION = click.Choice(["riskier", "safer"])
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


def _or_none(kind: click.ParamType[Any]) -> Callable[[object], Any]:
    return lambda text: None if str(text).lower() == "none" else kind(text)


def _column(name: str, help: str, **how: Any) -> Decorator:
    return click.option(name, metavar="COLUMN", help=help, **how)


def _second_file(name: str, help: str, metavar: str = "FILE", **how: Any) -> Decorator:
    return _together(
        click.option(name, metavar=metavar, help=help, **how),
        click.option(f"{name}-table", metavar="NAME", help=f"As --table, for the file of {name}."),
    )


def _label(*, required: bool = True) -> Decorator:
    return _column("--label", "The outcome: 1 or TRUE for a default.", required=required)


def _scored(help: str = "The score.", *, required: bool = True) -> Decorator:
    return _together(
        _column("--score", help, multiple=True, required=required),
        _label(required=required),
        click.option(
            "--higher",
            type=_DIRECTION,
            multiple=True,
            help="What a higher score means; once, or once for each score.  [default: riskier]",
        ),
    )


_segments = _together(
    _column("--by", "A segment column. Repeat it for more.", multiple=True),
    _column("--weight", "A sampling or exposure weight."),
    _column("--frequency", "How many cases a row stands for."),
)
_periods = _together(
    _segments,
    _column("--time", "A date column, to give each period its own rows."),
    click.option(
        "--every",
        type=click.Choice(PERIODS),
        help="The period.  [default: month, or the quarter or year that --time holds]",
    ),
)
_layout = _together(
    _periods,
    click.option("--window", type=int, help="Pool this many periods in each row."),
    click.option(
        "--totals", type=click.Choice(["rollup", "cube"]), help="Add subtotals over --by."
    ),
)
_maturity = _together(
    click.option(
        "--horizon",
        type=int,
        metavar="MONTHS",
        help="How long an outcome takes. Younger rows count as unobserved.",
    ),
    click.option("--as-of", metavar="YYYY-MM-DD", help="The date of the outcomes, for --horizon."),
)
_confidence = _together(
    click.option("--level", default=0.95, show_default=True, help="The confidence level."),
    click.option(
        "--interval",
        type=click.Choice(["auto", "delong"]),
        default="auto",
        show_default=True,
        help="auto holds in thin segments; delong is as pROC prints.",
    ),
)
_bins = click.option("--bins", default=10, show_default=True, help="Bands of equal weight.")
_title = click.option("--title", help="The title of the .html or .xlsx pack.")
_classes = _together(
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
)
_reading = _together(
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


class _Command(click.Command):
    """Runs its namesake in `commands`, which imports the engines."""

    def invoke(self, ctx: click.Context) -> Any:
        return import_module("gini_frame_cli.commands").run(self.name, ctx.params)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="gini-frame")
def cli() -> None:
    """How well a score ranks defaults: exact AUC and Gini by period and segment.

    \b
    Examples:
      gini-frame demo
      gini-frame report loans.csv --score pd --label default --time month -o pack.html
      gini-frame screen loans.csv --label default
      gini-frame check loans.parquet --score pd --label default --time month
      gini-frame sql > gini.sql

    The exit status is 0 if all is well, 1 for a red light or a failed check, 2 for bad input,
    and 3 or more if the command failed or was stopped.
    """


@cli.command(cls=_Command)
@click.argument("file")
@_scored("The score. Repeat it for more.")
@_layout
@_maturity
@_column("--cluster", "The borrower, where one has several rows. Errors then go by borrowers.")
@_column("--challenger", "A second score, to test against the first on the same rows.")
@click.option("--challenger-higher", type=_DIRECTION, help="Needed with --higher safer.")
@_second_file(
    "--baseline",
    "The Gini at development, a table of Ginis by segment, or the development sample.",
    "GINI|FILE",
)
@click.option("--min-gini", type=float, help="A limit on the Gini. Either limit adds lights.")
@click.option(
    "--max-relative-drop", type=float, help="A limit on its fall, as a share of the baseline."
)
@click.option(
    "--alert-level",
    type=_or_none(click.FLOAT),
    default=0.05,
    show_default=True,
    metavar="LEVEL|none",
    help="A breach is red if its p-value is under this, else amber. With none, both are red.",
)
@click.option(
    "--max-missing",
    default=0.5,
    show_default=True,
    help="A segment with a larger share of unscored cases is incomplete, and red.",
)
@click.option(
    "--min-positives",
    default=20,
    show_default=True,
    help="A segment with fewer of either class is thin.",
)
@_confidence
@_classes
@_reading
@_output
@_title
@_column("--feature", "A characteristic for the pack to screen. Repeat it.", multiple=True)
def report() -> None:
    """Gini, its interval, KS and a light for each segment of FILE.

    FILE is delimited text (also .gz), Parquet (also a folder or a quoted glob), a workbook,
    .sas7bdat, .dta or .duckdb. An output in .html or .xlsx is the committee's pack.

    \b
    Examples:
      gini-frame report loans.csv --score pd --label default --time month \\
          --by product --baseline 0.45 --max-relative-drop 0.15 -o pack.html
      gini-frame report book.xlsx --score rating --grades AAA,AA,A,BBB \\
          --label status --positive "charged off"
    """


@cli.command(cls=_Command)
@click.argument("file")
@_column("--score", "Numbers or text. Repeat it for more.", multiple=True, required=True)
@_second_file("--baseline", "The development sample, which gives the bands.", required=True)
@_bins
@_layout
@_reading
@_output
def psi() -> None:
    """Has the population moved? The stability index, which needs no label.

    \b
    Example:
      gini-frame psi loans.csv --score pd --score region --baseline development.csv --time month
    """


@cli.command(cls=_Command)
@click.argument("file")
@_column("--feature", "Repeat it for more.  [default: every other column]", multiple=True)
@_label()
@_second_file("--baseline", "The development sample, which gives the bands and directions.")
@_bins
@_layout
@_maturity
@_confidence
@_classes
@_reading
@_output
def screen() -> None:
    """Which characteristics carry the signal? The strongest comes first.

    \b
    Example:
      gini-frame screen loans.csv --label default --baseline development.csv
    """


@cli.command(cls=_Command)
@click.argument("file")
@_scored()
@click.option(
    "--bins",
    type=_or_none(click.INT),
    default=10,
    show_default=True,
    metavar="COUNT|none",
    help="Bands of equal weight. With none, each score is a band.",
)
@click.option("--edges", metavar="A,B,C", help="Your own cut-offs, each a band's lowest score.")
@_second_file("--edges-from", "The development sample, whose own bands give the edges.")
@_layout
@_maturity
@_classes
@_reading
@_output
def bands() -> None:
    """The decile or grade table. Band 1 is the riskiest.

    \b
    Example:
      gini-frame bands loans.csv --score pd --label default --edges 0.01,0.05,0.2
    """


@cli.command(cls=_Command)
@click.argument("file")
@_scored()
@_periods
@_second_file("--claimed", "Figures to check: the --time and --by columns, and gini, auc or both.")
@click.option(
    "--tolerance",
    type=float,
    help="The largest difference that passes.  [default: 1e-9; for claims, their rounding]",
)
@_classes
@_reading
@_output
def check() -> None:
    """Hold the engines, or claimed figures, to the exact reference.

    \b
    Example:
      gini-frame check loans.parquet --score pd --label default --time month --claimed legacy.csv
    """


@cli.command(cls=_Command)
@click.option("--temporary", is_flag=True, help="Macros for one session, which change no file.")
@click.option("--uninstall", is_flag=True, help="Print the script that removes the macros.")
@click.option("--dialect", type=click.Choice(DIALECTS), help="Print a SELECT for this warehouse.")
@click.option("--table", metavar="NAME", help="The table to select from, such as risk.loans.")
@_scored(required=False)
@_segments
@click.option(
    "--type",
    "types",
    multiple=True,
    metavar="COLUMN=TYPE",
    help="A column's SQL type. Give one for each.",
)
def sql() -> None:
    """Print the DuckDB macros, or with --dialect one portable SELECT.

    \b
    Examples:
      gini-frame sql > gini.sql
      gini-frame sql --dialect postgres --table risk.loans --score pd --label bad --by month \\
          --type "pd=double precision" --type bad=boolean --type month=date
    """


@cli.command(cls=_Command)
@_output
@_title
def demo() -> None:
    """A quarterly review of a synthetic book, in which one product decays.

    \b
    Example:
      gini-frame demo -o pack.html
    """
