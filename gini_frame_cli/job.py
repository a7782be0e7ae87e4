"""What the commands that read loans share: their files, options and output."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from gini_frame import InputError
from gini_frame_cli import terminal, writing
from gini_frame_cli.extract import Extract, Reader, Request, one_or_several, open_reader
from gini_frame_cli.shared import PERIODS
from gini_frame_cli.source import Wanted


@dataclass(frozen=True)
class Job:
    """One command's files. `options` keeps those that go to the table function as they are."""

    options: dict[str, Any]
    output: Path | None
    progress: terminal.Progress
    file: str
    reader: Reader
    second: str | None
    second_reader: Reader

    def read(self, wanted: Wanted | None = None) -> Extract:
        return self.reader.extract(self.file, wanted)

    def sample(self, now: Extract, wanted: Wanted | None = None) -> tuple[Extract, Any]:
        """The loans, and any second file as their development sample.

        A feature that is text in either is text in both, so the loans may be read again.
        """
        if not self.second:
            return now, None
        reader = self.second_reader.but(time=None, challenger=None)
        then = reader.extract(self.second, Wanted((), now.features), now.texts)
        if not then.texts <= now.texts:
            now = self.reader.extract(self.file, wanted, then.texts)
        absent = [name for name in now.features if name not in then.rows.columns]
        reader.leave_out(absent, f"no column in '{Path(self.second).name}'")
        return replace(now, features=[n for n in now.features if n not in absent]), then.rows

    def arguments(self, extract: Extract, *others: str) -> dict[str, Any]:
        """For the table function. `others` are the shortest periods that other files tell apart."""
        self.progress.step("counting")
        every, request = self.options["every"], self.reader.request
        shortest = max([extract.shortest_period, *others], key=PERIODS.index)
        # A quarter's loans must not be reported as those of its first month.
        if every and PERIODS.index(every) < PERIODS.index(shortest):
            raise InputError(
                f"time '{request.time}' gives only the {shortest}, not the {every}",
                f"use --every {shortest}",
            )
        self.options["every"] = every or max("month", shortest, key=PERIODS.index)
        given = request.arguments() | self.options
        if "higher" in given:
            given["higher"] = one_or_several(given["higher"] or ["riskier"])
        return given

    def named(self, result: pl.DataFrame) -> pl.DataFrame:
        return terminal.with_period_names(result, self.reader.request.time, self.options["every"])

    def check_matched(self, figures: pl.Series) -> None:
        if figures.is_null().all():
            raise InputError(
                f"'{self.second}' gives a figure for none of the segments",
                "check that it has usable rows, and spells the --by values alike",
            )

    def finish(self, result: pl.DataFrame, title: str, *verdict: str) -> None:
        notes = [*self.reader.notes, *verdict]
        writing.write(self.output, result, f"{title}: {Path(self.file).name}", notes)
        self.progress.stop()
        terminal.print_table(self.named(result))
        terminal.print_lines(notes)


@contextmanager
def start(options: dict[str, Any], second: str) -> Iterator[Job]:
    """`second` is the option that may name a second file."""
    file, output, other = (options.pop(name) for name in ("file", "output", second))
    writing.check_target(output, [file, other] if other else [file])
    table, option = options.pop(f"{second}_table"), f"--{second.replace('_', '-')}-table"
    with open_reader(Request.take_from(options)) as reader, terminal.Progress() as progress:
        progress.step(f"reading {file}")
        second_reader = replace(reader.but(table=table), table_option=option)
        yield Job(options, output, progress, file, reader, other, second_reader)
