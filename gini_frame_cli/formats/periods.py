"""How pandas, SAS and Stata count time, as DuckDB expressions over the count.

A month, a quarter or a year is spelled as one, so that nobody takes it for its first day.
"""

from __future__ import annotations

import re

from gini_frame import InputError

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_SAS_SECONDS = r"DATETIME|DATEAMPM|DT[A-Z]|(E|B|IS)8601(D[TNZX]|LX)|MDYAMPM|NLDATM|[A-Z]{3}DFDT"
_SAS_DAYS = (
    r"DATE|DAY|DDMMYY|DOWNAME|JULIAN|MMDDYY|MMYY|MON(TH|NAME|YY)|NLDATE|QTR|WEEK|WORDDAT|YEAR|"
    r"YY(MM|MON|Q|WEEK)|(E|B|IS)8601DA|[A-Z]{3}DF(DD|DE|MY|WDX|WKX)"
)
_EPOCH = "DATE '1960-01-01'"


def of_pandas(count: str, frequency: str, name: str) -> str:
    unit, _, end = frequency.partition("-")
    if unit == "D":
        return f"DATE '1970-01-01' + {count}::INTEGER"
    if unit == "W":
        return f"DATE '1969-12-22' + (7 * {count} + {_WEEKDAYS.index(end)})::INTEGER"
    if length := {"M": 1, "Q": 3, "Y": 12, "A": 12}.get(unit):
        return _months(count, length, since=1970 * 12 + _MONTHS.index(end or "DEC") - 11)
    raise InputError(
        f"column '{name}' is a pandas Period of '{frequency}'", "save it with .dt.to_timestamp()"
    )


def of_sas(count: str, display: str) -> str:
    """Only its display format tells a date from any other number."""
    if re.match(_SAS_SECONDS, display, re.IGNORECASE):
        return f"{_EPOCH} + to_seconds({count})"
    if re.match(_SAS_DAYS, display, re.IGNORECASE):
        return f"{_EPOCH} + floor({count})::INTEGER"
    return count


def of_stata(count: str, display: str) -> str:
    unit, whole = re.match(r"%-?(t.|d)|", display)[1], f"floor({count})::INTEGER"  # type: ignore[index]
    # Stata's year has 52 weeks, the last of them long.
    week = f"make_date(1960 + floor({count} / 52)::INTEGER, 1, 1) + 7 * (({whole} % 52 + 52) % 52)"
    return {
        **dict.fromkeys(["td", "d"], f"{_EPOCH} + {whole}"),
        **dict.fromkeys(["tc", "tC"], f"{_EPOCH} + to_milliseconds({count})"),
        "tw": week,
        "tm": _months(whole, 1, since=1960 * 12),
        "tq": _months(whole, 3, since=1960 * 12),
        "th": _months(whole, 6, since=1960 * 12),
    }.get(unit, count)


def _months(count: str, length: int, since: int) -> str:
    """Periods of `length` months, the first of which starts `since` months after the year 0."""
    month = f"({since} + {length} * {count}::BIGINT)"
    if length == 1 or since % length:
        return f"printf('%d-%02d', {month} // 12, {month} % 12 + 1)"
    if length == 12:
        return f"{month} // 12"
    letter = "Q" if length == 3 else "H"
    return f"printf('%d-{letter}%d', {month} // 12, {month} % 12 // {length} + 1)"
