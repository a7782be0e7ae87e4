"""What each command does: read, call a table function, print and write."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import click
import duckdb
import polars as pl

import gini_frame as gf
from gini_frame import macros
from gini_frame.extras import require
from gini_frame_cli import figures, terminal, writing
from gini_frame_cli.extract import Extract, one_or_several
from gini_frame_cli.job import Job, start
from gini_frame_cli.messages import in_the_commands_terms
from gini_frame_cli.source import NotFoundError, Wanted, identifier

FINE, ALARM = 0, 1
_BACKWARDS = "A negative Gini means that the score ranks backwards. For points, add --higher safer."
_NO_GINI = (
    "No segment has both classes with a score. If a blank label means no default, add "
    "--negative ''."
)
_BAD_INPUT = (
    *(gf.InputError, ImportError, OSError, UnicodeError),
    *(duckdb.Error, pl.exceptions.PolarsError),
)
_LEAST_TOLERANCE, _MOST_TOLERANCE, _FLOAT_ERROR = 1e-4, 0.005, 1e-12


def run(name: str, options: dict[str, Any]) -> int:
    commands = (report, psi, screen, bands, check, sql, demo)
    try:
        return next(command for command in commands if command.__name__ == name)(options)
    except BrokenPipeError:
        raise
    except _BAD_INPUT as error:
        raise click.ClickException(in_the_commands_terms(error)) from error


def report(options: dict[str, Any]) -> int:
    title, is_pack = options.pop("title"), writing.is_pack(options["output"])
    _check_pack(options["output"], title, options["feature"])
    if (gini := _gini(options["baseline"] or "")) is not None:
        options["baseline"] = None
    with start(options, "baseline") as job:
        extract, baseline = _with_baseline(job)
        arguments = job.arguments(extract)
        arguments["baseline"] = gini if baseline is None else baseline
        if is_pack:
            pack = gf.pack(
                extract.rows,
                **arguments,
                title=title or "Model monitoring pack",
                features=extract.features or None,
                notes=job.reader.notes,
                settings=_settings(job),
            )
        result = pack.report if is_pack else gf.report(extract.rows, **arguments)
        if job.second:
            job.check_matched(result["baseline_gini"])
        if "light" in result.columns and not options["higher"]:
            _check_direction(result, extract, arguments)
        job.progress.step(f"writing {job.output}")
        if is_pack and job.output:
            pack.save(job.output)
        else:
            writing.write(job.output, result, "", [])
    is_blank = result["gini"].is_null().all() and (result["status"] != "immature").any()
    is_backwards = bool((result["gini_upper"] < 0).any()) and not options["higher"]
    hints = [_NO_GINI] * is_blank + [_BACKWARDS] * is_backwards
    terminal.print_report(job.named(result), job.reader.notes + hints)
    return ALARM if "alert" in result.columns and result["alert"].any() else FINE


def _check_pack(output: Path | None, *extras: object) -> None:
    if any(extras) and not writing.is_pack(output):
        raise gf.InputError("--title and --feature are for the pack", "add -o pack.html")
    if output and output.suffix.lower() == ".html":
        require("vl_convert", extra="plot")


def _gini(baseline: str) -> float | None:
    """None for a file's name."""
    if re.fullmatch(r"-?\d+(,\d+|(\.\d+)?%)", baseline):
        raise gf.InputError(f"--baseline cannot be {baseline}", "write a Gini as 0.45")
    return float(baseline) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)(e-?\d+)?", baseline) else None


def _with_baseline(job: Job) -> tuple[Extract, Any]:
    """A file without a sample's columns may be a table of figures."""
    extract = job.read()
    try:
        return job.sample(extract)
    except NotFoundError:
        if found := figures.read(job.second_reader.but(time=None), str(job.second), extract):
            return extract, found.rows
        raise


def _settings(job: Job) -> dict[str, object]:
    """What the pack cannot know: the files, and how they were read."""
    request = job.reader.request
    told = ("table", "positive", "negative", "grades", "missing", "decimal", "date_format")
    files = {"file": job.file, "baseline file": job.second}
    return {name: Path(file) for name, file in files.items() if file} | {
        name: getattr(request, name) for name in told if getattr(request, name)
    }


def _check_direction(result: pl.DataFrame, extract: Extract, arguments: dict[str, Any]) -> None:
    """Without --higher or a sample to go by, points would pass for a model that has failed."""
    baseline = arguments["baseline"]
    if arguments["label"] in getattr(baseline, "columns", ()) or not (result["gini"] < 0).any():
        return
    own = {n: arguments[n] for n in ("score", "label", "weight", "frequency") if n in arguments}
    own["score"] = own["score"] if isinstance(own["score"], list) else [own["score"]]
    whole = gf.report(extract.rows, **own, level=0.9999).filter(pl.col("gini_upper") < 0)
    for score, gini in whole.select("score", "gini").iter_rows():
        raise gf.InputError(
            f"the Gini of '{score}' is negative, {gini:.3f}, so the score points the other way",
            "add --higher safer, or --higher riskier to judge it as it is",
        )


def psi(options: dict[str, Any]) -> int:
    options["feature"] = options.pop("score")  # Which may be text.
    with start(options, "baseline") as job:
        extract, sample = job.sample(job.read())
        scores = one_or_several(extract.features)
        result = gf.psi(extract.rows, scores, baseline=sample, **job.arguments(extract))
        job.check_matched(result["psi"])
        job.finish(result, "Population stability")
    return FINE


