"""Delimited text. Every cell comes in as text: `values` and `dates` give it meaning."""

from __future__ import annotations

import codecs
import csv
import glob
import gzip
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb

from gini_frame import InputError
from gini_frame_cli.formats.layout import ROWS_ABOVE_HEADER, Header, find_footer, find_header
from gini_frame_cli.source import NotFoundError, Reading, Rows, Source, literal, numbered, store

MAX_ROW_BYTES = 2_000_000
_FOOTER_BYTES = 10_000
_WORD = re.compile(r'(?:"[^"]*")+|\S+', re.ASCII)
_STRAY_QUOTE = "has a stray or unclosed quote", 'remove it, or write it as "" inside a quoted cell'


def read(path: Path, reading: Reading) -> Source:
    csv.field_size_limit(2**31 - 1)  # The limit that counts is the row's.
    copy = reading.scratch / uuid4().hex
    try:
        body = _copy_body(path, copy, reading)
        notes = body.cut_footer()
        return Source(
            body.load(), list(body.columns), is_text=True, delimiter=body.delimiter, notes=notes
        )
    finally:
        copy.unlink(missing_ok=True)


def _copy_body(path: Path, copy: Path, reading: Reading) -> _Body:
    """Copy the lines under the header, in UTF-8 and with one kind of line ending."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with (
            opener(path, "rt", encoding=reading.encoding or "utf-8-sig") as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            top = list(islice(source, ROWS_ABOVE_HEADER))
            delimiter, header = _find_delimiter(top, reading)
            if not header.found and "\0" in "".join(top):
                raise _not_text("".join(top).encode(), reading)
            columns = header.positions(reading)
            target.writelines(_tidied(chain(top[header.end :], source), delimiter))
    except LookupError:
        raise InputError(
            f"--encoding {reading.encoding} is unknown", "try cp1252 or utf-16"
        ) from None
    except UnicodeError as error:
        raise _not_text(getattr(error, "object", b""), reading) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"'{path}' is damaged or is not gzip", "copy or pack it again") from None
    return _Body(copy, reading, delimiter, header, columns)


def _not_text(sample: bytes, reading: Reading) -> InputError:
    is_utf16 = sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_utf16 and re.search(rb"\0\0|[\1-\10]", sample):
        return InputError(
            f"'{reading.file}' is not a format that we read",
            "unpack it, or save it as .csv, .parquet, .xlsx, .sas7bdat, .dta or .duckdb",
        )
    return InputError(
        f"'{reading.file}' is not {reading.encoding or 'UTF-8'} text",
        "name its encoding, as in --encoding cp1252 or --encoding utf-16",
    )


def _find_delimiter(top: Sequence[str], reading: Reading) -> tuple[str, Header]:
    """The delimiter under which a line holds most of the wanted names, and that line."""

    def header(delimiter: str) -> Header:
        rows = _parsed(_tidied(top, delimiter), delimiter)
        return find_header(((rows.line_num, row) for row in rows), reading.wanted.names)

    def rank(mark: str) -> tuple[int, bool, bool, int]:
        # Spaces come last, since they also pad cells.
        return headers[mark].found, mark == reading.delimiter, mark != " ", len(headers[mark].names)

    headers = {mark: header(mark) for mark in ",;\t| " + (reading.delimiter or "")}
    best = max(headers, key=rank)
    names = headers[best].names
    if len(names) == 1 and not headers[best].found and re.search(r"[^\w\0]", names[0]):
        raise NotFoundError(
            f"'{reading.file}' has no column '{reading.wanted.names[0]}' in {names[0][:80]!r}",
            "check the names, or say what parts the columns with --delimiter",
        )
    return best, headers[best]


def _tidied(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Nothing on blank lines, and one space where several part two cells."""
    if delimiter == " ":
        return (" ".join(_WORD.findall(line)) + "\n" for line in lines)
    return ("\n" if line.isspace() else line for line in lines)


def _parsed(lines: Iterable[str], delimiter: str) -> Any:
    # Python 3.10's reader refuses NUL.
    plain = (line.replace("\0", "?") for line in lines)
    return csv.reader(plain, delimiter=delimiter, skipinitialspace=delimiter != " ")


