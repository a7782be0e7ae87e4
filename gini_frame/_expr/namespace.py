"""`pl.col(score).gini.X(...)` is `gf.X(score, ...)`."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

import polars as pl

from gini_frame._core.rules import Column
from gini_frame._expr import functions

Options = ParamSpec("Options")


def _method(
    function: Callable[Concatenate[Column, Options], pl.Expr],
) -> Callable[Concatenate[GiniNamespace, Options], pl.Expr]:
    @wraps(function)
    def method(self: GiniNamespace, /, *args: Options.args, **kwargs: Options.kwargs) -> pl.Expr:
        return function(self._score, *args, **kwargs)

    return method


@pl.api.register_expr_namespace("gini")
class GiniNamespace:
    """How well this expression, as a score, ranks a label."""

    def __init__(self, score: pl.Expr) -> None:
        self._score = score

    u = _method(functions.u)
    auc = _method(functions.auc)
    gini = _method(functions.gini)
    pairs = _method(functions.pairs)
    summary = _method(functions.summary)
    compare = _method(functions.compare)
    drop_test = _method(functions.drop_test)
    u_test = _method(functions.u_test)
    ks = _method(functions.ks)
    capture = _method(functions.capture)
    partial_auc = _method(functions.partial_auc)
    normalized = _method(functions.normalized)
