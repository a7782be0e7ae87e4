"""Results into files, whole or not at all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from gini_frame import InputError
from gini_frame.extras import require
from gini_frame_cli.files import paths_of

_FORMATS = (".csv", ".parquet", ".json", ".xlsx", ".html")
_MAX_SHEET_ROWS = 1_048_575


def check_target(output: Path | None, inputs: Sequence[str]) -> None:
    """Refuse, before any work, an output that could not or must not be written."""
    if output is None:
        return
    suffix = output.suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"cannot write '{output}'; end its name in one of {', '.join(_FORMATS)}")
    if not output.parent.is_dir():
        raise InputError(f"cannot write '{output}'; make the folder '{output.parent}' first")
    for file in inputs:
        is_input = output.exists() and any(output.samefile(path) for path in paths_of(file))
        joins_input = suffix == ".parquet" and Path(file).resolve() in output.resolve().parents
        if is_input or joins_input:
            raise InputError(f"'{output}' is part of the input; write the result somewhere else")
    if suffix == ".xlsx":
        require("openpyxl", extra="excel")
    if suffix == ".html":
        require("vl_convert", extra="plot")


def write(output: Path | None, table: pl.DataFrame, make_page: Callable[[], str]) -> None:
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
                draft.write_text(make_page(), "utf-8")
        if output.exists():
            draft.chmod(output.stat().st_mode)
        draft.replace(output)


def _without_formulas(table: pl.DataFrame) -> pl.DataFrame:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""

    def defused(text: pl.Series) -> pl.Series:
        return text.cast(pl.String).str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")

    is_text = (pl.String, pl.Enum, pl.Categorical)
    columns = [defused(column) if column.dtype in is_text else column for column in table]
    return pl.DataFrame(dict(zip(defused(pl.Series(table.columns)), columns, strict=True)))


def _write_sheet(table: pl.DataFrame, path: Path) -> None:
    if table.height > _MAX_SHEET_ROWS:
        raise InputError(f"{table.height:,} rows do not fit a sheet; write .csv or .parquet")
    openpyxl = require("openpyxl", extra="excel")
    cells = openpyxl.cell.cell
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("gini")
    sheet.freeze_panes = "A2"
    for position, name in enumerate(table.columns, 1):
        sheet.column_dimensions[cells.get_column_letter(position)].width = max(len(name) + 2, 12)

    def cell(value: object) -> object:
        if isinstance(value, datetime) and value.tzinfo:
            value = value.isoformat()  # A sheet has no time zones.
        if not isinstance(value, str):
            return value
        text = cells.WriteOnlyCell(sheet, cells.ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type = "s"  # Text, even if it starts with "=".
        return text

    for row in (table.columns, *table.iter_rows()):
        sheet.append([cell(value) for value in row])
    book.save(path)
