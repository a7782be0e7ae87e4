"""One offline page without scripts. The template escapes every piece of text."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from importlib.resources import files
from typing import Any

import jinja2

import gini_frame as gf
from gini_frame._pack import wording
from gini_frame._pack.figures import Figure
from gini_frame._pack.sections import Contents
from gini_frame._pack.tables import TEXT, Table, as_text
from gini_frame.extras import require
from gini_frame.plot.style import printable

_MAX_TEXT = 200
_APPENDIX_BYTES = 3_000_000
_MARKUP_BYTES = 14
"""What a cell may cost besides its text."""


@dataclass(frozen=True)
class _Row:
    is_total: bool
    cells: list[tuple[str, str]]
    """Each one's class and text."""


def page(contents: Contents) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string((files(__package__) / "page.html").read_text("utf-8"))
    found = contents.found
    text = template.render(
        contents=contents,
        verdicts=list(wording.verdicts(found)),
        grounds=" ".join(wording.grounds(found)),
        lights=wording.lights(found),
        kind=lambda part: type(part).__name__,
        image=_image,
        columns=_columns,
        rows=_rows,
        fitting=_fitting,
    )
    return printable(text)


def _image(figure: Figure) -> dict[str, str]:
    """As an image, a chart's SVG can run nothing and cannot clash with another's ids."""
    convert = require("vl_convert", extra="plot")
    try:
        chart = figure.draw()
    except gf.InputError as refusal:
        return {"refusal": refusal.cause}
    if not hasattr(chart, "hconcat"):  # Those side by side have a title each.
        chart.title.text = printable(figure.title)
    # Whatever transformer the caller has enabled, the rows must be in the chart itself.
    with require("altair", extra="plot").data_transformers.enable("default", max_rows=None):
        spec = chart.configure(aria=False).configure_view(stroke=None).to_dict(validate=False)
    return {"svg": b64encode(convert.vegalite_to_svg(spec).encode()).decode()}


def _columns(table: Table) -> list[tuple[str, str]]:
    """Each one's class and heading."""
    return [
        ("t" if table.format(name) is TEXT else "", _shortened(table.heading(name)))
        for name in table.rows.columns
        if name != "kind"
    ]


def _rows(table: Table) -> Iterator[_Row]:
    styles = {name: table.format(name) for name in table.rows.columns if name != "kind"}

    def cell(name: str, value: Any) -> tuple[str, str]:
        text = _shortened(as_text(value, styles[name]))
        if name == "light":
            return text, text
        if name in ("period", "status", "span", "baseline_span"):
            return "w", text
        return "t" if styles[name] is TEXT else "", text

    for row in table.rows.iter_rows(named=True):
        yield _Row(row.get("kind", "segment") != "segment", [cell(n, row[n]) for n in styles])


def _fitting(table: Table) -> list[_Row]:
    """The first rows, as many as keep the page small."""
    kept, size = [], 0
    for row in _rows(table):
        size += sum(len(escape(printable(text)).encode()) + 4 for _, text in row.cells)
        size += _MARKUP_BYTES * sum(bool(style) for style, _ in row.cells)
        if size > _APPENDIX_BYTES:
            break
        kept.append(row)
    return kept


def _shortened(text: str) -> str:
    """Long keys tend to differ at one end or the other."""
    half = _MAX_TEXT // 2
    return text if len(text) <= _MAX_TEXT else f"{text[:half]}…{text[-half:]}"
