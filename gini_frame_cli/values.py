"""What the text in a column means: numbers, segments, labels and grades, as DuckDB expressions.

A spelling is accepted only if the whole column fits it, and two spellings that both fit must agree.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from unicodedata import normalize

from gini_frame import InputError
from gini_frame_cli.cells import BLANKS, MAX_CATEGORIES, MISSING, Cells
from gini_frame_cli.dates import DAY_NUMBERS, dates
from gini_frame_cli.source import literal

_COUNT = r"0|[1-9]\d{0,17}"
_FULL_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?[- ][A-Za-z]{3}[- ]\d{4})"
    r"([ T]0?0:00(:00(\.0+)?)?)?"
)


def stored_numbers(cells: Cells) -> str:
    """A column that is not text keeps its type, and loses only its sentinels."""
    cells = replace(cells, missing=frozenset()).without_sentinels()
    return f"if(({cells.text}) IS NULL, NULL, {cells.alias})" if cells.missing else cells.alias


def numbers(columns: Sequence[Cells], decimal: str | None, delimiter: str) -> list[str]:
    """The text columns of one file, which share a decimal mark. Percentages become shares."""
    marks = [decimal] if decimal else [".", ","]
    for cells in columns:
        misfits = {mark: cells.example(f"({_number(cells, mark)}) IS NULL") for mark in marks}
        marks = [mark for mark, misfit in misfits.items() if misfit is None]
        if not marks:
            raise InputError(
                f"column '{cells.name}' holds '{next(iter(misfits.values()))}', which is not a "
                "number or not written like the others",
                "correct it, name it with --missing or the decimal mark with --decimal, or for a "
                "text score give --grades",
            )
    # Where commas part the cells, the point is the decimal mark.
    if len(marks) > 1 and delimiter != ",":
        for cells in columns:
            if value := cells.example(f"({_number(cells, '.')}) <> ({_number(cells, ',')})"):
                raise InputError(
                    f"column '{cells.name}' holds '{value}', whose mark may set off decimals or "
                    "thousands",
                    "name the decimal mark with --decimal . or --decimal ,",
                )
    return [_numbers(cells, marks[0]) for cells in columns]


def _numbers(cells: Cells, mark: str) -> str:
    cells = cells.without_sentinels(partial(_equals, mark))
    is_percent = f"contains({cells.alias}, '%')"
    if cells.example(is_percent) and (
        plain := cells.example(f"NOT {is_percent} AND ({_number(cells, mark)}) <> 0")
    ):
        raise InputError(
            f"column '{cells.name}' mixes percentages with numbers such as '{plain}', whose "
            "scale is then unclear",
            "write them all one way",
        )
    # Whole numbers stay whole: a DOUBLE would tie those that differ past 2^53.
    if not cells.example(rf"NOT regexp_full_match({cells.trimmed}, '-?\d{{1,18}}')"):
        return f"({cells.text})::BIGINT"
    number = _number(cells, mark)
    return f"if(({cells.text}) IS NULL, NULL, {number})" if cells.sentinels.named else number


def _equals(mark: str, cells: Cells, value: str) -> str:
    readings = ", ".join(_number(cells.constant(value), either) for either in (mark, ".", ","))
    return cells.is_number(_number(cells, mark), f"coalesce({readings})")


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
        WHEN regexp_full_match({cells.alias}::VARCHAR, '-?\\d+([{mark}]\\d+)?') THEN {quick}
        WHEN ({cells.text}) IS NULL THEN NULL
        WHEN regexp_full_match({bare}, '{shape}') THEN try_cast({plain} AS DOUBLE)
    END"""


def feature(
    cells: Cells, decimal: str | None, delimiter: str, date_format: str | None
) -> str | None:
    """A characteristic's numbers or dates, or None if it is text, as codes such as 007 are."""
    seen = cells.distinct()
    if seen.all_match(_FULL_DATE):
        with suppress(InputError):
            return dates(cells, date_format)[0]
    is_code = rf"regexp_full_match({cells.trimmed}, '0\d+')"
    has_only_words = not seen.example("true") and len(seen.rows) > 1  # Such as None and NA.
    if has_only_words or seen.example(f"{is_code} OR NOT {_is_any_number(cells)}"):
        return None
    return numbers([cells], decimal, delimiter)[0]


def word_among_numbers(cells: Cells) -> str | None:
    """A value that keeps a column of mostly numbers from being read as those."""
    seen, is_number = cells.distinct(), _is_any_number(cells)
    counts = f"count_if({is_number}) > count({cells.text}) / 2"
    return (
        seen.example(f"NOT {is_number}") if seen.rows.aggregate(counts).fetchall()[0][0] else None
    )


def _is_any_number(cells: Cells) -> str:
    return f"(coalesce({_number(cells, '.')}, {_number(cells, ',')}) IS NOT NULL)"


