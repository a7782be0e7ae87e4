"""Tables for people to read, and progress on standard error."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence

import click
import polars as pl

from gini_frame.results import key_labels

_SHOWN = (
    *("periods", "positives", "negatives", "missing", "gini", "gini_lower", "gini_upper", "ks"),
    *("status", "baseline_gini", "change", "p_value", "alert"),
)


class Progress:
    """Says which step is running once the work has taken a while, and again every so often."""

    QUIET_SECONDS, INTERVAL_SECONDS = 2, 5

    def __init__(self) -> None:
        self._step, self._done = "starting", threading.Event()

    def __enter__(self) -> Progress:
        threading.Thread(target=self._report, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def step(self, name: str) -> None:
        self._step = name

    def _report(self) -> None:
        start, pause = time.monotonic(), self.QUIET_SECONDS
        while not self._done.wait(pause):
            click.echo(f"{self._step} ... {time.monotonic() - start:.0f} s", err=True)
            pause = self.INTERVAL_SECONDS


def readable(report: pl.DataFrame) -> pl.DataFrame:
    """A report's keys as labels, and the columns that a reader looks at first."""
    shown = [name for name in _SHOWN if name in report.columns]
    return report.select(*(label.alias(key) for key, label in key_labels(report).items()), *shown)


def as_text(table: pl.DataFrame, decimals: int = 3) -> list[list[str]]:
    def text(column: str, value: object) -> str:
        if value is None:
            return ""
        if column == "alert":
            return "ALERT" if value else ""
        if isinstance(value, bool):
            return "yes" if value else "NO"
        if isinstance(value, float):
            return "<0.001" if column == "p_value" and value < 0.001 else f"{value:.{decimals}f}"
        return str(value)

    return [list(map(text, table.columns, row)) for row in table.iter_rows()]


def print_table(table: pl.DataFrame, decimals: int = 3) -> None:
    text = pl.DataFrame(
        as_text(table, decimals), dict.fromkeys(table.columns, pl.String), orient="row"
    )
    with pl.Config(
        tbl_formatting="ASCII_BORDERS_ONLY_CONDENSED",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_cell_alignment="RIGHT",
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=200,
    ):
        click.echo(text)


def verdicts(report: pl.DataFrame) -> list[str]:
    """How many segments raised an alert, and how many could not be judged."""
    if "alert" not in report.columns:
        return []
    status, unjudged = report["status"], report["alert"].is_null()
    counts = {
        "too thin to judge": (status == "thin").sum(),
        "without a Gini": report["gini"].null_count(),
        "without a baseline": (unjudged & (status == "ok")).sum(),
    }
    others = (f"{n:,} {what}" for what, n in counts.items() if n or what.startswith("too thin"))
    return [
        f"Alerts: {report['alert'].sum():,} of {report.height:,} segments; {', '.join(others)}."
    ]


def print_report(report: pl.DataFrame, notes: Sequence[str]) -> None:
    print_table(readable(report))
    for line in (*notes, *verdicts(report)):
        click.echo(line)


def print_check(result: pl.DataFrame, notes: Sequence[str]) -> None:
    print_table(result, decimals=9)
    for line in (
        *notes,
        f"{result['ok'].sum():,} of {result.height:,} figures match the reference.",
    ):
        click.echo(line)
