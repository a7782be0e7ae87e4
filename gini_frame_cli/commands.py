"""What each command does: read, call a table function, print and write."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import duckdb
import polars as pl

import gini_frame as gf
from gini_frame import macros
from gini_frame_cli import page, terminal, writing
from gini_frame_cli.extract import Extract, Request, open_reader
from gini_frame_cli.messages import in_the_commands_terms
from gini_frame_cli.options import PERIODS

FINE, ALARM = 0, 1
_NO_GINI = (
    "No segment has both classes with a score. If a blank label means no default, add "
    "--negative ''."
)
_BAD_INPUT = (
    *(gf.InputError, ImportError, OSError, UnicodeError),
    *(duckdb.Error, pl.exceptions.PolarsError),
)


def run(command: str, options: dict[str, Any]) -> int:
    try:
        return {"report": report, "check": check, "sql": sql, "demo": demo}[command](options)
    except BrokenPipeError:
        raise
    except _BAD_INPUT as error:
        raise click.ClickException(in_the_commands_terms(error)) from error


def report(options: dict[str, Any]) -> int:
    file, output, baseline = options.pop("file"), options.pop("output"), options.pop("baseline")
    request, baseline_table = Request.take_from(options), options.pop("baseline_table")
    with open_reader(request) as reader, terminal.Progress() as progress:
        is_sample = baseline is not None and not _is_number(baseline)
        writing.check_target(output, [file, baseline] if is_sample else [file])
        progress.step(f"reading {file}")
        extract = reader.extract(file)
        options["every"] = _period(options["every"], extract)
        if baseline is not None:
            options["baseline"] = (
                reader.sample(baseline, baseline_table) if is_sample else float(baseline)
            )
        progress.step("counting")
        result = gf.report(extract.rows, **extract.arguments, **options)
        if is_sample and result["baseline_gini"].is_null().all():
            raise gf.InputError(
                f"'{baseline}' gives a Gini for none of the segments",
                "check that it has both classes, and spells the --by values alike",
            )
        if result["gini"].is_null().all():
            extract.notes.append(_NO_GINI)
        progress.step(f"writing {output}")
        settings = {
            "file": file,
            **request.given(),
            **options,
            "baseline": baseline and Path(baseline).name,
        }
        _write_report(output, result, extract, settings)
    terminal.print_report(result, extract.notes)
    return ALARM if "alert" in result.columns and result["alert"].any() else FINE


def check(options: dict[str, Any]) -> int:
    file, output, claimed = options.pop("file"), options.pop("output"), options.pop("claimed")
    request, claimed_table = Request.take_from(options), options.pop("claimed_table")
    _one_score(request.score, "check")
    with open_reader(request) as reader, terminal.Progress() as progress:
        writing.check_target(output, [file, claimed] if claimed else [file])
        progress.step(f"reading {file}")
        extract = reader.extract(file)
        claims = reader.claims(claimed, claimed_table, extract) if claimed else None
        progress.step("checking against the reference")
        result = gf.check(extract.rows, **extract.arguments, claimed=claims, **options)
        writing.write(output, result, lambda: page.check_page(result, file))
    terminal.print_check(result, extract.notes)
    return FINE if result["ok"].all() else ALARM


def sql(options: dict[str, Any]) -> int:
    temporary, uninstall = options.pop("temporary"), options.pop("uninstall")
    if temporary + uninstall + any(options.values()) > 1:
        raise gf.InputError("--temporary and --uninstall take no other option", "give one alone")
    if not any(options.values()):
        script = macros.uninstall_script() if uninstall else macros.script(temporary=temporary)
        click.echo(script.encode())
        return FINE
    for name in ("dialect", "table", "score", "label"):
        if not options[name]:
            raise gf.InputError(f"a portable SELECT needs --{name}", "see gini-frame sql --help")
    types = options.pop("types")
    schema = {column: kind for column, _, kind in (entry.rpartition("=") for entry in types)}
    options["score"] = _one_score(options["score"], "sql")
    options["higher"] = options["higher"][-1] if options["higher"] else "riskier"
    roles = (options[role] for role in ("score", "label", "weight", "frequency"))
    for column in filter(None, [*roles, *options["by"]]):
        if column not in schema:
            raise gf.InputError(
                f"column '{column}' has no type", f"add one, as in --type {column}=int"
            )
    click.echo(gf.to_sql(**options, schema=schema))
    return FINE


def demo(options: dict[str, Any]) -> int:
    writing.check_target(options["output"], [])
    loans = gf.example_loans()
    with duckdb.connect() as con:
        gf.install(con)
        con.register("loans", loans)
        in_duckdb = con.sql("SELECT month, gini(pd, bad) AS duckdb FROM loans GROUP BY month").pl()
    in_polars = loans.group_by("month").agg(polars=gf.gini("pd", "bad"))
    click.echo(
        f"Gini by month of {loans.height:,} synthetic loans. The last months are immature.\n"
    )
    terminal.print_table(in_polars.join(in_duckdb, "month").sort("month"))

    arguments = {
        "score": "pd",
        "label": "bad",
        "higher": "riskier",
        "by": ["product"],
        "time": "month",
    }
    limits: dict[str, Any] = {"every": "quarter", "max_relative_drop": 0.25}
    development = loans.filter(pl.col("month").dt.year() == 2023)
    extract = Extract(loans, arguments, notes=[])
    result = gf.report(loans, **extract.arguments, baseline=development, **limits)
    settings = {"file": "synthetic loans", **arguments, **limits, "baseline": "the loans of 2023"}
    _write_report(options["output"], result, extract, settings)
    click.echo("\nQuarters in which a product's Gini fell by over a quarter from 2023:\n")
    terminal.print_table(terminal.readable(result.filter("alert")))
    return FINE


def _write_report(
    output: Path | None, result: pl.DataFrame, extract: Extract, settings: dict[str, Any]
) -> None:
    writing.write(output, result, lambda: page.report_page(result, extract, settings))


def _period(every: str | None, extract: Extract) -> str:
    """A quarter's loans must not be reported as those of its first month."""
    shortest = extract.shortest_period
    if every and PERIODS.index(every) < PERIODS.index(shortest):
        raise gf.InputError(
            f"time '{extract.arguments['time']}' gives only the {shortest}, not the {every}",
            f"use --every {shortest}",
        )
    return every or max("month", shortest, key=PERIODS.index)


def _one_score(scores: Sequence[str], command: str) -> str:
    if len(scores) > 1:
        raise gf.InputError(f"{command} takes one --score", "run it once for each")
    return scores[0]


def _is_number(text: str) -> bool:
    if re.fullmatch(r"-?\d+(,\d+|(\.\d+)?%)", text):
        raise gf.InputError(f"--baseline cannot be {text}", "write a Gini as 0.45")
    return pl.Series([text]).cast(pl.Float64, strict=False).item() is not None
