"""Reductions of the placements to a struct of sums per group. docs/methods.md derives them."""

from __future__ import annotations

import polars as pl

from gini_frame._core import formulas
from gini_frame._core.formulas import CLASSES
from gini_frame._core.inference import Stage, nonzero
from gini_frame._expr.cases import Cases
from gini_frame._expr.placements import Placement, Resorted, Sorted, place
from gini_frame._expr.state import grow


class Roc:
    """Each positive's step on the ROC curve: the negatives and the positives ahead of it."""

    def __init__(self, cases: Cases, *amounts: str) -> None:
        self.cases = cases
        self.positive, self.negative = (
            Sorted(side, cases.order(), rows, cases.amounts("mass", *amounts))
            for side, rows in cases.classes.items()
        )
        self.among_negatives = Placement(self.positive, self.negative)
        self.among_positives = Placement(self.positive, self.positive)

    def rates(self) -> Stage:
        """The false and true positive rates at both ends of each step."""
        return {
            "fpr_above": self.among_negatives.above() / self.negative.total(),
            "fpr_upto": self.among_negatives.upto() / self.negative.total(),
            "tpr_above": self.among_positives.above() / self.positive.total(),
            "tpr_upto": self.among_positives.upto() / self.positive.total(),
        }

    def mean(self, values: pl.Expr) -> pl.Expr:
        """The mean over the positives, or null without both classes."""
        mean = self.positive.sum(values) / nonzero(self.positive.total())
        return pl.when(self.negative.total() > 0).then(mean)


def pairs(cases: Cases, *, exact: bool = False) -> pl.Expr:
    roc = Roc(cases)
    return _count_pairs(place([roc.among_negatives]), roc, exact=exact)


def _count_pairs(state: pl.Expr, roc: Roc, *, exact: bool = False) -> pl.Expr:
    """Add `concordant`, `discordant` and `tied`: Float64, or with `exact` whole where they are."""
    given = roc.cases.columns
    counter = pl.Float64 if "weight" in given else pl.Int128 if "frequency" in given else pl.Int64
    positive, negative = roc.positive, roc.negative

    def total(ahead: pl.Expr) -> pl.Expr:
        mass = positive["mass"].cast(pl.List(counter))
        return (mass * ahead if positive.amounts else ahead).list.sum()

    all_pairs = positive.total().cast(counter) * negative.total().cast(counter)
    counts = formulas.pair_counts(all_pairs, pl.field("above"), pl.field("upto"))
    return grow(
        state,
        {
            "above": total(roc.among_negatives.above(dtype=counter)),
            "upto": total(roc.among_negatives.upto(dtype=counter)),
        },
        {name: count if exact else count.cast(pl.Float64) for name, count in counts.items()},
    )


def moments(cases: Cases, **extra: pl.Expr) -> pl.Expr:
    """`missing`, the pair counts, each class's amounts, and its moments about the nearer `end`."""
    roc = Roc(cases, "square")
    positive, negative, end = roc.positive, roc.negative, pl.field("end")
    state = place([roc.among_negatives, roc.among_positives], **_counts(cases), **extra)
    by_square, by_mass = formulas.moment_terms(pl.field, end)
    return grow(
        _count_pairs(state, roc),
        {
            **roc.rates(),
            **_amounts(cases, positive, negative),
            "square_above": roc.among_negatives.above("square"),
            "square_upto": roc.among_negatives.upto("square"),
            "end": formulas.nearer_end(pl.field).cast(pl.Float64),
        },
        formulas.from_end(pl.field, end),
        {
            **{name: positive.sum(term, "square") for name, term in by_square.items()},
            **{name: roc.mean(term) for name, term in by_mass.items()},
        },
    )


def _counts(cases: Cases) -> Stage:
    """The counts of cases that the lists' lengths do not give."""
    counts = {"missing": cases.missing}
    if "frequency" in cases.columns:
        frequency = cases.columns["frequency"]
        counts |= {
            f"{side}s": pl.when(rows).then(frequency) for side, rows in cases.classes.items()
        }
    # Not strict: a frequency that cannot be cast has a check of its own, with a better message.
    return {name: count.sum().cast(pl.Int64, strict=False) for name, count in counts.items()}


def _amounts(cases: Cases, *classes: Sorted) -> Stage:
    """Each class's mass and square, and its cases unless `_counts` gives them."""
    stage: dict[str, pl.Expr] = {}
    for side, rows in zip(CLASSES, classes, strict=True):
        stage |= {f"{side}_mass": rows.total(), f"{side}_square": rows.total("square")}
        if "frequency" not in cases.columns:
            stage[f"{side}s"] = rows["score"].list.len().cast(pl.Int64)
    return stage


def ks(cases: Cases) -> pl.Expr:
    roc = Roc(cases)
    gap = pl.max_horizontal(gaps.list.max() for gaps in formulas.gaps(pl.field))
    return grow(
        place([roc.among_negatives, roc.among_positives]),
        roc.rates(),
        {"ks": pl.when(roc.negative.total() > 0).then(gap)},
    )


