"""From the command's options and a file to typed rows that the table functions accept."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import polars as pl

from gini_frame import InputError
from gini_frame_cli import files, values
from gini_frame_cli.cells import BLANKS, MAX_CATEGORIES, MISSING, Cells, Sentinels
from gini_frame_cli.dates import MONTHS_IN, dates, local_time
from gini_frame_cli.source import Reading, Rows, Source, Wanted, identifier, store

_SCORES, _AMOUNTS = ("score", "challenger"), ("weight", "frequency")
_ARGUMENTS = ("label", *_SCORES, *_AMOUNTS, "cluster", "time", "by")
_UNRANKED = ("list", "array", "struct", "map", "union", "blob", "bit", "uuid", "variant")
_BYTES_FOR_A_THREAD = 125_000_000


@dataclass(frozen=True)
class Request:
    """The options that say which columns to read, and how. A command need not have them all."""

    score: tuple[str, ...] = ()
    label: str | None = None
    challenger: str | None = None
    feature: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    weight: str | None = None
    frequency: str | None = None
    cluster: str | None = None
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

    def columns(self, *roles: str) -> list[str]:
        """The columns that these options name, each once."""
        named = [getattr(self, role) or () for role in roles]
        return list(dict.fromkeys(c for n in named for c in ([n] if isinstance(n, str) else n)))

    def arguments(self) -> dict[str, Any]:
        """Those that the table functions take."""
        given = {role: getattr(self, role) for role in _ARGUMENTS if getattr(self, role)}
        return given | ({"score": one_or_several(self.score)} if self.score else {})


def one_or_several(given: Sequence[str]) -> Any:
    return list(given) if len(given) > 1 else given[0]


@dataclass(frozen=True)
class Extract:
    rows: Rows
    features: list[str]
    shortest_period: str
    """What the time column tells apart: 2023-Q3 says nothing of months."""

    def kind(self, name: str) -> str:
        return str(self.rows.types[self.rows.columns.index(name)].id)

    @property
    def texts(self) -> set[str]:
        return {name for name in self.features if self.kind(name) == "varchar"}


@dataclass(frozen=True)
class Reader:
    con: duckdb.DuckDBPyConnection
    scratch: Path
    request: Request
    table_option: str = "--table"
    notes: list[str] = field(default_factory=list)
    """On every file that it has read."""

    def but(self, **changes: Any) -> Reader:
        return replace(self, request=replace(self.request, **changes))

    def extract(
        self, file: str, wanted: Wanted | None = None, texts: Collection[str] = ()
    ) -> Extract:
        """Any more columns that are `wanted` are features. Those among `texts` stay text."""
        request, sentinels, period = self.request, Sentinels(self.request.missing), "day"
        own = request.columns(*_ARGUMENTS)
        wanted = replace(wanted or Wanted(()), required=request.columns(*_ARGUMENTS, "feature"))
        source, columns = self.open(file, wanted, sentinels)
        typed = {name: self.key(columns[name], source) for name in request.by}
        if request.time:
            time, period = dates(columns[request.time], request.date_format)
            # Loans of 2024-Q1 may be as young as March, which matters to a horizon.
            months = MONTHS_IN.get(period)
            typed[request.time] = f"({time}) + to_months({months - 1})" if months else time
        if request.cluster and request.cluster not in typed:
            typed[request.cluster] = values.borrowers(columns[request.cluster])
        typed |= self.numbers([columns[n] for n in request.columns(*_SCORES, *_AMOUNTS)], source)
        if request.label:
            typed[request.label] = self._label(columns[request.label], source, file)
        others = [name for name in columns if name not in own]
        if wanted.takes_the_rest:
            self.leave_out([n for n in others if columns[n].kind in _UNRANKED], "nothing to rank")
            others = [name for name in others if columns[name].kind not in _UNRANKED]
        typed |= {name: self._feature(columns[name], source, name in texts) for name in others}
        if self.table_option == "--table":
            for value in (value for value in request.missing if value not in sentinels.matched):
                self._note(f"--missing {value} matches no score, label, amount or time.")
        for name in request.by if source.is_text else ():
            self._note(*values.lookalikes(columns[name]))
        features = list(dict.fromkeys([*request.feature, *others]))
        return Extract(self.project(source, typed), features, period)

    def open(
        self, file: str, wanted: Wanted, sentinels: Sentinels
    ) -> tuple[Source, dict[str, Cells]]:
        request = self.request
        told = request.encoding, request.delimiter, request.decimal
        source = files.read(
            Reading(self.con, self.scratch, file, wanted, request.table, self.table_option, *told)
        )
        if not source.rows.project("1").limit(1).fetchall():
            raise InputError(f"'{file}' has no rows under its header", "check the extract")
        source = replace(source, rows=self._in_local_time(source))
        self._note(*source.notes)
        missing = MISSING | {text.strip().lower() for text in request.missing}
        columns = {}
        for order, name in enumerate(source.names):
            cells = Cells(self.con, source.rows, f"c{order}", name, MISSING, sentinels)
            columns[name] = replace(cells, missing=missing) if cells.kind == "varchar" else cells
        return source, columns

    def leave_out(self, features: Sequence[str], reason: str) -> None:
        if features:
            self._note(f"Left out of the features, with {reason}: {', '.join(features)}.")

    def _in_local_time(self, source: Source) -> Rows:
        """Keys as their own zone's clocks showed them: in another zone, the month may differ."""
        rows = source.rows
        for alias, kind, name in zip(rows.columns, rows.types, source.names, strict=True):
            if kind.id == "timestamp with time zone" and name in self.request.columns("time", "by"):
                zone = source.zones.get(alias) or self._setting("TimeZone")
                rows = rows.project(f"* REPLACE ({local_time(alias, zone)} AS {alias})")
                self._note(f"Column '{name}' is read in the time zone {zone}.")
        return rows

    def _setting(self, name: str) -> str:
        return str(self.con.sql(f"SELECT current_setting('{name}')").fetchall()[0][0])

    def _note(self, *notes: str) -> None:
        self.notes.extend(note for note in notes if note not in self.notes)

    def key(self, cells: Cells, source: Source) -> str:
        is_typed_in = source.is_text and cells.kind == "varchar"
        return values.segments(cells, self.request.date_format) if is_typed_in else cells.alias

    def _label(self, cells: Cells, source: Source, file: str) -> str:
        positive, negative = self.request.positive, self.request.negative
        if source.has_errors_as_blanks and "" in (*positive, *negative):
            raise InputError(
                f"on Python 3.10, a blank label in '{file}' cannot be told from an error",
                "save the sheet as .csv, or use a newer Python",
            )
        label, others = values.labels(cells, positive, negative)
        if others:
            self._note(f"Left out, as neither --positive nor --negative: {', '.join(others)}.")
        return label

    def numbers(self, columns: list[Cells], source: Source) -> dict[str, str]:
        typed, texts = {}, []
        for cells in columns:
            if cells.name in self.request.columns(*_SCORES) and (grades := self._grades_of(cells)):
                typed[cells.name] = values.graded(cells, grades)
            elif cells.kind == "varchar":
                texts.append(cells)
            else:
                typed[cells.name] = values.stored_numbers(cells)
        parsed = values.numbers(texts, self.request.decimal, source.delimiter)
        return typed | {cells.name: number for cells, number in zip(texts, parsed, strict=True)}

    def _feature(self, cells: Cells, source: Source, is_text: bool) -> str:
        request = self.request
        if grades := self._grades_of(cells):
            return values.graded(cells, grades)
        if cells.kind != "varchar" and not is_text:
            return values.stored_numbers(cells)
        told = request.decimal, source.delimiter, request.date_format
        if typed := None if is_text else values.feature(cells, *told):
            return typed
        if word := values.word_among_numbers(cells):
            # Without a label these are scores, and so many bands of text would be refused.
            if not request.label and cells.distinct().rows.shape[0] > MAX_CATEGORIES:
                return self.numbers([cells], source)[cells.name]
            self._note(
                f"Column '{cells.name}' is read as text, since it holds '{word}'. If that means "
                "missing, name it with --missing."
            )
        return f"nfc_normalize({replace(cells, missing=BLANKS).without_sentinels().text})"

    def _grades_of(self, cells: Cells) -> str | None:
        """--grades is for a lone score; among several columns, for those that it fits."""
        grades, scores = self.request.grades, self.request.columns(*_SCORES)
        if not grades or [cells.name] == (scores or list(self.request.feature)):
            return grades
        listed = {grade.strip().casefold() for grade in grades.split(",")}
        fits = [value.casefold() in listed for value in cells.categories()]
        # A feature such as a housing code may share a letter with the grades by chance.
        return grades if any(fits) and (all(fits) or cells.name in scores) else None

    def project(self, source: Source, typed: dict[str, str]) -> Rows:
        folded = [name.lower() for name in typed]
        if twins := [name for name in typed if folded.count(name.lower()) > 1]:
            raise InputError(f"the names {twins} differ only in letter case", "rename all but one")
        columns = ", ".join(f"{sql} AS {identifier(name)}" for name, sql in typed.items())
        rows = source.rows.project(columns)
        return store(self.con, rows) if source.is_text else rows


@contextmanager
def open_reader(request: Request) -> Iterator[Reader]:
    """A reader with a database of its own, which spills to a temporary folder."""
    # Polars hangs if a cap such as `ulimit -d` leaves no room for its threads, so they start first.
    pl.LazyFrame({"a": [1]}).group_by("a").len().collect()
    with (
        TemporaryDirectory(prefix="gini-frame-") as scratch,
        duckdb.connect(config={"temp_directory": scratch}) as con,
    ):
        reader = Reader(con, Path(scratch), request)
        con.execute("SET enable_progress_bar = false")
        if limit := request.memory_limit:
            # Each thread holds a stack and buffers that cannot spill.
            threads = min(int(reader._setting("threads")), max(limit // _BYTES_FOR_A_THREAD, 1))
            con.execute(f"SET memory_limit = '{limit}B'; SET threads = {threads}")
            if duckdb.__version__ >= "2":
                con.execute(f"SET async_threads = {threads}")
        try:
            yield reader
        finally:
            con.interrupt()  # After a signal, closing would wait for the query to end.
