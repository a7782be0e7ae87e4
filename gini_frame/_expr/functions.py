"""The public aggregations."""

from __future__ import annotations

from collections.abc import Callable

import polars as pl

from gini_frame._core import formulas, rules
from gini_frame._core.rules import Column, Higher, Interval
from gini_frame._expr import inference, sums
from gini_frame._expr.cases import Cases, aggregate
from gini_frame._expr.state import grow, pick

field = pl.field


def auc(
    score: Column,
    label: Column,
    *,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The share of positive-negative pairs that the score ranks rightly; a tie counts half.

    Rows with a null or NaN input are left out. A group without both classes gives null.

    Parameters
    ----------
    score
        Numbers, Booleans, dates, durations or an Enum. The result keeps its name.
    label
        Boolean, or 0 and 1. True marks a positive, such as a default.
    higher
        Which way the score points. Scorecard points are "safer".
    weight
        Sampling or exposure weight. Rescaling it changes no ratio and no error.
    frequency
        How many identical cases the row stands for.

    Examples
    --------
    >>> loans = pl.DataFrame({"pd": [0.1, 0.2, 0.2, 0.4], "bad": [0, 0, 1, 1]})
    >>> loans.select(auc("pd", "bad")).item()
    0.875
    """
    return _of_pairs("auc", score, label, higher, weight, frequency)


def gini(
    score: Column,
    label: Column,
    *,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The accuracy ratio, 2 AUC - 1, from -1 to 1. The arguments are those of `auc`."""
    return _of_pairs("gini", score, label, higher, weight, frequency)


def u(
    score: Column,
    label: Column,
    *,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The positives' Mann-Whitney U, concordant + tied / 2. The arguments are those of `auc`."""
    return _of_pairs("u", score, label, higher, weight, frequency)


def pairs(
    score: Column,
    label: Column,
    *,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """A struct of the `concordant`, `discordant` and `tied` pairs. See `auc` for the arguments.

    The fields are Int64; Int128 with `frequency`; Float64 with `weight`.
    """

    def statistic(cases: Cases) -> pl.Expr:
        return pick(sums.pairs(cases, exact=True), *formulas.PAIRS)

    return _against_label(statistic, score, label, higher, weight, frequency)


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
    `auc_upper`, `gini`, `gini_se`, `gini_lower` and `gini_upper`. See `auc` for the rest.

    Parameters
    ----------
    level
        The intervals' confidence level.
    interval
        "auto" holds its level in thin segments. "delong" is AUC ± z·se, as pROC prints it.
    """
    rules.check_interval(level, interval)

    def statistic(cases: Cases) -> pl.Expr:
        state = inference.intervals(inference.estimates(sums.everything(cases)), level, interval)
        return pick(state, *inference.SUMMARY_FIELDS)

    return _against_label(statistic, score, label, higher, weight, frequency)


def compare(
    score: Column,
    label: Column,
    other: Column,
    *,
    other_higher: Higher | None = None,
    level: float = 0.95,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """DeLong's paired, two-sided test of `score` against `other`, on the rows that both score.

    A struct of `gini`, `other_gini`, `difference` (in Gini, `score` minus `other`),
    `difference_lower`, `difference_upper`, `z` and `p_value`. `other_higher` defaults to
    `higher`. See `auc` for the rest.
    """
    direction = higher if other_higher is None else other_higher
    rules.check_higher(higher)
    rules.check_higher(direction, "other_higher")
    rules.check_interval(level)
    return aggregate(
        lambda cases: inference.compare(sums.paired(cases, direction), level),
        higher,
        {"score": score, "label": label, "other": other, "weight": weight, "frequency": frequency},
    )


def drop_test(
    score: Column,
    label: Column,
    baseline_gini: float | Column,
    *,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The ECB's one-sided test of whether the Gini has fallen below `baseline_gini`.

    The baseline is a number, or a column that is constant within each group. The result is a
    struct of `gini`, `change`, `relative_change`, `z` and `p_value`. See `auc` for the rest.
    """
    if not isinstance(baseline_gini, str | pl.Expr):
        rules.check_gini("baseline_gini", baseline_gini)
        baseline_gini = pl.lit(float(baseline_gini))

    def statistic(cases: Cases) -> pl.Expr:
        baseline = cases.columns["baseline_gini"]
        state = inference.estimates(sums.everything(cases, baseline=baseline.min()))
        test = inference.drop_test(field("gini"), 2 * field("auc_se"), field("baseline"))
        return pick(grow(state, test), "gini", *test)

    return aggregate(
        statistic,
        higher,
        {
            "score": score,
            "label": label,
            "baseline_gini": baseline_gini,
            "weight": weight,
            "frequency": frequency,
        },
    )


def u_test(
    score: Column, label: Column, *, higher: Higher = "riskier", frequency: Column | None = None
) -> pl.Expr:
    """The two-sided Mann-Whitney test, corrected for ties and continuity.

    A struct of `u`, `z` and `p_value`. See `auc` for the arguments.
    """

    def statistic(cases: Cases) -> pl.Expr:
        return inference.u_test(sums.pairs_and_ties(cases))

    return _against_label(statistic, score, label, higher, None, frequency)


def ks(
    score: Column,
    label: Column,
    *,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """Kolmogorov-Smirnov: the largest |TPR - FPR| between distinct scores. See `auc`."""
    return _against_label(
        lambda cases: sums.ks(cases).struct.field("ks"), score, label, higher, weight, frequency
    )


def capture(
    score: Column,
    label: Column,
    top: float,
    *,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The share of positives in the riskiest `top` share of the population, by weight.

    A block of tied scores on the boundary counts pro rata. See `auc` for the rest.
    """
    rules.check_share("top", top)

    def statistic(cases: Cases) -> pl.Expr:
        return sums.capture(cases, float(top)).struct.field("capture")

    return _against_label(statistic, score, label, higher, weight, frequency)


def partial_auc(
    score: Column,
    label: Column,
    max_fpr: float,
    *,
    standardize: bool = True,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The area under the ROC curve up to a false positive rate of `max_fpr`.

    `standardize` rescales it as McClish does, so that chance is 1/2 and perfection 1.
    See `auc` for the rest.
    """
    rules.check_share("max_fpr", max_fpr)
    rules.check_choice("standardize", standardize, (True, False))
    limit = float(max_fpr)

    def statistic(cases: Cases) -> pl.Expr:
        area, chance = sums.partial_area(cases, limit).struct.field("area"), limit * limit / 2
        return (1 + (area - chance) / (limit - chance)) / 2 if standardize else area

    return _against_label(statistic, score, label, higher, weight, frequency)


def normalized(
    score: Column,
    outcome: Column,
    *,
    higher: Higher = "riskier",
    weight: Column | None = None,
    frequency: Column | None = None,
) -> pl.Expr:
    """The insurers' normalized Gini, for a continuous `outcome`: a loss per unit of `weight`.

    It equals `gini` for an outcome of 0 and 1, and is null for a constant one. See `auc`.
    """
    ratio = (field("actual") / formulas.nonzero(pl, field("ideal"))).clip(-1, 1)
    return aggregate(
        lambda cases: _evaluate(sums.concentrations(cases), ratio),
        higher,
        {"score": score, "outcome": outcome, "weight": weight, "frequency": frequency},
    )


def all_sums(
    score: Column, label: Column, higher: Higher, weight: Column | None, frequency: Column | None
) -> pl.Expr:
    """A struct of `formulas.SUMS`, on which the table functions build."""

    def statistic(cases: Cases) -> pl.Expr:
        return pick(sums.everything(cases), *formulas.SUMS)

    return _against_label(statistic, score, label, higher, weight, frequency)


def _of_pairs(
    ratio: str,
    score: Column,
    label: Column,
    higher: Higher,
    weight: Column | None,
    frequency: Column | None,
) -> pl.Expr:
    formula = formulas.ratios(pl, field)[ratio]
    return _against_label(
        lambda cases: _evaluate(sums.pairs(cases), formula), score, label, higher, weight, frequency
    )


def _against_label(
    statistic: Callable[[Cases], pl.Expr],
    score: Column,
    label: Column,
    higher: Higher,
    weight: Column | None,
    frequency: Column | None,
) -> pl.Expr:
    return aggregate(
        statistic,
        higher,
        {"score": score, "label": label, "weight": weight, "frequency": frequency},
    )


def _evaluate(state: pl.Expr, formula: pl.Expr) -> pl.Expr:
    return grow(state, {"result": formula}).struct.field("result")
