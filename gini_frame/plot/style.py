"""What the charts share: Altair itself, the colours and the limits."""

from __future__ import annotations

from typing import Any, TypeAlias

import gini_frame as gf
from gini_frame.extras import require

Chart: TypeAlias = Any
"""An Altair chart, whose type cannot be named without the optional package."""

# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
BLUE, RED, GREY = COLOURS[0], COLOURS[1], "#8C8C8C"
MAX_MARKS = 3000
"""Keeps a chart under 1 MB."""


def altair() -> Any:
    return require("altair", extra="plot")


def limit(count: int, most: int, what: str, remedy: str) -> None:
    if count > most:
        raise gf.InputError(f"this chart takes at most {most:,} {what}", remedy)
