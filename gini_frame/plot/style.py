"""What the charts share: Altair itself, the colours, the limits and drawable text."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import polars as pl

import gini_frame as gf
from gini_frame.extras import require

Chart: TypeAlias = Any
"""An Altair chart, whose type cannot be named without the optional package."""

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
BLUE, RED, AMBER, GREY, INK = COLOURS[0], COLOURS[1], COLOURS[4], "#8C8C8C", "#222222"
WIDTH = 840
MAX_MARKS = 3000
"""Keeps a chart under 1 MB."""

_NOT_XML = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_NOT_XML |= dict.fromkeys([0xFFFE, 0xFFFF, *range(0xD800, 0xE000)], 0xFFFD)


def altair() -> Any:
    return require("altair", extra="plot")


def limit(count: int, most: int, what: str, remedy: str) -> None:
    if count > most:
        raise gf.InputError(f"this chart takes at most {most:,} {what}", remedy)


def printable(text: str) -> str:
    """The renderer aborts the process on a character that XML cannot hold."""
    return text.translate(_NOT_XML)


def drawable(column: pl.Expr) -> pl.Expr:
    """`printable`, for a column."""
    signs = {chr(code): chr(sign) for code, sign in _NOT_XML.items() if not 0xD800 <= code < 0xE000}
    return column.cast(pl.String).str.replace_many(signs)


def titled(text: str, captions: Iterable[str]) -> Any:
    lines = [""]
    for caption in captions:
        if len(lines[-1] + caption) > 150:
            lines.append("")
        lines[-1] += f"{caption} "
    style = {"anchor": "start", "subtitleColor": "#555555", "offset": 10}
    return altair().Title(text, subtitle=[line.strip() for line in lines], **style)
