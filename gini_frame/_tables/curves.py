"""`curve` and `bands`: both merge neighbouring scores inside the engine, never splitting a tie."""

from __future__ import annotations

from collections.abc import Callable

import narwhals as nw
import polars as pl

from gini_frame._core import rules
from gini_frame._core.formulas import CLASSES, nonzero
from gini_frame._core.rules import Column, Higher, InputError
from gini_frame._tables import engines, tally
from gini_frame._tables.counting import score_edges
from gini_frame._tables.engines import Data, Frame
from gini_frame._tables.keys import join
from gini_frame._tables.table import By, Table, as_list, open_table
from gini_frame._tables.tally import WHOLE

CURVE_COLUMNS = ("threshold", "fpr", "tpr", "population", "lift")
BAND_COLUMNS = (
    *("band", "min_score", "max_score", "positives", "negatives", "share", "positive_rate"),
    *("lift", "population", "capture", "cumulative_lift"),
)
MAX_BINS = 1000


def curve(
    data: Data,
    score: Column,
    label: Column,
    *,
    by: By = None,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
    max_points: int | None = 1000,
) -> pl.DataFrame:
    """ROC, CAP, KS and lift points for each segment: the origin, then the riskiest score first.

    A row gives the shares of negatives (`fpr`), positives (`tpr`) and all cases (`population`)
    that are at least as risky as `threshold`. Each segment keeps at most `max_points` true points,
    spread evenly along its ROC curve; None keeps one for each distinct score. The other arguments
    are those of `report`.
    """
    if max_points is not None:
        rules.check_whole("max_points", max_points, 2, 10**9)
    table = open_table(
        data, score, label, as_list(by), higher, weight, frequency, results=CURVE_COLUMNS
    )
    steps = _merge(table, _by_score if max_points is None else _thinning(table, max_points - 1))
    origins = steps.select(*table.keys, WHOLE).unique().with_columns(positive=0.0, negative=0.0)
    points = pl.concat([origins, steps.drop_nulls("safest")], how="diagonal")
    points = _cumulate(table, points).with_columns(
        threshold=table.as_score(pl.col("safest")),
        lift=pl.col("tpr") / nonzero(pl, pl.col("population")),
    )
    return table.publish(points, columns=CURVE_COLUMNS)


def bands(
    data: Data,
    score: Column,
    label: Column,
    *,
    by: By = None,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
    bins: int | None = 10,
    edges_from: Data | None = None,
) -> pl.DataFrame:
    """The decile or grade table of each segment. Band 1 is the riskiest.

    `bins` bands hold equal shares of the weight, as far as ties allow: a block of ties goes whole
    to the band that holds its middle. None gives one band for each distinct score. `edges_from`,
    the development sample, freezes its own bands' edges for all segments, and keeps empty bands.

    `share`, `positive_rate` and `lift` describe the band; `population`, `capture` and
    `cumulative_lift` describe it with all riskier bands. The other arguments are those of `report`.
    """
    if bins is not None:
        rules.check_whole("bins", bins, 1, MAX_BINS)
    table = open_table(
        data, score, label, as_list(by), higher, weight, frequency, results=BAND_COLUMNS
    )
    if edges_from is None:
        result = _equal_bands(table, bins).with_columns(
            band=pl.int_range(1, pl.len() + 1).over(*table.keys, WHOLE)
        )
    else:
        development = open_table(
            edges_from, score, label, [], higher, weight, frequency, results=()
        )
        result = _frozen_bands(table, development, bins)
    mass, segment = pl.col("positive") + pl.col("negative"), [*table.keys, WHOLE]
    rate = pl.col("positive") / nonzero(pl, mass)
    overall_rate = (pl.col("positive").sum() / nonzero(pl, mass.sum())).over(segment)
    result = _cumulate(table, result).with_columns(
        pl.col("band", "positives", "negatives").cast(pl.Int64),
        min_score=table.as_score(pl.col("lowest")),
        max_score=table.as_score(pl.col("highest")),
        share=mass / nonzero(pl, mass.sum().over(segment)),
        positive_rate=rate,
        lift=rate / nonzero(pl, overall_rate),
        capture=pl.col("tpr"),
        cumulative_lift=pl.col("tpr") / nonzero(pl, pl.col("population")),
    )
    return table.publish(result, columns=BAND_COLUMNS)


