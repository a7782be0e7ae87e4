"""One column of a file, and which of its cells are missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import duckdb

from gini_frame_cli.source import Rows, literal, store

_SHEET_ERRORS = frozenset(
    "#n/a #ref! #div/0! #value! #name? #num! #null! #spill! #calc! #getting_data #field! "  # noqa: SIM905
    "#connect! #busy! #blocked! #unknown! #python!".split()
)
BLANKS = _SHEET_ERRORS | {""}
MISSING = BLANKS | {"na", "n/a", "nan", "null", "none", "<na>", ".", "-"}
MAX_CATEGORIES = 1000
_PADDING = " \t\u00a0\0"


@dataclass(frozen=True)
class Sentinels:
    """The values named with --missing, and those of them that some cell has matched."""

    named: Sequence[str] = ()
    matched: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Cells:
    """One column of a file, under its alias in `rows`."""

    con: duckdb.DuckDBPyConnection
    rows: Rows
    alias: str
    name: str
    missing: frozenset[str] = MISSING
    sentinels: Sentinels = field(default_factory=Sentinels)

    def meaning(self, named: Iterable[str]) -> Cells:
        """A value that the user names is not missing, even if it is "None" or blank."""
        return replace(self, missing=self.missing - {value.strip().lower() for value in named})

    @property
    def kind(self) -> str:
        return str(self.rows.types[self.rows.columns.index(self.alias)].id)

    @property
    def is_dated(self) -> bool:
        return self.kind.startswith(("date", "timestamp"))

    @property
    def trimmed(self) -> str:
        return f"trim(coalesce({self.alias}::VARCHAR, ''), {literal(_PADDING)})"

    @property
    def text(self) -> str:
        """The trimmed text, or NULL for any spelling of a missing value."""
        spellings = ", ".join(map(literal, sorted(self.missing))) or "NULL"
        return f"if(lower({self.trimmed}) IN ({spellings}), NULL, {self.trimmed})"

    def constant(self, value: str) -> Cells:
        """`value` in the column's place, to read it as the cells are read."""
        return replace(self, alias=f"({literal(value)})", missing=frozenset())

    def without_sentinels(self, equals: Callable[[Cells, str], str] | None = None) -> Cells:
        """Count as missing every cell that `equals` a sentinel, however it is spelled."""
        written = replace(self, missing=frozenset())
        found: set[str] = set()
        for value in self.sentinels.named:
            same = (equals or Cells.equals)(written, value)
            if self.kind not in ("float", "double"):
                same = f"lower({self.trimmed}) = {literal(value.strip().lower())} OR {same}"
            spellings = self.rows.filter(same).project(f"lower({self.trimmed})").distinct()
            if matches := [spelling for (spelling,) in spellings.fetchall()]:
                self.sentinels.matched.add(value)
                found.update(matches)
        return replace(self, missing=self.missing | found)

    def equals(self, value: str) -> str:
        """Whether a cell is the number `value`, in the column's own type."""
        number = f"try_cast({literal(value.replace(',', '.'))} AS DOUBLE)"
        if self.kind == "float":
            return f"{self.alias} = try_cast({number} AS FLOAT)"
        if self.kind == "double":
            return f"{self.alias} = {number}"
        cell = f"try_cast(replace({self.alias}::VARCHAR, ',', '.') AS DOUBLE)"
        return self.is_number(cell, number)

    def is_number(self, cell: str, number: str) -> str:
        """Long whole numbers are left to their text, since several share one DOUBLE."""
        return rf"(({cell}) = ({number}) AND NOT regexp_full_match({self.trimmed}, '-?\d{{16,}}'))"

    def example(self, condition: str) -> str | None:
        """A value for which `condition` holds."""
        # The CASE spares most rows the test for a missing value.
        found = self.rows.filter(f"CASE WHEN {condition} THEN ({self.text}) IS NOT NULL END")
        return next((str(value) for (value,) in found.project(self.text).limit(1).fetchall()), None)

    def all_match(self, pattern: str) -> bool:
        """Whether there are values, and each has this shape."""
        misfit = self.example(f"NOT regexp_full_match({self.trimmed}, '{pattern}')")
        return misfit is None and self.example("true") is not None

    def distinct(self) -> Cells:
        """Each cell once, found once for all the questions that follow."""
        return replace(self, rows=store(self.con, self.rows.project(self.alias).distinct()))

    def categories(self) -> list[str]:
        distinct = self.rows.project(self.alias).distinct()
        found = distinct.project(self.text).limit(MAX_CATEGORIES).fetchall()
        return sorted({value for (value,) in found if value is not None})

    def mapped(self, meanings: Mapping[str, object]) -> str:
        cases = " ".join(f"WHEN {literal(text)} THEN {value}" for text, value in meanings.items())
        return f"CASE {self.trimmed} {cases} END" if meanings else "NULL"
