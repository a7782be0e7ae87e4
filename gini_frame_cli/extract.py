"""From the command's options and a file to typed rows that the table functions accept."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from gini_frame import InputError
from gini_frame.typing import Data
from gini_frame_cli import files, values
from gini_frame_cli.cells import MISSING, Cells, Sentinels
from gini_frame_cli.dates import dates, local_time
from gini_frame_cli.source import (
    NoSuchColumnError,
    Reading,
    Rows,
    Source,
    identifier,
    store,
)

# The options that name columns, by how those are read. Each is an argument of the table functions.
_SCORES, _AMOUNTS, _KEYS = ("score",), ("weight", "frequency"), ("by",)
_ROLES = ("label", *_SCORES, *_AMOUNTS, "time", *_KEYS)
_BYTES_FOR_A_THREAD = 125_000_000


@dataclass(frozen=True)
class Request:
    """The options that say which columns to read, and how. A command need not have them all."""

    score: tuple[str, ...] = ()
    label: str | None = None
    by: tuple[str, ...] = ()
    higher: tuple[str, ...] = ()
    weight: str | None = None
    frequency: str | None = None
    time: str | None = None
    positive: tuple[str, ...] = ()
    negative: tuple[str, ...] = ()
    grades: str | None = None
    missing: tuple[str, ...] = ()
    table: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    date_format: str | None = None
    memory_limit: int | None = None

    @classmethod
    def take_from(cls, options: dict[str, Any]) -> Request:
        return cls(**{f.name: options.pop(f.name) for f in fields(cls) if f.name in options})

    def given(self) -> dict[str, Any]:
        return {**asdict(self), "higher": self.higher or "riskier"}

    def columns(self, *roles: str) -> list[str]:
        """The columns that these options name, each once."""
        named = [getattr(self, role) or () for role in roles]
        return list(dict.fromkeys(c for n in named for c in ([n] if isinstance(n, str) else n)))

    def arguments(self) -> dict[str, Any]:
        higher = self.higher or ("riskier",)
        return {
            **{role: getattr(self, role) for role in _ROLES if getattr(self, role) is not None},
            "score": self.score if len(self.score) > 1 else self.score[0],
            "higher": higher if len(higher) > 1 else higher[0],
        }


@dataclass(frozen=True)
class Extract:
    rows: Data
    arguments: dict[str, Any]
    """The table functions' arguments that name columns."""
    notes: list[str]
    shortest_period: str = "day"
    """What the time column tells apart: 2023-Q3 says nothing of months."""