def _merge(table: Table, assign: Callable[[Frame], Frame]) -> pl.DataFrame:
    """Sums over the blocks of scores to which `assign` gives one `band`, riskiest block first."""
    table.check_values()
    segment, names = [*table.keys, WHOLE], tally.amounts(table, "mass")
    blocks = assign(tally.add_up(tally.cases(table, list(table.keys)), [*segment, "score"], names))
    merged = blocks.group_by(*segment, "band").agg(
        nw.col(*names).sum(), lowest=nw.col("score").min(), highest=nw.col("score").max()
    )
    is_riskier = table.higher == "riskier"
    return (
        table.collect(merged)
        .with_columns(
            safest="lowest" if is_riskier else "highest",
            **{side: pl.col(tally.amount(table, side, "mass")) for side in CLASSES},
        )
        .sort("safest", descending=is_riskier)
    )


def _by_score(scores: Frame) -> Frame:
    return scores.with_columns(band=nw.col("score"))


def _accumulate(table: Table, scores: Frame, names: list[str]) -> Frame:
    is_riskier, edges = table.higher == "riskier", score_edges(table)
    if table.engine == "polars":  # Each running sum would sort for itself.
        scores = nw.from_native(engines.collect(scores.sort("score")).lazy())
    return tally.accumulate(scores, [*table.keys, WHOLE], names, descending=is_riskier, edges=edges)


def _thinning(table: Table, steps: int) -> Callable[[Frame], Frame]:
    masses = [tally.amount(table, side, "mass") for side in CLASSES]
    tpr, fpr = (
        (nw.col(f"{m}_upto") / nonzero(nw, nw.col(f"{m}_total"))).fill_null(0.0) for m in masses
    )
    stretch = ((tpr + fpr) / 2 * steps).ceil().clip(1, steps)
    band = nw.when(nw.col("points_total") <= steps).then(nw.col("points_upto")).otherwise(stretch)

    def assign(scores: Frame) -> Frame:
        scores = scores.with_columns(
            points=(~nw.col("score").is_null()).cast(nw.Int32).cast(nw.Float64)
        )
        return _accumulate(table, scores, [*masses, "points"]).with_columns(band=band)

    return assign


def _equal_bands(table: Table, bins: int | None) -> pl.DataFrame:
    def assign(scores: Frame) -> Frame:
        positive, negative = (nw.col(tally.amount(table, side, "mass")) for side in CLASSES)
        scores = _accumulate(table, scores.with_columns(mass=positive + negative), ["mass"])
        middle = (nw.col("mass_upto") - nw.col("mass") / 2) / nonzero(nw, nw.col("mass_total"))
        # A middle that lies on an edge must fall the same way however the sums were rounded.
        return scores.with_columns(band=(middle * bins - 1e-9).floor().clip(0, (bins or 1) - 1))

    return _merge(table, _by_score if bins is None else assign).drop_nulls("safest")


def _frozen_bands(table: Table, development: Table, bins: int | None) -> pl.DataFrame:
    name = table.inputs["score"]
    if development.grades != table.grades:
        raise InputError(f"score '{name}' has other grades in edges_from; cast both to one Enum")
    floors = _equal_bands(development, bins)["lowest"].sort()
    if not 0 < len(floors) <= MAX_BINS:
        raise InputError(
            f"edges_from must give 1 to {MAX_BINS:,} bands of '{name}', not {len(floors):,}; "
            "give it rows with outcomes, and set bins"
        )
    # Engines differ on whether a Float32 is widened to meet a Float64 edge.
    score = (
        nw.col("score").cast(nw.Float64) if table.schema["score"].is_float() else nw.col("score")
    )
    from_lowest = tally.range_of(score, floors[1:].to_list())
    band = len(floors) - from_lowest if table.higher == "riskier" else from_lowest + 1
    found = _merge(table, lambda scores: scores.with_columns(band=band))
    segment = [*table.keys, WHOLE]
    every_band = (
        found.select(segment)
        .unique()
        .join(pl.select(band=pl.int_range(1, len(floors) + 1)), how="cross")
    )
    return join(every_band.sort("band"), found, [*segment, "band"]).with_columns(
        pl.col("positives", "negatives", *CLASSES).fill_null(0)
    )


def _cumulate(table: Table, steps: pl.DataFrame) -> pl.DataFrame:
    def share_so_far(mass: pl.Expr) -> pl.Expr:
        return (mass.cum_sum() / nonzero(pl, mass.cum_sum().last())).over(*table.keys, WHOLE)

    positive, negative = map(pl.col, CLASSES)
    return steps.with_columns(
        tpr=share_so_far(positive),
        fpr=share_so_far(negative),
        population=share_so_far(positive + negative),
    )
