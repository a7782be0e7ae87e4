"""From the command's options and a file to typed rows that the table functions accept."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from gini_frame import InputError
from gini_frame._tables.engines import Data, quote
from gini_frame_cli import values
from gini_frame_cli.files import Files, Source, TableChoice
from gini_frame_cli.values import Cells


@dataclass(frozen=True)
class Request:
    """The options that say which columns to read, and how."""

    score: tuple[str, ...]
    label: str
    by: tuple[str, ...]
    higher: tuple[str, ...]
    weight: str | None
    frequency: str | None
    time: str | None
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    grades: str | None
    missing: tuple[str, ...]
    table: str | None
    encoding: str | None
    decimal: str | None
    date_format: str | None

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> Request:
        return cls(**{field.name: options.pop(field.name, None) for field in fields(cls)})

    def given(self) -> dict[str, Any]:
        return {**asdict(self), "higher": self.higher or "riskier"}


@dataclass(frozen=True)
class Extract:
    rows: Data
    arguments: dict[str, Any]
    """The table functions' arguments that name columns."""
    notes: list[str]


@dataclass(frozen=True)
class Reader:
    files: Files
    request: Request
    table_option: str = "--table"

    def extract(self, file: str) -> Extract:
        request = self.request
        amounts = [name for name in (request.weight, request.frequency) if name]
        times = [request.time] if request.time else []
        names = [request.label, *request.score, *amounts, *times, *request.by]
        source, columns = self._open(file, list(dict.fromkeys(names)))
        if not source.rows.limit(1).fetchall():
            raise InputError(f"'{file}' has no rows under its header; check the extract")
        typed = {name: self._segment(columns[name], source) for name in request.by}
        if request.time and not columns[request.time].kind.startswith(("date", "timestamp")):
            typed[request.time] = values.dates(columns[request.time], request.date_format)
        elif request.time:
            typed[request.time] = columns[request.time].alias
        typed |= self._numbers([columns[name] for name in (*request.score, *amounts)], source)
        typed[request.label], others = values.labels(
            columns[request.label], request.positive, request.negative
        )
        notes = []
        if others:
            notes.append(f"Left out, as neither --positive nor --negative: {', '.join(others)}.")
        if any(columns[name].kind == "timestamp with time zone" for name in times):
            notes.append(f"Periods are those of the time zone {self.files.time_zone()}.")
        if source.is_text:
            notes += [note for name in request.by for note in values.lookalikes(columns[name])]
        return Extract(self._project(source, typed), self._arguments(), notes)

    def sample(self, file: str, table: str | None) -> Data:
        """The development sample: the same columns, but for the time."""
        request = replace(self.request, time=None, table=table)
        return Reader(self.files, request, "--baseline-table").extract(file).rows

    def claims(self, file: str, table: str | None, extract: Extract) -> Data:
        """The claimed figures, with their keys read as the extract's are."""
        by = list(self.request.by)
        reader = Reader(self.files, replace(self.request, table=table), "--claimed-table")
        try:
            source, columns = reader._open(file, [*by, "gini"])
        except InputError as without_gini:
            try:
                source, columns = reader._open(file, [*by, "auc"])
            except InputError:
                raise without_gini from None
        *keys, figure = columns.values()
        typed = self._numbers([figure], source)
        for cells in keys:
            kind = Cells(extract.rows, cells.name, cells.name).kind
            if cells.kind == "varchar" and kind.startswith(("date", "timestamp")):
                typed[cells.name] = values.dates(cells, self.request.date_format)
            else:
                typed[cells.name] = self._segment(cells, source)
        return self._project(source, typed)

    def _open(self, file: str, names: list[str]) -> tuple[Source, dict[str, Cells]]:
        source = self.files.open(
            file, names, TableChoice(self.request.table, self.table_option), self.request.encoding
        )
        missing = values.MISSING | {text.strip().lower() for text in self.request.missing}
        return source, {
            name: Cells(source.rows, f"c{order}", name, missing) for order, name in enumerate(names)
        }

    def _segment(self, cells: Cells, source: Source) -> str:
        return values.segments(cells, self.request.date_format) if source.is_text else cells.alias

    def _numbers(self, columns: list[Cells], source: Source) -> dict[str, str]:
        typed, texts, grades = {}, [], self.request.grades
        for cells in columns:
            if grades and cells.name in self.request.score and self._is_graded(cells, grades):
                typed[cells.name] = values.graded(cells, grades)
            elif cells.kind == "varchar" or self.request.missing:
                texts.append(cells)
            else:
                typed[cells.name] = cells.alias
        parsed = values.numbers(texts, self.request.decimal, source.delimiter)
        return typed | {cells.name: number for cells, number in zip(texts, parsed, strict=True)}

    def _is_graded(self, cells: Cells, grades: str) -> bool:
        """Among several scores, --grades is for those that hold one of them."""
        listed = {grade.strip().casefold() for grade in grades.split(",")}
        return len(self.request.score) == 1 or any(
            v.casefold() in listed for v in cells.categories()
        )

    def _project(self, source: Source, typed: dict[str, str]) -> duckdb.DuckDBPyRelation:
        rows = source.rows.project(
            ", ".join(f"{sql} AS {quote(name)}" for name, sql in typed.items())
        )
        return self.files.store(rows) if source.is_text else rows

    def _arguments(self) -> dict[str, Any]:
        request = self.request
        higher = request.higher or ("riskier",)
        return {
            "score": request.score if len(request.score) > 1 else request.score[0],
            "higher": higher if len(higher) > 1 else higher[0],
            **{name: getattr(request, name) for name in ("label", "by", "weight", "frequency")},
            **({"time": request.time} if request.time else {}),
        }


@contextmanager
def open_reader(request: Request) -> Iterator[Reader]:
    """A reader with a database of its own, which spills to a temporary folder."""
    with (
        TemporaryDirectory(prefix="gini-frame-") as scratch,
        duckdb.connect(config={"temp_directory": scratch}) as con,
    ):
        con.execute("SET enable_progress_bar = false")
        yield Reader(Files(con, Path(scratch)), request)
