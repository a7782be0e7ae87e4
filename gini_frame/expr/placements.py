"""Where each case stands in the other class: the expressions' one sort and search."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from gini_frame.expr.cases import Order
from gini_frame.expr.state import Step, grow, start, together


@dataclass(frozen=True)
class Sample:
    """Some of a group's rows, as lists in the state whose names start with `name`."""

    name: str
    order: Order
    rows: pl.Expr
    amounts: Mapping[str, pl.Expr]
    is_sorted: bool = True
    """Riskiest first. A sample that is only placed, and never searched, may keep its row order."""

    def __getitem__(self, part: str) -> pl.Expr:
        return pl.field(f"{self.name}_{part}")

    def steps(self) -> list[Step]:
        score, dtype, descending = self.order.score, self.order.dtype, self.order.descending
        columns = {"score": score, **self.amounts}
        lists = {part: column.filter(self.rows).implode() for part, column in columns.items()}
        lists["score"] = _keys(lists["score"], dtype)
        if not self.is_sorted:
            steps = [lists]
        elif not self.amounts:
            # `list.sort` sorts values; `Expr.sort` and `rank` sort indices, at twice the cost.
            steps = [{"score": lists["score"].list.sort(descending=descending)}]
        else:
            rows = start(columns).filter(self.rows)
            rows = rows.sort_by(score.filter(self.rows), descending=descending)
            parts = {part: self["rows"].list.eval(pl.element().struct[part]) for part in columns}
            steps = [
                {"rows": rows.implode()},
                {**parts, "score": _keys(parts["score"], dtype)},
                {f"running_{part}": _running(self[part]) for part in self.amounts},
            ]
        return [{f"{self.name}_{part}": expr for part, expr in step.items()} for step in steps]

    def total(self, amount: str = "mass") -> pl.Expr:
        if not self.amounts:
            return self["score"].list.len().cast(pl.Float64)
        return self[f"running_{amount}"].list.last() if self.is_sorted else self[amount].list.sum()

    def sum(self, values: pl.Expr, amount: str = "mass") -> pl.Expr:
        """Σ amount · value over this sample's rows."""
        return (self[amount] * values if self.amounts else values).list.sum()


@dataclass(frozen=True)
class Placement:
    """For each row of `placed`, how much of `among` is above it (riskier) and at or above it."""

    placed: Sample
    among: Sample

    def step(self) -> Step:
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
    """The state that holds `placements`, their samples and the `extra` aggregates."""
    placements = list(placements)
    samples = {s.name: s for p in placements for s in (p.placed, p.among)}.values()
    first, *rest = map(together, zip_longest(*(s.steps() for s in samples), fillvalue={}))
    state = start({**first, **extra})
    return grow(state, *rest, together(p.step() for p in placements))


def _keys(scores: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Lists of Float64 as integers in the same order, which sort faster.

    A float's bits are its sign, then its magnitude; so -0.0 and 0.0 get the same key. Inside
    `list.eval`, unlike in `agg`, `when` skips its branch if no score is negative.
    """
    if dtype != pl.Float64:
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