def screen(options: dict[str, Any]) -> int:
    wanted = Wanted((), takes_the_rest=not options["feature"])
    with start(options, "baseline") as job:
        extract, sample = job.sample(job.read(wanted), wanted)
        if not extract.features:
            raise gf.InputError(f"'{job.file}' has no other column", "name one with --feature")
        arguments = job.arguments(extract)
        result = gf.screen(extract.rows, extract.features, baseline=sample, **arguments)
        job.finish(result, "Characteristics")
    return FINE


def bands(options: dict[str, Any]) -> int:
    score, edges = _one("score", options["score"]), options.pop("edges")
    with start(options, "edges_from") as job:
        job = replace(job, second_reader=job.second_reader.but(by=()))
        extract, sample = job.sample(job.read())
        if edges is not None:
            edges = [edge.strip() for edge in edges.split(",")]
            edges = edges if extract.kind(score) == "enum" else list(map(_edge, edges))
        result = gf.bands(extract.rows, edges=edges, edges_from=sample, **job.arguments(extract))
        job.finish(result, "Bands")
    return FINE


def _edge(text: str) -> Decimal:
    try:
        return Decimal(text.replace("%", "e-2"))
    except InvalidOperation:
        raise gf.InputError(
            f"--edges holds '{text}'", "write numbers, as in 0.01,0.05,0.2"
        ) from None


def check(options: dict[str, Any]) -> int:
    _one("score", options["score"])
    with start(options, "claimed") as job:
        extract = job.read()
        result = (
            _check_claims(job, job.second, extract)
            if job.second
            else gf.check(extract.rows, **job.arguments(extract))
        )
        job.finish(result, "Gini check", _tally(result["ok"]))
    return FINE if result["ok"].all() else ALARM


def _tally(ok: pl.Series) -> str:
    return f"{ok.sum():,} of {len(ok):,} figures match the reference."


def _check_claims(job: Job, file: str, extract: Extract) -> pl.DataFrame:
    """Only the file knows that 0.320 has three decimals, so each metric is given its tolerance."""
    if not (claims := figures.read(job.second_reader, file, extract)):
        raise gf.InputError(f"'{file}' has no column gini or auc", "head its figures so")
    arguments, parts = job.arguments(extract, claims.shortest_period), []
    keys = job.reader.request.columns("time", "by")
    given, segments = arguments.pop("tolerance"), claims.rows.filter("grouping = 0")
    if totals := len(claims.rows) - len(segments):
        job.reader.notes.append(f"Claims of totals are not checked: {totals:,} left out.")
    for metric, decimals in claims.decimals.items():
        rounding = min(max(0.5 / 10**decimals, _LEAST_TOLERANCE), _MOST_TOLERANCE) + _FLOAT_ERROR
        claimed = segments.project(", ".join(map(identifier, [*keys, metric])))
        tolerance = rounding if given is None else given
        parts.append(gf.check(extract.rows, **arguments, claimed=claimed, tolerance=tolerance))
    return pl.concat(parts)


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
    options["score"] = _one("score", options["score"])
    options["higher"] = _one("higher", options["higher"] or ["riskier"])
    roles = (options[role] for role in ("score", "label", "weight", "frequency"))
    for column in filter(None, [*roles, *options["by"]]):
        if column not in schema:
            raise gf.InputError(
                f"column '{column}' has no type", f"add one, as in --type {column}=int"
            )
    click.echo(gf.to_sql(**options, schema=schema))
    return FINE


def demo(options: dict[str, Any]) -> int:
    output, title = options["output"], options["title"]
    writing.check_target(output, [])
    _check_pack(output, title)
    book, is_developed = gf.example_loans(200_000), pl.col("month").dt.year() == 2023
    loans, development = book.filter(~is_developed), book.filter(is_developed)
    pack = gf.pack(
        loans,
        "pd",
        "bad",
        title=title or "Quarterly review of a synthetic loan book",
        features=["grade", "product", "region", "exposure"],
        time="month",
        every="quarter",
        by="product",
        baseline=development,
        max_relative_drop=0.15,
        challenger="challenger",
        notes="The loans are synthetic. The development sample is those of 2023.",
    )
    if writing.is_pack(output):
        pack.save(output)
    else:
        writing.write(output, pack.report, "", [])
    click.echo(f"{loans.height:,} synthetic loans. A product's Gini may fall 15% from 2023's.\n")
    shown = ("positives", "gini", "gini_lower", "gini_upper", "baseline_gini", "challenger_gini")
    table = terminal.with_period_names(pack.report, "month", "quarter")
    terminal.print_table(table, [*shown, "light"])
    terminal.print_lights(table)
    checked = gf.check(loans.filter(product="personal"), "pd", "bad", time="month", every="quarter")
    click.echo(f"\nPersonal loans, in Polars and DuckDB: {_tally(checked['ok'])}")
    click.echo(f"Wrote {output}." if output else "For the committee's pack, add -o pack.html.")
    return FINE


def _one(option: str, given: Sequence[str]) -> str:
    if len(given) > 1:
        raise gf.InputError(f"this command takes one --{option}", "run it once for each")
    return given[0]
