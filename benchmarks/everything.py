"""Every function through every interface on every input: the median time, and the worst."""

import subprocess
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import duckdb
import polars as pl

import gini_frame as gf
from benchmarks.harness import MILLION, Contender, database, header, race, row
from benchmarks.inputs import inputs
from benchmarks.statistics import ARGUMENTS, macro, with_arguments

Field = dict[tuple[str, str], Contender]
"""Contenders by function and interface."""


def statistics(frame: pl.DataFrame, con: duckdb.DuckDBPyConnection) -> Field:
    field = {}
    for name, rest in ARGUMENTS.items():
        statistic = getattr(gf, name)("s", *rest)
        field |= {
            (name, "agg"): partial(frame.group_by("g").agg, statistic),
            (name, "over"): partial(frame.select, statistic.over("g")),
            (name, "select"): partial(frame.select, statistic),
            (name, "macro"): partial(macro, con, name),
        }
    return field


def tables(frame: pl.DataFrame, con: duckdb.DuckDBPyConnection, path: Path) -> Field:
    def table_macro(name: str) -> object:
        return con.sql(f"FROM {name}('t', s, y, ['g'])").to_arrow_table()

    field = {}
    for engine, table in {"Polars": frame, "DuckDB": con.table("t")}.items():
        field |= {
            ("report", engine): partial(gf.report, table, "s", "y", by="g"),
            ("curve", engine): partial(gf.curve, table, "s", "y", by="g"),
            ("bands", engine): partial(gf.bands, table, "s", "y", by="g"),
            ("decompose", engine): partial(gf.decompose, table, "s", "y", segment="region"),
            ("explain", engine): partial(gf.explain, table, table, "s", "y", segment="region"),
        }
    frame.with_columns(pl.selectors.enum().to_physical()).write_parquet(path)
    command = [sys.executable, "-m", "gini_frame_cli", "report", path, "--score=s", "--label=y"]
    command += ["--by=g", f"--output={path.with_stem('report')}"]
    return field | {
        ("report", "table macro"): partial(table_macro, "gini_by"),
        ("curve", "table macro"): partial(table_macro, "gini_curve"),
        ("report", "command"): partial(subprocess.run, command, check=True, capture_output=True),
    }


def show(times: dict[tuple[str, str], dict[str, float]], interfaces: list[str]) -> None:
    def cell(by_input: dict[str, float] | None) -> str | None:
        if by_input is None:
            return None
        worst = max(by_input, key=by_input.__getitem__)
        return f"{median(by_input.values()):,.0f}; {by_input[worst]:,.0f} ({worst})"

    header("ms: median; worst", *interfaces)
    for name in dict.fromkeys(name for name, interface in times if interface in interfaces):
        row([name, *(cell(times.get((name, interface))) for interface in interfaces)])


def main() -> None:
    times = defaultdict(dict)
    for name, plain in inputs(MILLION):
        frame = with_arguments(plain).with_columns(region=pl.int_range(pl.len()) % 5)
        with database(frame) as con, tempfile.TemporaryDirectory() as folder:
            field = statistics(frame, con) | tables(frame, con, Path(folder) / "loans.parquet")
            for key, ms in race(field, rounds=1).items():
                times[key][name] = ms
    show(times, ["agg", "over", "select", "macro"])
    print()
    show(times, ["Polars", "DuckDB", "table macro", "command"])
