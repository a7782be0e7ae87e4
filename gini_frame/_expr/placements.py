"""Where each case stands in the other class: the expressions' one sort and search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import zip_longest

import polars as pl

from gini_frame._core.inference import Stage
from gini_frame._expr.cases import Order
from gini_frame._expr.state import grow, start, together


@dataclass(frozen=True)
class Sorted:
    """Some of a group's rows, riskiest first, as the state's lists that start with `name`."""

    name: str
    order: Order
    rows: pl.Expr
    amounts: Mapping[str, pl.Expr]
    carried: Mapping[str, pl.Expr] = field(default_factory=dict)
    """More columns that follow the sort."""

    def __getitem__(self, part: str) -> pl.Expr:
        return pl.field(f"{self.name}_{part}_list")

    def stages(self) -> list[Stage]:
        stages = [*self._sort(), {f"running_{part}": _running(self[part]) for part in self.amounts}]
        return [
            {f"{self.name}_{part}_list": expr for part, expr in stage.items()} for stage in stages
        ]

    def _sort(self) -> list[Stage]:
        score, descending = self.order.score.filter(self.rows), self.order.descending
        if not self.amounts and not self.carried:
            # `list.sort` sorts values; `Expr.sort` and `rank` sort indices, at twice the cost.
            return [{"score": _keys(score.implode(), self.order).list.sort(descending=descending)}]
        columns = {"score": self.order.score, **self.amounts, **self.carried}
        rows = start(columns).filter(self.rows).sort_by(score, descending=descending)
        parts = {part: self["rows"].list.eval(pl.element().struct[part]) for part in columns}
        return [{"rows": rows.implode()}, {**parts, "score": _keys(parts["score"], self.order)}]

    def total(self, amount: str = "mass") -> pl.Expr:
        if not self.amounts:
            return self["score"].list.len().cast(pl.Float64)
        return self[f"running_{amount}"].list.last()

    def sum(self, values: pl.Expr, amount: str = "mass") -> pl.Expr:
        """Σ amount · value over these rows."""
        return (self[amount] * values if self.amounts else values).list.sum()


@dataclass(frozen=True, kw_only=True)
class Resorted(Sorted):
    """The rows of `source` in the order of the score that it carries as "other"."""

    source: Sorted

    def follow(self, lists: pl.Expr) -> pl.Expr:
        """From one value for each row in the source's order, to this one's."""
        return _gather(lists, self["link"])

    def _sort(self) -> list[Stage]:
        keys = _keys(self.source["other"], self.order)
        link = keys.list.eval(pl.element().arg_sort(descending=self.order.descending))
        parts = {"score": keys, **{part: self.source[part] for part in self.amounts}}
        # All take their stages together, so this one sits out the source's sort.
        waiting: list[Stage] = [{} for _ in self.source._sort()]
        return [*waiting, {"link": link}, {name: self.follow(part) for name, part in parts.items()}]


@dataclass(frozen=True)
class Placement:
    """For each row of `placed`, how much of `among` is above it (riskier) and at or above it."""

    placed: Sorted
    among: Sorted

    def stage(self) -> Stage:
        ordered, scores = _values(self.among["score"]), _values(self.placed["score"])
        descending = self.among.order.descending
        return {
            self._name("above"): ordered.search_sorted(
                scores, "left", descending=descending
            ).implode(),
            self._name("upto"): ordered.search_sorted(
                scores, "right", descending=descending
            ).implode(),
        }

    def above(self, amount: str = "mass", dtype: type[pl.DataType] = pl.Float64) -> pl.Expr:
        return self._amount("above", amount).cast(pl.List(dtype))

    def upto(self, amount: str = "mass", dtype: type[pl.DataType] = pl.Float64) -> pl.Expr:
        return self._amount("upto", amount).cast(pl.List(dtype))

    def both_ends(self) -> pl.Expr:
        """Twice what is riskier, with ties as half."""
        return self.above() + self.upto()

    def _amount(self, end: str, amount: str) -> pl.Expr:
        rows = pl.field(self._name(end))
        return _gather(self.among[f"running_{amount}"], rows) if self.among.amounts else rows

    def _name(self, end: str) -> str:
        return f"{self.placed.name}_in_{self.among.name}_{end}"


def place(placements: Iterable[Placement], **extra: pl.Expr) -> pl.Expr:
    """The state that holds `placements`, their sorted rows and the `extra` aggregates."""
    placements = list(placements)
    parts = {s.name: s for p in placements for s in (p.placed, p.among)}.values()
    first, *rest = map(together, zip_longest(*(s.stages() for s in parts), fillvalue={}))
    state = start({**first, **extra})
    return grow(state, *filter(None, rest), together(p.stage() for p in placements))


def _keys(scores: pl.Expr, order: Order) -> pl.Expr:
    """Lists of Float64 as integers in the same order, which sort faster.

    A float's bits are its sign, then its magnitude; so -0.0 and 0.0 get the same key. Inside
    `list.eval`, unlike in `agg`, `when` skips its branch if no score is negative.
    """
    if order.dtype != pl.Float64:
        return scores
    bits = pl.element().reinterpret(dtype=pl.Int64)
    return scores.list.eval(pl.when(bits < 0).then(-(2**63) - bits).otherwise(bits))


def _values(lists: pl.Expr) -> pl.Expr:
    return lists.explode(empty_as_null=False)


def _gather(lists: pl.Expr, indices: pl.Expr) -> pl.Expr:
    # `list.gather` on a field has the wrong length inside `agg`.
    return _values(lists).gather(_values(indices)).implode()


def _running(lists: pl.Expr) -> pl.Expr:
    """The sums of the first 0, 1, 2, ... values."""
    return _values(lists).extend_constant(0.0, 1).shift(1, fill_value=0.0).cum_sum().implode()
