"""The pack's sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import polars as pl

from gini_frame._core.inputs import name_of
from gini_frame._pack.findings import Findings
from gini_frame._pack.tables import P_VALUE, as_text
from gini_frame.plot.explanations import EFFECTS

_WITHOUT_A_GINI = {
    "no_data": "no case has both a score and an outcome",
    "no_positives": "there are no defaults",
    "no_negatives": "there are only defaults",
    "incomplete": "too many cases have no score",
}
_CAVEATS = {
    "thin": "There are too few cases to rely on it.",
    "partial": "The window starts before the data.",
    "incomplete": "Too many cases have no score to rely on it.",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def during(found: Findings) -> str:
    is_a_day = found.options["every"] == "day" and (found.layout.window or 1) == 1
    return f"{'Over' if found.latest is None else 'On' if is_a_day else 'In'} {found.when}"


def coverage(found: Findings) -> str:
    """The periods covered."""
    if found.layout.time is None or not found.history["period"].count():
        return "All rows, pooled"
    periods = found.history["period"].drop_nulls().sort()
    return " to ".join(dict.fromkeys(found.name(periods[end]) for end in (0, -1)))


def verdicts(found: Findings) -> Iterator[tuple[str | None, str]]:
    """For each score, the total's light and a sentence."""
    totals = found.now.filter(found.is_total)
    if totals.is_empty():
        has_periods = found.layout.time and found.history["period"].count()
        yield None, "No period is mature yet." if has_periods else "There are no cases to judge."
    for row in totals.iter_rows(named=True):
        opening = during(found)
        if row["gini"] is None:
            why = _WITHOUT_A_GINI[row["status"]]
            yield row.get("light"), f"{opening}, {row['score']} has no Gini: {why}."
            continue
        text = f"{opening}, the Gini of {row['score']} is {row['gini']:.3f}"
        if row["gini_lower"] is not None:
            level = f"{100 * float(found.options['level']):g}%"
            text += f" ({level} interval {row['gini_lower']:.3f} to {row['gini_upper']:.3f})"
        yield row.get("light"), f"{text}{_against_development(row)}."


def _against_development(row: Mapping[str, Any]) -> str:
    if row.get("change") is None:
        return ""
    change, then = round(row["change"], 3), f"{row['baseline_gini']:.3f} at development"
    if not change:
        return f", level with {then}"
    test = f" ({p_value(row['p_value'])})" if change < 0 and row["p_value"] is not None else ""
    return f", {'down' if change < 0 else 'up'} {abs(change):.3f} from {then}{test}"


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {as_text(p, P_VALUE)}"


def grounds(found: Findings) -> Iterator[str]:
    """What the verdict rests on, and what it does not cover."""
    for row in found.now.filter(found.is_total).iter_rows(named=True):
        subject = f"The Gini of {row['score']}" if len(found.scores) > 1 else "The verdict"
        cases = counted(row["positives"] + row["negatives"], "case")
        text = f"{subject} rests on {cases} with {counted(row['positives'], 'default')}"
        if row["missing"]:
            text += f", and leaves out {row['missing']:,} without a score, outcome or other value"
            if horizon := found.options["horizon"]:
                text += f", or younger than the horizon of {counted(horizon, 'month')}"
        yield f"{text}."
        if row["gini"] is not None and row["status"] in _CAVEATS:
            yield _CAVEATS[row["status"]]
        if (row["gini_upper"] or 0) < 0:
            yield "A negative Gini means that the score ranks backwards: check its direction."
    if found.latest:
        later = found.history.filter(pl.col("period") > found.latest)["period"].unique().sort()
        if len(later):
            span = " to ".join(dict.fromkeys(found.name(later[end]) for end in (0, -1)))
            yield f"Outcomes for {span} are not in yet."
        segments = found.history.filter(pl.col("period") <= found.latest, grouping=0)
        last = segments.group_by(found.layout.timeless.keys).agg(pl.max("period"))
        if gone := (last["period"] < found.latest).sum():
            yield f"{counted(int(gone), 'segment')} of earlier periods had no rows in {found.when}."


def lights(found: Findings) -> str:
    if "light" not in found.history.columns:
        return "No limit was set, so there are no lights."
    now = found.now["light"]
    counts = [f"{(now == light).sum():,} {light}" for light in ("red", "amber", "green")]
    counts += [f"{now.null_count():,} not judged"] * now.has_nulls()
    text = f"Lights{', with the total' * bool(found.layout.by)}: {', '.join(counts)}."
    if found.latest and (past := found.history.filter(pl.col("period") < found.latest)).height:
        red, amber = ((past["light"] == light).sum() for light in ("red", "amber"))
        text += f" Earlier periods had {red:,} red and {amber:,} amber."
    return text