def capture(cases: Cases, top: float) -> pl.Expr:
    roc = Roc(cases)
    cut = top * (roc.positive.total() + roc.negative.total())
    start, end = (
        roc.among_positives.above() + roc.among_negatives.above(),
        roc.among_positives.upto() + roc.among_negatives.upto(),
    )
    captured = roc.mean(_share_before(cut, start, end))
    return grow(place([roc.among_negatives, roc.among_positives]), {"capture": captured.clip(0, 1)})


def partial_area(cases: Cases, max_fpr: float) -> pl.Expr:
    roc = Roc(cases)
    start, end, share = pl.field("start"), pl.field("end"), pl.field("share")
    negatives = roc.negative.total()
    return grow(
        place([roc.among_negatives]),
        {
            "start": roc.among_negatives.above() / negatives,
            "end": roc.among_negatives.upto() / negatives,
        },
        {"share": _share_before(pl.lit(max_fpr), start, end)},
        {"area": roc.mean(share * (max_fpr - start - share * (end - start) * 0.5))},
    )


def _share_before(cut: pl.Expr, start: pl.Expr, end: pl.Expr) -> pl.Expr:
    """The share of each stretch from `start` to `end`, which may be a point, before `cut`."""
    return ((cut - start) / (end - start)).list.eval(pl.element().fill_nan(0).clip(0, 1))


def pairs_and_ties(cases: Cases) -> pl.Expr:
    """The pair counts, the masses, and `cubes`: Σ t³ over the blocks of t tied cases."""
    roc = Roc(cases)
    positive, negative = roc.positive, roc.negative
    peers = Placement(negative, negative)
    p, n, t = pl.field("p"), pl.field("n"), pl.field("t")
    # (p + n)³ = p (p² + 3pn + 3n²) + n · n²: one term for each positive, one for each negative.
    return grow(
        _count_pairs(place([roc.among_negatives, roc.among_positives, peers]), roc),
        {
            "p": roc.among_positives.upto() - roc.among_positives.above(),
            "n": roc.among_negatives.upto() - roc.among_negatives.above(),
            "t": peers.upto() - peers.above(),
        },
        {
            "cubes": positive.sum(p * p + 3 * n * (p + n)) + negative.sum(t * t),
            "positive_mass": positive.total(),
            "negative_mass": negative.total(),
        },
    )


def paired(cases: Cases) -> pl.Expr:
    """Both scores' Gini, and each class's spread of the differences between its placements."""
    amounts, other = cases.amounts("mass", "square"), cases.order("other")
    own = [
        Sorted(side, cases.order(), rows, amounts, carried={"other": other.score})
        for side, rows in cases.classes.items()
    ]
    # Sorting by the other score from the first's order pairs a case's two placements.
    resorted = [Resorted(f"other_{s.name}", other, s.rows, amounts, source=s) for s in own]
    placements = {
        (name, side): Placement(part, among)
        for name, pair in (("own", own), ("other", resorted))
        for side, part, among in zip(CLASSES, pair, reversed(pair), strict=True)
    }
    parts = dict(zip(CLASSES, resorted, strict=True))
    positive, negative = resorted

    all_pairs, first = positive.total() * negative.total(), placements["own", "positive"]
    lead = all_pairs - first.placed.sum(first.both_ends())
    # The other's own sum would panic without any groups, where Polars 2.2 gathers lists of Null.
    other_lead = lead + pl.field("positive_mean") * positive.total()
    gaps: dict[str, pl.Expr] = {}
    spreads: dict[str, pl.Expr] = {}
    for (side, part), among in zip(parts.items(), (negative, positive), strict=True):
        gap, mean = pl.field(f"{side}_gap"), pl.field(f"{side}_mean")
        gaps[f"{side}_gap"] = (
            part.follow(placements["own", side].both_ends()) - placements["other", side].both_ends()
        )
        squares = part.sum((gap - mean).list.eval(pl.element() ** 2), "square")
        spreads[f"{side}_spread"] = squares / (2 * among.total()) ** 2
    means = {
        f"{side}_mean": s.sum(pl.field(f"{side}_gap")) / s.total() for side, s in parts.items()
    }
    return grow(
        place(placements.values(), **_counts(cases)),
        gaps,
        means,
        {
            "gini": (lead / nonzero(all_pairs)).clip(-1, 1),
            "other_gini": (other_lead / nonzero(all_pairs)).clip(-1, 1),
            **spreads,
            **_amounts(cases, positive, negative),
        },
    )


def concentrations(cases: Cases) -> pl.Expr:
    """Σ loss · (mass below - mass above), ranked by the score (`actual`) and at best (`ideal`)."""
    outcome, exposure = cases.columns["outcome"], cases.amounts("mass")
    loss = {"mass": outcome * exposure.get("mass", 1.0)}
    orders = {"actual": cases.order(), "ideal": cases.order("outcome")}
    placements = {
        name: Placement(
            Sorted(f"{name}_losses", order, cases.counted & (outcome != 0), loss),
            Sorted(f"{name}_cases", order, cases.counted, exposure),
        )
        for name, order in orders.items()
    }
    outcomes = placements["ideal"].among["score"]
    varies = outcomes.list.first() != outcomes.list.last()
    return grow(
        place(placements.values()),
        {
            name: pl.when(varies).then(p.placed.sum(p.among.total() - p.both_ends()))
            for name, p in placements.items()
        },
    )
