"""Pairs between segments: each segment's positives against each segment's negatives.

For m positives, n rows and S segments the work is about m·S + n log n. No pair is enumerated.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import narwhals as nw
import polars as pl

from gini_frame._core.formulas import CLASSES, nonzero
from gini_frame._core.rules import InputError
from gini_frame._tables import engines, tally
from gini_frame._tables.counting import score_edges
from gini_frame._tables.engines import Frame
from gini_frame._tables.keys import join
from gini_frame._tables.table import Table
from gini_frame._tables.tally import WHOLE

MAX_SEGMENTS = 1000
SIDES = ("positive_segment", "negative_segment")


def count_cells(table: Table) -> pl.DataFrame:
    """`pair_share` and `gini` for each pair of values of the last key, within the other keys.

    `has_cases` says whether the positives' segment has any rows that take part.
    """
    *keys, segment = table.keys
    groups = [*keys, WHOLE]
    first_values = engines.collect(table.frame.select(segment).unique().head(MAX_SEGMENTS + 1))
    if first_values.height > MAX_SEGMENTS:
        raise InputError(
            f"segment '{table.keys[segment]}' has more than {MAX_SEGMENTS:,} values; "
            "merge them into coarser segments"
        )
    table.check_values()
    rows = tally.cases(table, list(table.keys)).select(
        *groups, segment, "score", **{side: tally.amount(table, side, "mass") for side in CLASSES}
    )
    masses = table.collect(tally.add_up(rows, [*groups, segment], CLASSES))
    count_misses = _search if table.engine == "polars" else _interleave
    misses = count_misses(table, rows, groups, segment)
    positive, negative = map(pl.col, CLASSES)
    cells = masses.select(
        *groups, positive, positive_segment=segment, has_cases=positive + negative > 0
    ).join(masses.select(*groups, negative, negative_segment=segment), groups, nulls_equal=True)
    pairs = positive * negative
    return join(cells, misses, [*groups, *SIDES]).with_columns(
        pair_share=pairs / nonzero(pl, pairs.sum().over(groups)),
        gini=(1 - 2 * pl.col("misses") / nonzero(pl, pairs)).clip(-1, 1),
    )


def _search(table: Table, rows: Frame, groups: Sequence[str], segment: str) -> pl.DataFrame:
    """In Polars, place all the positives among each segment's negatives in turn."""
    descending = table.higher == "riskier"
    if not table.schema["score"].is_float():  # Points and grades repeat.
        rows = tally.add_up(rows, [*groups, segment, "score"], CLASSES)
    cases = engines.collect(rows.filter(~nw.col("score").is_null())).sort(
        "score", descending=descending
    )

    def cells() -> Iterator[pl.DataFrame]:
        for group in cases.partition_by(groups):
            positives = group.filter(pl.col("positive") > 0)
            for negatives in group.filter(pl.col("negative") > 0).partition_by(segment):
                yield place(positives, negatives)

    def place(positives: pl.DataFrame, negatives: pl.DataFrame) -> pl.DataFrame:
        running = pl.concat([pl.Series([0.0]), negatives["negative"].cum_sum()])
        above, upto = (
            running.gather(
                negatives["score"].search_sorted(positives["score"], side, descending=descending)
            )
            for side in ("left", "right")
        )
        return (
            positives.with_columns(misses=pl.col("positive") * (above + upto) / 2)
            .group_by(*groups, positive_segment=segment)
            .agg(pl.col("misses").sum())
            .join(negatives.head(1).select(negative_segment=segment), how="cross")
        )

    return pl.concat([place(cases.clear(), cases.clear()), *cells()])


def _interleave(table: Table, rows: Frame, groups: Sequence[str], segment: str) -> pl.DataFrame:
    """In SQL, deal the positives into each segment's negatives and take one running sum.

    Half of each block of negatives goes before the positives that it ties with, and half after.
    """
    blocks = tally.add_up(rows, [*groups, segment, "score"], CLASSES)
    negatives = blocks.filter(nw.col("negative") > 0).select(
        *groups, "score", negative_segment=segment, negative=nw.col("negative") / 2
    )
    positives = (
        blocks.filter(nw.col("positive") > 0)
        .select(*groups, "score", "positive", positive_segment=segment)
        .join(table.frame.select(negative_segment=segment).unique(), how="cross")
    )
    # A positive's own segment stands in for the absent one, so that the types agree.
    negatives = negatives.with_columns(
        positive_segment="negative_segment", positive=nw.lit(0.0, nw.Float64)
    )
    positives = positives.with_columns(negative=nw.lit(0.0, nw.Float64))
    dealt = tally.stack(
        *(
            part.with_columns(turn=nw.lit(turn))
            for turn, part in enumerate([negatives, positives, negatives])
        )
    )
    placed = tally.accumulate(
        dealt,
        [*groups, "negative_segment"],
        ["negative"],
        descending=table.higher == "riskier",
        edges=score_edges(table),
        order=["score", "turn"],
    )
    misses = placed.filter(nw.col("positive") > 0).with_columns(
        misses=nw.col("positive") * nw.col("negative_upto")
    )
    return table.collect(tally.add_up(misses, [*groups, *SIDES], ["misses"]))
