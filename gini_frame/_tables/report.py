"""`report`: the monitoring table, with subtotals, windows, baselines, status and alerts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from numbers import Real
from typing import Literal, TypeAlias

import polars as pl

from gini_frame._core import formulas, rules
from gini_frame._core.rules import Column, Higher, InputError, Interval
from gini_frame._expr import inference
from gini_frame._tables import periods
from gini_frame._tables.counting import counter_for, plain
from gini_frame._tables.engines import Data
from gini_frame._tables.keys import check_comparable, join
from gini_frame._tables.periods import PERIOD, Every
from gini_frame._tables.table import By, Table, as_list, open_table

Totals: TypeAlias = Literal["rollup", "cube"]
MAX_CUBE_KEYS = 6
MAX_WINDOW = 120
_AGAINST_BASELINE = ("baseline_gini", "change", "relative_change", "p_value")
_ROW = pl.struct(pl.all())


def report(
    data: Data,
    score: Column | Sequence[Column],
    label: Column,
    *,
    by: By = None,
    higher: Higher | Sequence[Higher] | Mapping[str, Higher] = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
    time: str | None = None,
    every: Every = "month",
    window: int | None = None,
    totals: Totals | None = None,
    baseline: float | Data | None = None,
    min_positives: int = 20,
    min_gini: float | None = None,
    max_relative_drop: float | None = None,
    level: float = 0.95,
    interval: Interval = "auto",
) -> pl.DataFrame:
    """`summary`'s fields, `ks` and a `status` for each segment, counted in the data's own engine.

    Parameters
    ----------
    data
        A Polars, pandas or Arrow table, a DuckDB relation, a Spark DataFrame or an Ibis table.
    score, higher
        One score, or a list of them, which adds a `score` column. `higher` is then one direction,
        a list of them, or a mapping from name to direction, where "riskier" may be left out.
    label, weight, frequency, level, interval
        As for `summary`.
    by
        The segment columns.
    time, every, window
        A date column, reported as the first day of its month, quarter or year. With `window`,
        each row pools that many calendar periods, and `periods` says how many had outcomes.
    totals
        Subtotals over `by`, recomputed from the rows. `grouping` is SQL's GROUPING(by): 0 for
        detail, with one bit set for each rolled-up key. `time` is never rolled up.
    baseline
        A Gini, or the development sample, which is matched on `by`. Adds `baseline_gini`,
        `change`, `relative_change` and the one-sided `p_value` of a fall.
    min_positives
        The effective size of either class under which a segment's `status` is "thin".
    min_gini, max_relative_drop
        Add `alert`: the Gini is under the first, or has fallen by more than the second, a share of
        the baseline. It is null unless the status is "ok".
    """
    segments = as_list(by)
    rules.check_interval(level, interval)
    rules.check_whole("min_positives", min_positives, 0, 10**15)
    _check_calendar(time, every, window)
    _check_thresholds(baseline, min_gini, max_relative_drop)
    groupings = _groupings(len(segments), totals)
    has_alert = min_gini is not None or max_relative_drop is not None
    wanted = {
        "grouping": totals is not None,
        "score": isinstance(score, list | tuple),
        "periods": window is not None,
        **dict.fromkeys([*inference.SUMMARY_FIELDS, "ks", "status"], True),
        **dict.fromkeys(_AGAINST_BASELINE, baseline is not None),
        "alert": has_alert,
    }
    columns = [name for name, is_wanted in wanted.items() if is_wanted]

    def open_with(rows: Data, keys: Sequence[str], column: Column, direction: Higher) -> Table:
        # Charts tell a report's keys from `grouping` and `periods` by name, so those stay ours.
        reserved = [*columns, "grouping", "periods"]
        return open_table(rows, column, label, keys, direction, weight, frequency, results=reserved)

    keys = segments if time is None else [time, *segments]
    scores = _directions(score, higher)
    tables = [open_with(data, keys, column, direction) for column, direction in scores]
    parts = []
    for table, (column, direction) in zip(tables, scores, strict=True):
        part = _estimate(table, groupings, None if time is None else (every, window or 1))
        if isinstance(baseline, Real):
            part = part.with_columns(baseline_gini=float(baseline), baseline_se=0.0)
        elif baseline is not None:
            sample = open_with(baseline, segments, column, direction)
            part = _with_baselines(part, table, sample, groupings)
        parts.append(part.with_columns(score=pl.lit(table.inputs["score"])))

    result = _through(pl.concat(parts), inference.intervals(_ROW, level, interval))
    result = result.with_columns(_status(min_positives))
    if baseline is not None:
        se = 2 * (pl.col("auc_se") ** 2 + pl.col("baseline_se") ** 2).sqrt()
        test = inference.drop_test(pl.col("gini"), se, pl.col("baseline_gini"))
        result = result.with_columns(**test)
    if has_alert:
        result = result.with_columns(alert=_alert(min_gini, max_relative_drop))
    return tables[0].publish(result, "grouping", columns=columns)


def _through(frame: pl.DataFrame, formulas_on_rows: pl.Expr) -> pl.DataFrame:
    return frame.select(formulas_on_rows.alias("row")).unnest("row")


def _estimate(
    table: Table, groupings: Sequence[Sequence[int]], calendar: tuple[Every, int] | None
) -> pl.DataFrame:
    """The estimates for every grouping; with a `calendar`, for every window of the first key."""
    keys, window = list(table.keys), 1
    if calendar:
        every, window = calendar
        table = periods.number_periods(table, every)
        keys.remove(PERIOD)
    count, parts = counter_for(table, passes=len(groupings) * window), []
    for kept in groupings:
        names = [keys[position] for position in kept]
        if calendar:
            sums = periods.pooled_sums(count, names, window).with_columns(periods.first_day(every))
        else:
            sums = count(plain(names))
        rolled_up = sum(1 << bit for bit, key in enumerate(reversed(keys)) if key not in names)
        parts.append(sums.with_columns(grouping=pl.lit(rolled_up, pl.Int64)))
    return _through(pl.concat(parts, how="diagonal"), inference.estimates(_ROW))


def _with_baselines(
    estimates: pl.DataFrame, table: Table, sample: Table, groupings: Sequence[Sequence[int]]
) -> pl.DataFrame:
    shared = {key: name for key, name in table.keys.items() if name in sample.keys.values()}
    baselines = _estimate(sample, groupings, None).select(
        *(pl.col(own).alias(key) for own, key in zip(sample.keys, shared, strict=True)),
        "grouping",
        baseline_gini="gini",
        baseline_se="auc_se",
    )
    check_comparable(estimates, baselines, shared)
    return join(estimates, baselines, [*shared, "grouping"])


def _status(min_positives: int) -> pl.Expr:
    no_positives, no_negatives = pl.col("positives") == 0, pl.col("negatives") == 0
    # Twenty equal weights can have an effective size of 19.999999999999996.
    size = pl.min_horizontal("positive_size", "negative_size") * (1 + 1e-9)
    return (
        pl.when(no_positives & no_negatives).then(pl.lit("no_data"))
        .when(no_positives).then(pl.lit("no_positives"))
        .when(no_negatives).then(pl.lit("no_negatives"))
        .when(size < min_positives).then(pl.lit("thin"))
        .otherwise(pl.lit("ok"))
        .alias("status")
    )  # fmt: skip


def _alert(min_gini: float | None, max_relative_drop: float | None) -> pl.Expr:
    alarms = []
    if min_gini is not None:
        alarms.append(pl.col("gini") < min_gini - formulas.ROUNDING)
    if max_relative_drop is not None:
        allowed = max_relative_drop * pl.col("baseline_gini").abs()
        alarms.append(-pl.col("change") > allowed + formulas.ROUNDING)
    return pl.when(pl.col("status") == "ok").then(pl.any_horizontal(alarms))


def _groupings(keys: int, totals: Totals | None) -> list[Sequence[int]]:
    """The positions of the keys that each grouping keeps, the finest grouping first."""
    rules.check_choice("totals", totals, ("rollup", "cube", None))
    if totals == "cube" and keys > MAX_CUBE_KEYS:
        raise InputError(
            f"a cube takes at most {MAX_CUBE_KEYS} keys, not {keys}; use fewer, or totals='rollup'"
        )
    sizes = range(keys, -1, -1) if totals else [keys]
    return [kept for n in sizes for kept in combinations(range(keys if totals == "cube" else n), n)]


def _directions(
    score: Column | Sequence[Column], higher: Higher | Sequence[Higher] | Mapping[str, Higher]
) -> list[tuple[Column, Higher]]:
    scores: list[Column] = list(score) if isinstance(score, list | tuple) else [score]  # type: ignore[list-item]
    if not scores:
        raise InputError("score is an empty list; name at least one column")
    if isinstance(higher, Mapping):
        names = [c.meta.output_name() if isinstance(c, pl.Expr) else c for c in scores]
        if strangers := [name for name in higher if name not in names]:
            raise InputError(
                f"higher names {strangers[0]!r}, which is not among the scores {names}"
            )
        higher = [higher.get(name, "riskier") for name in names]
    directions = list(higher) if isinstance(higher, list | tuple) else [higher] * len(scores)
    if len(directions) != len(scores):
        raise InputError(f"higher has {len(directions)} directions for {len(scores)} scores")
    return list(zip(scores, directions, strict=True))  # type: ignore[arg-type]


def _check_calendar(time: str | None, every: Every, window: int | None) -> None:
    rules.check_choice("every", every, list(periods.MONTHS_IN))
    if window is not None:
        rules.check_whole("window", window, 1, MAX_WINDOW)
    if time is None and (window is not None or every != "month"):
        raise InputError("every and window need a date column; name it with time")


def _check_thresholds(
    baseline: object, min_gini: float | None, max_relative_drop: float | None
) -> None:
    if isinstance(baseline, Real):
        rules.check_gini("baseline", baseline)
    if min_gini is not None:
        rules.check_gini("min_gini", min_gini)
    if max_relative_drop is not None:
        rules.check_share("max_relative_drop", max_relative_drop)
        if baseline is None:
            raise InputError("max_relative_drop needs a baseline; give a Gini or a sample")
