"""SAS and Stata files, through ReadStat."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import polars as pl

from gini_frame import InputError
from gini_frame.extras import require
from gini_frame_cli.formats import periods
from gini_frame_cli.source import Reading, Source, identifier, numbered, store


def read(path: Path, reading: Reading) -> Source:
    readstat = require("pyreadstat", extra="sas")
    is_stata = path.suffix.lower() == ".dta"
    load = partial(
        readstat.read_dta if is_stata else readstat.read_sas7bdat,
        path,
        encoding=reading.encoding,
        output_format="polars",
        disable_datetime_conversion=True,  # It leaves MONYY, %tm and many others as numbers.
    )
    try:
        found = reading.found_in(load(metadataonly=True)[1].column_names)
        names = found.values()
        table, about = load(usecols=list(set(names)))
    except (readstat.ReadstatError, readstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"cannot read '{path}' ({error})", "export it again, or name its --encoding"
        ) from None
    as_time = periods.of_stata if is_stata else periods.of_sas
    columns = [
        as_time(identifier(name), about.original_variable_types[name] or "") for name in names
    ]
    rows = reading.con.from_arrow(pl.DataFrame(map(_narrowed, table)).to_arrow())
    return Source(store(reading.con, rows.project(numbered(columns))), list(found), is_text=True)


def _narrowed(column: pl.Series) -> pl.Series:
    """SAS has only floats, but its region 7 is not called 7.0."""
    if not column.dtype.is_float() and column.dtype != pl.Null:
        return column
    column = column.cast(pl.Float64).fill_nan(None)
    whole = column.cast(pl.Int64, strict=False)
    return whole if whole.eq_missing(column).all() else column
