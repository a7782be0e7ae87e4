"""A table of figures by segment, a baseline or claims, read so that its keys match the loans'."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from gini_frame import InputError
from gini_frame_cli import values
from gini_frame_cli.cells import Cells, Sentinels
from gini_frame_cli.dates import dates
from gini_frame_cli.extract import Extract, Reader
from gini_frame_cli.source import NotFoundError, Rows, Source, Wanted, identifier, literal
from gini_frame_cli.writing import FORMULA

METRICS = ("gini", "auc")


@dataclass(frozen=True)
class Figures:
    rows: Rows
    decimals: dict[str, int]
    """The most that each metric is printed with."""
    shortest_period: str


def read(reader: Reader, file: str, like: Extract) -> Figures | None:
    """The keys, `METRICS`, `grouping` and any `score`; or None if the file has neither metric."""
    with suppress(InputError):  # Our own reports are plain, however the loans are spelled.
        return _read(reader.but(encoding=None, decimal=None, date_format=None), file, like)
    return _read(reader, file, like)


def _read(reader: Reader, file: str, like: Extract) -> Figures | None:
    request = reader.request
    wanted = Wanted(request.columns("time", "by"), [*METRICS, "score", "grouping"])
    try:
        source, columns = reader.open(file, wanted, Sentinels(request.missing))
    except NotFoundError:
        if wanted.required:
            raise
        return None
    if not (metrics := [columns[name] for name in METRICS if name in columns]):
        return None
    typed, period = reader.numbers(metrics, source), "day"
    if "grouping" not in columns:
        source, typed["grouping"] = _without_labels(source, columns, request.by, like), "grouping"
    for name, cells in columns.items():
        if name == request.time:
            typed[name], period = dates(cells, request.date_format)
        elif name not in typed:
            kind = like.kind(name) if name in request.by else "varchar"
            typed[name] = _key(reader, source, replace(cells, rows=source.rows), kind)
    decimals = {cells.name: values.decimals(cells) for cells in metrics}
    return Figures(reader.project(source, typed), decimals, period)


def _without_labels(
    source: Source, columns: Mapping[str, Cells], by: Sequence[str], like: Extract
) -> Source:
    """Undo `gf.results.key_labels`: a segment called All is a total, unless the loans have it."""

    def label(text: str, name: str) -> str:
        is_taken = like.rows.filter(f"{identifier(name)}::VARCHAR = {literal(text)}").limit(1)
        return label(f"({text})", name) if is_taken.fetchall() else literal(text)

    rows = source.rows.project("*, 0 AS grouping")
    for name in by:
        cells, total = columns[name], label("All", name)
        key = f"if({cells.trimmed} IN ({total}, {label('(missing)', name)}), NULL, {cells.alias})"
        grouping = f"2 * grouping + ({cells.trimmed} = {total})::INTEGER"
        rows = rows.project(f"* REPLACE ({key} AS {cells.alias}, {grouping} AS grouping)")
    return replace(source, rows=rows)


def _key(reader: Reader, source: Source, cells: Cells, kind: str) -> str:
    """`kind` is that of the loans' key."""
    if cells.kind != "varchar":
        return cells.alias
    if kind.startswith(("date", "timestamp")):
        return dates(cells, reader.request.date_format)[0]
    if kind in ("float", "double", "decimal"):
        return values.numbers([cells], None, source.delimiter)[0]
    key, defused = reader.key(cells, source), literal(f"^'({FORMULA})")
    if source.is_text and cells.example(f"regexp_matches({cells.alias}, {defused})"):
        return rf"regexp_replace({key}, {defused}, '\1')"
    return key
