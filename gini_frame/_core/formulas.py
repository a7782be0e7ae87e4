"""From a segment's sums to its U, AUC, Gini and DeLong error.

Every engine reduces its rows to the same sums, which docs/methods.md defines. The formulas take
Polars or Narwhals as `lib`, and `sums`, which looks a sum up by its name.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from gini_frame._core.rules import AnyExpr

Expr = TypeVar("Expr", bound=AnyExpr)
Sums: TypeAlias = Callable[[str], AnyExpr]

CLASSES = ("positive", "negative")
COUNTS = ("positives", "negatives", "missing")
PAIRS = ("concordant", "discordant", "tied")
MOMENTS = tuple(f"{side}_{s}" for side in CLASSES for s in ("mass", "s0", "s1", "s2"))
SUMS = (*COUNTS, *PAIRS, *MOMENTS, "ks")

ROUNDING = 1e-12
"""A share, difference or error under this is Float64 rounding, and counts as zero."""


def nonzero(lib: Any, divisor: Expr) -> Expr:
    """Null in place of zero, so that a ratio is null and never NaN, infinite or an error."""
    result: Expr = lib.when(divisor > 0).then(divisor)
    return result


def ratios(lib: Any, sums: Sums) -> dict[str, AnyExpr]:
    """U, AUC and Gini. `miss` is 1 - AUC, with its digits intact when the AUC is close to 1."""
    concordant, discordant, tied = map(sums, PAIRS)
    pairs = concordant + discordant + tied
    u, divisor = concordant + tied / 2, nonzero(lib, pairs)
    return {
        "u": lib.when(pairs > 0).then(u),
        "auc": u / divisor,
        "gini": (concordant - discordant) / divisor,
        "miss": (discordant + tied / 2) / divisor,
    }


def effective_size(lib: Any, sums: Sums, side: str) -> AnyExpr:
    return sums(f"{side}_mass") * sums(f"{side}_mass") / nonzero(lib, sums(f"{side}_s0"))


def standard_error(lib: Any, sums: Sums, spread: Callable[[str], AnyExpr]) -> AnyExpr:
    """DeLong's error, given each class's `spread`: Σ square · (placement - mean)²."""

    def variance(side: str) -> AnyExpr:
        mass, s0 = sums(f"{side}_mass"), sums(f"{side}_s0")
        return lib.when(sums(f"{side}s") >= 2).then(spread(side) / nonzero(lib, mass * mass - s0))

    return (variance("positive") + variance("negative")).sqrt()


def auc_error(lib: Any, sums: Sums) -> AnyExpr:
    """DeLong's error of the AUC, from the moments of the placements. It needs `ratios`."""
    miss = sums("miss")

    def spread(side: str) -> AnyExpr:
        s0, s1, s2 = (sums(f"{side}_{s}") for s in ("s0", "s1", "s2"))
        return (s2 - miss * (2 * s1 - miss * s0)).clip(0)

    # The error is zero exactly when all pairs are of one kind, which rounding must not blur.
    concordant, discordant, tied = map(sums, PAIRS)
    commonest = lib.max_horizontal(concordant, discordant, tied)
    is_mixed = commonest < (1 - ROUNDING) * (concordant + discordant + tied)
    return standard_error(lib, sums, spread) * lib.when(is_mixed).then(1.0).otherwise(0.0)
