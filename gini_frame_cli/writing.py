"""Results into files, whole or not at all."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from jinja2 import Template

from gini_frame import InputError
from gini_frame.extras import require
from gini_frame_cli.files import paths_of
from gini_frame_cli.terminal import as_text

_FORMATS = (".csv", ".parquet", ".json", ".xlsx", ".html")
_MAX_SHEET_ROWS, _MAX_CELL_LENGTH, _SHEET_DIGITS = 1_048_575, 32_767, 15
# What XML cannot hold, and an underscore that would be taken for the start of its escape.
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
FORMULA = r"\s*[=+\-@]|[\t\r]"
"""How text starts that a spreadsheet would run."""
_PAGE = """<!doctype html>
<html lang=en><meta charset=utf-8><title>{{ title }}</title>
<style>
body { font: 14px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; margin: 2rem }
table { border-collapse: collapse }
th, td { padding: .2rem .55rem; text-align: right; border-bottom: 1px solid #ddd }
</style>
<h1>{{ title }}</h1>
{% for note in notes %}<p>{{ note }}</p>{% endfor %}
<table><tr>{% for name in table.columns %}<th>{{ name }}{% endfor %}
{% for row in table.iter_rows() %}<tr>{% for cell in row %}<td>{{ cell }}{% endfor %}
{% endfor %}</table></html>
"""


def check_target(output: Path | None, inputs: Sequence[str]) -> None:
    """Refuse, before any work, an output that could not or must not be written."""
    if output is None:
        return
    suffix = output.suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(
            f"cannot write '{output}'", f"end its name in one of {', '.join(_FORMATS)}"
        )
    if not output.parent.is_dir():
        raise InputError(f"cannot write '{output}'", f"make the folder '{output.parent}' first")
    for file in inputs:
        is_input = output.exists() and any(output.samefile(path) for path in paths_of(file))
        joins_input = Path(file).resolve() in output.resolve().parents
        if is_input or joins_input:
            raise InputError(f"'{output}' is part of the input", "write the result somewhere else")
    if suffix == ".xlsx":
        require("openpyxl", extra="excel")


def is_pack(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() in (".html", ".xlsx")


def write(output: Path | None, table: pl.DataFrame, title: str, notes: Sequence[str]) -> None:
    if output is None:
        return
    output = output.resolve()
    with TemporaryDirectory(dir=output.parent, prefix=".gini-frame-") as folder:
        draft = Path(folder) / output.name
        match output.suffix.lower():
            case ".csv":
                _without_formulas(table).write_csv(draft)
            case ".parquet":
                table.write_parquet(draft)
            case ".json":
                table.write_json(draft)
            case ".xlsx":
                _write_sheet(table, draft)
            case _:
                page = Template(_PAGE, autoescape=True)
                draft.write_text(
                    page.render(title=title, notes=notes, table=as_text(table)), "utf-8"
                )
        if output.exists():
            draft.chmod(output.stat().st_mode)
        draft.replace(output)


def _without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""

    def defused(text: pl.Series) -> pl.Series:
        return text.cast(pl.String).str.replace(f"^({FORMULA})", "'$1")

    is_text = (pl.String, pl.Enum, pl.Categorical)
    columns = [defused(column) if column.dtype in is_text else column for column in table]
    return pl.DataFrame(dict(zip(defused(pl.Series(table.columns)), columns, strict=True)))


def _write_sheet(table: pl.DataFrame, path: Path) -> None:
    if table.height > _MAX_SHEET_ROWS:
        raise InputError(f"{table.height:,} rows do not fit a sheet", "write .csv or .parquet")
    openpyxl = require("openpyxl", extra="excel")
    cells = openpyxl.cell.cell
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("gini")
    sheet.freeze_panes = "A2"
    for position, name in enumerate(table.columns, 1):
        sheet.column_dimensions[cells.get_column_letter(position)].width = max(len(name) + 2, 12)

    too_precise = {column.name for column in table if any(map(_is_too_precise, column))}

    def cell(column: str, value: object) -> object:
        if value is not None and column in too_precise:
            value = str(value)
        if isinstance(value, datetime) and value.tzinfo:
            value = value.isoformat()  # A sheet has no time zones.
        if not isinstance(value, str):
            return value
        escaped = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        if len(escaped.encode("utf-16-le")) // 2 > _MAX_CELL_LENGTH:
            raise InputError(
                f"column '{column}' has text over a sheet's {_MAX_CELL_LENGTH:,} characters",
                "write .csv or .parquet",
            )
        text = cells.WriteOnlyCell(sheet, escaped)
        text.data_type = "s"  # Text, even if it starts with "=".
        return text

    # Every cell is made first: a refusal part way would leave openpyxl's own temporary file.
    rows = [list(map(cell, table.columns, row)) for row in (table.columns, *table.iter_rows())]
    for row in rows:
        sheet.append(row)
    book.save(path)


def _is_too_precise(value: object) -> bool:
    """A sheet would round it, and so make one key of several."""
    if not isinstance(value, int | Decimal):
        return False
    return len(re.sub(r"\D", "", f"{Decimal(value):f}").strip("0")) > _SHEET_DIGITS
