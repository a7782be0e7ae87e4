"""How far apart two distributions over bands are: PSI, and the information value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from math import log, sqrt
from statistics import NormalDist
from typing import Any

from gini_frame.reference.errors import effective_size
from gini_frame.reference.inference import upper_tail
from gini_frame.reference.sample import Case, Exact, Sample
from gini_frame.reference.tables import equal_bands

Masses = Mapping[Hashable, Exact]


def psi(
    sample: Sample, baseline: Sample, *, bins: int | None = 10, edges_from: Sample | None = None
) -> dict[str, float | None]:
    """In the bands of `edges_from`, by default the baseline. Give every row the label 0.

    With `bins=None` each value is a band, as for text; give text as any numbers.
    """
    band_of = _frozen_bands(edges_from or baseline, bins)
    sides = ([*s.cases, *s.unscored] for s in (sample, baseline))
    return _between(*sides, band_of=band_of, is_clustered=sample.is_clustered)


def information_value(
    sample: Sample, *, bins: int | None = 10, edges_from: Sample | None = None
) -> dict[str, float | None]:
    """`psi` of the positives against the negatives, by default in the sample's own bands."""
    cases = [*sample.cases, *sample.unscored]
    classes = ([case for case in cases if case.outcome == label] for label in (1, 0))
    return _between(*classes, band_of=_frozen_bands(edges_from or sample, bins))


def divergence(
    masses: Masses, size: Exact, baseline: Masses, baseline_size: Exact
) -> dict[str, float | None]:
    """`psi`, `noise_floor` and `p_value`, from each band's masses and the effective sizes."""
    used = [band for band in {*masses, *baseline} if masses.get(band) or baseline.get(band)]
    shares = [
        [Fraction(side.get(band, 0), sum(side.values())) for side in (masses, baseline)]
        for band in used
    ]
    n, n0, half = Fraction(size), Fraction(baseline_size), Fraction(1, 2)

    def distance(p: Fraction, q: Fraction) -> float:
        return float(p - q) * log(p / q)

    def smoothed(share: Fraction, size: Fraction) -> Fraction:
        return (size * share + half) / (size + half * len(used))

    value = sum(distance(p or min(half / n, q), q or min(half / n0, p)) for p, q in shares)
    if not (k := len(used) - 1):
        return {"psi": value, "noise_floor": None, "p_value": None}
    scale, c = float(1 / n + 1 / n0), 2 / (9 * k)
    x = sum(distance(smoothed(p, n), smoothed(q, n0)) for p, q in shares) / scale
    if k == 1:
        tail, quantile = 2 * upper_tail(sqrt(x)), NormalDist().inv_cdf(0.975) ** 2
    else:
        tail = upper_tail(((x / k) ** (1 / 3) - 1 + c) / sqrt(c))
        quantile = k * (1 - c + NormalDist().inv_cdf(0.95) * sqrt(c)) ** 3
    return {"psi": value, "noise_floor": scale * quantile, "p_value": tail}


def _frozen_bands(sample: Sample, bins: int | None) -> Callable[[Any], Hashable]:
    if bins is None:
        return lambda score: score
    masses = _masses(sample.cases, lambda score: score)
    band_of = equal_bands(dict(sorted(masses.items(), reverse=True)), bins)
    lowest = {band: score for score, band in band_of.items()}
    edges = sorted(lowest.values())[1:]
    return lambda score: None if score is None else sum(edge <= score for edge in edges)


def _masses(cases: Sequence[Case], band_of: Callable[[Any], Hashable]) -> dict[Any, Exact]:
    masses: dict[Any, Exact] = defaultdict(int)
    for case in cases:
        masses[band_of(case.score)] += case.mass
    return masses


def _size_in_borrowers(cases: Sequence[Case]) -> Fraction:
    """The effective size, shrunk as that of the scored cases is by counting clusters instead."""
    if not (scored := [case for case in cases if case.score is not None]):
        return effective_size(cases)
    masses = _masses([case._replace(score=case.cluster) for case in scored], lambda key: key)
    borrowers = Fraction(sum(masses.values()) ** 2, sum(mass * mass for mass in masses.values()))
    return effective_size(cases) * borrowers / effective_size(scored)


def _between(
    *sides: Sequence[Case], band_of: Callable[[Any], Hashable], is_clustered: bool = False
) -> dict[str, float | None]:
    if not all(sides):
        return dict.fromkeys(("psi", "noise_floor", "p_value"))
    size = _size_in_borrowers if is_clustered else effective_size
    one, other = ((_masses(cases, band_of), size(cases)) for cases in sides)
    return divergence(*one, *other)
