"""The rules for values: which rows take part, and what each stands for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Sequence
from fractions import Fraction
from functools import cached_property
from math import inf
from typing import Any, NamedTuple, TypeAlias

Exact: TypeAlias = int | Fraction


class Case(NamedTuple):
    row: int
    score: Any
    outcome: Exact
    frequency: int
    mass: Exact
    cluster: Any


class Sample:
    """Scores with their labels, or for `normalized` their outcomes. Give grades as numbers."""

    def __init__(
        self,
        score: Sequence[Any],
        label: Sequence[Any],
        *,
        higher: str = "riskier",
        weight: Sequence[Any] | None = None,
        frequency: Sequence[Any] | None = None,
        cluster: Sequence[Any] | None = None,
    ) -> None:
        if higher not in ("riskier", "safer"):
            raise ValueError(f"higher must be 'riskier' or 'safer', not {higher!r}")
        self.is_riskier = higher == "riskier"
        self.is_clustered = cluster is not None
        self.cases: list[Case] = []
        self.unscored: list[Case] = []
        """The cases that lack only their score."""
        self.missing = 0
        self._odd_label: Exact | None = None
        optional = ([1] * len(score) if x is None else x for x in (weight, frequency, cluster))
        for row, (s, y, w, f, c) in enumerate(zip(score, label, *optional, strict=True)):
            y, w, f = _exact("label", y), _exact("weight", w), _exact("frequency", f)
            if isinstance(s, str | bytes):
                raise ValueError(f"score {s!r} is text, which has no risk order; give numbers")
            if w is not None and w < 0:
                raise ValueError(f"weight must not be negative, as {float(w)} is; correct it")
            if y not in (0, 1, None):
                self._odd_label = y
            if f is not None and (f < 0 or not isinstance(f, int)):
                raise ValueError(f"frequency must be a count, not {float(f)}; pass it as weight")
            if w == 0 or f == 0:
                continue
            if y is None or w is None or f is None or c is None or c != c:
                self.missing += 1 if f is None else f
            elif s is None or s != s:
                self.missing += f
                self.unscored.append(Case(row, None, y, f, f * w, c))
            else:
                self.cases.append(Case(row, s, y, f, f * w, c))

    @cached_property
    def classes(self) -> tuple[list[Case], list[Case]]:
        """The positives and the negatives."""
        if self._odd_label is not None:
            raise ValueError(f"label must be 0 or 1, not {self._odd_label}; write label == 1")
        return [c for c in self.cases if c.outcome], [c for c in self.cases if not c.outcome]

    @cached_property
    def ladder(self) -> dict[Any, tuple[Exact, Exact]]:
        """The positives' and the negatives' mass at each distinct score, riskiest first."""
        masses: dict[Any, list[Exact]] = defaultdict(lambda: [0, 0])
        for side, cases in enumerate(self.classes):
            for case in cases:
                masses[case.score][side] += case.mass
        return {s: (masses[s][0], masses[s][1]) for s in sorted(masses, reverse=self.is_riskier)}

    @cached_property
    def masses(self) -> tuple[Exact, Exact]:
        positives, negatives = self.classes
        return sum(case.mass for case in positives), sum(case.mass for case in negatives)

    @property
    def has_pairs(self) -> bool:
        return all(self.classes)

    def restricted(self, rows: Container[int]) -> Sample:
        part = Sample([], [], higher="riskier" if self.is_riskier else "safer")
        part._odd_label, part.is_clustered = self._odd_label, self.is_clustered
        part.cases = [case for case in self.cases if case.row in rows]
        return part


def _exact(name: str, value: Any) -> Exact | None:
    if value is None or value != value:
        return None
    if isinstance(value, str | bytes) or abs(value) == inf:
        raise ValueError(f"{name} must be a finite number, not {value!r}; convert it")
    return int(value) if value == int(value) else Fraction(*value.as_integer_ratio())
