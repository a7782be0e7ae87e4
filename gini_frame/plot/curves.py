"""ROC and CAP charts: thinned curves, captioned with the exact figures."""

from __future__ import annotations

from typing import Any

import polars as pl

import gini_frame as gf
from gini_frame.plot.style import (
    COLOURS,
    GREY,
    MAX_MARKS,
    Chart,
    altair,
    drawable,
    limit,
    printable,
)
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
    """Each segment's ROC curve, captioned with its exact AUC.

    Parameters
    ----------
    data
        A table of any kind that `curve` takes.
    score
        The score's column.
    label
        Boolean, or 0 and 1. True marks a positive, such as a default.
    by
        The segment columns. Each of up to 8 segments has a curve.
    higher
        What a higher score means: "riskier" or "safer".
    weight
        A sampling or exposure weight.
    frequency
        How many identical cases the row stands for.

    Examples
    --------
    >>> gf.plot.roc(gf.example_loans(), "pd", "bad", by="product").title.subtitle[0]
    'auto: AUC 0.7739'
    """
    options: dict[str, Any] = {"by": by, "higher": higher, "weight": weight, "frequency": frequency}
    altair()
    return roc_chart(*measured(data, score, label, options))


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
    """Each segment's CAP curve between the random and the perfect model, with its exact Gini.

    Parameters
    ----------
    data
        A table of any kind that `curve` takes.
    score
        The score's column.
    label
        Boolean, or 0 and 1. True marks a positive, such as a default.
    by
        The segment columns. Each of up to 8 segments has a curve.
    higher
        What a higher score means: "riskier" or "safer".
    weight
        A sampling or exposure weight.
    frequency
        How many identical cases the row stands for.

    Examples
    --------
    >>> gf.plot.cap(gf.example_loans(), "pd", "bad", by="product").title.subtitle[0]
    'auto: Gini 0.5479'
    """
    options: dict[str, Any] = {"by": by, "higher": higher, "weight": weight, "frequency": frequency}
    altair()
    return cap_chart(*measured(data, score, label, options))


def measured(
    data: Data, score: Column, label: Column, options: dict[str, Any]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The points and the exact figures of each segment that has both classes."""
    figures = gf.report(data, score, label, **options)
    limit(figures.height, len(COLOURS), "segments", "filter the data, or use heatmap")
    points = gf.curve(data, score, label, max_points=MAX_MARKS // len(COLOURS), **options)
    # Both tables are sorted by their keys, and each segment's curve starts at a null threshold.
    name = drawable(segment_names(figures))
    figures = figures.select("auc", "gini", "positive_rate", segment=name)
    points = points.select(
        "fpr",
        "tpr",
        "population",
        threshold=pl.Series(map(_as_text, points["threshold"]), dtype=pl.String),
        segment=pl.lit(figures["segment"]).gather(pl.col("threshold").is_null().cum_sum() - 1),
    )
    return points.drop_nulls(["fpr", "tpr"]), figures.drop_nulls("gini")


def roc_chart(points: pl.DataFrame, figures: pl.DataFrame) -> Chart:
    return _curve_chart("ROC curve", points, "fpr", "Share of non-defaults (FPR)", figures, "auc")


def cap_chart(points: pl.DataFrame, figures: pl.DataFrame) -> Chart:
    x_title = "Share of all cases, riskiest first"
    chart = _curve_chart("CAP curve", points, "population", x_title, figures, "gini")
    perfect = figures.select(
        "segment", population=pl.concat_list(0.0, "positive_rate", 1.0), tpr=pl.lit([0.0, 1.0, 1.0])
    ).explode("population", "tpr")
    line = altair().Chart(perfect).mark_line(strokeDash=[2, 2], strokeWidth=1)
    chart.title.subtitle[-1] += " Dotted: perfect."
    return chart + line.encode(x="population:Q", y="tpr:Q", color=_segment_colour(figures))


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
    axis = {"format": "%", "tickCount": 5, "gridColor": "#EEEEEE"}
    lines = (
        alt.Chart(shares)
        .mark_line()
        .encode(
            alt.X(f"{x}:Q", title=x_title).axis(**axis),
            alt.Y("tpr:Q", title="Share of defaults (TPR)").axis(**axis),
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
        width=385,
        height=340,
    )


def _as_text(score: object) -> str | None:
    return None if score is None else printable(str(score))
