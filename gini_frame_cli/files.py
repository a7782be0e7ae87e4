"""From a file to a DuckDB relation. Text files come in as text: `values` gives them meaning."""

from __future__ import annotations

import csv
import glob
import gzip
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from uuid import uuid4
from zipfile import is_zipfile

import duckdb
import polars as pl

from gini_frame import InputError
from gini_frame._tables.engines import quote
from gini_frame._tables.table import require_column
from gini_frame.extras import require

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 100


@dataclass(frozen=True)
class Source:
    rows: duckdb.DuckDBPyRelation
    is_text: bool = False
    """A file that people type in, whose cells may be padded and whose rows may be blank."""
    delimiter: str = ","


@dataclass(frozen=True)
class TableChoice:
    """The table or sheet that the user named, if any, and the option that names it."""

    name: str | None
    option: str

    def among(self, names: Sequence[str], path: Path) -> str:
        wanted = self.name and _folded(self.name)
        matches = [
            name
            for name in names
            if not wanted or wanted in (_folded(name), _folded(f"main.{name}"))
        ]
        if len(matches) != 1:
            raise InputError(f"'{path}' holds {sorted(names)}; name one with {self.option}")
        return matches[0]


def paths_of(file: str) -> list[Path]:
    """The files that `file` stands for: itself, a folder's Parquet files, or a glob's matches."""
    path = Path(file)
    if path.is_dir():
        paths = list(path.rglob("*.parquet"))
    else:
        paths = [path] if path.exists() else [Path(p) for p in glob.glob(file, recursive=True)]
    if not paths:
        raise InputError(f"found no {'Parquet ' * path.is_dir()}file at '{file}'; check the path")
    return sorted(paths)


def find_column(name: str, available: Sequence[str], file: str) -> str:
    """The column called `name`, whatever its letter case and spacing."""
    matches = [column for column in available if _folded(column) == _folded(name)]
    if len(matches) > 1 and matches.count(name) != 1:
        raise InputError(f"'{file}' has {len(matches)} columns called '{name}'; rename all but one")
    if not matches:
        require_column(name, available, f"'{file}'")
    return name if name in matches else matches[0]


