"""The caller's columns as checked cases: the rules for values, applied to Polars expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from gini_frame._core import rules
from gini_frame._core.inputs import SCORES, Inputs, Role
from gini_frame._expr.state import evaluate, start


@dataclass(frozen=True)
class Order:
    """A column to rank by."""

    score: pl.Expr
    dtype: pl.DataType
    descending: bool
    """Whether the riskiest scores are the highest."""


@dataclass(frozen=True)
class Cases:
    inputs: Inputs
    columns: Mapping[Role, pl.Expr]
    types: Mapping[Role, pl.DataType]
    counted: pl.Expr
    missing: pl.Expr

    @property
    def classes(self) -> dict[str, pl.Expr]:
        label = self.columns["label"]
        return {"positive": self.counted & (label == 1), "negative": self.counted & (label == 0)}

    def order(self, role: Role = "score") -> Order:
        if role not in SCORES:
            return Order(self.columns[role], pl.Float64(), descending=True)
        return Order(self.columns[role], self.types[role], self.inputs.is_riskier(role))

    def amounts(self, *names: str) -> dict[str, pl.Expr]:
        """Each row's mass f·w, square f·w² or both; nothing when every row counts once."""
        if "weight" not in self.columns and "frequency" not in self.columns:
            return {}
        amounts = rules.amounts(self.columns, pl.lit(1))
        return {name: amounts[name] for name in names}


def aggregate(statistic: Callable[[Cases], pl.Expr], inputs: Inputs) -> pl.Expr:
    """Build `statistic` once the inputs' types are known. No Python is left in the plan."""

    def build(typed: list[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        columns, types, absences, checks = {}, {}, {}, []
        for role, (column, dtype) in zip(inputs.columns, typed, strict=True):
            name = column.meta.output_name()
            rules.check_type(role, name, dtype)
            # An expression of bare literals is said to be Float64 but settles its type only later.
            column = column.cast(dtype) if dtype == pl.Float64 else column
            columns[role], types[role] = rules.read(role, column, dtype), dtype
            if role != "baseline_gini":
                absences[role] = rules.is_absent(role, columns[role], dtype)
            if role in rules.VALUE_RULES and dtype != pl.Boolean:
                offender = column.filter(rules.VALUE_RULES[role].is_broken(columns[role])).first()
                checks.append(_check_rule(role, name, offender))
        rows = rules.presence(pl, columns, absences)
        result = statistic(Cases(inputs, columns, types, rows.counted, rows.missing))
        if checks := [*checks, *_group_checks(columns)]:
            result = pl.when(*checks).then(result)
        return result.alias(typed[0][0].meta.output_name())

    return pl.pipe_with_dtype(list(inputs.columns.values()), build)


def _check_rule(role: Role, name: str, offender: pl.Expr) -> pl.Expr:
    cause, remedy = rules.complaint(role, name), pl.lit(rules.VALUE_RULES[role].remedy)
    if role != "label":
        return _refuse(_message(cause, offender, remedy))
    label = pl.field("label")
    for_code = pl.lit(rules.name_the_default(name, "polars"))
    remedy = pl.when(rules.is_code(label.cast(pl.Float64))).then(for_code).otherwise(remedy)
    return _refuse(evaluate(start({"label": offender}), _message(cause, label, remedy)))


def _group_checks(columns: Mapping[Role, pl.Expr]) -> Iterator[pl.Expr]:
    if (frequency := columns.get("frequency")) is not None:
        # A single value that is too large has a message of its own.
        total = frequency.filter(frequency <= rules.MAX_CASES).sum()
        cause, remedy = rules.TOO_MANY_CASES
        yield _refuse(_message(cause, pl.when(total > rules.MAX_CASES).then(total), pl.lit(remedy)))
    if (baseline := columns.get("baseline_gini")) is not None:
        cause = "baseline_gini must be constant within a group, but varies up to "
        highest = pl.when(baseline.min() != baseline.max()).then(baseline.max())
        yield _refuse(_message(cause, highest, pl.lit("group by it too")))


def _message(cause: str, offender: pl.Expr, remedy: pl.Expr) -> pl.Expr:
    """Null while `offender` is."""
    return pl.concat_str(pl.lit(cause), offender, pl.lit("; "), remedy)


def _refuse(message: pl.Expr) -> pl.Expr:
    """True while `message` is null, else an error that quotes it: a failed cast needs no UDF."""
    return message.cast(pl.Int8).is_null()
