"""Somers' D and the generalised AUC, for an ordinal outcome."""

from __future__ import annotations

from collections import Counter
from fractions import Fraction
from math import sqrt
from typing import Any

from gini_frame.reference.inference import Results, upper_tail
from gini_frame.reference.sample import Sample


def somers(sample: Sample, *, untied: str = "outcome", baseline: float | None = None) -> Results:
    """Every cell of (score, outcome) against every other. Give outcomes in place of labels."""
    cells: Counter[tuple[Any, Any]] = Counter()
    for case in sample.cases:
        cells[case.score, case.outcome] += case.frequency
    axis, direction = ("score", "outcome").index(untied), 1 if sample.is_riskier else -1

    def sign(a: Any, b: Any) -> int:
        return int(a > b) - int(a < b)

    lead, rivals = {}, {}
    for cell in cells:
        lead[cell] = direction * sum(
            count * sign(cell[0], other[0]) * sign(cell[1], other[1])
            for other, count in cells.items()
        )
        rivals[cell] = sum(count for other, count in cells.items() if other[axis] != cell[axis])
    results: Results = dict.fromkeys(("somers_d", "somers_d_se", "gauc", "gauc_se"))
    z = None
    if pairs := sum(count * rivals[cell] for cell, count in cells.items()):
        d = Fraction(sum(count * lead[cell] for cell, count in cells.items()), pairs)
        spread = sum(count * (lead[cell] - d * rivals[cell]) ** 2 for cell, count in cells.items())
        se, gauc = 2 * sqrt(spread) / pairs, (d + 1) / 2
        results = {"somers_d": d, "somers_d_se": se, "gauc": gauc, "gauc_se": se / 2}
        if baseline is not None and (se or baseline == gauc):
            z = (baseline - gauc) / (se / 2 or 1)
    test = {"z": z, "p_value": None if z is None else upper_tail(z)}
    return {"cases": cells.total(), **results, **({} if baseline is None else test)}
