"""A group's working state: one struct, grown step by step.

A field is computed once, whereas a sub-expression that is repeated inside `agg` is computed again.
Rows are held as lists, because arithmetic on lists runs over all groups at once, where most other
functions run group after group.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import polars as pl

Step: TypeAlias = Mapping[str, pl.Expr]
"""New fields, by name. They read the earlier ones through `pl.field`."""


def start(step: Step) -> pl.Expr:
    return pl.struct(expr.alias(name) for name, expr in step.items())


def grow(state: pl.Expr, *steps: Step) -> pl.Expr:
    for step in steps:
        state = state.struct.with_fields(**step)
    return state


def pick(state: pl.Expr, *names: str) -> pl.Expr:
    # Arithmetic belongs in `grow`: inside `struct.eval`, Polars 2.2 loses the fields of a - b * c.
    return state.struct.eval(pl.field(list(names)))


def together(steps: Iterable[Step]) -> Step:
    return {name: expr for step in steps for name, expr in step.items()}
