"""DeLong's variance, for independent cases or for clusters of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from gini_frame.reference.ranking import roc
from gini_frame.reference.sample import Case, Sample


class ClassError(NamedTuple):
    variance: Fraction | None
    """The class's term of the variance."""
    size: Fraction
    """Its effective size, which Newcombe's variance takes."""
    units: Fraction
    """Its effective number of independent cases or clusters."""


class Error(NamedTuple):
    variance: Fraction | None
    classes: Sequence[ClassError]


def variance(sample: Sample) -> Fraction | None:
    """DeLong's variance of the AUC; Obuchowski's, if the sample has clusters."""
    return error(sample, placements(sample)).variance if sample.has_pairs else None


def placements(sample: Sample) -> dict[int, Fraction]:
    """For each row, its mean pair score (1, 1/2 or 0) against the other class."""
    m, n = sample.masses
    steps = dict(zip(sample.ladder, pairwise(roc(sample)), strict=True))
    found = {}
    for case in sample.cases:
        (x0, y0), (x1, y1) = steps[case.score]
        wins = Fraction(2 * n - x0 - x1, 2 * n) if case.outcome else Fraction(y0 + y1, 2 * m)
        found[case.row] = wins
    return found


def effective_size(cases: Sequence[Case]) -> Fraction:
    squares = sum(Fraction(case.mass**2, case.frequency) for case in cases)
    return Fraction(sum(case.mass for case in cases) ** 2, squares)


def error(sample: Sample, values: Mapping[int, Fraction]) -> Error:
    """Of the mean of `values`, one for each row: placements, or their differences."""
    excesses = [_excesses(cases, values) for cases in sample.classes]
    classes = list(map(_independent, sample.classes, excesses))
    cross = Fraction(0)
    if sample.is_clustered:
        x, y = (_by_cluster(c, e) for c, e in zip(sample.classes, excesses, strict=True))
        classes = list(map(_clustered, sample.classes, (x, y), classes))
        if (clusters := len({*x, *y})) > 1:
            cross = Fraction(2 * clusters, clusters - 1) * sum(x[c] * y[c] for c in {*x} & {*y})
    positive, negative = (each.variance for each in classes)
    if positive is None or negative is None:
        return Error(None, classes)
    return Error(max(positive + negative + cross, Fraction(0)), classes)


def _excesses(cases: Sequence[Case], values: Mapping[int, Fraction]) -> dict[int, Fraction]:
    """Each row's mass · (value - mean), as a share of its class's mass."""
    mass = sum(case.mass for case in cases)
    mean = Fraction(sum(case.mass * values[case.row] for case in cases), mass)
    return {case.row: case.mass * (values[case.row] - mean) / mass for case in cases}


def _independent(cases: Sequence[Case], excesses: Mapping[int, Fraction]) -> ClassError:
    size = effective_size(cases)
    spread = sum(excesses[case.row] ** 2 / case.frequency for case in cases)
    return ClassError(size / (size - 1) * spread if size > 1 else None, size, size)


def _clustered(
    cases: Sequence[Case], excesses: Mapping[Hashable, Fraction], independent: ClassError
) -> ClassError:
    masses = _by_cluster(cases, {case.row: case.mass for case in cases})
    counts = _by_cluster(cases, {case.row: case.frequency for case in cases})
    k = _evenness([masses[cluster] / counts[cluster] for cluster in masses])
    borrowers = effective = _evenness(list(masses.values()))
    spread = k / (k - 1) * sum(x * x for x in excesses.values()) if k > 1 else None
    if spread and independent.variance is not None:
        implied = independent.size * independent.variance / spread
        effective = min(max(implied, borrowers), independent.size)
    trust = min(Fraction(1), 5 / borrowers)
    return ClassError(spread, 1 / (trust / borrowers + (1 - trust) / effective), borrowers)


def _by_cluster(
    cases: Sequence[Case], amounts: Mapping[int, Fraction | int]
) -> dict[Hashable, Fraction]:
    totals: dict[Hashable, Fraction] = defaultdict(Fraction)
    for case in cases:
        totals[case.cluster] += amounts[case.row]
    return totals


def _evenness(amounts: Sequence[Fraction]) -> Fraction:
    return Fraction(sum(amounts) ** 2, sum(amount * amount for amount in amounts))
