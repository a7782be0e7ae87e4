"""The public aggregations that give errors, intervals and tests."""

from __future__ import annotations

import polars as pl

from gini_frame._core import formulas, inference, options
from gini_frame._core.docs import documented
from gini_frame._core.inputs import Inputs
from gini_frame._expr import sums
from gini_frame._expr.cases import Cases, aggregate
from gini_frame._expr.state import finish, grow, pick
from gini_frame.typing import Column, Higher, Interval

field = pl.field
_OF_CLASSES = formulas.of_each_class(*formulas.AMOUNTS, "spread")
_SUMS = (*formulas.of_each_class(*formulas.AMOUNTS, "s1", "s2"), *formulas.PAIRS, "end")
_ESTIMATES = [formulas.spreads(field, field("end")), *inference.estimates(field)]


@documented
def summary(
    score: Column,
    label: Column,
    *,
    level: float = 0.95,
    interval: Interval = "auto",
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """A struct of the counts, U, and AUC and Gini with their DeLong errors and intervals.

    The fields are `positives`, `negatives`, `missing`, `u`, `auc`, `auc_se`, `auc_lower`,
    `auc_upper`, `gini`, `gini_se`, `gini_lower` and `gini_upper`.

    Examples
    --------
    >>> loans = gf.example_loans(20_000)
    >>> result = loans.select(gf.summary("pd", "bad")).item()
    >>> [round(result[name], 3) for name in ("gini_lower", "gini", "gini_upper")]
    [0.452, 0.48, 0.506]
    """
    z = inference.critical_value(options.as_level(level))
    options.check_interval(interval)
    stages = [*_ESTIMATES]
    if interval == "auto":
        stages += _newcombe_bounds(z)
    bounds = (field("low"), field("high")) if interval == "auto" else None
    stages += inference.intervals(field, z, bounds)

    def statistic(cases: Cases) -> pl.Expr:
        given = [*_SUMS, "missing"]
        return finish(sums.moments(cases), given, *stages, then=inference.SUMMARY_FIELDS)

    inputs = Inputs.of(higher, score=score, label=label, weight=weight, frequency=frequency)
    return aggregate(statistic, inputs)


@documented
def compare(
    score: Column,
    label: Column,
    other: Column,
    *,
    other_higher: Higher | None = None,
    level: float = 0.95,
    interval: Interval = "auto",
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The paired, two-sided test of one score against another, on the rows that both score.

    A struct of `gini`, `other_gini`, `difference` (in Gini, `score` minus `other`),
    `difference_lower`, `difference_upper`, `z` and `p_value`.

    Parameters
    ----------
    other
        The second score.
    other_higher
        Its direction. It is "riskier" if left out, but must be given where `higher` is "safer".
    interval
        "auto" is Welch's t, which holds its size in thin segments. "delong" is DeLong's z, as
        pROC prints it.

    Examples
    --------
    >>> loans = gf.example_loans(20_000)
    >>> result = loans.select(gf.compare("pd", "bad", "challenger")).item()
    >>> [round(result[name], 3) for name in ("gini", "other_gini", "z")]
    [0.48, 0.563, -9.909]
    """
    z = inference.critical_value(options.as_level(level))
    options.check_interval(interval)
    stages = [
        inference.variances(field),
        {"se": inference.error(field)},
        *inference.paired_test(field, z, interval),
    ]
    ginis = ("gini", "other_gini")
    fields = (*ginis, "difference", "difference_lower", "difference_upper", "z", "p_value")
    inputs = Inputs.of(higher, score=score, label=label, weight=weight, frequency=frequency)
    return aggregate(
        lambda cases: finish(sums.paired(cases), [*_OF_CLASSES, *ginis], *stages, then=fields),
        inputs.against(other, other_higher, "other_higher"),
    )


@documented
def drop_test(
    score: Column,
    label: Column,
    baseline_gini: float | Column,
    *,
    interval: Interval = "auto",
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The one-sided test of whether the Gini has fallen below a baseline.

    A struct of `gini`, `change`, `relative_change`, `z` and `p_value`.

    Parameters
    ----------
    baseline_gini
        A number, or a column that is constant within each group.
    interval
        "auto" inverts `summary`'s default interval, so the two never disagree. "delong" is the
        ECB's test.

    Examples
    --------
    >>> loans = gf.example_loans(20_000)
    >>> result = loans.select(gf.drop_test("pd", "bad", 0.5)).item()
    >>> [round(result[name], 3) for name in ("change", "p_value")]
    [-0.02, 0.07]
    """
    options.check_interval(interval)
    if not isinstance(baseline_gini, str | pl.Expr):
        baseline_gini = pl.lit(options.as_gini("baseline_gini", baseline_gini))
    stages = [*_ESTIMATES, *inference.drop_test(field, field("baseline"), interval)]

    def statistic(cases: Cases) -> pl.Expr:
        state = sums.moments(cases, baseline=cases.columns["baseline_gini"].min())
        fields = ("gini", "change", "relative_change", "z", "p_value")
        return finish(state, [*_SUMS, "baseline"], *stages, then=fields)

    amounts = {"weight": weight, "frequency": frequency}
    inputs = Inputs.of(higher, score=score, label=label, baseline_gini=baseline_gini, **amounts)
    return aggregate(statistic, inputs)


@documented
def u_test(
    score: Column,
    label: Column,
    *,
    higher: Higher = "riskier",
    frequency: Column | None = None,
) -> pl.Expr:
    """The two-sided Mann-Whitney test, corrected for ties and continuity.

    A struct of `u`, `z` and `p_value`.

    Examples
    --------
    >>> loans = gf.example_loans(20_000)
    >>> result = loans.select(gf.u_test("pd", "bad")).item()
    >>> [round(result[name], 3) for name in ("z", "p_value")]
    [29.559, 0.0]
    """

    def statistic(cases: Cases) -> pl.Expr:
        state = grow(sums.pairs_and_ties(cases), *inference.u_test(field))
        return pick(state, "u", "z", "p_value")

    return aggregate(statistic, Inputs.of(higher, score=score, label=label, frequency=frequency))


def _newcombe_bounds(z: float) -> list[inference.Stage]:
    """Newcombe's lower bounds of the AUC and of 1 - AUC, as `low` and `high`."""
    base, slope = inference.newcombe_terms(field("positive_size"), field("negative_size"), z)
    aucs, terms = {"low": field("auc"), "high": field("miss")}, (field("base"), field("slope"))
    step = {name: inference.newton_step(field(name), auc, *terms) for name, auc in aucs.items()}
    return [
        {"base": base, "slope": slope, "miss": 1 - field("auc")},
        {name: inference.wilson_bound(auc, *terms) for name, auc in aucs.items()},
        *[step] * inference.NEWTON_STEPS,
    ]
