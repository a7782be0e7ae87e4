"""Dates in any usual spelling, as DuckDB expressions. Nothing is guessed: the whole column must
fit a spelling, and two spellings that both fit must agree."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from gini_frame import InputError
from gini_frame_cli.cells import Cells
from gini_frame_cli.source import literal

Spelling = Callable[[Cells], str]
DAY_NUMBERS = {"excel": "1899-12-30", "sas": "1960-01-01"}

# Dates are compared without their time of day, and with dashes for all separators.
_DAY, _YEAR, _MONTH_NAME = r"\d\d?", r"\d{4}", "[A-Za-z]{3,}"
_DAYS = {
    f"{_YEAR}-{_DAY}-{_DAY}": ["%Y-%m-%d"],
    r"(19|20)\d{6}|99991231": ["%Y%m%d"],
    f"{_DAY}-?{_MONTH_NAME}-?{_YEAR}": ["%d-%b-%Y", "%d-%B-%Y", "%d%b%Y"],
    rf"{_DAY}-?{_MONTH_NAME}-?\d\d": ["%d-%b-%y", "%d-%B-%y", "%d%b%y"],
    f"{_MONTH_NAME}-{_DAY}-{_YEAR}": ["%b-%d-%Y", "%B-%d-%Y"],
}
_MONTHS = {
    f"{_YEAR}[-Mm]{_DAY}": ["%Y-%m", "%YM%m", "%Ym%m"],
    f"{_DAY}-{_YEAR}": ["%m-%Y"],
    r"(19|20)\d{4}": ["%Y%m"],
    f"{_MONTH_NAME}-?{_YEAR}": ["%b-%Y", "%B-%Y", "%b%Y"],
    rf"{_MONTH_NAME}-?\d\d": ["%b-%y", "%b%y"],
}
_RIVALS = {
    f"{_DAY}-{_DAY}-{_YEAR}": ["%d-%m-%Y", "%m-%d-%Y"],
    rf"{_DAY}-{_DAY}-\d\d": ["%d-%m-%y", "%m-%d-%y", "%y-%m-%d"],
}
MONTHS_IN = {"year": 12, "half": 6, "quarter": 3}
_LONG_PERIODS = {
    "year": r"(19|20)\d\d",
    "half": f"{_YEAR}-?[Hh][12]|[Hh][12]-?{_YEAR}",
    "quarter": f"{_YEAR}-?[Qq][1-4]|[Qq][1-4]-?{_YEAR}",
}


def dates(cells: Cells, date_format: str | None) -> tuple[str, str]:
    """The dates, and the shortest period that they tell apart."""
    seen = cells if cells.is_dated else cells.distinct().without_sentinels()
    spelling, period = (_stored, "day") if cells.is_dated else _spelling(seen, date_format)

    def equals(column: Cells, value: str) -> str:
        named = column.constant(value)
        return f"{spelling(column)} = coalesce({spelling(named)}, {_usual(0, named)})"

    seen = seen.without_sentinels(equals)
    if cells.is_dated and seen.missing == cells.missing:
        return cells.alias, period
    cells = replace(cells, missing=seen.missing)
    exact, quick = spelling(cells), _stored(cells)
    if cells.is_dated:
        return f"if(({cells.text}) IS NULL, NULL, {quick})", period
    # A cast is far quicker, where it gives the same.
    differs = seen.rows.filter(f"({exact}) IS DISTINCT FROM {quick}").project("1").limit(1)
    return exact if differs.fetchall() else quick, period


def local_time(column: str, zone: str) -> str:
    """What clocks in `zone` showed. Arrow allows an offset such as +05:30; DuckDB does not."""
    if offset := re.fullmatch(r"([-+])(\d\d):?(\d\d)", zone):
        minutes = 60 * int(offset[2]) + int(offset[3])
        return f"timezone('UTC', {column}) {offset[1]} to_minutes({minutes})"
    return f"timezone({literal(zone)}, {column})"


def _spelling(seen: Cells, date_format: str | None) -> tuple[Spelling, str]:
    if date_format in DAY_NUMBERS:
        return _fitting(seen, [partial(_day_number, DAY_NUMBERS[date_format])])[0], "day"
    if date_format:
        spelling = _fitting(seen, [partial(_formatted, date_format)])[0]
        _refuse_short_years(seen, spelling(seen), date_format)
        has_days, has_months = (re.search(f"%-?[{c}]", date_format) for c in ("dejcxUVW", "mbB"))
        return spelling, "day" if has_days else "month" if has_months else "year"

    def all_are(shape: str) -> bool:
        return not seen.example(f"NOT regexp_full_match({_dashed(seen)}, '{shape}')")

    for period, shape in _LONG_PERIODS.items():
        if all_are(shape) and seen.example("true"):
            return partial(_long_period, MONTHS_IN[period], shape), period
    spellings: list[Spelling] = [partial(_usual, rival) for rival in range(3)]
    first, *rivals = _fitting(seen, spellings)
    is_dotted = rf"regexp_matches({seen.text}, '^\d+\.')" if first is spellings[0] else "false"
    for rival in rivals:
        if value := seen.example(f"({first(seen)}) <> ({rival(seen)}) AND NOT {is_dotted}"):
            mark, year = re.findall(r"\D", value)[0], "%Y" if re.search(_YEAR, value) else "%y"
            raise InputError(
                f"column '{seen.name}' holds dates such as '{value}', which could start with the "
                "day or the month",
                f"say which, as in --date-format %d{mark}%m{mark}{year}",
            )
    return first, "month" if all_are("|".join(_MONTHS)) and seen.example("true") else "day"


def _fitting(seen: Cells, spellings: list[Spelling]) -> list[Spelling]:
    misfits = [seen.example(f"({spelling(seen)}) IS NULL") for spelling in spellings]
    if fitting := [s for s, misfit in zip(spellings, misfits, strict=True) if misfit is None]:
        return fitting
    remedy = "correct it, name it with --missing, or give a --date-format such as %d.%m.%Y"
    if re.fullmatch(r"\d{5}([.,]\d+)?", str(misfits[0])):
        remedy = "if it counts days, add --date-format excel or --date-format sas"
    raise InputError(
        f"column '{seen.name}' holds '{misfits[0]}', which is not a date written like the others",
        remedy,
    )


def _refuse_short_years(seen: Cells, date: str, date_format: str) -> None:
    """%Y takes 24 for the year 24."""
    if value := seen.example(rf"year({date}) < 100 AND NOT regexp_matches({seen.text}, '00\d\d')"):
        raise InputError(
            f"column '{seen.name}' holds '{value}', whose year has two digits",
            f"use --date-format {date_format.replace('%Y', '%y')}",
        )


def _stored(cells: Cells) -> str:
    return f"try_cast({cells.alias} AS DATE)"


def _formatted(date_format: str, cells: Cells) -> str:
    return f"try_strptime({cells.text}, {literal(date_format)})::DATE"


def _day_number(origin: str, cells: Cells) -> str:
    """A sheet may hold true dates among the numbers."""
    days = rf"try_cast(regexp_extract({cells.text}, '^(\d{{1,7}})([.,]\d*)?$', 1) AS INTEGER)"
    return f"coalesce(DATE '{origin}' + {days}, try_cast({cells.text} AS DATE))"


def _long_period(months: int, shape: str, cells: Cells) -> str:
    year = f"try_cast(regexp_extract({cells.text}, '{_YEAR}') AS INTEGER)"
    number = rf"try_cast(regexp_extract({cells.text}, '[QqHh]([1-4])', 1) AS INTEGER)"
    start = f"make_date({year}, (coalesce({number}, 1) - 1) * {months} + 1, 1)"
    return f"if(regexp_full_match({_dashed(cells)}, '{shape}'), {start}, NULL)"


def _usual(rival: int, cells: Cells) -> str:
    dashed = _dashed(cells)
    shapes = {**_DAYS, **_MONTHS, **{s: [f[rival % len(f)]] for s, f in _RIVALS.items()}}
    cases = " ".join(
        f"WHEN regexp_full_match({dashed}, '{shape}') THEN try_strptime({dashed}, {formats})"
        for shape, formats in shapes.items()
    )
    # As a number, October's 2024.10 loses its zero.
    return rf"(CASE WHEN regexp_full_match({cells.text}, '\d{{4}}\.1') THEN NULL {cases} END)::DATE"


def _dashed(cells: Cells) -> str:
    day = rf"regexp_replace({cells.text}, '[ T:]\d\d?:\d\d.*$|^(\d+)\.0$', '\1')"
    return f"regexp_replace({day}, '[-/., ]+', '-', 'g')"
