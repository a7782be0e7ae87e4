"""The figures of arrays, with the arguments in scikit-learn's order.

They suit `make_scorer`, `cross_val_score` and `groupby.apply`. The rules for values are those of
the other functions, except that an undefined figure is NaN, as scorers expect.
"""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING

import polars as pl

from gini_frame import _engines
from gini_frame._core import inference
from gini_frame._core.docs import documented
from gini_frame._core.errors import InputError
from gini_frame._core.inputs import Inputs
from gini_frame._engines.base import Pooling
from gini_frame._expr.measures import normalized

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

__all__ = ["auc_score", "gini_score", "ks_score", "normalized_gini_score"]
_RATIOS = inference.ratios(pl.col)


@documented
def auc_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The area under the ROC curve, with ties as half.

    Examples
    --------
    >>> gf.metrics.auc_score([0, 0, 1, 1], [0.1, 0.2, 0.2, 0.4])
    0.875
    """
    return _of_sums(_RATIOS["auc"], y_true, y_score, sample_weight)


@documented
def gini_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The accuracy ratio, 2 AUC - 1.

    Examples
    --------
    >>> gf.metrics.gini_score([0, 0, 1, 1], [0.1, 0.2, 0.2, 0.4])
    0.75
    """
    return _of_sums(_RATIOS["gini"], y_true, y_score, sample_weight)


@documented
def ks_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Kolmogorov-Smirnov: the largest |TPR - FPR|.

    Examples
    --------
    >>> gf.metrics.ks_score([0, 0, 1, 1], [0.1, 0.2, 0.2, 0.4])
    0.5
    """
    return _of_sums(pl.col("ks"), y_true, y_score, sample_weight)


@documented
def normalized_gini_score(
    y_true: ArrayLike, y_score: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """The insurers' normalized Gini.

    Parameters
    ----------
    y_true
        A loss for each unit of `sample_weight`.

    Examples
    --------
    >>> gf.metrics.normalized_gini_score([0, 100, 0, 300], [1, 2, 3, 4])
    0.8
    """
    arrays = _engines.open_arrays(y_true=y_true, y_score=y_score, sample_weight=sample_weight)
    weight = None if sample_weight is None else "sample_weight"
    arrays.cases(Inputs.of(score="y_score", outcome="y_true", weight=weight))  # Checks the values.
    return _figure(arrays.fetch(), normalized("y_score", "y_true", weight=weight))


def _of_sums(figure: pl.Expr, y_true: object, y_score: object, sample_weight: object) -> float:
    if isinstance(y_true, str) or isinstance(y_score, str):
        raise InputError("gf.metrics takes arrays, not column names", "for a table, use gf.report")
    arrays = _engines.open_arrays(y_true=y_true, y_score=y_score, sample_weight=sample_weight)
    weight = None if sample_weight is None else "sample_weight"
    cases = arrays.cases(Inputs.of(score="y_score", label="y_true", weight=weight))
    return _figure(cases.sums(Pooling()), figure)


def _figure(frame: pl.DataFrame, figure: pl.Expr) -> float:
    found = frame.select(figure).to_series().first()
    return nan if found is None else float(found)  # type: ignore[arg-type]
