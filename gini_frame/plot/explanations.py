"""Charts that explain a Gini: what moved it, and what it counts."""

from __future__ import annotations

import polars as pl

from gini_frame._core.rules import Column, Higher, InputError
from gini_frame._tables import engines
from gini_frame._tables.attribution import EFFECTS
from gini_frame._tables.engines import Data
from gini_frame._tables.report import report as make_report
from gini_frame._tables.table import open_table
from gini_frame.plot.style import BLUE, COLOURS, GREY, RED, Chart, altair, limit


def waterfall(explanation: pl.DataFrame) -> Chart:
    """The contributions of `explain`, laid end to end up to the whole change."""
    alt = altair()
    if explanation.columns != ["effect", "segment", "contribution"]:
        raise InputError("waterfall takes the result of explain; filter and drop any by columns")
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
    table = open_table(data, score, label, [], higher, None, None, results=())
    count = engines.collect(table.frame.head(101)).height
    limit(count, 100, "rows", "draw a sample, or use roc")
    figures = make_report(data, score, label, higher=higher)
    if figures.is_empty() or figures["gini"].item() is None:
        raise InputError(f"label '{table.inputs['label']}' needs positives and negatives to pair")
    cases = engines.collect(
        table.frame.select(**{str(role): c for role, c in table.columns().items()})
    )
    cases = cases.drop_nulls().drop_nans().sort("score", descending=higher == "riskier")
    cases = cases.with_columns(
        risk=pl.col("score").rank("dense", descending=higher == "safer"),
        name=pl.format("{} (#{})", table.as_score(pl.col("score")), pl.int_range(1, pl.len() + 1)),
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
