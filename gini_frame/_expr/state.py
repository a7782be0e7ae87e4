"""A group's working state: one struct, grown stage by stage.

A field is computed once, whereas a sub-expression that is repeated inside `agg` is computed again.
Rows are held as lists, because arithmetic on lists runs over all groups at once, where most other
functions run group after group.
"""

from __future__ import annotations

from collections.abc import Iterable

import polars as pl

from gini_frame._core.inference import Stage


def start(stage: Stage) -> pl.Expr:
    return pl.struct(expr.alias(name) for name, expr in stage.items())


def grow(state: pl.Expr, *stages: Stage) -> pl.Expr:
    for stage in stages:
        state = state.struct.with_fields(**stage)
    return state


def evaluate(state: pl.Expr, formula: pl.Expr) -> pl.Expr:
    return grow(state, {"result": formula}).struct.field("result")


def finish(state: pl.Expr, names: Iterable[str], *stages: Stage, then: Iterable[str]) -> pl.Expr:
    """The fields `then`, after `stages` that read only the scalars `names`.

    Planning a stage takes time for all that it builds on. A list gives these a scope of their own.
    """
    scalars = pl.concat_list(pick(state, *names))
    return scalars.list.eval(pick(grow(pl.element(), *stages), *then)).list.first()


def pick(state: pl.Expr, *names: str) -> pl.Expr:
    # Arithmetic belongs in `grow`: inside `struct.eval`, Polars 2.2 loses the fields of a - b * c.
    return state.struct.eval(pl.field(list(names)))


def together(stages: Iterable[Stage]) -> Stage:
    return {name: expr for stage in stages for name, expr in stage.items()}
