"""Exact Mann-Whitney U, AUC and Gini per group, inside the query engine.

Importing the package registers the Polars namespace `.gini`.
"""

from gini_frame import plot, reference
from gini_frame._core.errors import InputError
from gini_frame._expr.functions import (
    auc,
    capture,
    compare,
    drop_test,
    gini,
    ks,
    normalized,
    pairs,
    partial_auc,
    summary,
    u,
    u_test,
)
from gini_frame._expr.namespace import GiniNamespace
from gini_frame._portable.query import to_sql
from gini_frame._tables.attribution import decompose, explain
from gini_frame._tables.check import check
from gini_frame._tables.curves import bands, curve
from gini_frame._tables.report import report
from gini_frame.example import example_loans
from gini_frame.macros import install, uninstall

__all__ = [
    "GiniNamespace",
    "InputError",
    "auc",
    "bands",
    "capture",
    "check",
    "compare",
    "curve",
    "decompose",
    "drop_test",
    "example_loans",
    "explain",
    "gini",
    "install",
    "ks",
    "normalized",
    "pairs",
    "partial_auc",
    "plot",
    "reference",
    "report",
    "summary",
    "to_sql",
    "u",
    "u_test",
    "uninstall",
]
