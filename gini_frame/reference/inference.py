"""How sure the figures are: DeLong's variance, the intervals and the tests."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import copysign, erfc, exp, log, sqrt
from statistics import NormalDist
from typing import TypeAlias

from gini_frame.reference.ranking import auc, gini, roc, u
from gini_frame.reference.sample import Case, Sample

Results: TypeAlias = dict[str, Fraction | float | None]


def variance(sample: Sample) -> Fraction | None:
    """DeLong's variance of the AUC."""
    return _variance(sample, _placements(sample)) if sample.has_pairs else None


def summary(sample: Sample, *, level: float = 0.95, interval: str = "auto") -> Results:
    area, var, z = auc(sample), variance(sample), _critical_value(level)
    se = None if var is None else sqrt(var)
    lower = upper = None
    if area is not None and interval == "auto":
        lower, upper = (_newcombe(sample, float(area), z, end) for end in (0, 1))
        if se and 0 < area < 1:
            logit, margin = log(area / (1 - area)), z * se / float(area * (1 - area))
            lower = min(lower, 1 / (1 + exp(margin - logit)))
            upper = max(upper, 1 / (1 + exp(-margin - logit)))
    elif area is not None and se is not None:
        lower, upper = max(area - z * se, 0), min(area + z * se, 1)
    positives, negatives = (sum(case.frequency for case in cases) for cases in sample.classes)
    return {
        **{"positives": positives, "negatives": negatives, "missing": sample.missing},
        **{"u": u(sample), "auc": area, "auc_se": se, "auc_lower": lower, "auc_upper": upper},
        "gini": gini(sample),
        "gini_se": None if se is None else 2 * se,
        "gini_lower": None if lower is None else 2 * lower - 1,
        "gini_upper": None if upper is None else 2 * upper - 1,
    }


def compare(sample: Sample, other: Sample, *, level: float = 0.95) -> Results:
    """DeLong's paired test of two samples that differ in their scores alone."""
    shared = {case.row for case in sample.cases} & {case.row for case in other.cases}
    sample, other = sample.restricted(shared), other.restricted(shared)
    own_gini, other_gini = gini(sample), gini(other)
    difference = lower = upper = z = None
    if own_gini is not None and other_gini is not None:
        difference = own_gini - other_gini
        own, others = _placements(sample), _placements(other)
        var = _variance(sample, {row: own[row] - others[row] for row in shared})
        z = _z(difference / 2, var)
        if var is not None:
            margin = 2 * _critical_value(level) * sqrt(var)
            lower, upper = max(difference - margin, -2), min(difference + margin, 2)
    return {
        **{"gini": own_gini, "other_gini": other_gini, "difference": difference},
        **{"difference_lower": lower, "difference_upper": upper},
        **{"z": z, "p_value": None if z is None else 2 * _upper_tail(abs(z))},
    }


def drop_test(sample: Sample, baseline_gini: float | Fraction) -> Results:
    now, baseline = gini(sample), Fraction(baseline_gini)
    change = None if now is None else now - baseline
    z = None if change is None else _z(-change / 2, variance(sample))
    return {
        "gini": now,
        "change": change,
        "relative_change": change / abs(baseline) if change is not None and baseline else None,
        "z": z,
        "p_value": None if z is None else _upper_tail(z),
    }


def u_test(sample: Sample) -> Results:
    wins, (m, n) = u(sample), sample.masses
    if wins is None:
        return {"u": None, "z": None, "p_value": None}
    ties = sum(sum(block) ** 3 - sum(block) for block in sample.ladder.values())
    var = Fraction(m * n, 12) * (m + n + 1 - Fraction(ties, (m + n) * (m + n - 1)))
    excess = wins - Fraction(m * n, 2)
    z = copysign(max(float(abs(excess)) - 0.5, 0) / sqrt(var), excess) if var else 0.0
    return {"u": wins, "z": z, "p_value": 2 * _upper_tail(abs(z))}


def _placements(sample: Sample) -> dict[int, Fraction]:
    """For each row, its mean pair score (1, 1/2 or 0) against the other class."""
    m, n = sample.masses
    steps = dict(zip(sample.ladder, pairwise(roc(sample)), strict=True))
    placements = {}
    for case in sample.cases:
        (x0, y0), (x1, y1) = steps[case.score]
        wins = Fraction(2 * n - x0 - x1, 2 * n) if case.outcome else Fraction(y0 + y1, 2 * m)
        placements[case.row] = wins
    return placements


def _effective_size(cases: Sequence[Case]) -> Fraction:
    squares = sum(Fraction(case.mass**2, case.frequency) for case in cases)
    return Fraction(sum(case.mass for case in cases) ** 2, squares)


def _variance(sample: Sample, values: dict[int, Fraction]) -> Fraction | None:
    total = Fraction(0)
    for cases, mass in zip(sample.classes, sample.masses, strict=True):
        size = _effective_size(cases)
        if size == 1:
            return None
        mean = Fraction(sum(case.mass * values[case.row] for case in cases), mass)
        spread = sum(
            (case.mass * (values[case.row] - mean)) ** 2 / case.frequency for case in cases
        )
        total += size / (size - 1) * spread / mass**2
    return total


def _newcombe(sample: Sample, area: float, z: float, end: float) -> float:
    """The farthest t towards `end` with |AUC - t| <= z·sqrt(V(t)), by bisection."""
    m, n = (float(_effective_size(cases)) for cases in sample.classes)
    inside, outside = area, end
    for _ in range(60):
        t = (inside + outside) / 2
        v = t * (1 - t) / (m * n) * (1 + ((m + n) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t)))
        inside, outside = (t, outside) if abs(area - t) <= z * sqrt(v) else (inside, t)
    return inside


def _z(difference: Fraction, var: Fraction | None) -> float | None:
    if var is None or (difference and not var):
        return None
    return float(difference) / sqrt(var) if difference else 0.0


def _upper_tail(z: float) -> float:
    return erfc(z / sqrt(2)) / 2


def _critical_value(level: float) -> float:
    return NormalDist().inv_cdf((1 + level) / 2)
