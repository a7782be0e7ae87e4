"""A report at a glance: each segment's Gini in each period, and the cases behind it."""

from __future__ import annotations

import polars as pl

import gini_frame as gf
from gini_frame.plot.history import UNSURE, tooltips
from gini_frame.plot.periods import Grid
from gini_frame.plot.style import AMBER, BLUE, INK, MAX_MARKS, RED, WIDTH, Chart, altair, titled
from gini_frame.typing import Every

_BLUES = ("#EAF3FA", "#9CC7E4", "#0B4F80")
_PALE = "#F4F4F4"


def heatmap(report: pl.DataFrame, *, time: str | None = None, every: Every | None = None) -> Chart:
    """The Gini of each segment in each period, as a number on a shade of blue, the total first.

    Thin periods and partial windows are grey, and take no part in the scale. Lights are frames.

    Parameters
    ----------
    report
        A result of `report`, with up to 3,000 cells.
    time
        The key that makes the columns. By default it is the first of dates, or else the first.
    every
        The length of the periods, which names them. By default, the longest that fits the dates.

    Examples
    --------
    >>> table = gf.report(gf.example_loans(), "pd", "bad", time="month", by="product")
    >>> gf.plot.heatmap(table).title.text
    'Gini by segment'
    """
    alt = altair()
    _require(report, "heatmap", "gini", "status")
    grid, gini = Grid.of(report, time, every, MAX_MARKS), pl.col("gini")
    sure = pl.when(~pl.col("status").is_in(UNSURE)).then(gini)
    rows = grid.rows.drop("negatives", "missing", "positive_rate", "place", strict=False)
    tooltip = tooltips(rows)
    is_dark = (sure - sure.min()) > 0.68 * (sure.max() - sure.min())
    rows = rows.with_columns(
        shade=sure,
        ink=pl.when(sure.is_null())
        .then(pl.lit("#6B6B6B"))
        .when(is_dark)
        .then(pl.lit("white"))
        .otherwise(pl.lit(INK)),
    )
    step = min(64, max(32, (WIDTH - 80) // max(len(grid.periods), 1)))
    width = step * len(grid.periods)
    base = alt.Chart().encode(
        grid.x(max(width, 1), orient="top", domain=False),
        alt.Y("segment:N", title=None, sort=None).axis(labelLimit=200, ticks=False, domain=False),
        tooltip=tooltip,
    )
    low, high = rows.select(low=sure.min(), high=sure.max()).fill_null(0).row(0)
    shade = alt.Color("shade:Q", legend=None).scale(
        domain=[low, (low + high) / 2, high + 1e-9], range=_BLUES, interpolate="lab"
    )
    layers = [
        base.mark_rect(color=_PALE, stroke="white"),
        base.transform_filter("isValid(datum.shade)").mark_rect(stroke="white").encode(shade),
        base.transform_filter("isValid(datum.gini)")
        .mark_text(fontSize=11)
        .encode(alt.Text("gini:Q", format=".2f"), alt.Color("ink:N", scale=None)),
    ]
    captions = ["Darker: a higher Gini. Grey: thin, or a partial window. Blank: no Gini."]
    frames = {"amber": ("Dashed", AMBER, [4, 2]), "red": ("Solid", RED, [1, 0])}
    for light, (name, colour, dash) in frames.items():
        if "light" in rows.columns and (rows["light"] == light).any():
            lit = base.transform_filter(alt.datum.light == light)
            layers.append(
                lit.mark_rect(filled=False, stroke=colour, strokeDash=dash, strokeWidth=2)
            )
            captions.append(f"{name} frame: {light} light.")
    return alt.layer(
        *layers,
        data=rows,
        title=titled("Gini by segment", captions),
        width=alt.Step(step),
        height=alt.Step(24),
    ).resolve_scale(color="independent")


def volume(report: pl.DataFrame, *, time: str | None = None, every: Every | None = None) -> Chart:
    """The number of cases and the default rate in each period, side by side.

    Parameters
    ----------
    report
        A result of `report` for one segment, such as the total.
    time
        The key that holds the periods. By default it is the first of dates, or else the first.
    every
        The length of the periods, which names them. By default, the longest that fits the dates.

    Examples
    --------
    >>> chart = gf.plot.volume(gf.report(gf.example_loans(), "pd", "bad", time="month"))
    >>> [panel.title.text for panel in chart.hconcat]
    ['Cases', 'Default rate']
    """
    alt = altair()
    _require(report, "volume", "positives", "negatives", "missing", "positive_rate", "status")
    grid, width = Grid.of(report, time, every, 1), WIDTH // 2 - 36
    scored = pl.col("positives") + pl.col("negatives")
    rows = grid.rows.select(
        "period",
        "positive_rate",
        cases=scored + pl.col("missing"),
        used=pl.when(pl.col("status") != "immature").then(scored),
    )
    base = alt.Chart(width=width, height=130).encode(grid.x(width), tooltip=tooltips(rows))
    axis = {"tickCount": 4, "gridColor": "#EEEEEE"}
    bars = [
        base.mark_bar(color=colour).encode(alt.Y(f"{column}:Q", title=None).axis(**axis))
        for column, colour in (("cases", "#CCCCCC"), ("used", BLUE))
    ]
    rate = base.mark_line(
        color=BLUE, point={"size": 16, "color": BLUE}, invalid="break-paths-show-domains"
    ).encode(alt.Y("positive_rate:Q", title=None).axis(format="~%", **axis))
    return alt.hconcat(
        alt.layer(*bars, title=titled("Cases", ["Grey: immature, or with a value missing."])),
        rate.properties(title=titled("Default rate", ["Of the cases with a score and outcome."])),
        data=rows,
    )


def _require(report: pl.DataFrame, chart: str, *columns: str) -> None:
    if absent := [name for name in columns if name not in report.columns]:
        raise gf.InputError(f"{chart} finds no column {absent[0]!r}", "give it a result of report")
