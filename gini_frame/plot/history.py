"""Charts of a report over time."""

from __future__ import annotations

import polars as pl

import gini_frame as gf
from gini_frame.plot.style import BLUE, MAX_MARKS, RED, Chart, altair, limit
from gini_frame.results import key_columns, segment_names

MAX_PANELS = 36


def trend(report: pl.DataFrame, *, time: str | None = None) -> Chart:
    """Gini over time with its interval and baseline, one panel for each segment of a `report`.

    Thin periods are hollow, and those without a Gini are gaps. `time` defaults to the first date
    key, or else the first key.
    """
    alt = altair()
    rows, time = _periods(report, time, MAX_PANELS)
    is_date = rows.schema["period"].is_temporal()
    rows = _iso_periods(rows)
    x = (
        alt.X("period:T", title=time)
        .scale(type="utc")
        .axis(format="%b %Y", tickCount=5, labelSeparation=8, grid=False)
        if is_date
        else alt.X("period:O", title=time, sort=None)
    )
    base = alt.Chart().encode(x)
    gaps = {"invalid": "break-paths-show-domains"}
    gini = alt.Y("gini:Q", title="Gini")
    layers = [
        base.mark_area(opacity=0.2, color=BLUE, **gaps).encode(alt.Y("lower:Q"), alt.Y2("upper:Q")),
        base.mark_line(color=BLUE, **gaps).encode(gini),
        base.mark_point(color=BLUE, size=35, opacity=1).encode(
            gini,
            fill=alt.when(alt.datum.status == "thin")
            .then(alt.value("white"))
            .otherwise(alt.value(BLUE)),
            tooltip=_period_tooltips(),
        ),
    ]
    caption = "Band: confidence interval. Hollow: thin. Gap: no Gini yet."
    if "baseline" in rows.columns:
        layers.append(base.mark_line(color=RED, strokeDash=[5, 3]).encode(y="baseline:Q"))
        caption += " Dashed: baseline."
    title = alt.Title("Gini over time", subtitle=caption, anchor="start")
    if rows["segment"].n_unique() == 1:
        return alt.layer(*layers, data=rows, title=title, width=680, height=260)
    panel = alt.Facet(
        "segment:N", title=None, sort=rows["segment"].unique(maintain_order=True).to_list()
    )
    panels = alt.layer(*layers, data=rows, width=340, height=150)
    return panels.facet(panel.header(labelFontSize=12), columns=2, title=title)


def heatmap(report: pl.DataFrame, *, time: str | None = None) -> Chart:
    """The Gini of each segment of a `report` in each period. See `trend` for `time`."""
    alt = altair()
    rows, time = _periods(report, time, MAX_MARKS)
    base = alt.Chart(_iso_periods(rows)).encode(
        alt.X("period:O", title=time, sort=None).axis(labelOverlap=True),
        alt.Y("segment:N", title=None, sort=None),
        tooltip=_period_tooltips(),
    )
    colour = alt.Color("gini:Q", title="Gini").scale(scheme="viridis")
    dots = base.transform_filter(alt.datum.status == "thin")
    return alt.layer(
        base.mark_rect(color="#EEEEEE", stroke="white"),
        base.transform_filter("isValid(datum.gini)").mark_rect(stroke="white").encode(colour),
        dots.mark_circle(color="white", stroke="black", strokeWidth=0.5, size=25, opacity=1),
        title=alt.Title("Gini by segment", subtitle="Dot: thin. Grey: no Gini.", anchor="start"),
        width=640,
    )


def _periods(report: pl.DataFrame, time: str | None, most: int) -> tuple[pl.DataFrame, str]:
    """A row for each segment in each period, so that an absent period is a gap too."""
    keys = key_columns(report)
    if not keys:
        raise gf.InputError("the report has no periods", "make it with time= or by=")
    time = time or next((key for key in keys if report.schema[key].is_temporal()), keys[0])
    if time not in keys:
        raise gf.InputError(f"the report has no key {time!r}", f"choose from {keys}")
    figures = {
        "gini": "gini",
        "lower": "gini_lower",
        "upper": "gini_upper",
        "baseline": "baseline_gini",
    }
    rows = report.drop_nulls(time).select(
        "status",
        "positives",
        period=pl.nth(report.columns.index(time)),
        segment=segment_names(report, without=time),
        **{
            name: pl.col(column).round(4)
            for name, column in figures.items()
            if column in report.columns
        },
    )
    segments = rows.select("segment").unique(maintain_order=True)
    limit(segments.height, most, "segments", "filter the report")
    periods = rows.select(_calendar(rows["period"].unique().sort()))
    limit(segments.height * periods.height, MAX_MARKS, "points", "filter the report")
    return segments.join(periods, how="cross").join(
        rows, ["segment", "period"], "left", maintain_order="left"
    ), time


def _calendar(periods: pl.Series) -> pl.Series:
    """Fill in the months, quarters or years that no segment has."""
    if periods.dtype != pl.Date or len(periods) < 2 or (periods.dt.day() != 1).any():
        return periods
    months = periods.dt.month() - 1
    step = next(step for step in (12, 3, 1) if (months % step == 0).all())
    return pl.date_range(periods[0], periods[-1], f"{step}mo", eager=True).alias(periods.name)


def _iso_periods(rows: pl.DataFrame) -> pl.DataFrame:
    """As text, a date is the same day in every reader's time zone."""
    period = pl.col("period")
    is_date = rows.schema["period"].is_temporal()
    return rows.with_columns(period.dt.to_string("%Y-%m-%d") if is_date else period.cast(pl.String))


def _period_tooltips() -> list[str]:
    return ["segment:N", "period:N", "gini:Q", "lower:Q", "upper:Q", "positives:Q", "status:N"]
