"""Charts that explain a Gini: what moved it, and what it counts."""

from __future__ import annotations

import polars as pl

import gini_frame as gf
from gini_frame.plot.style import BLUE, COLOURS, GREY, RED, Chart, altair, limit
from gini_frame.typing import Column, Data, Higher

EFFECTS = ("within", "between", "mix", "entered", "left")


def waterfall(explanation: pl.DataFrame) -> Chart:
    """The contributions of `explain`, laid end to end up to the whole change."""
    alt = altair()
    if explanation.columns[:3] != ["effect", "segment", "contribution"]:
        raise gf.InputError(
            "waterfall takes the result of explain", "filter and drop any by columns"
        )
    limit(explanation.height, 200, "contributions", "explain by coarser segments")
    change = pl.col("contribution")
    name = pl.format("{}: {}", "effect", pl.col("segment").cast(pl.String).fill_null("(missing)"))
    steps = explanation.select(change, step=name, kind="effect", end=change.cum_sum())
    total = explanation.select(
        change.sum(), step=pl.lit("total"), kind=pl.lit("total"), end=change.sum()
    )
    rows = pl.concat([steps, total]).with_columns(start=pl.col("end") - change)
    base = alt.Chart(rows.with_columns(edge=pl.max_horizontal("start", "end"))).encode(
        alt.Y("step:N", title=None, sort=None),
        tooltip=["step:N", alt.Tooltip("contribution:Q", format="+.4f")],
    )
    kinds = [kind for kind in (*EFFECTS, "total") if kind in rows["kind"]]
    colour = alt.Color("kind:N", title="Effect").scale(
        domain=kinds, range=[*COLOURS[: len(kinds) - 1], GREY]
    )
    return alt.layer(
        base.mark_bar().encode(
            alt.X("start:Q", title="Change in Gini").scale(padding=45), alt.X2("end:Q"), colour
        ),
        base.mark_text(align="left", dx=4).encode(
            x="edge:Q", text=alt.Text("contribution:Q", format="+.3f")
        ),
        title=alt.Title("What moved the Gini", anchor="start"),
        width=520,
    )


def pairs(data: Data, score: Column, label: Column, *, higher: Higher = "riskier") -> Chart:
    """The teaching matrix: every positive against every negative, for up to 100 rows."""
    alt = altair()
    figures = gf.report(data, score, label, higher=higher)
    count = int((figures["positives"] + figures["negatives"]).sum())
    limit(count, 100, "rows", "draw a sample, or use roc")
    if figures.is_empty() or figures["gini"].item() is None:
        raise gf.InputError("there are no pairs to draw", "give rows of both classes")
    scores = gf.bands(data, score, label, higher=higher, bins=None)
    cases = (
        scores.select(
            score="min_score",
            risk=-pl.col("band"),
            label=pl.concat_list(
                pl.lit(1).repeat_by("positives"), pl.lit(0).repeat_by("negatives")
            ),
        )
        .explode("label")
        .with_columns(name=pl.format("{} (#{})", "score", pl.int_range(1, pl.len() + 1)))
    )
    positives, negatives = (cases.filter(label=code) for code in (1, 0))
    outcomes = {1: "concordant", 0: "tied", -1: "discordant"}
    lead = pl.col("risk").cast(pl.Int64) - pl.col("risk_right")
    cells = positives.join(negatives, how="cross").select(
        positive="name", negative="name_right", pair=lead.sign().replace_strict(outcomes)
    )
    counts = ", ".join(f"{(cells['pair'] == kind).sum()} {kind}" for kind in outcomes.values())
    caption = f"{counts}: AUC {figures['auc'].item():.4f}, Gini {figures['gini'].item():.4f}"
    return (
        alt.Chart(
            cells,
            title=alt.Title(
                "Every positive against every negative", subtitle=caption, anchor="start"
            ),
        )
        .mark_rect(stroke="white")
        .encode(
            alt.X(
                "negative:N",
                title="Negatives' scores, riskiest first",
                sort=negatives["name"].to_list(),
            ),
            alt.Y("positive:N", title="Positives' scores", sort=positives["name"].to_list()),
            alt.Color("pair:N", title="Pair").scale(
                domain=list(outcomes.values()), range=[BLUE, "#CCCCCC", RED]
            ),
            tooltip=["positive:N", "negative:N", "pair:N"],
        )
        .properties(width=alt.Step(28), height=alt.Step(28))
    )
