"""What the text in a column means: numbers, dates, labels and grades, as DuckDB expressions.

A spelling is accepted only if the whole column fits it, and two spellings that both fit must agree.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from unicodedata import normalize

import duckdb

from gini_frame import InputError
from gini_frame_cli.files import literal

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", ".", "-"])
_MAX_CATEGORIES = 1000

# Dates are compared without their time of day, and with dashes for all separators.
_DAY, _YEAR, _MONTH_NAME = r"\d\d?", r"\d{4}", "[A-Za-z]+"
_PLAIN_DATES = {
    f"{_YEAR}-{_DAY}-{_DAY}": ["%Y-%m-%d"],
    f"{_YEAR}-{_DAY}": ["%Y-%m"],
    f"{_DAY}-{_YEAR}": ["%m-%Y"],
    r"(19|20)\d{6}": ["%Y%m%d"],
    r"(19|20)\d{4}": ["%Y%m"],
    f"{_DAY}-?{_MONTH_NAME}-?{_YEAR}": ["%d-%b-%Y", "%d-%B-%Y", "%d%b%Y"],
    rf"{_DAY}-{_MONTH_NAME}-\d\d": ["%d-%b-%y", "%d-%B-%y"],
    f"{_MONTH_NAME}-({_DAY}-)?{_YEAR}": ["%b-%d-%Y", "%B-%d-%Y", "%b-%Y", "%B-%Y"],
    rf"{_MONTH_NAME}-\d\d": ["%b-%y"],
}
_RIVAL_DATES = {
    f"{_DAY}-{_DAY}-{_YEAR}": ["%d-%m-%Y", "%m-%d-%Y"],
    rf"{_DAY}-{_DAY}-\d\d": ["%d-%m-%y", "%m-%d-%y", "%y-%m-%d"],
}
_COUNT = r"0|[1-9]\d{0,17}"
_FULL_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[- ][A-Za-z]{3}[- ]\d{4})"
    r"([ T]0?0:00(:00(\.0+)?)?)?"
)


@dataclass(frozen=True)
class Cells:
    """One column of a file, under its alias in `rows`."""

    rows: duckdb.DuckDBPyRelation
    alias: str
    name: str
    missing: frozenset[str] = MISSING

    def meaning(self, named: Iterable[str]) -> Cells:
        """A value that the user names is not missing, even if it is "None" or blank."""
        return replace(self, missing=self.missing - {value.strip().lower() for value in named})

    @property
    def kind(self) -> str:
        return str(self.rows.types[self.rows.columns.index(self.alias)].id)

    @property
    def trimmed(self) -> str:
        return f"trim(coalesce({self.alias}::VARCHAR, ''), {literal(' ' + chr(9) + chr(160))})"

    @property
    def text(self) -> str:
        """The trimmed text, or NULL for any spelling of a missing value."""
        spellings = ", ".join(map(literal, sorted(self.missing)))
        return f"if(lower({self.trimmed}) IN ({spellings}), NULL, {self.trimmed})"

    def example(self, condition: str) -> str | None:
        """A value for which `condition` holds."""
        found = self.rows.filter(f"({self.text}) IS NOT NULL AND ({condition})").project(self.text)
        return next((str(value) for (value,) in found.limit(1).fetchall()), None)

    def distinct(self) -> Cells:
        return replace(self, rows=self.rows.project(self.alias).distinct())

    def categories(self) -> list[str]:
        found = self.distinct().rows.project(self.text).limit(_MAX_CATEGORIES).fetchall()
        return sorted({value for (value,) in found if value is not None})

    def mapped(self, meanings: Mapping[str, object]) -> str:
        cases = " ".join(f"WHEN {literal(text)} THEN {value}" for text, value in meanings.items())
        return f"CASE {self.trimmed} {cases} END" if meanings else "NULL::INTEGER"


def numbers(columns: Sequence[Cells], decimal: str | None, delimiter: str) -> list[str]:
    """The columns of one file, which share a decimal mark. Percentages become shares."""
    marks = [decimal] if decimal else [".", ","]
    for cells in columns:
        misfits = {mark: cells.example(f"({_number(cells, mark)}) IS NULL") for mark in marks}
        marks = [mark for mark, misfit in misfits.items() if misfit is None]
        if not marks:
            raise InputError(
                f"column '{cells.name}' holds '{next(iter(misfits.values()))}', which is not a "
                "number or not written like the others; correct it, name it with --missing, or "
                "for a text score give --grades"
            )
        is_percent = f"suffix({cells.trimmed}, '%')"
        if cells.example(is_percent) and (
            plain := cells.example(f"NOT {is_percent} AND ({_number(cells, marks[0])}) <> 0")
        ):
            raise InputError(
                f"column '{cells.name}' mixes percentages with numbers such as '{plain}', whose "
                "scale is then unclear; write them all one way"
            )
    # Where commas part the cells, the point is the decimal mark.
    if len(marks) > 1 and delimiter != ",":
        for cells in columns:
            if value := cells.example(f"({_number(cells, '.')}) <> ({_number(cells, ',')})"):
                raise InputError(
                    f"column '{cells.name}' holds '{value}', whose mark may set off decimals or "
                    "thousands; name the decimal mark with --decimal . or --decimal ,"
                )
    # Whole numbers stay whole: a DOUBLE would tie those that differ past 2^53.
    return [
        _number(cells, marks[0])
        if cells.example(rf"NOT regexp_full_match({cells.trimmed}, '-?\d{{1,18}}')")
        else f"({cells.text})::BIGINT"
        for cells in columns
    ]


def _number(cells: Cells, mark: str) -> str:
    grouping = f"[{',' if mark == '.' else '.'} ''\u2019\u00a0\u202f]"
    bare = f"regexp_replace(replace({cells.text}, '\u2212', '-'), ' ?[$€£] ?', '')"
    whole = rf"(\d*|[1-9]\d{{0,2}}({grouping}\d{{2,3}})*{grouping}\d{{3}})"
    shape = (
        rf"[-+]?({whole}([{mark}]\d*)?([eE][-+]?\d+|[ \x{{a0}}\x{{202f}}]?%)?|(?i:inf|infinity))"
    )
    plain = f"replace(replace(regexp_replace({bare}, '{grouping}', '', 'g'), ',', '.'), '%', 'e-2')"
    quick = f"try_cast(replace({cells.alias}::VARCHAR, ',', '.') AS DOUBLE)"
    # Most cells are plain digits, and are spared the rewriting.
    return f"""CASE
        WHEN ({cells.text}) IS NULL THEN NULL
        WHEN regexp_full_match({cells.alias}::VARCHAR, '-?\\d+([{mark}]\\d+)?') THEN {quick}
        WHEN regexp_full_match({bare}, '{shape}') THEN try_cast({plain} AS DOUBLE)
    END"""


def dates(cells: Cells, date_format: str | None) -> str:
    """Dates in any usual spelling. Day and month are told apart by the data, never by a guess."""
    seen = cells.distinct()
    if date_format:
        readings = [f"try_strptime({cells.text}, {literal(date_format)})::DATE"]
    else:
        readings = _date_readings(cells)
    misfits = [seen.example(f"({reading}) IS NULL") for reading in readings]
    fitting = [reading for reading, misfit in zip(readings, misfits, strict=True) if misfit is None]
    if not fitting:
        raise InputError(
            f"column '{cells.name}' holds '{misfits[0]}', which is not a date written like the "
            "others; correct it, or spell the dates out, as in --date-format %d.%m.%Y"
        )
    for rival in fitting[1:]:
        if value := seen.example(f"({fitting[0]}) <> ({rival})"):
            mark = re.findall(r"\D", value)[0]
            raise InputError(
                f"column '{cells.name}' holds dates such as '{value}', which could start with the "
                f"day or the month; say which, as in --date-format %d{mark}%m{mark}%Y"
            )
    return fitting[0]


def _date_readings(cells: Cells) -> list[str]:
    day = rf"regexp_replace({cells.text}, '[ T:]\d\d?:\d\d.*$', '')"
    dashed = f"regexp_replace({day}, '[-/., ]+', '-', 'g')"

    def reading(rival: int) -> str:
        shapes = {**_PLAIN_DATES, **{s: [f[rival % len(f)]] for s, f in _RIVAL_DATES.items()}}
        cases = " ".join(
            f"WHEN regexp_full_match({dashed}, '{shape}') THEN try_strptime({dashed}, {formats})"
            for shape, formats in shapes.items()
        )
        return f"(CASE {cases} END)::DATE"

    return [reading(rival) for rival in range(3)]


def segments(cells: Cells, date_format: str | None) -> str:
    """Text stays as it is, with its leading zeros and its "NA"; a column of nothing but
    full dates, or plain whole numbers, is read as those, so that it sorts in order."""
    seen = cells.distinct()
    if seen.example("true") and not seen.example(
        f"NOT regexp_full_match({cells.text}, '{_FULL_DATE}')"
    ):
        return dates(cells, date_format)
    names = replace(seen, missing=frozenset(["", "#n/a"]))
    if names.example("true") and not names.example(
        f"NOT regexp_full_match({names.text}, '{_COUNT}')"
    ):
        return f"({names.text})::BIGINT"
    return f"nfc_normalize({names.text})"


def lookalikes(cells: Cells) -> list[str]:
    """Notes on segment names that may be one name, typed in several ways."""
    spellings = defaultdict(list)
    for value in cells.categories():
        spellings[normalize("NFKC", value).casefold().rstrip(".")].append(value)
    return [
        f"Column '{cells.name}' has {' and '.join(map(repr, alike))}. They are separate segments "
        "here; if they are one, spell them alike."
        for alike in spellings.values()
        if len(alike) > 1
    ]


def labels(cells: Cells, positive: Sequence[str], negative: Sequence[str]) -> tuple[str, list[str]]:
    """The label as a Boolean, and the values that are left out as neither class."""
    cells = cells.meaning([*positive, *negative])
    found = cells.categories()
    listing = ", ".join(f"'{value}'" for value in found[:12]) + ", ..." * (len(found) > 12)
    holds = f"label '{cells.name}' holds {listing}"
    named = {_canonical(value): False for value in negative}
    if any(_canonical(value) in named for value in positive):
        raise InputError("a value is given as both --positive and --negative; choose one")
    named |= {_canonical(value): True for value in positive}
    meanings = {value: (named or {"0": False, "1": True}).get(_canonical(value)) for value in found}
    others = [value for value, meaning in meanings.items() if meaning is None]
    if others and positive and negative and {True, False} - set(meanings.values()):
        raise InputError(
            f"{holds}, of which --positive or --negative names none; check the spelling"
        )
    if others and not (positive and negative):
        if not named:
            raise InputError(f"{holds}, not just 0 and 1; name the default with --positive")
        if len(others) == len(found) or len(set(map(_canonical, others))) > 1:
            raise InputError(f"{holds}; name each class's values with --positive and --negative")
        meanings |= dict.fromkeys(others, not positive)
        others = []
    if len(found) >= _MAX_CATEGORIES - len(cells.missing):
        raise InputError(f"{holds}: too many values for a label; name another column")
    known = {value: meaning for value, meaning in meanings.items() if meaning is not None}
    if (
        cells.kind != "varchar" and "" not in known
    ):  # Comparing in the column's own type spares a cast for each row.
        cases = " ".join(f"WHEN {literal(text)} THEN {value}" for text, value in known.items())
        return (f"CASE {cells.alias} {cases} END" if known else "NULL::BOOLEAN"), others
    return cells.mapped(known), others


def _canonical(label: str) -> str:
    label = label.strip().casefold()
    whole, mark, fraction = label.replace(",", ".").partition(".")
    is_whole = mark and whole.lstrip("-").isdigit() and not fraction.strip("0")
    return {"true": "1", "false": "0"}.get(label, whole if is_whole else label)


def graded(cells: Cells, grades: str) -> str:
    """Each grade's position in `grades`. Letter case matters only where it tells grades apart."""
    order = [grade.strip() for grade in grades.split(",")]
    fold = str.casefold if len({g.casefold() for g in order}) == len(set(order)) else str
    positions = {fold(grade): position for position, grade in enumerate(order)}
    if len(positions) < len(order):
        raise InputError(f"--grades {grades} names a grade twice; name each once")
    found = cells.meaning(order).categories()
    for value in found:
        if fold(value) not in positions:
            raise InputError(
                f"score '{cells.name}' holds '{value}'; add it to --grades or to --missing"
            )
    return cells.mapped({value: positions[fold(value)] for value in found})
