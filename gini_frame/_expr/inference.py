"""From a struct of sums to a struct of results: intervals and tests."""

from __future__ import annotations

from math import sqrt
from statistics import NormalDist

import polars as pl

from gini_frame._core import formulas
from gini_frame._core.formulas import CLASSES, ROUNDING, nonzero
from gini_frame._core.rules import Interval
from gini_frame._expr.state import grow, pick

field = pl.field

SUMMARY_FIELDS = (
    *formulas.COUNTS,
    "u",
    *(f"{name}{part}" for name in ("auc", "gini") for part in ("", "_se", "_lower", "_upper")),
)


def estimates(sums: pl.Expr) -> pl.Expr:
    """Add U, AUC, Gini, the DeLong error and each class's effective size."""
    sizes = {f"{side}_size": formulas.effective_size(pl, field, side) for side in CLASSES}
    se = formulas.auc_error(pl, field)
    return grow(sums, formulas.ratios(pl, field), {"auc_se": se, **sizes})


def intervals(estimates: pl.Expr, level: float, interval: Interval) -> pl.Expr:
    """Add the rest of `SUMMARY_FIELDS`."""
    z = critical_value(level)
    lower_bound = _wald_bound if interval == "delong" else _wider_bound
    auc = field("auc")
    return grow(
        estimates,
        # Each interval is symmetric: its upper bound is 1 minus the lower bound of 1 - AUC.
        {"auc_lower": lower_bound(auc, z), "auc_upper": 1 - lower_bound(1 - auc, z)},
        {
            "gini_se": 2 * field("auc_se"),
            "gini_lower": 2 * field("auc_lower") - 1,
            "gini_upper": 2 * field("auc_upper") - 1,
        },
    )


def _wald_bound(auc: pl.Expr, z: float) -> pl.Expr:
    return (auc - z * field("auc_se")).clip(0)


def _wider_bound(auc: pl.Expr, z: float) -> pl.Expr:
    """The lower of Newcombe's bound and DeLong's on the logit scale, where that exists."""
    odds = (z * field("auc_se") / nonzero(pl, auc * (1 - auc))).exp()
    return pl.min_horizontal(_newcombe_bound(auc, z), auc / (auc + (1 - auc) * odds))


def _newcombe_bound(auc: pl.Expr, z: float) -> pl.Expr:
    """The t below `auc` with (auc - t)² = s · k(s), where s = t (1 - t).

    k(s) = base + slope · (1 + 2s) / (2 + s) varies little. Holding it fixed gives Wilson's bound,
    from which four of Newton's steps reach 1e-11.
    """
    m, n = field("positive_size"), field("negative_size")
    problem = pl.struct(a=auc, base=z * z / (m * n), slope=z * z * ((m + n) / 2 - 1) / (m * n))
    a, t, base, slope = map(field, ("a", "t", "base", "slope"))
    k = base + 0.6 * slope
    wilson = 2 * a * a / (2 * a + k + (k * (k + 4 * a * (1 - a))).sqrt())
    s, gap = t - t * t, a - t
    excess = gap * gap - s * (base + slope * (2 - 3 / (2 + s)))
    fall = 2 * gap + (1 - 2 * t) * (base + slope * (2 - 6 / (2 + s) ** 2))
    newton = t + excess / fall.clip(1e-300)
    solution = grow(pl.element(), {"t": wilson}, *[{"t": newton}] * 4).struct.field("t")
    # A list gives the steps a scope of their own. Planning a step takes time for all that it builds
    # on, and a struct nested directly in another's `with_fields` panics inside `agg`.
    return pl.concat_list(problem).list.eval(solution).list.first()


def compare(sums: pl.Expr, level: float) -> pl.Expr:
    difference, se = field("gini") - field("other_gini"), field("se")
    margin, z = critical_value(level) * se, z_score(difference, se)
    test = {
        "difference": difference,
        "difference_lower": (difference - margin).clip(-2, 2),
        "difference_upper": (difference + margin).clip(-2, 2),
        "z": z,
        "p_value": 2 * upper_tail(z.abs()),
    }
    error = formulas.standard_error(pl, field, lambda side: field(f"{side}_spread"))
    state = grow(sums, {"se": 2 * error}, test)
    return pick(state, "gini", "other_gini", *test)


def drop_test(gini: pl.Expr, se: pl.Expr, baseline: pl.Expr) -> dict[str, pl.Expr]:
    z = z_score(baseline - gini, se)
    return {
        "change": gini - baseline,
        "relative_change": (gini - baseline) / nonzero(pl, baseline.abs()),
        "z": z,
        "p_value": upper_tail(z),
    }


def u_test(sums: pl.Expr) -> pl.Expr:
    cases = field("positive_mass") + field("negative_mass")
    excess = (field("concordant") - field("discordant")) / 2
    ties = (field("cubes") - cases) / (cases * (cases - 1))
    variance = (
        nonzero(pl, field("positive_mass") * field("negative_mass")) / 12 * (cases + 1 - ties)
    )
    z = z_score(excess.sign() * (excess.abs() - 0.5).clip(0), variance.clip(0).sqrt())
    state = grow(
        sums,
        {"u": formulas.ratios(pl, field)["u"], "z": z},
        {"p_value": 2 * upper_tail(field("z").abs())},
    )
    return pick(state, "u", "z", "p_value")


def z_score(difference: pl.Expr, se: pl.Expr) -> pl.Expr:
    """No difference is z = 0 even with a zero error; any other difference then has no z."""
    is_zero = (difference.abs() < ROUNDING) & se.is_not_null()
    return pl.when(is_zero).then(0.0).when(se > ROUNDING).then(difference / se)


def upper_tail(z: pl.Expr) -> pl.Expr:
    return (z / sqrt(2)).erfc() / 2


def critical_value(level: float) -> float:
    return -NormalDist().inv_cdf((1 - level) / 2)
