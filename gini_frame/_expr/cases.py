"""The caller's columns as checked cases: the rules for values, applied to Polars expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import polars as pl

from gini_frame._core import rules
from gini_frame._core.rules import Column, Higher, Role


@dataclass(frozen=True)
class Order:
    """A column to rank by."""

    score: pl.Expr
    dtype: pl.DataType
    descending: bool
    """Whether the riskiest scores are the highest."""


@dataclass(frozen=True)
class Cases:
    columns: Mapping[Role, pl.Expr]
    types: Mapping[Role, pl.DataType]
    higher: Higher
    counted: pl.Expr
    missing: pl.Expr

    @property
    def classes(self) -> dict[str, pl.Expr]:
        label = self.columns["label"]
        return {"positive": self.counted & (label == 1), "negative": self.counted & (label == 0)}

    def order(self, role: Role = "score", higher: Higher | None = None) -> Order:
        dtype = self.types[role] if role in rules.SCORES else pl.Float64()
        return Order(self.columns[role], dtype, (higher or self.higher) == "riskier")

    def amounts(self, *names: str) -> dict[str, pl.Expr]:
        """Each row's mass f·w, square f·w² or both; nothing when every row counts once."""
        if "weight" not in self.columns and "frequency" not in self.columns:
            return {}
        amounts = rules.amounts(pl, self.columns)
        return {name: amounts[name] for name in names}


def aggregate(
    statistic: Callable[[Cases], pl.Expr], higher: Higher, inputs: Mapping[Role, Column | None]
) -> pl.Expr:
    """Build `statistic` once the inputs' types are known. No Python is left in the plan."""
    rules.check_higher(higher)
    given = rules.given(inputs)

    def build(typed: list[tuple[pl.Expr, pl.DataType]]) -> pl.Expr:
        columns, checks = {}, []
        for role, (column, dtype) in zip(given, typed, strict=True):
            name = column.meta.output_name()
            columns[role] = rules.read(pl, role, name, column, dtype)
            if role in rules.VALUE_RULES and dtype != pl.Boolean:
                offender = column.filter(rules.VALUE_RULES[role].is_broken(columns[role])).first()
                checks.append(_refuse(offender, *rules.complaint(role, name)))
        types = {role: dtype for role, (_, dtype) in zip(given, typed, strict=True)}
        rows = rules.presence(pl, columns, types)
        result = statistic(Cases(columns, types, higher, rows.counted, rows.missing))
        if checks := [*checks, *_group_checks(columns)]:
            result = pl.when(*checks).then(result)
        return result.alias(typed[0][0].meta.output_name())

    return pl.pipe_with_dtype(list(given.values()), build)


def _group_checks(columns: Mapping[Role, pl.Expr]) -> Iterator[pl.Expr]:
    if (frequency := columns.get("frequency")) is not None:
        # A single value that is too large has a message of its own.
        total = frequency.filter(frequency <= rules.MAX_CASES).sum()
        yield _refuse(pl.when(total > rules.MAX_CASES).then(total), *rules.TOO_MANY_CASES)
    if (baseline := columns.get("baseline_gini")) is not None:
        yield _refuse(
            pl.when(baseline.min() != baseline.max()).then(baseline.max()),
            "baseline_gini must be constant within a group, but varies up to ",
            "; group by it too",
        )


def _refuse(offender: pl.Expr, before: str, after: str) -> pl.Expr:
    """True while `offender` is null, else an error that quotes it: a failed cast needs no UDF."""
    return pl.concat_str(pl.lit(before), offender, pl.lit(after)).cast(pl.Int8).is_null()
