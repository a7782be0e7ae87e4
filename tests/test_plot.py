"""The charts render, say what they should, and stay small."""

import io
import sys
from datetime import date

import polars as pl
import pytest

import gini_frame as gf


def svg(chart):
    chart.save(image := io.StringIO(), format="svg")
    return image.getvalue()


def test_trend_has_gaps_hollow_points_and_the_baseline(loans):
    rows = loans.filter(pl.col("month") != date(2024, 3, 1))
    report = gf.report(rows, "pd", "bad", time="month", baseline=0.5, min_positives=12)
    image = svg(gf.plot.trend(report))
    line = next(
        path for path in image.split("<path") if "line mark" in path and "dasharray" not in path
    )
    assert line.split(' d="')[1].split('"')[0].count("M") == 2
    assert image.count('fill="white" stroke="#0072B2"') == (report["status"] == "thin").sum() > 0
    assert 'stroke-dasharray="5,3"' in image


def test_odd_names_and_subtotals_are_labels(loans):
    rows = loans.select(
        "month",
        "pd",
        "bad",
        pl.col("region").replace({"West": None, "East": "<b>x</b>"}).alias("a.b[0]"),
    )
    report = gf.report(rows, "pd", "bad", time="month", by="a.b[0]", totals="rollup")
    for chart in (gf.plot.trend, gf.plot.heatmap):
        image = svg(chart(report))
        assert all(f">{label}<" in image for label in ("&lt;b&gt;x&lt;/b&gt;", "(missing)", "All"))


def test_curves_quote_the_exact_figure_and_stay_small():
    rows = pl.int_range(400_000)
    big = pl.select(
        score=rows.hash(1) % 10**6 + (rows % 9 == 0) * 10**5, label=rows % 9 == 0, key=rows % 8
    )
    exact = gf.report(big, "score", "label", by="key").row(7, named=True)
    for chart, caption in [
        (gf.plot.roc, f"7: AUC {exact['auc']:.4f}"),
        (gf.plot.cap, f"7: Gini {exact['gini']:.4f}"),
    ]:
        drawn = chart(big, "score", "label", by="key")
        assert caption in svg(drawn)
        assert len(drawn.to_json()) < 1e6


def test_waterfall_ends_at_the_whole_change(loans):
    before, after = loans.head(3000), loans.tail(3000)
    change = after.select(gf.gini("pd", "bad")).item() - before.select(gf.gini("pd", "bad")).item()
    image = svg(gf.plot.waterfall(gf.explain(before, after, "pd", "bad", segment="product")))
    assert ">within: personal<" in image
    assert f"({change:+.3f})<" in image


@pytest.mark.parametrize(
    ("higher", "caption"),
    [("riskier", "18 concordant, 1 tied, 5"), ("safer", "5 concordant, 1 tied, 18")],
)
def test_pairs_shows_the_worked_example(higher, caption):
    rows = pl.DataFrame({"s": [90, 80, 70, 65, 85, 75, 65, 55, 45, 35], "y": [1] * 4 + [0] * 6})
    assert caption in svg(gf.plot.pairs(rows, "s", "y", higher=higher))


def test_too_much_for_a_chart_is_refused(loans):
    with pytest.raises(gf.InputError, match="at most 100 rows"):
        gf.plot.pairs(loans, "pd", "bad")
    with pytest.raises(gf.InputError, match="at most 8 segments"):
        gf.plot.roc(loans, "pd", "bad", by="month")


def test_a_missing_extra_gives_the_install_command(loans, monkeypatch):
    monkeypatch.setitem(sys.modules, "altair", None)
    with pytest.raises(ImportError, match="pip install altair vl-convert-python"):
        gf.plot.roc(loans, "pd", "bad")