@dataclass(frozen=True)
class Files:
    con: duckdb.DuckDBPyConnection
    scratch: Path

    def open(
        self, file: str, wanted: Sequence[str], table: TableChoice, encoding: str | None
    ) -> Source:
        """The `wanted` columns of `file`, named c0, c1, ... in that order."""
        paths = paths_of(file)
        suffixes = {path.suffix.lower() for path in paths}
        if suffixes <= {".parquet", ".pq"}:
            self._adopt_time_zone(paths[0], wanted)
            # Folder names stay text, so that region=007 keeps its zeros.
            files = ", ".join(literal(glob.escape(str(path))) for path in paths)
            query = (
                f"FROM read_parquet([{files}], union_by_name = true, hive_types_autocast = false)"
            )
            return Source(_pick(self.con.sql(query), wanted, file))
        if len(paths) > 1:
            raise InputError(f"'{file}' matches several files, which works only for Parquet")
        if suffixes & {".duckdb", ".ddb", ".db"}:
            return Source(_pick(self._stored_table(paths[0], table), wanted, file))
        if suffixes & {".xls", ".xlsb", ".ods", ".zip"}:
            raise InputError(f"cannot read '{file}'; save it as .xlsx, .csv or .parquet")
        if suffixes & {".xlsx", ".xlsm"}:
            return self._text_table(self._sheet_as_csv(paths[0], table, wanted), wanted, file)
        return self._text_table(self._plain_copy(paths[0], encoding), wanted, file)

    def store(self, rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
        """Parse once what will be scanned often. The table spills to disk if it must."""
        name = f"rows_{uuid4().hex}"
        rows.to_table(name)
        return self.con.table(name)

    def time_zone(self) -> str:
        return str(self.con.sql("SELECT current_setting('TimeZone')").fetchall()[0][0])

    def _adopt_time_zone(self, path: Path, wanted: Sequence[str]) -> None:
        """DuckDB would read a zoned time in this machine's zone: perhaps in another month."""
        for name, dtype in pl.scan_parquet(path, glob=False).collect_schema().items():
            zone = getattr(dtype, "time_zone", None)
            if zone and _folded(name) in map(_folded, wanted):
                self.con.execute(f"SET TimeZone = {literal(zone)}")

    def _stored_table(self, path: Path, table: TableChoice) -> duckdb.DuckDBPyRelation:
        listing = "SELECT database_name FROM duckdb_databases() WHERE path = ?"
        if attached := self.con.execute(listing, [str(path.resolve())]).fetchall():
            database = attached[0][0]
        else:
            database = f"stored_{uuid4().hex}"
            self.con.execute(
                f"ATTACH {literal(str(path.resolve()))} AS {database} (READ_ONLY, TYPE duckdb)"
            )
        listing = (
            "SELECT table_schema, table_name FROM information_schema.tables WHERE table_catalog = ?"
        )
        tables = {
            name
            if schema == "main"
            else f"{schema}.{name}": f"{database}.{quote(schema)}.{quote(name)}"
            for schema, name in self.con.execute(listing, [database]).fetchall()
        }
        chosen = table.among(list(tables), path)
        return self.con.sql(f"FROM {tables[chosen]}")

    def _sheet_as_csv(self, path: Path, sheet: TableChoice, wanted: Sequence[str]) -> Path:
        if not is_zipfile(path):
            raise InputError(f"'{path}' is damaged or is no workbook; save it again as .xlsx")
        book = require("openpyxl", extra="excel").load_workbook(
            path, read_only=True, data_only=True
        )
        try:
            for page in book.worksheets:
                page.reset_dimensions()  # Some writers understate them, which would cut rows off.
            holding = [
                page.title
                for page in book.worksheets
                if _header(page.values, wanted)[0] == len(wanted)
            ]
            names = book.sheetnames if sheet.name or not holding else holding
            page = book[sheet.among(names, path)]
            width = max(map(len, islice(page.values, _ROWS_ABOVE_HEADER)), default=0)
            copy = self.scratch / uuid4().hex
            with copy.open("w", encoding="utf-8", newline="") as target:
                csv.writer(target).writerows([*row, *[None] * width][:width] for row in page.values)
            return copy
        finally:
            book.close()

    def _plain_copy(self, path: Path, encoding: str | None) -> Path:
        """The text in UTF-8, with one kind of line ending and nothing on its blank lines."""
        copy, opener = (
            self.scratch / uuid4().hex,
            gzip.open if path.suffix.lower() == ".gz" else open,
        )
        try:
            with (
                opener(path, "rt", encoding=encoding or "utf-8-sig") as source,
                copy.open("w", encoding="utf-8") as target,
            ):
                target.writelines("\n" if line.isspace() else line for line in source)
        except LookupError:
            raise InputError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None
        except UnicodeError:
            raise InputError(
                f"'{path}' is not {encoding or 'UTF-8'} text; name its encoding, "
                "as in --encoding cp1252 or --encoding utf-16"
            ) from None
        return copy

    def _text_table(self, path: Path, wanted: Sequence[str], file: str) -> Source:
        """The header is the row, under whichever delimiter, that holds the `wanted` names."""
        with path.open(encoding="utf-8-sig") as text:
            lines = list(islice(text, _ROWS_ABOVE_HEADER))
        candidates = {
            mark: _header(csv.reader(lines, delimiter=mark), wanted) for mark in _DELIMITERS
        }
        delimiter = max(candidates, key=lambda mark: candidates[mark][:2])
        _, width, position, names = candidates[delimiter]
        positions = [names.index(find_column(name, names, file)) for name in wanted]
        cells = [f"column{index}" for index in range(width)]
        picked = ", ".join(f"column{index} AS c{order}" for order, index in enumerate(positions))
        is_blank = " AND ".join(f"coalesce(trim({cell}, ' -'), '') = ''" for cell in cells)
        try:
            rows = self.con.sql(f"""
                SELECT {picked} FROM read_csv(
                    {literal(glob.escape(str(path)))}, auto_detect = false, header = false,
                    skip = {position + 1}, delim = {literal(delimiter)}, quote = '"', escape = '"',
                    hive_partitioning = false, columns = {dict.fromkeys(cells, "VARCHAR")}
                ) WHERE NOT ({is_blank})
            """)
            return Source(self.store(rows), is_text=True, delimiter=delimiter)
        except duckdb.InvalidInputException as error:
            raise _unreadable(str(error), file) from None


def literal(text: str) -> str:
    return quote(text, "'")


def _header(
    rows: Iterable[Sequence[object]], wanted: Sequence[str]
) -> tuple[int, int, int, list[str]]:
    """The likeliest header: how many `wanted` it holds, its width, its position and its names."""
    best: tuple[int, int, int, list[str]] = (0, 0, 0, [])
    for position, row in enumerate(islice(rows, _ROWS_ABOVE_HEADER)):
        names = ["" if cell is None else str(cell).strip() for cell in row]
        folded = set(map(_folded, names))
        candidate = (sum(_folded(name) in folded for name in wanted), len(names), position, names)
        best = max(best, candidate, key=lambda header: header[:2])
    return best


def _unreadable(message: str, file: str) -> InputError:
    line = re.search(r"Line: (\d+)", message)
    counts = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message)
    cause = "has a stray or unclosed quote"
    if counts:
        cause = (
            f"has {'more' if int(counts[2]) > int(counts[1]) else 'fewer'} cells than the header"
        )
    return InputError(
        f"{f'line {line[1]}' if line else 'a line'} of '{file}' {cause}; mend or remove it"
    )


def _pick(
    rows: duckdb.DuckDBPyRelation, wanted: Sequence[str], file: str
) -> duckdb.DuckDBPyRelation:
    found = (find_column(name, rows.columns, file) for name in wanted)
    return rows.project(", ".join(f"{quote(name)} AS c{order}" for order, name in enumerate(found)))


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()
