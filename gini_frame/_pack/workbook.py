"""A workbook with the verdict, and a sheet for each table. Text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from math import isfinite
from pathlib import Path
from typing import Any

import polars as pl

from gini_frame._core.errors import InputError
from gini_frame._pack import wording
from gini_frame._pack.sections import Contents
from gini_frame._pack.tables import Table
from gini_frame.extras import require

_MAX_ROWS, _MAX_TEXT = 1_048_575, 32_767
# What XML cannot hold, and an underscore that would be taken for the start of its escape.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_FILLS = {"red": "B8400A", "amber": "F7C95C", "green": "CDEBE0", "heading": "0B4F80"}
_PROSE = "General"
"""For text that wraps. In the text format, Excel shows a long one as ####."""
_REMEDY = "save the page, or write the report as .csv or .parquet"


def write(contents: Contents, path: Path) -> None:
    openpyxl = require("openpyxl", extra="excel")
    summary = list(_summary(contents))
    # A refusal part way would leave openpyxl's own temporary files, so all is checked first.
    _check_lengths("the summary", (text for _, text in summary))
    for table in contents.tables.values():
        _check(table)
    book = openpyxl.Workbook(write_only=True)
    sheet = _Sheet(openpyxl, book, "Summary", [120])
    for look, text in summary:
        sheet.append([(text, _PROSE, look)])
    for table in contents.tables.values():
        _write_table(openpyxl, book, table)
    book.save(path)


def _summary(contents: Contents) -> Iterator[tuple[str, str]]:
    found = contents.found
    yield from (("title", contents.title), ("", contents.byline), ("", ""))
    yield from ((light or "bold", text) for light, text in wording.verdicts(found))
    yield from (("", text) for text in (*wording.grounds(found), wording.lights(found)))
    parts = {
        "Latest figures": [
            *(wording.causes(found) if "effects" in found.tables else ()),
            *(wording.drift(found) if "psi" in found.tables else ()),
            *(wording.duels(found) if "Challenger" in contents.tables else ()),
            f"Sheets without a period are for {found.when}, except Rows left out.",
        ],
        "Not shown": [f"{name}: {cause}." for name, cause in found.refusals.items()],
        "Rows left out": contents.notes,
        "Method": list(wording.method(found)),
    }
    for heading, texts in parts.items():
        if texts:
            yield from (("", ""), ("bold", heading), *(("", text) for text in texts))


def _check(table: Table) -> None:
    if table.rows.height > _MAX_ROWS:
        raise InputError(f"{table.rows.height:,} rows do not fit a sheet", _REMEDY)
    for column in table.rows:
        texts = column.drop_nulls().unique() if column.dtype == pl.String else ()
        heading = table.heading(column.name)
        _check_lengths(f"column '{heading[:80]}'", (heading, *texts))


def _check_lengths(where: str, texts: Iterable[str]) -> None:
    if any(len(_escaped(text).encode("utf-16-le")) // 2 > _MAX_TEXT for text in texts):
        raise InputError(f"{where} has text over a sheet's {_MAX_TEXT:,} characters", _REMEDY)


def _escaped(text: str) -> str:
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _write_table(openpyxl: Any, book: Any, table: Table) -> None:
    rows, letter = table.rows, openpyxl.utils.get_column_letter
    longest = rows.select(pl.all().cast(pl.String).str.len_chars().max().fill_null(0)).row(0)
    widths = [
        max(12, min(length + 3, 70)) if rows.schema[name] == pl.String else 14
        for name, length in zip(rows.columns, longest, strict=True)
    ]
    sheet = _Sheet(openpyxl, book, table.name, widths)
    sheet.own.freeze_panes = f"{letter(len(table.keys) + 1)}2"
    sheet.own.auto_filter.ref = f"A1:{letter(rows.width)}{rows.height + 1}"
    sheet.own.print_title_rows = "1:1"
    sheet.own.row_dimensions[1].height = 46
    headings = map(table.heading, rows.columns)
    sheet.append((text, _PROSE, "heading") for text in headings)
    formats = {name: table.format(name).sheet for name in rows.columns}
    for row in rows.iter_rows(named=True):
        look = "" if row.get("kind", "segment") == "segment" else "bold"
        sheet.append((v, formats[name], v if name == "light" else look) for name, v in row.items())


class _Sheet:
    def __init__(self, openpyxl: Any, book: Any, name: str, widths: list[int]) -> None:
        self.openpyxl, self.own = openpyxl, book.create_sheet(name)
        self.cells: dict[tuple[int, str, str], Any] = {}
        for position, width in enumerate(widths, 1):
            self.own.column_dimensions[openpyxl.utils.get_column_letter(position)].width = width
        self.own.sheet_properties.pageSetUpPr.fitToPage = True
        setup = self.own.page_setup
        setup.orientation, setup.paperSize, setup.fitToHeight = "landscape", 9, 0  # 9 is A4.

    def append(self, values: Iterable[tuple[object, str, str]]) -> None:
        """A row of values, each with its number format and look."""
        self.own.append([self._cell(column, *each) for column, each in enumerate(values)])

    def _cell(self, column: int, value: object, number_format: str, look: str) -> Any:
        if value is None:
            return None
        # A row is written at once, so its cells can serve again. Styling one is slow.
        if (key := (column, number_format, look)) not in self.cells:
            self.cells[key] = self._styled(number_format, look)
        cell = self.cells[key]
        if isinstance(value, str) or (isinstance(value, float) and not isfinite(value)):
            cell.value, cell.data_type = _escaped(str(value)), "s"  # Even if it starts with "=".
        else:
            cell.value = value
        return cell

    def _styled(self, number_format: str, look: str) -> Any:
        styles, cell = self.openpyxl.styles, self.openpyxl.cell.WriteOnlyCell(self.own)
        cell.number_format = number_format
        cell.alignment = styles.Alignment(wrap_text=number_format == _PROSE, vertical="top")
        cell.font = styles.Font(
            name="Calibri",
            size=16 if look == "title" else 11,
            bold=look not in ("", "green"),
            color="FFFFFF" if look in ("red", "heading") else "000000",
        )
        if look in _FILLS:
            cell.fill = styles.PatternFill("solid", fgColor=_FILLS[look])
        return cell
