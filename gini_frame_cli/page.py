"""One self-contained HTML page. It has no scripts, and every piece of text is escaped."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from html import escape
from importlib.metadata import version
from io import StringIO
from pathlib import Path
from typing import Any

import polars as pl

import gini_frame as gf
from gini_frame.extras import require
from gini_frame.results import key_columns
from gini_frame_cli import terminal
from gini_frame_cli.extract import Extract

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222 }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 } h2 { margin-top: 2rem; border-bottom: 1px solid #ddd }
.headline b { font-size: 2rem; color: #0072B2 }
.scroll { overflow-x: auto } img { max-width: 100%; margin: 0 1rem 1rem 0; vertical-align: top }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .55rem; text-align: right; white-space: nowrap }
tr { border-bottom: 1px solid #eee }
tr.alarm { background: #FBE3D3 }
"""
_NOT_XML = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_NOT_XML |= dict.fromkeys([0xFFFE, 0xFFFF], 0xFFFD)
_METHOD = (
    "Every positive is compared with every negative, and a tie counts half. AUC is the share of "
    "pairs ranked rightly, and Gini is 2 AUC - 1. Errors are DeLong's and assume independent rows. "
    "The interval 'auto' is the wider of Newcombe's and DeLong's on the logit scale; 'delong' is "
    "the estimate plus or minus z errors. The p-value is one-sided, for a fall from the baseline. "
    "A thin segment raises no alert. Subtotals and windows are recomputed from the rows."
)


def report_page(report: pl.DataFrame, extract: Extract, settings: Mapping[str, Any]) -> str:
    whole = {key: value for key, value in extract.arguments.items() if key not in ("by", "time")}
    scores = whole["score"] if isinstance(whole["score"], tuple) else (whole["score"],)
    highers = (
        whole["higher"] if isinstance(whole["higher"], tuple) else [whole["higher"]] * len(scores)
    )
    confidence = {key: settings[key] for key in ("level", "interval") if key in settings}
    overall = gf.report(extract.rows, **{**whole, "score": scores}, **confidence).to_dicts()

    parts = [_headline(row, settings.get("level", 0.95)) for row in overall]
    if "alert" in report.columns:
        alerts = report.filter("alert")
        parts += ["<h2>Alerts</h2>", *map(_paragraph, terminal.verdicts(report))]
        parts += [_table(terminal.readable(alerts))] * bool(alerts.height)
    parts += _history(report, extract.arguments)
    for score, higher in zip(scores, highers, strict=True):
        parts.append(f"<h2>ROC and CAP of {escape(score)}</h2>")
        arguments = {**whole, "score": score, "higher": higher}
        for name, chart in (("ROC curve", gf.plot.roc), ("CAP curve", gf.plot.cap)):
            parts.append(_image(name, partial(chart, extract.rows, **arguments)))
    parts += ["<h2>All segments</h2>", _table(terminal.readable(report)), "<h2>Rows left out</h2>"]
    for row in overall:
        parts.append(_paragraph(f"{row['score']}: {row['missing']:,} cases have a missing value."))
    parts += [*map(_paragraph, extract.notes), "<h2>Method</h2>", _paragraph(_METHOD)]
    used = (
        f"{name.replace('_', '-')}: {_listed(value)}"
        for name, value in settings.items()
        if value is not None and value != () and name not in ("file", "memory_limit")
    )
    parts.append(_paragraph(f"Options: {'; '.join(used)}."))
    return _document("Gini report", settings["file"], parts)


def check_page(result: pl.DataFrame, file: str) -> str:
    verdict = f"{result['ok'].sum():,} of {result.height:,} figures match the exact reference."
    return _document("Gini check", file, [_paragraph(verdict), _table(result, decimals=9)])


def _headline(row: Mapping[str, Any], level: float) -> str:
    figure = "<b>undefined</b>" if row["gini"] is None else f"<b>{row['gini']:.3f}</b>"
    if row["gini_lower"] is not None:
        figure += f" ({100 * level:g}% interval {row['gini_lower']:.3f} to {row['gini_upper']:.3f})"
    counts = f"{row['positives']:,} positives and {row['negatives']:,} negatives"
    return f"<p class=headline>Gini of {escape(row['score'])}: {figure}, over {counts}.</p>"


def _history(report: pl.DataFrame, arguments: Mapping[str, Any]) -> Iterator[str]:
    dated = (key for key in key_columns(report) if report.schema[key].is_temporal())
    if time := next(dated, None):
        yield "<h2>Over time</h2>"
        yield _image("Gini over time", lambda: gf.plot.trend(report, time=time))
    if arguments["by"] or time:
        yield "" if time else "<h2>By segment</h2>"
        yield _image("Heatmap of Gini", lambda: gf.plot.heatmap(report, time=time))


def _image(name: str, make_chart: Callable[[], Any]) -> str:
    """As an image, a chart's SVG can run nothing and cannot clash with another's ids."""
    try:
        chart = make_chart()
    except gf.InputError as too_large:
        return _paragraph(f"{name} is not shown: {too_large}.")
    chart.save(spec := StringIO(), format="json")
    svg = require("vl_convert", extra="plot").vegalite_to_svg(
        _drawable(json.loads(spec.getvalue()))
    )
    encoded = b64encode(svg.encode()).decode()
    return f'<img alt="{name}" src="data:image/svg+xml;base64,{encoded}">'


def _drawable(spec: Any) -> Any:
    """The renderer aborts the process on a character that XML cannot hold."""
    if isinstance(spec, dict):
        return {_drawable(key): _drawable(value) for key, value in spec.items()}
    if isinstance(spec, list):
        return [_drawable(value) for value in spec]
    return spec.translate(_NOT_XML) if isinstance(spec, str) else spec


def _table(table: pl.DataFrame, decimals: int = 3) -> str:
    alarms = table["alert"] if "alert" in table.columns else [False] * table.height
    rows = (
        f"<tr{' class=alarm' * bool(alarm)}>{''.join(f'<td>{escape(cell)}' for cell in row)}"
        for row, alarm in zip(terminal.as_text(table, decimals), alarms, strict=True)
    )
    header = "".join(f"<th>{escape(name)}" for name in table.columns)
    return f"<div class=scroll><table><tr>{header}{''.join(rows)}</table></div>"


def _listed(value: object) -> object:
    return ", ".join(value) if isinstance(value, tuple | list) else value


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _document(title: str, file: str, parts: list[str]) -> str:
    # The file's name alone: the page is sent round, and its folder is nobody's business.
    source = _paragraph(f"{Path(file).name}, by gini_frame {version('gini-frame')}")
    head = "<meta charset=utf-8><meta name=viewport content='width=device-width'>"
    head += f"<title>{title}</title><style>{_STYLE}</style>"
    body = "\n".join([f"<h1>{title}</h1>", source, *parts])
    return f"<!doctype html>\n<html lang=en>{head}\n{body}\n</html>\n"
