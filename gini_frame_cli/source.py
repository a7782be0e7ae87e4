"""What every format's reader is asked, and what it gives back."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from unicodedata import normalize
from uuid import uuid4

import duckdb

from gini_frame import InputError

Rows = duckdb.DuckDBPyRelation


class NotFoundError(InputError):
    """A file lacks a column, or one table that holds them all."""


@dataclass(frozen=True)
class Source:
    rows: Rows
    """The columns that were found, named c0, c1, ... in their order."""
    names: Sequence[str]
    """What the user calls each."""
    is_text: bool = False
    """Whether its text is as people type it: padded, with numbers and dates among it."""
    delimiter: str = ","
    zones: Mapping[str, str] = field(default_factory=dict)
    """The time zone that the file gives for a column."""
    notes: Sequence[str] = ()
    has_errors_as_blanks: bool = False


@dataclass(frozen=True)
class Wanted:
    required: Sequence[str]
    optional: Sequence[str] = ()
    takes_the_rest: bool = False

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.required, *self.optional]))


@dataclass(frozen=True)
class Reading:
    """The columns wanted from one file, and what the user has said about it."""

    con: duckdb.DuckDBPyConnection
    scratch: Path
    file: str
    wanted: Wanted
    table: str | None
    table_option: str
    encoding: str | None
    delimiter: str | None
    decimal: str | None

    def found_in(self, available: Sequence[str]) -> dict[str, str]:
        """The file's own name for each wanted column that it has."""
        wanted = self.wanted
        names = [
            name for name in wanted.names if name in wanted.required or _alike(name, available)
        ]
        found = {name: self._find(name, available) for name in names or wanted.names}
        rest = [name for name in available if name and name not in found.values()]
        return found | {name: self._find(name, available) for name in rest if wanted.takes_the_rest}

    def choose_table(self, names: Sequence[str]) -> str:
        matches = list(names)
        if self.table:
            matches = _alike(self.table, names) or _alike(self.table.removeprefix("main."), names)
        if len(matches) != 1:
            raise NotFoundError(
                f"'{self.file}' holds {sorted(names)}", f"name one with {self.table_option}"
            )
        return matches[0]

    def _find(self, name: str, available: Sequence[str]) -> str:
        matches = _alike(name, available)
        if len(matches) > 1 and matches.count(name) != 1:
            raise InputError(
                f"'{self.file}' has {len(matches)} columns called '{name}'", "rename all but one"
            )
        if not matches:
            names = {loosely(column): column for column in available if column}
            nearest = get_close_matches(loosely(name), names, n=1, cutoff=0)
            raise NotFoundError(
                f"'{self.file}' has no column '{name}'",
                f"did you mean {names[nearest[0]][:80]!r}?" if nearest else "give it a header row",
            )
        return name if name in matches else matches[0]


def loosely(name: str) -> str:
    """`Loan Amnt`, `loan_amnt` and `Loan.Amnt` are one name."""
    return _folded(re.sub(r"(?<=\w)[_.-](?=\w)", " ", name))


def _folded(name: str) -> str:
    return " ".join(normalize("NFC", name).split()).casefold()


def _alike(name: str, available: Sequence[str]) -> list[str]:
    def under(fold: Callable[[str], str]) -> list[str]:
        return [other for other in available if fold(other) == fold(name)]

    return under(_folded) or under(loosely)


def numbered(expressions: Sequence[str]) -> str:
    """A select list that names its columns as a `Source` does."""
    return ", ".join(f"{sql} AS c{order}" for order, sql in enumerate(expressions))


def store(con: duckdb.DuckDBPyConnection, rows: Rows) -> Rows:
    """Parse once what will be scanned often. The table spills to disk if it must."""
    name = f"rows_{uuid4().hex}"
    rows.to_table(name)
    return con.table(name)


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
