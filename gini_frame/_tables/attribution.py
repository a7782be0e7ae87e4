"""`decompose` and `explain`: where a pooled Gini comes from, and what moved it."""

from __future__ import annotations

import polars as pl

from gini_frame._core.rules import Column, Higher
from gini_frame._tables.cells import SIDES, count_cells
from gini_frame._tables.engines import Data
from gini_frame._tables.keys import check_comparable, join, match_types
from gini_frame._tables.table import By, Table, as_list, open_table
from gini_frame._tables.tally import WHOLE

EFFECTS = ("within", "between", "mix", "entered", "left")
_CELL_COLUMNS = (*SIDES, "pair_share", "gini")
_EFFECT_COLUMNS = ("effect", "segment", "contribution")


def decompose(
    data: Data,
    score: Column,
    label: Column,
    *,
    segment: str,
    by: By = None,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.DataFrame:
    """The pooled Gini as Σ `pair_share` · `gini` over pairs of segments, exactly.

    A row ranks one segment's positives against one segment's negatives: within a segment where
    the two are the same, and between segments otherwise. A row without pairs has a null `gini`.
    The other arguments are those of `report`.
    """
    table = _open(data, score, label, segment, by, higher, weight, frequency, _CELL_COLUMNS)
    return table.publish(count_cells(table), *SIDES, columns=_CELL_COLUMNS)


def explain(
    before: Data,
    after: Data,
    score: Column,
    label: Column,
    *,
    segment: str,
    by: By = None,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.DataFrame:
    """Split the change in the pooled Gini into contributions that add up to it exactly.

    The effects are `within` (a segment's own ranking changed), `between` (its scores moved against
    the other segments'), `mix` (its share of the pairs changed), and `entered` and `left` (only
    one sample has it). The contributions are null if either sample has no Gini. The other
    arguments are those of `report`.
    """
    tables = [
        _open(data, score, label, segment, by, higher, weight, frequency, _EFFECT_COLUMNS)
        for data in (before, after)
    ]
    by_keys = dict(list(tables[0].keys.items())[:-1])
    groups = [*by_keys, WHOLE]
    old, new = map(count_cells, tables)
    check_comparable(old, new, {**by_keys, SIDES[0]: segment})
    samples = match_types(old, new, [*groups, *SIDES])
    fates = _fates(samples, groups)
    cells = _cell_effects(samples, groups)
    for side in SIDES:
        cells = join(
            cells, fates.rename({"segment": side, "fate": f"{side}_fate"}), [*groups, side]
        )
    shares = [_share_of(cells, groups, own, other) for own, other in (SIDES, SIDES[::-1])]
    contribution = pl.col("contribution")
    result = (
        pl.concat(shares)
        .group_by(*groups, "effect", "segment")
        .agg(pl.when(~contribution.has_nulls()).then(contribution.sum()))
        .with_columns(position=pl.col("effect").cast(pl.Enum(EFFECTS)))
    )
    return tables[0].publish(result, "position", "segment", columns=_EFFECT_COLUMNS)


def _open(
    data: Data,
    score: Column,
    label: Column,
    segment: str,
    by: By,
    higher: Higher,
    weight: Column | None,
    frequency: Column | None,
    results: tuple[str, ...],
) -> Table:
    # The segment's own name appears in no result, so it is free to be anything.
    reserved = [name for name in results if name != segment]
    return open_table(
        data, score, label, [*as_list(by), segment], higher, weight, frequency, results=reserved
    )


def _fates(samples: list[pl.DataFrame], groups: list[str]) -> pl.DataFrame:
    """For each segment with cases: "entered", "left", or "stayed"."""
    sightings = pl.concat(
        cells.filter("has_cases")
        .select(*groups, segment="positive_segment", fate=pl.lit(fate))
        .unique()
        for cells, fate in zip(samples, ("left", "entered"), strict=True)
    )
    return sightings.group_by(*groups, "segment").agg(
        pl.when(pl.len() == 1).then(pl.col("fate").first()).otherwise(pl.lit("stayed"))
    )


def _cell_effects(samples: list[pl.DataFrame], groups: list[str]) -> pl.DataFrame:
    """With mid-point weights, each cell's `ranking` and `mix` terms add up to the whole change."""
    keys = [*groups, *SIDES]
    before, after = (cells.select(*keys, "pair_share", "gini") for cells in samples)
    cells = before.join(after, keys, "full", suffix="_after", coalesce=True, nulls_equal=True)
    share_0, share_1 = pl.col("pair_share").fill_null(0), pl.col("pair_share_after").fill_null(0)
    # A cell that is empty in one sample takes its Gini from the other.
    gini_0, gini_1 = pl.coalesce("gini", "gini_after", 0.0), pl.coalesce("gini_after", "gini", 0.0)
    pooled = ((share_0 * gini_0 + share_1 * gini_1).sum() / 2).over(groups)
    is_defined = pl.when(((share_0.sum() > 0) & (share_1.sum() > 0)).over(groups))
    return cells.select(
        *keys,
        ranking=is_defined.then((share_0 + share_1) / 2 * (gini_1 - gini_0)),
        mix=is_defined.then((share_1 - share_0) * ((gini_0 + gini_1) / 2 - pooled)),
    )


def _share_of(cells: pl.DataFrame, groups: list[str], own: str, other: str) -> pl.DataFrame:
    """What the cells give to their segment on the side `own`: half, unless just one side moved."""
    fate, other_fate = pl.col(f"{own}_fate"), pl.col(f"{other}_fate")
    moved, other_moved = fate != "stayed", other_fate != "stayed"
    part = pl.when(moved == other_moved).then(0.5).otherwise(moved.cast(pl.Float64))
    is_diagonal = pl.col(own).eq_missing(pl.col(other))
    cells = cells.filter(fate.is_not_null(), other_fate.is_not_null()).with_columns(segment=own)
    ranking = cells.filter(~moved).with_columns(
        effect=pl.when(is_diagonal).then(pl.lit("within")).otherwise(pl.lit("between")),
        contribution=part * pl.col("ranking"),
    )
    mix = cells.with_columns(
        effect=fate.replace("stayed", "mix"), contribution=part * pl.col("mix")
    )
    return pl.concat([ranking, mix]).select(*groups, *_EFFECT_COLUMNS)
