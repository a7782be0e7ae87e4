"""The Gini that each common mistake would have given, to name the likely cause of a mismatch."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from gini_frame import reference
from gini_frame.reference import Sample


def likely_cause(
    claim: float, metric: str, rows: Mapping[str, Sequence[Any]], higher: str, tolerance: float
) -> str:
    """Why a system might claim this `metric` ("gini" or "auc") for `rows`, a `Sample`'s inputs."""
    sample = Sample(**rows, higher=higher)
    truth = reference.gini(sample)
    if truth is None:
        return "no pairs: the segment lacks a class"

    def in_metric(gini: Fraction) -> float:
        return float(gini if metric == "gini" else (gini + 1) / 2)

    def explains(gini: Fraction | None) -> bool:
        return gini is not None and abs(in_metric(gini) - claim) <= tolerance

    if explains((truth + 1) / 2 if metric == "gini" else 2 * truth - 1):
        return "AUC reported as Gini" if metric == "gini" else "Gini reported as AUC"
    for cause, gini in _mistakes(sample, truth, rows, higher):
        if explains(gini):
            return cause
    if abs(claim / 100 - in_metric(truth)) <= max(tolerance, 0.005) and abs(claim) > 1:
        return "given in percent"
    if any(claim == round(in_metric(truth), digits) for digits in range(2, 12)):
        return "rounded: raise the tolerance"
    counts = reference.pairs(sample)
    slack = Fraction(counts.tied, sum(counts))
    if in_metric(truth - slack) <= claim <= in_metric(truth + slack):
        return "unknown, though ties broken in another row order could give it"
    return "unknown"


def _mistakes(
    sample: Sample, truth: Fraction, rows: Mapping[str, Sequence[Any]], higher: str
) -> Iterator[tuple[str, Fraction | None]]:
    def gini_with(**changed: Sequence[Any] | None) -> Fraction | None:
        inputs: dict[str, Any] = {**rows, **changed}
        return reference.gini(Sample(**inputs, higher=higher))

    yield "direction reversed", -truth

    concordant, discordant, tied = counts = reference.pairs(sample)
    scores = [None if score != score else score for score in rows["score"]]
    if tied:
        yield "ties ignored: given no credit", truth - Fraction(tied, sum(counts))
        yield "ties ignored: given full credit", truth + Fraction(tied, sum(counts))
        if untied := concordant + discordant:
            yield "ties ignored: left out of the pairs", Fraction(concordant - discordant, untied)
        for sign in (1, -1):
            ordinal = [None if s is None else (s, sign * row) for row, s in enumerate(scores)]
            yield "ties broken by row order", gini_with(score=ordinal)

    if sample.missing:
        for end, where in ((1, "highest"), (-1, "lowest")):
            ranked = [(end, 0) if score is None else (0, score) for score in scores]
            yield f"missing rows ranked: missing scores as the {where}", gini_with(score=ranked)
        yield "missing rows ranked: missing scores as 0", gini_with(score=[s or 0 for s in scores])
        filled = [0 if label is None or label != label else label for label in rows["label"]]
        yield "missing rows ranked: missing labels as negatives", gini_with(label=filled)
        inputs: dict[str, Any] = {**rows, "label": filled}
        if (wins := reference.u(Sample(**inputs, higher=higher))) is not None:
            yield "missing rows ranked: in the ranks, not the counts", 2 * wins / sum(counts) - 1

    for option in ("weight", "frequency"):
        if option in rows:
            yield f"{option} ignored", gini_with(**{option: None})
