"""The one Narwhals counting query: tally by segment and score, running sums, and their sums.

It serves Spark, Ibis and `to_sql`, and every engine's curves. It has no joins, which would lose
null keys, and all its arithmetic is in Float64, which neither overflows nor divides as integers.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

import narwhals as nw

from gini_frame._core import rules
from gini_frame._core.formulas import CLASSES, nonzero
from gini_frame._tables.engines import Frame
from gini_frame._tables.table import Table

col = nw.col

WHOLE = "whole"
"""A constant key, so that no segments at all is not a special case."""


def amount(table: Table, side: str, kind: str) -> str:
    """The column of `cases` that holds a class's "mass" or "square": its count, if unweighted."""
    return f"{side}_{kind}" if "weight" in table.inputs else f"{side}s"


def amounts(table: Table, *kinds: str) -> list[str]:
    """The distinct columns that hold the counts and `kinds`: every one is shuffled."""
    names = (amount(table, side, kind) for kind in kinds for side in CLASSES)
    return list(dict.fromkeys(["positives", "negatives", *names]))


def cases(table: Table, keys: Sequence[str]) -> Frame:
    """Each row's amounts. A row that takes no part has a null score and adds to no class."""
    columns = table.columns()
    rows, row_amounts = rules.presence(nw, columns, table.schema), rules.amounts(nw, columns)
    is_invalid = reduce(or_, table.broken().values(), columns["score"].is_null() & False)
    is_invalid = is_invalid.fill_null(False)
    counted = rows.counted & ~is_invalid

    def only(where: nw.Expr, value: nw.Expr | int) -> nw.Expr:
        # Whole literals make Ibis keep the cast; PostgreSQL would read 1.0 as a decimal.
        return nw.when(where).then(value).otherwise(0).cast(nw.Float64)

    classes = {
        f"{side}s" if kind == "cases" else f"{side}_{kind}": only(
            counted & (columns["label"] == code), value
        )
        for side, code in zip(CLASSES, (1, 0), strict=True)
        for kind, value in row_amounts.items()
    }
    missing = rows.missing if "frequency" in columns else only(rows.missing, 1)
    return table.frame.select(
        *keys,
        # Spark would fold a literal away, and then warn of the tiny window over the offsets.
        (col("score").is_null().cast(nw.Int32) * 0).alias(WHOLE),
        score=nw.when(counted).then(columns["score"]),
        missing=only(~is_invalid, missing),
        invalid=only(is_invalid, 1),
        **classes,
    )


def add_up(frame: Frame, keys: Sequence[str], names: Sequence[str]) -> Frame:
    return frame.group_by(*keys).agg(col(*names).sum())


def range_of(score: nw.Expr, edges: Sequence[Any], first: int = 0) -> nw.Expr:
    """How many of the ascending `edges` are at or below `score`, by bisection."""
    if not edges:
        return nw.lit(first)
    half = len(edges) // 2
    above = range_of(score, edges[half + 1 :], first + half + 1)
    return nw.when(score >= edges[half]).then(above).otherwise(range_of(score, edges[:half], first))


def accumulate(
    frame: Frame,
    keys: Sequence[str],
    names: Sequence[str],
    *,
    descending: bool,
    edges: Sequence[float],
    order: Sequence[str] = ("score",),
    untallied: Frame | None = None,
) -> Frame:
    """Add `{name}_upto`, the running sum from the riskiest score down, and `{name}_total`.

    With `edges` each segment is split into ranges of the score, so that no task sees all of it.
    Tied scores share a range and ranges are in score order, so any split gives the same sums.
    The result then also has one row for each range, in which the other columns are null.
    The ranges' totals are cheaper from the `untallied` rows, which need no shuffle of their own.
    """

    def running(name: str, within: Sequence[str], by: Sequence[str]) -> nw.Expr:
        return col(name).cum_sum(reverse=descending).over(*within, order_by=by)

    if not edges:
        return frame.with_columns(
            **{f"{name}_upto": running(name, keys, order) for name in names},
            **{f"{name}_total": col(name).sum().over(*keys) for name in names},
        )
    ranges = [*keys, "score_range"]
    score_range = range_of(col("score").cast(nw.Float64), edges).alias("score_range")
    rows = (frame if untallied is None else untallied).with_columns(score_range)
    offsets = add_up(rows, ranges, names).select(
        *ranges,
        **{f"{name}_offset": running(name, keys, ["score_range"]) - col(name) for name in names},
        **{f"{name}_total": col(name).sum().over(*keys) for name in names},
    )
    # A range's offset travels as one more row of that range.
    both = stack(
        frame.with_columns(score_range),
        offsets.with_columns(**dict.fromkeys(names, nw.lit(0.0, nw.Float64))),
    )
    return both.with_columns(
        **{
            f"{name}_upto": running(name, ranges, order) + col(f"{name}_offset").max().over(*ranges)
            for name in names
        },
        **{f"{name}_total": col(f"{name}_total").max().over(*ranges) for name in names},
    )


def stack(*frames: Frame) -> Frame:
    """The frames' rows together, with null for the columns that a frame lacks."""
    schemas = [frame.collect_schema() for frame in frames]
    types = {name: dtype for schema in schemas for name, dtype in schema.items()}
    return nw.concat(
        [
            frame.with_columns(
                nw.lit(None, dtype).alias(name)
                for name, dtype in types.items()
                if name not in schema
            ).select(*types)
            for frame, schema in zip(frames, schemas, strict=True)
        ]
    )


def sums(table: Table, keys: Sequence[str], edges: Sequence[float]) -> Frame:
    """`formulas.SUMS` and `invalid` for each segment."""
    segment, counts = [*keys, WHOLE], ["positives", "negatives", "missing", "invalid"]
    summed = list(dict.fromkeys([*counts, *amounts(table, "mass", "square")]))
    p, n = (amount(table, side, "mass") for side in CLASSES)
    rows = cases(table, keys)
    tally = add_up(rows, [*segment, "score"], summed)
    steps = accumulate(
        tally, segment, [p, n], descending=table.higher == "riskier", edges=edges, untallied=rows
    )
    positive_total, negative_total = (nonzero(nw, col(f"{name}_total")) for name in (p, n))
    # A case's share of misses: the negatives above a positive, or the positives below a negative.
    misses = {
        "positive": (col(f"{n}_upto") - col(n) / 2) / negative_total,
        "negative": (col(f"{p}_total") - col(f"{p}_upto") + col(p) / 2) / positive_total,
    }
    terms = {
        "concordant": col(p) * (col(f"{n}_total") - col(f"{n}_upto")).clip(0),
        "discordant": col(p) * (col(f"{n}_upto") - col(n)),
        "tied": col(p) * col(n),
    }
    for side, miss in misses.items():
        square = col(amount(table, side, "square"))
        terms[f"{side}_mass"] = col(amount(table, side, "mass"))
        terms |= {
            f"{side}_s0": square,
            f"{side}_s1": square * miss,
            f"{side}_s2": square * miss * miss,
        }
    gap = (col(f"{p}_upto") / positive_total - col(f"{n}_upto") / negative_total).abs()
    return (
        steps.select(*segment, *counts, ks=gap, **terms)
        .group_by(*segment)
        .agg(col(*counts, *terms).sum(), col("ks").max())
        .drop(WHOLE)
    )
