"""The rules for values and options, for every engine that is driven from Python.

Polars and Narwhals spell these expressions alike, so each rule takes either library as `lib`.
`sql/01_rules.sql` states the same rules for the macros.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import reduce
from numbers import Integral, Real
from operator import or_
from typing import Any, Literal, TypeAlias

import polars as pl

from gini_frame._core.errors import InputError as InputError

Column: TypeAlias = str | pl.Expr
Higher: TypeAlias = Literal["riskier", "safer"]
Interval: TypeAlias = Literal["auto", "delong"]
Role: TypeAlias = Literal[
    "score", "other", "label", "outcome", "weight", "frequency", "baseline_gini"
]
AnyExpr: TypeAlias = Any
"""A Polars or a Narwhals expression: the two share their methods, but no base class."""

MAX_CASES = 9e15  # Float64 counts exactly up to 2**53.
TOO_MANY_CASES = ("frequency must add up to at most 9e15, not ", "; pass amounts as weight")
SCORES = ("score", "other")
OPTIONAL = ("weight", "frequency")


@dataclass(frozen=True)
class ValueRule:
    is_broken: Callable[[AnyExpr], AnyExpr]
    demand: str
    remedy: str


VALUE_RULES: dict[Role, ValueRule] = {
    "label": ValueRule(
        lambda label: (label != 0) & (label != 1), "0 or 1", "write a test, as in pl.col('{}') == 1"
    ),
    # The bounds keep squared sums of weights inside Float64.
    "weight": ValueRule(
        lambda weight: (weight != 0) & ((weight < 1e-100) | (weight > 1e100)),
        "0 or from 1e-100 to 1e100",
        "correct it or make it null",
    ),
    "frequency": ValueRule(
        lambda count: count != count.clip(0, MAX_CASES).floor(),
        "a whole number from 0 to 9e15",
        "pass amounts as weight",
    ),
    "outcome": ValueRule(
        lambda outcome: outcome.abs() > 1e100, "from -1e100 to 1e100", "correct it or make it null"
    ),
    "baseline_gini": ValueRule(lambda gini: gini.abs() > 1, "from -1 to 1", "write 0.45 for 45%"),
}


def complaint(role: Role, name: str) -> tuple[str, str]:
    """The text before and after the value that breaks `role`'s rule."""
    rule = VALUE_RULES[role]
    return f"{role} '{name}' must be {rule.demand}, not ", f"; {rule.remedy.format(name)}"


def given(inputs: Mapping[Role, Column | None]) -> dict[Role, Column]:
    """The inputs that the caller gave."""
    for role, column in inputs.items():
        if not isinstance(column, str | pl.Expr) and (column is not None or role not in OPTIONAL):
            kind = type(column).__name__
            raise InputError(f"{role} must be a column name or a Polars expression, not {kind}")
    return {role: column for role, column in inputs.items() if column is not None}


def read(lib: Any, role: Role, name: str, column: AnyExpr, dtype: Any) -> AnyExpr:
    """Refuse a column of the wrong type. Amounts become Float64, and NaN becomes null.

    A score keeps its NaN, which `presence` finds without copying the column.
    """
    if str(dtype) == "Null":
        return column.cast(lib.Float64)
    if dtype == lib.Boolean and role not in ("weight", "frequency", "baseline_gini"):
        column = column.cast(pl.Int8 if lib is pl else lib.Int32)  # PostgreSQL allows no less.
    elif not (
        dtype.is_numeric() or (role in SCORES and (dtype.is_temporal() or dtype == lib.Enum))
    ):
        raise InputError(_wrong_type(role, name, str(dtype.base_type().__name__)))
    if role in SCORES:
        return column
    if dtype.is_float():
        column = column.fill_nan(None)
    return column if role == "label" else column.cast(lib.Float64)


def _wrong_type(role: Role, name: str, kind: str) -> str:
    column = f"pl.col('{name}')"
    if role in SCORES:
        return (
            f"score '{name}' is {kind}, which has no risk order; list the grades with "
            f"{column}.cast(pl.Enum(['A', 'B', ...])) or cast to a number"
        )
    if role == "label":
        return (
            f"label '{name}' is {kind} but must be Boolean, or 0 and 1; "
            f"write {column} == 'bad', or in SQL {name} = 'bad'"
        )
    return f"{role} '{name}' is {kind} but must be a number; write {column}.cast(pl.Float64)"


@dataclass(frozen=True)
class Presence:
    """Which rows take part, and how many cases each of the others adds to `missing`."""

    counted: AnyExpr
    missing: AnyExpr


def presence(lib: Any, columns: Mapping[Role, AnyExpr], types: Mapping[Any, Any]) -> Presence:
    absences = (
        column.is_nan().fill_null(True)
        if role in SCORES and types[role].is_float()
        else column.is_null()
        for role, column in columns.items()
        if role != "baseline_gini"
    )
    absent = reduce(or_, absences)
    counted, missing = ~absent, absent
    if "weight" in columns:
        has_weight = (columns["weight"] != 0).fill_null(True)
        counted, missing = counted & has_weight, missing & has_weight
    if "frequency" in columns:
        counted = counted & (columns["frequency"] != 0)
        missing = lib.when(missing).then(columns["frequency"].fill_null(1.0)).otherwise(0.0)
    return Presence(counted, missing)


def amounts(lib: Any, columns: Mapping[Role, AnyExpr]) -> dict[str, AnyExpr]:
    """What a row stands for: f cases, of mass f·w and, for the error, square f·w²."""
    cases = columns.get("frequency", lib.lit(1))
    weight = columns.get("weight", lib.lit(1))
    return {"cases": cases, "mass": cases * weight, "square": cases * weight * weight}


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        raise InputError(f"{option} must be {' or '.join(map(repr, choices))}, not {value!r}")


def check_higher(higher: object, option: str = "higher") -> None:
    check_choice(option, higher, ("riskier", "safer"))


def check_interval(level: object, interval: object = "auto") -> None:
    check_choice("interval", interval, ("auto", "delong"))
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise InputError(f"level must be above 0 and below 1, such as 0.95, not {level!r}")


def check_share(option: str, share: object) -> None:
    if not (isinstance(share, Real) and 0 < float(share) <= 1):
        raise InputError(f"{option} must be above 0 and at most 1, such as 0.1, not {share!r}")


def check_gini(option: str, gini: object) -> None:
    if not (isinstance(gini, Real) and -1 <= float(gini) <= 1):
        raise InputError(f"{option} must be a Gini from -1 to 1, such as 0.45, not {gini!r}")


def check_whole(option: str, number: object, least: int, most: int) -> None:
    if not (isinstance(number, Integral) and least <= int(number) <= most):
        raise InputError(
            f"{option} must be a whole number from {least} to {most:,}, not {number!r}"
        )
