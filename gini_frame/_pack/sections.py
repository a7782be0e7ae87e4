"""What a pack says, in the reader's order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TypeAlias

import gini_frame as gf
from gini_frame._pack import figures, wording
from gini_frame._pack.figures import MAX_ROWS, Figure
from gini_frame._pack.findings import Findings
from gini_frame._pack.sheets import AGAINST, GINI, sheets
from gini_frame._pack.tables import Table

MAX_SCORES, MAX_LISTED = 6, 100


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Appendix:
    """A table of any length. The page folds away what follows `shown` rows, and cuts it to size."""

    table: Table
    shown: int = 120


Part: TypeAlias = str | Heading | Figure | Table | Appendix


@dataclass(frozen=True)
class Contents:
    found: Findings
    title: str
    notes: Sequence[str]
    settings: Mapping[str, object]
    day: date

    @property
    def byline(self) -> str:
        run = f"Run on {self.day.day} {self.day:%B %Y} with gini_frame {gf.__version__}"
        return f"{wording.coverage(self.found)} · {run}"

    @cached_property
    def tables(self) -> dict[str, Table]:
        return sheets(self.found, self.settings)

    def alerts(self) -> Iterator[Part]:
        if "Lights" in self.tables and self.tables["Lights"].rows.height:
            shown = ("light", "positives", *GINI, "baseline_gini", "change", "reason")
            yield from _head(self.tables["Lights"].only(shown).timeless, "the worst")

    def sections(self) -> dict[str, list[Part]]:
        """All that follow the verdict and have their inputs."""
        found = self.found
        shown = ("positives", "negatives", "positive_rate", *GINI, "ks", *AGAINST)
        sections: dict[str, Iterable[Part]] = {
            "Gini over time" if found.layout.time else "Gini by segment": self._each(figures.gini),
            "What moved the Gini": self._if_found("effects", self._effects),
            "Population stability": self._if_found("psi", self._stability),
            f"Ranking: {found.when}": self._if_found("bands", self._ranking),
            "Challenger": self._challenger(),
            "Characteristics": self._if_found("features", self._characteristics),
            "All figures": [Appendix(self.tables["All figures"].only((*shown, "status", "light")))],
            "Rows left out": [self.tables["Rows left out"], *self.notes],
            "Method and options": [*wording.method(found), self.tables["Settings"]],
        }
        return {name: parts for name, each in sections.items() if (parts := list(each))}

    def _each(self, charts: Callable[[Findings, str], Iterator[Part]]) -> Iterator[Part]:
        scores = self.found.scores
        own = {score: list(charts(self.found, score)) for score in scores[:MAX_SCORES]}
        for score, parts in own.items():
            yield from [Heading(score), *parts] if parts and len(scores) > 1 else parts
        if len(scores) > MAX_SCORES and any(own.values()):
            yield f"The charts show the first {MAX_SCORES} of {len(scores):,} scores."

    def _if_found(self, table: str, parts: Callable[[], Iterator[Part]]) -> Iterator[Part]:
        if table in self.found.tables:
            yield from parts()
        if table in self.found.refusals:
            yield f"Not shown: {self.found.refusals[table]}."

    def _effects(self) -> Iterator[Part]:
        yield " ".join(wording.causes(self.found))
        yield from self._each(figures.waterfall)

    def _stability(self) -> Iterator[Part]:
        yield " ".join(wording.drift(self.found))
        yield from self._each(figures.psi)

    def _ranking(self) -> Iterator[Part]:
        yield from self._each(figures.curves)
        if self.tables["Bands"].rows.height:
            frozen = " The bands are frozen on development (Dev.)." * self.found.has_sample
            yield f"Band 1 is the riskiest.{frozen}"
            yield from _head(self.tables["Bands"], "the first", MAX_LISTED)

    def _challenger(self) -> Iterator[Part]:
        if "Challenger" in self.tables and self.tables["Challenger"].rows.height:
            yield " ".join(wording.duels(self.found))
            yield from _head(self.tables["Challenger"].timeless, "the first")

    def _characteristics(self) -> Iterator[Part]:
        direction = (
            "Each one's direction and bands come from development."
            if self.found.has_sample
            else "A negative Gini means that higher values are safer."
        )
        yield (f"{wording.during(self.found)}, the strongest first. Text has no Gini. {direction}")
        yield from _head(self.tables["Characteristics"], "the strongest", MAX_LISTED)


def _head(table: Table, which: str, most: int = MAX_ROWS) -> Iterator[Part]:
    yield replace(table, rows=table.rows.head(most))
    if table.rows.height > most:
        yield f"These are {which} {most} of {table.rows.height:,}. The workbook has them all."