@dataclass(frozen=True)
class _Body:
    """A plain copy of the lines under a header."""

    path: Path
    reading: Reading
    delimiter: str
    header: Header
    columns: Mapping[str, int]

    @property
    def width(self) -> int:
        return len(self.header.names)

    def cut_footer(self) -> list[str]:
        with self.path.open("r+b") as file:
            size = file.seek(0, os.SEEK_END)
            start = file.seek(max(size - _FOOTER_BYTES, 0))
            lines = file.readlines()[bool(start) :]
            # A line with an odd quote ends a cell that began above it.
            odd = [number for number, line in enumerate(lines, 1) if line.count(b'"') % 2]
            lines = lines[max(odd, default=0) :]
            rows = [next(_parsed([line.decode()], self.delimiter)) for line in lines]
            count, notes = find_footer(rows, self.width, self.reading.file)
            file.truncate(size - sum(map(len, lines[len(lines) - count :])))
        return notes

    def load(self) -> Rows:
        cells, mark = [f"column{index}" for index in range(self.width)], literal(self.delimiter)
        is_blank = " AND ".join(f"coalesce(trim({cell}, ' -'), '') = ''" for cell in cells)
        query = f"""
            SELECT {numbered([cells[position] for position in self.columns.values()])},
                contains(concat({", ".join(cells)}), chr(10)) AS spans_lines
            FROM read_csv(
                {literal(glob.escape(str(self.path)))}, auto_detect = false, header = false,
                delim = {mark}, quote = '"', escape = '"', max_line_size = {MAX_ROW_BYTES},
                hive_partitioning = false, columns = {dict.fromkeys(cells, "VARCHAR")}
            ) WHERE NOT ({is_blank})
        """
        try:
            rows = store(self.reading.con, self.reading.con.sql(query))
        except duckdb.InvalidInputException as error:
            self._refuse_first_fault()
            line = re.search(r"Line: (\d+)", str(error))
            raise self._fault(int(line[1]) if line else 1, *_STRAY_QUOTE) from None
        if rows.filter("spans_lines").limit(1).fetchall():
            self._refuse_first_fault()
        return rows.project("* EXCLUDE (spans_lines)")

    def _refuse_first_fault(self) -> None:
        """The slow, exact pass: DuckDB counts rows, not lines, and takes any pair of quotes."""
        lines: list[str] = []
        number, size = 1, 0

        def watched(file: Iterable[str]) -> Iterator[str]:
            nonlocal size
            for line in file:
                lines.append(line)
                if (size := size + len(line.encode())) > MAX_ROW_BYTES:
                    if len(lines) > 1:
                        raise self._fault(number, *_STRAY_QUOTE)
                    limit = f"is longer than the limit of {MAX_ROW_BYTES:,} bytes"
                    raise self._fault(number, limit, "drop its long column, or use Parquet")
                yield line

        with self.path.open(encoding="utf-8") as file:
            for row in _parsed(watched(file), self.delimiter):
                if len(lines) > 1 and (len(row) != self.width or self._are_rows(lines)):
                    raise self._fault(number, *_STRAY_QUOTE)
                if row and (len(row) < self.width or any(row[self.width :])):
                    count = "more" if len(row) > self.width else "fewer"
                    raise self._fault(number, f"has {count} cells than the header", "mend it")
                number, size = number + len(lines), 0
                lines.clear()

    def _are_rows(self, lines: Sequence[str]) -> bool:
        """Whether lines that quotes have joined would be rows of the table without them."""
        split = [line.replace('"', "").split(self.delimiter) for line in lines]
        rows = [cells for cells in split if len(cells) >= self.width]

        def is_same_kind(one: str, other: str) -> bool:
            are_numbers = (re.fullmatch(r"[-+\d.,%\s]+", cell) for cell in (one, other))
            return one == other or all(are_numbers)

        if min(len(split[0]), len(split[-1])) < self.width:
            return False
        first, *others = rows
        if sum(len(row) == self.width for row in others) > 2:
            return True
        return any(
            is_same_kind(first[at], row[at]) for row in others for at in self.columns.values()
        )

    def _fault(self, line: int, cause: str, remedy: str) -> InputError:
        return InputError(f"line {self.header.end + line} of '{self.reading.file}' {cause}", remedy)
