"""The curve and the bands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import ceil
from numbers import Real
from typing import Any

from gini_frame.reference.ranking import roc
from gini_frame.reference.sample import Case, Exact, Sample


def curve(sample: Sample) -> list[dict[str, Any]]:
    """The origin, then a point for each distinct score, riskiest first."""
    m, n = sample.masses
    return [
        {
            "threshold": threshold,
            "fpr": share(x, n),
            "tpr": share(y, m),
            "population": share(x + y, m + n),
            "lift": share(y * (m + n), m * (x + y)),
        }
        for threshold, (x, y) in zip([None, *sample.ladder], roc(sample), strict=True)
    ]


def bands(
    sample: Sample, bins: int | None = 10, *, edges: Sequence[Any] | None = None
) -> list[dict[str, Any]]:
    """The bands that hold cases, riskiest first. Each of the ascending `edges` starts a band."""
    if edges is None:
        band_of = equal_bands({s: sum(masses) for s, masses in sample.ladder.items()}, bins)
    else:
        below = {score: sum(edge <= score for edge in edges) for score in sample.ladder}
        band_of = {s: len(edges) + 1 - k if sample.is_riskier else k + 1 for s, k in below.items()}
    members: dict[int, list[Case]] = defaultdict(list)
    for case in sample.cases:
        members[band_of[case.score]].append(case)
    (m, n), rows = sample.masses, []
    y: Exact = 0
    x: Exact = 0
    for band, cases in sorted(members.items()):
        mass: Exact = sum(case.mass for case in cases)
        positive: Exact = sum(case.mass * case.outcome for case in cases)
        y, x = y + positive, x + mass - positive
        scores = [case.score for case in cases]
        rows.append(
            {
                **{"band": band, "min_score": min(scores), "max_score": max(scores)},
                "positives": sum(case.frequency for case in cases if case.outcome),
                "negatives": sum(case.frequency for case in cases if not case.outcome),
                "share": share(mass, m + n),
                "positive_rate": share(positive, mass),
                "lift": share(positive * (m + n), mass * m),
                "population": share(x + y, m + n),
                "capture": share(y, m),
                "cumulative_lift": share(y * (m + n), m * (x + y)),
                "mean_score": _mean_score(cases),
                "ks": share(max(y * n - x * m, x * m - y * n), m * n),
            }
        )
    return rows


def equal_bands(masses: Mapping[Any, Exact], bins: int | None) -> dict[Any, int]:
    """Each score's band, from 1, given the scores' masses with the riskiest first.

    A block of ties goes to the slice that holds its middle, and on an edge to the riskier one.
    """
    if bins is None or len(masses) <= bins:
        return {score: band for band, score in enumerate(masses, 1)}
    total, slices = sum(masses.values()), {}
    above: Exact = 0
    for score, mass in masses.items():
        slices[score] = ceil(Fraction(2 * above + mass, 2 * total) * bins - Fraction(1, 10**9))
        above += mass
    used = sorted({max(number, 1) for number in slices.values()})
    return {score: used.index(max(number, 1)) + 1 for score, number in slices.items()}


def share(part: Exact, whole: Exact) -> Fraction | None:
    return Fraction(part, whole) if whole else None


def _mean_score(cases: Sequence[Case]) -> float | None:
    if not isinstance(cases[0].score, Real):
        return None
    mass = sum(case.mass for case in cases)
    mean = sum(float(Fraction(case.mass, mass)) * float(case.score) for case in cases)
    return mean if mean == mean else None
