"""The pack's charts of one score. Past a limit they keep the worst or the latest, and say so."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from gini_frame import plot
from gini_frame._pack.findings import Findings
from gini_frame._pack.sheets import worst_first
from gini_frame.plot.curves import cap_chart, roc_chart
from gini_frame.plot.periods import time_key
from gini_frame.plot.style import Chart

MAX_PANELS, MAX_ROWS, MAX_BARS = 12, 30, 18
MAX_PERIODS, MAX_PANEL_PERIODS, MAX_COLUMNS = 400, 120, 20


@dataclass(frozen=True)
class Figure:
    title: str
    draw: Callable[[], Chart]
    is_half: bool = False


def gini(found: Findings, score: str) -> Iterator[Figure | str]:
    rows, ranked = _of(found.history, score), worst_first(_of(found.now, score))
    limits = {name: found.options[name] for name in ("min_gini", "max_relative_drop")}
    yield from _trends(found, "Gini", rows, ranked, limits)
    if not found.layout.time or not rows["period"].count():
        return
    every = found.options["every"]
    if found.layout.by and found.latest:
        recent, cut = _latest(found, rows.filter(pl.col("period") <= found.latest), MAX_COLUMNS)
        recent, fewer = _worst(found, recent, ranked, MAX_ROWS)
        yield Figure("Gini at a glance", partial(plot.heatmap, recent, every=every))
        yield from _note(cut, fewer)
    volumes, _ = _latest(found, _of(found.tables["volumes"], score), MAX_PERIODS)
    yield Figure("Cases and default rate", partial(plot.volume, volumes, every=every))


def psi(found: Findings, score: str) -> Iterator[Figure | str]:
    rows = _of(found.tables["psi"], score)
    newest = _latest(found, rows, 1)[0] if found.layout.time else rows
    floor = pl.col("noise_floor") if "noise_floor" in rows.columns else 0
    ranked = newest.sort(floor - pl.col("psi"), nulls_last=True)
    yield from _trends(found, "PSI", rows, ranked, {})


def waterfall(found: Findings, score: str) -> Iterator[Figure | str]:
    effects = _of(found.tables["effects"], score)
    if "se" not in effects.columns:
        effects = effects.with_columns(se=pl.lit(None, pl.Float64))
    size = pl.col("contribution").abs().rank("ordinal", descending=True)
    title = f"From development to {found.when}"
    if effects.height:
        yield Figure(title, partial(plot.waterfall, effects.filter(size <= MAX_BARS)))


def curves(found: Findings, score: str) -> Iterator[Figure | str]:
    points, figures = (_of(found.tables[name], score) for name in ("points", "curves"))
    if figures.height:
        yield Figure("ROC curve", partial(roc_chart, points, figures), is_half=True)
        yield Figure("CAP curve", partial(cap_chart, points, figures), is_half=True)


def _trends(
    found: Findings, name: str, rows: pl.DataFrame, ranked: pl.DataFrame, options: dict[str, Any]
) -> Iterator[Figure | str]:
    """The total, and then the segments."""
    cut = ""
    if found.layout.time:
        options = options | {"every": found.options["every"]}
        total, cut = _latest(found, rows.filter(found.is_total), MAX_PERIODS)
        if total.height:
            yield Figure(f"{name} of the total", partial(plot.trend, total, **options))
            yield from _note(cut)
        rows, cut = _latest(found, rows.filter(~found.is_total), MAX_PANEL_PERIODS)
    if found.layout.by and rows.height:
        rows, fewer = _worst(found, rows, ranked, MAX_PANELS if time_key(rows) else MAX_ROWS)
        yield Figure(f"{name} of each segment", partial(plot.trend, rows, **options))
        yield from _note(cut, fewer)


def _of(result: pl.DataFrame, score: str) -> pl.DataFrame:
    return result.filter(score=score).drop("score")


def _latest(found: Findings, rows: pl.DataFrame, most: int) -> tuple[pl.DataFrame, str]:
    """The rows of the latest calendar periods, and words for any cut."""
    assert found.layout.calendar
    rows = rows.drop_nulls("period")
    number = found.layout.calendar.period(pl, pl.col("period"), pl.Date())
    kept = rows.filter(number > number.max() - most)
    return kept, f"the latest {most} periods" * (kept.height < rows.height)


def _worst(
    found: Findings, rows: pl.DataFrame, ranked: pl.DataFrame, most: int
) -> tuple[pl.DataFrame, str]:
    """The rows of the total and of the first segments of `ranked`, and words for any cut."""
    time = time_key(rows)
    keys = [key for key in found.layout.timeless.keys if key != time]
    segments = rows.select(keys).unique(maintain_order=True)
    if segments.height <= most:
        return rows, ""

    def among(some: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
        return some.join(others, keys, "semi", nulls_equal=True, maintain_order="left")

    total = segments.filter(found.is_total)
    order = pl.concat([total, ranked[keys], segments]).unique(maintain_order=True)
    words = f"the worst {most - total.height} of {segments.height - total.height:,} segments"
    return among(rows, among(order, segments).head(most)), words


def _note(*cuts: str) -> Iterator[str]:
    if words := " and ".join(filter(None, cuts)):
        yield f"The chart shows {words}."
