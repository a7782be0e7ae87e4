"""ROC and CAP charts: thinned curves, captioned with the exact figures."""

from __future__ import annotations

from typing import Any

import polars as pl

import gini_frame as gf
from gini_frame.plot.style import COLOURS, GREY, MAX_MARKS, Chart, altair, limit
from gini_frame.results import segment_names
from gini_frame.typing import By, Column, Data, Higher


def roc(
    data: Data,
    score: Column,
    label: Column,
    *,
    by: By = None,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> Chart:
    """Each segment's ROC curve, captioned with its exact AUC. The arguments are `curve`'s."""
    options: dict[str, Any] = {"by": by, "higher": higher, "weight": weight, "frequency": frequency}
    points, figures = _curves(data, score, label, options)
    return _curve_chart("ROC curve", points, "fpr", "Share of negatives (FPR)", figures, "auc")


def cap(
    data: Data,
    score: Column,
    label: Column,
    *,
    by: By = None,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> Chart:
    """Each segment's CAP curve between the random and the perfect model, with its exact Gini."""
    options: dict[str, Any] = {"by": by, "higher": higher, "weight": weight, "frequency": frequency}
    points, figures = _curves(data, score, label, options)
    x_title = "Share of the population, riskiest first"
    chart = _curve_chart("CAP curve", points, "population", x_title, figures, "gini")
    # One band holds a whole segment, so its rate is the segment's, by weight.
    rates = gf.bands(data, score, label, bins=1, **options)["positive_rate"]
    perfect = figures.select(
        "segment",
        population=pl.concat_list(0.0, pl.lit(rates.filter(rates.is_between(0, 1, "none"))), 1.0),
        tpr=pl.lit([0.0, 1.0, 1.0]),
    ).explode("population", "tpr")
    line = altair().Chart(perfect).mark_line(strokeDash=[2, 2], strokeWidth=1)
    chart.title.subtitle[-1] += " Dotted: perfect."
    return chart + line.encode(x="population:Q", y="tpr:Q", color=_segment_colour(figures))


def _curves(
    data: Data, score: Column, label: Column, options: dict[str, Any]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The points and the exact figures of each segment that has both classes."""
    altair()
    figures = gf.report(data, score, label, **options)
    limit(figures.height, len(COLOURS), "segments", "filter the data, or use heatmap")
    points = gf.curve(data, score, label, max_points=MAX_MARKS // len(COLOURS), **options)
    # Both tables are sorted by their keys, and each segment's curve starts at a null threshold.
    figures = figures.select("auc", "gini", segment=segment_names(figures))
    points = points.select(
        "fpr",
        "tpr",
        "population",
        pl.col("threshold").cast(pl.String),
        segment=pl.lit(figures["segment"]).gather(pl.col("threshold").is_null().cum_sum() - 1),
    )
    return points.drop_nulls(["fpr", "tpr"]), figures.drop_nulls("gini")


def _segment_colour(figures: pl.DataFrame) -> Any:
    alt, names = altair(), figures["segment"].to_list()
    legend = alt.Legend(title=None, orient="bottom-right") if len(names) > 1 else None
    return alt.Color("segment:N", legend=legend).scale(domain=names, range=COLOURS)


def _curve_chart(
    title: str, points: pl.DataFrame, x: str, x_title: str, figures: pl.DataFrame, figure: str
) -> Chart:
    alt, name = altair(), {"auc": "AUC", "gini": "Gini"}[figure]
    caption = [
        f"{segment}: {name} {value:.4f}"
        for segment, value in figures.select("segment", figure).rows()
    ]
    shares = points.select("segment", "threshold", pl.col(x, "tpr").round(5)).with_row_index(
        "order"
    )
    lines = (
        alt.Chart(shares)
        .mark_line()
        .encode(
            alt.X(f"{x}:Q", title=x_title),
            alt.Y("tpr:Q", title="Share of positives (TPR)"),
            _segment_colour(figures),
            order="order:Q",
            tooltip=["segment:N", "threshold:N", f"{x}:Q", "tpr:Q"],
        )
    )
    diagonal = pl.DataFrame({x: [0.0, 1.0], "tpr": [0.0, 1.0]})
    random = alt.Chart(diagonal).mark_line(color=GREY, strokeDash=[5, 3], strokeWidth=1)
    return alt.layer(
        lines,
        random.encode(x=f"{x}:Q", y="tpr:Q"),
        title=alt.Title(title, subtitle=[*caption, "Dashed: random."], anchor="start"),
        width=320,
        height=320,
    )