def drift(found: Findings) -> Iterator[str]:
    """The total's PSI in the newest period, mature or not."""
    rows = found.tables["psi"].filter(found.is_total).drop_nulls("psi")
    if found.layout.time:
        rows = rows.filter(pl.col("period") == pl.max("period"))
    for row in rows.iter_rows(named=True):
        when = f" for {found.name(row['period'])}" if found.layout.time else ""
        text = f"The PSI of {row['score']}{when} is {row['psi']:.4f}"
        if (floor := row.get("noise_floor")) is not None:
            side = "above" if row["psi"] > floor else "within"
            text += f", {side} the {floor:.4f} that chance alone could give"
        yield f"{text}."
    yield (
        "PSI compares the spread of scores with development's, and needs no outcomes. By custom, "
        "under 0.1 is a small shift and over 0.25 a large one."
    )


def causes(found: Findings) -> Iterator[str]:
    """For each score, the largest contribution to the change."""
    effects = found.tables["effects"]
    largest = effects.sort(pl.col("contribution").abs()).unique("score", keep="last")
    for row in largest.sort("score").iter_rows(named=True):
        yield (
            f"The Gini of {row['score']} moved by {row['gini_after'] - row['gini_before']:+.3f}. "
            f"The largest part, {row['contribution']:+.3f}, is from {found.layout.by[0]} "
            f"{row['segment']}: {EFFECTS[row['effect']]}."
        )
    yield "The parts add up to the whole change."


def duels(found: Findings) -> Iterator[str]:
    challenger = name_of(found.options["challenger"])
    for row in found.now.filter(found.is_total).drop_nulls("difference").iter_rows(named=True):
        gap, p = row["difference"], row["difference_p_value"]
        text = f"{during(found)}, {challenger} has a Gini of {row['challenger_gini']:.3f}, "
        text += f"{abs(gap):.3f} {'below' if gap > 0 else 'above'} that of {row['score']}"
        if p is not None:
            is_clear = p < 1 - float(found.options["level"])
            text += f", which is {'beyond' if is_clear else 'within'} noise ({p_value(p)})"
        yield f"{text}."
    yield "Only rows with both scores count. A negative difference favours the challenger."


def method(found: Findings) -> Iterator[str]:
    options = found.options
    is_auto = options["interval"] == "auto"
    yield (
        "Every default is compared with every non-default, and a tie counts half. AUC is the share "
        "of those pairs that the score ranks rightly, and Gini is 2 AUC - 1. Totals and windows "
        "are recomputed from the rows, and differences are taken before rounding."
        + " Pairs, rates and shares are weighted; counts are not."
        * (options["weight"] is not None)
    )
    if options["cluster"] is None:
        yield (
            "Errors are DeLong's and are not clustered: they take each row to be independent, and "
            "are too small if a borrower has several rows in one period."
        )
    else:
        yield (
            f"The Gini's errors, intervals and tests are clustered by {name_of(options['cluster'])}"
            " (Obuchowski). Counts are still of rows. The PSI's noise floor counts borrowers. "
            "The attribution and the characteristics have no clustered errors, so none are shown."
        )
    yield (
        "An interval is the wider of Newcombe's and DeLong's on the logit scale."
        if is_auto
        else "An interval is the estimate plus or minus z errors, as the ECB has it."
    )
    if options["baseline"] is not None:
        test = "inverts that interval" if is_auto else "is DeLong's z test"
        if is_auto and found.has_sample:
            test = "is the more cautious of Newcombe's score test and DeLong's on the logit scale"
        development = (
            "counts the development sample's error too, and takes it to share no rows with the data"
            if found.has_sample
            else "takes the development Gini as fixed"
        )
        yield f"The one-sided test for a fall from development (Dev.) {test}. It {development}."
    if options["challenger"] is not None:
        yield (
            "The challenger's test is DeLong's paired test, two-sided, on the rows that both score"
            + (", with Welch's t." if is_auto else ", with the normal distribution.")
        )
    if "light" in found.history.columns:
        yield " ".join(_rules_for_lights(found))
    yield (
        f"Data are thin with fewer than {options['min_positives']:,} effective defaults or "
        "non-defaults, immature while the outcomes are not in, and partial where a window starts "
        "before the data."
    )


def _rules_for_lights(found: Findings) -> Iterator[str]:
    least, drop, level = (
        found.options[n] for n in ("min_gini", "max_relative_drop", "alert_level")
    )
    limits = [] if least is None else [f"is under {least:g}"]
    limits += [] if drop is None else [f"falls more than {100 * drop:g}% below development"]
    yield f"A limit is breached where the Gini {' or '.join(limits)}."
    if level is None:
        yield "A breach is red, unless it is both thin and within noise."
    else:
        yield (
            f"A breach is red if its p-value is under {level:g} after Holm's adjustment for the "
            "period's other segments, and otherwise amber. The tables give unadjusted p-values."
        )
    yield f"More than {100 * found.options['max_missing']:g}% of cases without a score is red too."


def setting(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(setting, value))
    if isinstance(value, Mapping):
        return ", ".join(f"{name}: {setting(each)}" for name, each in value.items())
    # A file's name alone: the pack is sent round, and its folder is nobody's business.
    return value.name if isinstance(value, PurePath) else str(value)
