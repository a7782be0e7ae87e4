"""The pack's tables in full, as the workbook has them. The page shows a part of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from gini_frame._pack import wording
from gini_frame._pack.findings import Findings
from gini_frame._pack.tables import Table
from gini_frame.plot.style import printable

GINI = ("gini", "gini_lower", "gini_upper")
AGAINST = ("baseline_gini", "change", "p_value")
_IS_LIT = pl.col("light").is_in(["red", "amber"]).fill_null(False)


def sheets(found: Findings, settings: Mapping[str, object]) -> dict[str, Table]:
    tables = {name: Table.of(name, rows, found) for name, rows in _results(found)}
    return tables | {"Settings": Table.of("Settings", _settings(found, settings))}


def worst_first(rows: pl.DataFrame) -> pl.DataFrame:
    """Red, amber, the rest that can be judged; in each, lost scores and then the largest fall."""
    has_lights = "light" in rows.columns
    order = [pl.col("light").ne_missing("red"), ~_IS_LIT] if has_lights else []
    is_judged = (pl.col("status") == "ok") | (_IS_LIT if has_lights else False)
    order += [pl.col("status") != "incomplete", ~is_judged]
    order += map(pl.col, _those(rows, ("relative_change", "gini")))
    return rows.sort(order, nulls_last=True, maintain_order=True)


def _results(found: Findings) -> Iterator[tuple[str, pl.DataFrame]]:
    tables, keys = found.tables, (*found.layout.keys, "score")
    if "light" in found.history.columns:
        lit = worst_first(found.now).filter(_IS_LIT)
        yield "Lights", lit[_those(lit, (*keys, "light", "reason", "positives", *GINI, *AGAINST))]
    yield "All figures", _newest_first(found.history)
    if "effects" in tables:
        yield "What moved the Gini", tables["effects"]
    if "psi" in tables:
        yield "Stability", _newest_first(tables["psi"])
    if "bands" in tables:
        shown = ["score", "band", "span", "baseline_span", "mean_score", "positives", "negatives"]
        for figure in ("share", "positive_rate", "capture"):
            shown += [figure, f"baseline_{figure}"]
        yield "Bands", tables["bands"][_those(tables["bands"], shown)]
    if "difference" in found.history.columns:
        # The model's Gini on the rows that both score, so that the columns subtract.
        paired = (pl.col("challenger_gini") + pl.col("difference")).alias("gini")
        duel = pl.col("challenger_gini", "^difference.*$")
        yield "Challenger", _newest_first(found.now).select(*keys, paired, duel)
    if "features" in tables:
        yield "Characteristics", tables["features"]
    yield "Rows left out", _left_out(tables["volumes"])


def _left_out(volumes: pl.DataFrame) -> pl.DataFrame:
    """Each case is counted once, under the first heading that fits it."""
    used = pl.col("positives") + pl.col("negatives")
    cases, is_immature = used + pl.col("missing"), pl.col("status") == "immature"
    counts, is_judged = {}, pl.lit(True)
    if "period" in volumes.columns:
        is_undated = pl.col("period").is_null()
        counts = {"undated": cases * is_undated, "immature": cases * is_immature}
        is_judged = ~is_undated & ~is_immature
    counts = {"cases": cases, "used": used * is_judged, **counts}
    counts["unscored"] = pl.col("unscored") * is_judged
    counts["otherwise"] = (pl.col("missing") - pl.col("unscored")) * is_judged
    return volumes.select("score", **counts).group_by("score", maintain_order=True).sum()


def _settings(found: Findings, settings: Mapping[str, object]) -> pl.DataFrame:
    options = dict(found.options)
    if found.layout.time is None:
        del options["every"]
    if "light" not in found.history.columns:
        del options["alert_level"]
    texts = (
        (str(name), wording.setting(value))
        for name, value in (*settings.items(), *options.items())
        if value is not None or name == "alert_level"
    )
    listed = dict.fromkeys((printable(name), printable(text)) for name, text in texts if text)
    return pl.DataFrame(list(listed), ["option", "value"], orient="row")


def _newest_first(result: pl.DataFrame) -> pl.DataFrame:
    order = _those(result, ("period", "grouping"))
    return result.sort(order, descending=True, nulls_last=True, maintain_order=True)


def _those(frame: pl.DataFrame, columns: Iterable[str]) -> list[str]:
    return [name for name in columns if name in frame.columns]