def decimals(cells: Cells) -> int:
    """The most that any number is printed with: three for 0.320, and for 32.0%."""
    fraction = rf"length(regexp_extract({cells.text}, '[.,](\d*)', 1))"
    power = rf"try_cast(regexp_extract({cells.text}, '[eE]([-+]?\d+)', 1) AS INTEGER)"
    places = f"{fraction} + if(contains({cells.text}, '%'), 2, -coalesce({power}, 0))"
    return int(cells.rows.aggregate(f"max({places})").fetchall()[0][0] or 0)


def borrowers(cells: Cells) -> str:
    """An id is never a number: 007 is not 7, and borrower 999 is no sentinel."""
    if cells.kind != "varchar":
        return cells.alias
    cells = replace(cells, missing=MISSING)
    if value := cells.example(rf"regexp_full_match({cells.trimmed}, '\d[.,]\d+E\+\d\d')"):
        raise InputError(
            f"column '{cells.name}' holds '{value}', an id that a spreadsheet has rounded",
            "export the ids again, as text",
        )
    return cells.text


def segments(cells: Cells, date_format: str | None) -> str:
    """Text stays as it is, with its leading zeros and its "NA"; a column of nothing but
    full dates, or plain whole numbers, is read as those, so that it sorts in order."""
    seen = cells.distinct()
    if seen.all_match(_FULL_DATE):
        return dates(cells, None if date_format in DAY_NUMBERS else date_format)[0]
    names = replace(seen, missing=BLANKS)
    if names.all_match(_COUNT):
        return f"({names.text})::BIGINT"
    return f"nfc_normalize({names.text})"


def lookalikes(cells: Cells) -> list[str]:
    """Notes on segment names that may be one name, typed in several ways."""
    spellings = defaultdict(list)
    for value in sorted({normalize("NFC", value) for value in cells.categories()}):
        spellings[normalize("NFKC", value).casefold().rstrip(".")].append(value)
    return [
        f"Column '{cells.name}' has {' and '.join(map(repr, alike))}. They are separate segments "
        "here; if they are one, spell them alike."
        for alike in spellings.values()
        if len(alike) > 1
    ]


def labels(cells: Cells, positive: Sequence[str], negative: Sequence[str]) -> tuple[str, list[str]]:
    """The label as a Boolean, and the values that are left out as neither class."""
    cells = cells.without_sentinels().meaning([*positive, *negative])
    found = cells.categories()
    listing = ", ".join(f"'{value}'" for value in found[:12]) + ", ..." * (len(found) > 12)
    holds = f"label '{cells.name}' holds {listing}"
    named = {_canonical(value): False for value in negative}
    if any(_canonical(value) in named for value in positive):
        raise InputError("a value is given as both --positive and --negative", "choose one")
    named |= {_canonical(value): True for value in positive}
    meanings = {value: (named or {"0": False, "1": True}).get(_canonical(value)) for value in found}
    others = [value for value, meaning in meanings.items() if meaning is None]
    if others and positive and negative and {True, False} - set(meanings.values()):
        raise InputError(
            f"{holds}, of which --positive or --negative names none", "check the spelling"
        )
    if others and not (positive and negative):
        if not named:
            raise InputError(f"{holds}, not just 0 and 1", "name the default with --positive")
        if len(others) == len(found) or len(set(map(_canonical, others))) > 1:
            raise InputError(holds, "name each class's values with --positive and --negative")
        meanings |= dict.fromkeys(others, not positive)
        others = []
    if len(found) >= MAX_CATEGORIES - len(cells.missing):
        raise InputError(f"{holds}: too many values for a label", "name another column")
    known = {value: meaning for value, meaning in meanings.items() if meaning is not None}
    # Comparing in the column's own type spares a cast for each row.
    if cells.kind != "varchar" and known and "" not in known:
        cases = " ".join(f"WHEN {literal(text)} THEN {value}" for text, value in known.items())
        return f"CASE {cells.alias} {cases} END", others
    return f"({cells.mapped(known)})::BOOLEAN", others


def _canonical(label: str) -> str:
    label = label.strip().casefold()
    whole, mark, fraction = label.replace(",", ".").partition(".")
    is_whole = mark and whole.lstrip("-").isdigit() and not fraction.strip("0")
    return {"true": "1", "false": "0"}.get(label, whole if is_whole else label)


def graded(cells: Cells, grades: str) -> str:
    """The grades as an ordered type. Letter case matters only where it tells grades apart."""
    order = [grade.strip() for grade in grades.split(",")]
    fold = str.casefold if len({g.casefold() for g in order}) == len(set(order)) else str
    spelled = {fold(grade): literal(grade) for grade in order}
    if len(spelled) < len(order):
        raise InputError(f"--grades {grades} names a grade twice", "name each once")
    found = cells.without_sentinels().meaning(order).categories()
    for value in found:
        if fold(value) not in spelled:
            raise InputError(
                f"score '{cells.name}' holds '{value}'", "add it to --grades or to --missing"
            )
    text = cells.mapped({value: spelled[fold(value)] for value in found})
    return f"({text})::ENUM({', '.join(spelled.values())})"
