"""How a report's segments are named for people, in charts, pages and the terminal."""

from __future__ import annotations

import polars as pl


def key_columns(report: pl.DataFrame) -> list[str]:
    """The columns that tell a report's rows apart: its keys, and `score` if it has several."""
    leading = report.columns[: report.columns.index("positives")]
    return [name for name in leading if name not in ("grouping", "periods")]


def key_labels(report: pl.DataFrame) -> dict[str, pl.Expr]:
    """Each key as text: "All" where it is rolled up, and "(missing)" where it is null."""
    labels, has_totals = {}, "grouping" in report.columns
    rollable = report.columns[: report.columns.index("grouping")] if has_totals else []
    for key in key_columns(report):
        label = pl.nth(report.columns.index(key)).cast(pl.String).fill_null("(missing)")
        if key in rollable:
            bit = 1 << rollable[::-1].index(key)
            label = pl.when(pl.col("grouping") & bit > 0).then(pl.lit("All")).otherwise(label)
        labels[key] = label
    return labels


def segment_names(report: pl.DataFrame, without: str | None = None) -> pl.Expr:
    labels = [label for key, label in key_labels(report).items() if key != without]
    return pl.concat_str(labels, separator=" / ") if labels else pl.lit("All")
