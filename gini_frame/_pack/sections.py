"""What a pack says, in the reader's order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from typing import TypeAlias

import polars as pl

import gini_frame as gf
from gini_frame._pack import wording
from gini_frame._pack.findings import Findings
from gini_frame._pack.tables import Table
from gini_frame.plot.curves import cap_chart, roc_chart
from gini_frame.plot.periods import time_key
from gini_frame.plot.style import MAX_MARKS, Chart, printable

MAX_SCORES, MAX_PANELS, MAX_ROWS, MAX_COLUMNS, MAX_BARS = 6, 12, 30, 24, 18
"""What the page draws and lists. Past these it keeps the worst or the latest, and says so."""
_GINI = ("gini", "gini_lower", "gini_upper")
_AGAINST = ("baseline_gini", "change", "p_value")
_SEVERITY = pl.col("light").replace_strict({"red": 0, "amber": 1}, default=2)


@dataclass(frozen=True)
class Figure:
    name: str
    draw: Callable[[], Chart]
    is_half: bool = False


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Appendix:
    """A table of any length, which the page folds away and cuts to size."""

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

    def sections(self) -> dict[str, list[Part]]:
        """All that follow the verdict and have their inputs."""
        found = self.found
        sections: dict[str, Iterable[Part]] = {
            "Gini over time" if found.layout.time else "Gini by segment": self._each(self._trend),
            "What moved the Gini": self._with_refusal("effects", self._effects),
            "Population stability": self._with_refusal("psi", self._stability),
            f"Ranking in {found.when}": self._with_refusal("bands", self._ranking),
            "Challenger": self._challenger(),
            "Characteristics": self._characteristics(),
            "All figures": [Appendix(self._for_page(self.tables["All figures"]))],
            "Rows left out": [self.tables["Rows left out"], *self.notes],
            "Method and options": [*wording.method(found), self.tables["Settings"]],
        }
        return {name: parts for name, each in sections.items() if (parts := list(each))}

    def alerts(self) -> list[Part]:
        if "Lights" not in self.tables or self.tables["Lights"].rows.is_empty():
            return []
        shown = ("light", "positives", *_GINI, "baseline_gini", "change", "reason")
        return list(_head(self.tables["Lights"].only(shown, without="period"), "the worst"))

    @cached_property
    def tables(self) -> dict[str, Table]:
        """In full, as the workbook has them."""
        found, tables = self.found, dict(self.found.tables)
        frames = {}
        if "light" in found.history.columns:
            lit = _worst_first(found.now).filter(_SEVERITY < 2)
            shown = ["light", "reason", "positives", *_GINI, *_AGAINST]
            frames["Lights"] = lit.select(*found.layout.keys, "score", *_those(lit, shown))
        frames["All figures"] = self._newest_first(found.history)
        if "effects" in tables:
            effects = tables["effects"].with_columns(pl.col("segment").cast(pl.String))
            frames["What moved the Gini"] = self._unclustered(effects, "se").with_columns(
                pl.col("segment").fill_null("(missing)")
            )
        if "psi" in tables:
            frames["Stability"] = self._newest_first(tables["psi"])
        if "bands" in tables:
            shown = ["score", "band", "span", "mean_score", "positives", "negatives"]
            for figure in ("share", "positive_rate", "capture"):
                shown += (figure, f"baseline_{figure}")
            frames["Bands"] = tables["bands"].select(_those(tables["bands"], shown))
        if "difference" in found.history.columns:
            duel = pl.col("gini", "challenger_gini", "^difference.*$")
            now = self._newest_first(found.now)
            frames["Challenger"] = now.select(*found.layout.keys, "score", "positives", duel)
        if "features" in tables:
            frames["Characteristics"] = self._unclustered(tables["features"], *_GINI[1:], "p_value")
        frames["Rows left out"] = tables["left_out"]
        named = {name: Table.of(name, rows, found) for name, rows in frames.items()}
        return named | {"Settings": Table.of("Settings", self._settings())}

    def _settings(self) -> pl.DataFrame:
        options = dict(self.found.options)
        if self.found.layout.time is None:
            del options["every"]
        if "light" not in self.found.history.columns:
            del options["alert_level"]
        texts = (
            (str(name), wording.setting(value))
            for name, value in (dict(self.settings) | options).items()
            if value is not None or name == "alert_level"
        )
        listed = [(printable(name), printable(text)) for name, text in texts if text]
        return pl.DataFrame(listed, ["option", "value"], orient="row")

    def _unclustered(self, table: pl.DataFrame, *errors: str) -> pl.DataFrame:
        """These errors know no clusters, and beside the report's they would look too sure."""
        return table if self.found.options["cluster"] is None else table.drop(errors, strict=False)

    def _newest_first(self, result: pl.DataFrame) -> pl.DataFrame:
        order = _those(result, ("period", "grouping"))
        return result.sort(order, descending=True, nulls_last=True, maintain_order=True)

    def _for_page(self, table: Table) -> Table:
        shown = ("positives", "negatives", "positive_rate", *_GINI, "ks", *_AGAINST)
        return table.only((*shown, "status", "light"))

    def _each(self, parts: Callable[[str], Iterator[Part]]) -> Iterator[Part]:
        """The charts of each score."""
        scores = self.found.scores
        for score in scores[:MAX_SCORES]:
            if own := list(parts(score)):
                yield from [Heading(score)] * (len(scores) > 1) + own
        if len(scores) > MAX_SCORES:
            yield f"The charts show the first {MAX_SCORES} of {len(scores):,} scores."

    def _with_refusal(self, table: str, parts: Callable[[], Iterator[Part]]) -> Iterator[Part]:
        if table in self.found.tables:
            yield from parts()
        if table in self.found.refusals:
            yield f"Not shown: {self.found.refusals[table]}."

    def _trend(self, score: str) -> Iterator[Part]:
        found, rows = self.found, _of(self.found.history, score)
        limits = {name: found.options[name] for name in ("min_gini", "max_relative_drop")}
        total, every = self._total(rows), self._every
        if total.height:
            yield Figure("Gini of the total", partial(gf.plot.trend, total, every=every, **limits))
        if found.layout.by and rows.height:
            ranked = _worst_first(_of(found.now, score))
            yield from self._panels("Gini of each segment", rows, ranked, **limits)
            if total.height:
                recent = _latest(rows.drop_nulls(["period"]), MAX_COLUMNS, found.latest)
                recent, note = self._some(recent, ranked, MAX_ROWS)
                yield Figure("Heatmap of the Gini", partial(gf.plot.heatmap, recent, every=every))
                yield from note
        if total.height:
            yield Figure("Cases and default rate", partial(gf.plot.volume, total, every=every))

    @property
    def _every(self) -> gf.typing.Every | None:
        return self.found.options["every"] if self.found.layout.time else None

    def _total(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Its history, if there are periods."""
        if self.found.layout.time is None:
            return rows.clear()
        return _latest(rows.filter(self.found.is_total).drop_nulls("period"), MAX_MARKS // 2)

    def _panels(
        self, name: str, rows: pl.DataFrame, ranked: pl.DataFrame, **limits: float | None
    ) -> Iterator[Part]:
        most = MAX_PANELS if time_key(rows) else MAX_ROWS
        if self.found.layout.time:
            rows = rows.filter(~self.found.is_total).drop_nulls("period")
            rows = _latest(rows, MAX_MARKS // (2 * MAX_PANELS))
        rows, note = self._some(rows, ranked, most)
        if rows.height:
            yield Figure(name, partial(_panel_chart, name, rows, every=self._every, **limits))
            yield from note

    def _some(
        self, rows: pl.DataFrame, ranked: pl.DataFrame, most: int
    ) -> tuple[pl.DataFrame, list[str]]:
        """The rows of the total and of the first segments of `ranked`, and a note of any cut."""
        keys = [key for key in self.found.layout.timeless.keys if key != time_key(rows)]
        segments = rows.select(keys).unique(maintain_order=True)
        if segments.height <= most:
            return rows, []
        order = pl.concat([rows.filter(self.found.is_total)[keys], ranked[keys], segments])
        kept = order.unique(maintain_order=True).join(
            segments, keys, "semi", nulls_equal=True, maintain_order="left"
        )
        rows = rows.join(kept.head(most), keys, "semi", nulls_equal=True, maintain_order="left")
        return rows, [f"The chart shows the {most} of {segments.height:,} that most need a look."]

    def _effects(self) -> Iterator[Part]:
        found = self.found
        yield (
            f"From development to {found.when}, by {found.layout.by[0]}. The contributions add up "
            "to the whole change."
        )
        yield from self._each(self._waterfall)

    def _waterfall(self, score: str) -> Iterator[Part]:
        effects = _of(self.found.tables["effects"], score)
        if self.found.options["cluster"] is not None:
            effects = effects.with_columns(se=pl.lit(None, pl.Float64))
        size = pl.col("contribution").abs().rank("ordinal", descending=True)
        largest = effects.filter(size <= MAX_BARS)
        yield Figure("Waterfall of the change in Gini", partial(gf.plot.waterfall, largest))

    def _stability(self) -> Iterator[Part]:
        yield " ".join(
            [*wording.drift(self.found), "PSI needs no outcomes, so it covers immature periods."]
        )
        yield from self._each(self._psi_charts)

    def _psi_charts(self, score: str) -> Iterator[Part]:
        rows = _of(self.found.tables["psi"], score)
        if (total := self._total(rows)).height:
            yield Figure("PSI of the total", partial(gf.plot.trend, total, every=self._every))
        if self.found.layout.by:
            newest = _latest(rows, 1) if total.height else rows
            ranked = newest.sort(pl.col("noise_floor") - pl.col("psi"), nulls_last=True)
            yield from self._panels("PSI of each segment", rows, ranked)

    def _ranking(self) -> Iterator[Part]:
        yield from self._each(self._curves)
        frozen = " The bands are frozen on development (Dev.)." * self.found.has_sample
        yield f"Band 1 is the riskiest.{frozen}"
        yield from _head(self.tables["Bands"], "the first", 10 * MAX_SCORES)

    def _curves(self, score: str) -> Iterator[Part]:
        points, curves = (_of(self.found.tables[name], score) for name in ("points", "curves"))
        if curves.height:
            yield Figure("ROC curve", partial(roc_chart, points, curves), is_half=True)
            yield Figure("CAP curve", partial(cap_chart, points, curves), is_half=True)

    def _challenger(self) -> Iterator[Part]:
        if "Challenger" in self.tables and (table := self.tables["Challenger"]).rows.height:
            yield " ".join([*wording.duels(self.found), "A negative difference favours it."])
            table = replace(table, rows=table.rows.drop("period", "first_day", strict=False))
            yield from _head(table, "the first")

    def _characteristics(self) -> Iterator[Part]:
        if "Characteristics" in self.tables:
            direction = (
                "Each one's direction and bands come from development."
                if self.found.has_sample
                else "A negative Gini means that higher values are safer."
            )
            yield f"In {self.found.when}, the strongest first. Text has no Gini. {direction}"
            yield from _head(self.tables["Characteristics"], "the strongest", 100)


def _panel_chart(name: str, rows: pl.DataFrame, **options: object) -> Chart:
    chart = gf.plot.trend(rows, **options)  # type: ignore[arg-type]
    chart.title.text = name
    return chart


def _of(result: pl.DataFrame, score: str) -> pl.DataFrame:
    return result.filter(score=score).drop("score")


def _those(frame: pl.DataFrame, columns: Sequence[str]) -> list[str]:
    return [name for name in columns if name in frame.columns]


def _latest(rows: pl.DataFrame, count: int, until: date | None = None) -> pl.DataFrame:
    rows = rows.filter(pl.col("period") <= until) if until else rows
    return rows.filter(pl.col("period").rank("dense", descending=True) <= count)


def _worst_first(rows: pl.DataFrame) -> pl.DataFrame:
    """By light; then lost scores; then what can be judged, by its fall or its Gini."""
    order = [_SEVERITY] * ("light" in rows.columns)
    order += [pl.col("status") != "incomplete", (pl.col("status") != "ok") & ~_is_lit(rows)]
    order += map(pl.col, _those(rows, ("relative_change", "gini")))
    return rows.sort(order, nulls_last=True, maintain_order=True)


def _is_lit(rows: pl.DataFrame) -> pl.Expr:
    return _SEVERITY < 2 if "light" in rows.columns else pl.lit(False)


def _head(table: Table, which: str, most: int = MAX_ROWS) -> Iterator[Part]:
    yield replace(table, rows=table.rows.head(most))
    if table.rows.height > most:
        yield f"These are {which} {most} of {table.rows.height:,}. The workbook has them all."
