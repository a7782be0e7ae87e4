"""Altair charts for a monitoring pack. They need the `plot` extra.

A chart holds per-segment results alone, under field names of our own, so its size does not grow
with the data and the caller's names never enter a Vega expression.
"""

from gini_frame.plot.curves import cap, roc
from gini_frame.plot.explanations import pairs, waterfall
from gini_frame.plot.history import trend
from gini_frame.plot.overview import heatmap, volume

__all__ = ["cap", "heatmap", "pairs", "roc", "trend", "volume", "waterfall"]