@dataclass(frozen=True)
class Reader:
    con: duckdb.DuckDBPyConnection
    scratch: Path
    request: Request
    notes: list[str] = field(default_factory=list)
    """On every file that it has read. Its extracts share this list."""

    def extract(self, file: str, table_option: str = "--table") -> Extract:
        request, sentinels, period = self.request, Sentinels(self.request.missing), "day"
        source, columns = self._open(file, request.columns(*_ROLES), table_option, sentinels)
        if not source.rows.project("1").limit(1).fetchall():
            raise InputError(f"'{file}' has no rows under its header", "check the extract")
        typed = {name: self._key(columns[name], source) for name in request.columns(*_KEYS)}
        if request.time:
            typed[request.time], period = dates(columns[request.time], request.date_format)
        typed |= self._numbers([columns[n] for n in request.columns(*_SCORES, *_AMOUNTS)], source)
        if request.label:
            label = columns[request.label]
            if source.has_errors_as_blanks and "" in (*request.positive, *request.negative):
                raise InputError(
                    f"on Python 3.10, a blank label in '{file}' cannot be told from an error",
                    "save the sheet as .csv, or use a newer Python",
                )
            typed[request.label], others = values.labels(label, request.positive, request.negative)
            if others:
                self._note(f"Left out, as neither --positive nor --negative: {', '.join(others)}.")
        if table_option == "--table":
            for value in (value for value in request.missing if value not in sentinels.matched):
                self._note(f"--missing {value} matches no score, label, amount or time.")
        for name in request.by if source.is_text else ():
            self._note(*values.lookalikes(columns[name]))
        return Extract(self._project(source, typed), request.arguments(), self.notes, period)

    def sample(self, file: str, table: str | None) -> Data:
        """The development sample: the same columns, but for the time."""
        request = replace(self.request, time=None, table=table)
        return replace(self, request=request).extract(file, "--baseline-table").rows

    def claims(self, file: str, table: str | None, extract: Extract) -> Data:
        """The claimed figures: a column of Ginis or, failing that, of AUCs."""
        try:
            return self.figures(file, ["gini"], table, "--claimed-table", extract)
        except InputError as without_gini:
            try:
                return self.figures(file, ["auc"], table, "--claimed-table", extract)
            except InputError as error:
                is_absent = isinstance(without_gini, NoSuchColumnError)
                has_auc = is_absent and not isinstance(error, NoSuchColumnError)
                raise error if has_auc else without_gini from None

    def figures(
        self, file: str, names: Sequence[str], table: str | None, option: str, extract: Extract
    ) -> Data:
        """Columns of numbers for each segment, with the keys read as the extract's are."""
        request = replace(self.request, table=table, grades=None)
        reader, wanted = replace(self, request=request), [*request.by, *names]
        source, columns = reader._open(file, wanted, option, Sentinels(request.missing))
        typed = reader._numbers([columns[name] for name in names], source)
        for name in request.by:
            cells, theirs = columns[name], Cells(self.con, extract.rows, name, name)  # type: ignore[arg-type]
            if cells.kind == "varchar" and theirs.is_dated:
                typed[name] = dates(cells, request.date_format)[0]
            else:
                typed[name] = self._key(cells, source)
        return self._project(source, typed)

    def _open(
        self, file: str, names: list[str], table_option: str, sentinels: Sentinels
    ) -> tuple[Source, dict[str, Cells]]:
        request = self.request
        told = request.table, table_option, request.encoding, request.delimiter, request.decimal
        source = files.read(Reading(self.con, self.scratch, file, names, *told))
        source = replace(source, rows=self._in_local_time(source, names))
        self._note(*source.notes)
        missing = MISSING | {text.strip().lower() for text in request.missing}
        columns = {}
        for order, name in enumerate(names):
            cells = Cells(self.con, source.rows, f"c{order}", name, MISSING, sentinels)
            columns[name] = replace(cells, missing=missing) if cells.kind == "varchar" else cells
        return source, columns

    def _in_local_time(self, source: Source, names: list[str]) -> Rows:
        """Keys as their own zone's clocks showed them: in another zone, the month may differ."""
        rows = source.rows
        for alias, kind, name in zip(rows.columns, rows.types, names, strict=True):
            if kind.id == "timestamp with time zone" and name in self.request.columns("time", "by"):
                zone = source.zones.get(alias) or self._setting("TimeZone")
                rows = rows.project(f"* REPLACE ({local_time(alias, zone)} AS {alias})")
                self._note(f"Column '{name}' is read in the time zone {zone}.")
        return rows

    def _setting(self, name: str) -> str:
        return str(self.con.sql(f"SELECT current_setting('{name}')").fetchall()[0][0])

    def _note(self, *notes: str) -> None:
        self.notes.extend(note for note in notes if note not in self.notes)

    def _key(self, cells: Cells, source: Source) -> str:
        is_typed_in = source.is_text and cells.kind == "varchar"
        return values.segments(cells, self.request.date_format) if is_typed_in else cells.alias

    def _numbers(self, columns: list[Cells], source: Source) -> dict[str, str]:
        typed, texts, grades = {}, [], self.request.grades
        for cells in columns:
            if grades and self._is_graded(cells, grades):
                typed[cells.name] = values.graded(cells, grades)
            elif cells.kind == "varchar":
                texts.append(cells)
            else:
                typed[cells.name] = values.stored_numbers(cells)
        parsed = values.numbers(texts, self.request.decimal, source.delimiter)
        return typed | {cells.name: number for cells, number in zip(texts, parsed, strict=True)}

    def _is_graded(self, cells: Cells, grades: str) -> bool:
        """Among several scores, --grades is for those that hold one of them."""
        scores = self.request.columns(*_SCORES)
        listed = {grade.strip().casefold() for grade in grades.split(",")}
        return cells.name in scores and (
            len(scores) == 1 or any(value.casefold() in listed for value in cells.categories())
        )

    def _project(self, source: Source, typed: dict[str, str]) -> Rows:
        columns = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in typed.items())
        rows = source.rows.project(columns)
        return store(self.con, rows) if source.is_text else rows


@contextmanager
def open_reader(request: Request) -> Iterator[Reader]:
    """A reader with a database of its own, which spills to a temporary folder."""
    with (
        TemporaryDirectory(prefix="gini-frame-") as scratch,
        duckdb.connect(config={"temp_directory": scratch}) as con,
    ):
        reader = Reader(con, Path(scratch), request)
        con.execute("SET enable_progress_bar = false")
        if limit := request.memory_limit:
            # Each thread holds buffers that cannot spill.
            threads = min(int(reader._setting("threads")), max(limit // _BYTES_FOR_A_THREAD, 1))
            con.execute(f"SET memory_limit = '{limit}B'; SET threads = {threads}")
        try:
            yield reader
        finally:
            con.interrupt()  # After a signal, closing would wait for the query to end.
