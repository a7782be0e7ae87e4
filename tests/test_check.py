"""`gf.check` passes what is right, fails what is wrong, and says why."""

import polars as pl
import pytest
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

import gini_frame as gf
from gini_frame import macros


def test_every_engine_and_segment_gets_a_row(as_table, loans):
    result = gf.check(as_table(loans), "grade", "bad", by="month", weight="exposure")
    assert result.columns[:5] == ["month", "engine", "value", "reference", "ok"]
    engines = result["engine"].unique(maintain_order=True).to_list()
    assert engines[:4] == ["polars", "aggregate macro", "table macro", "memory"]
    assert (result.height, result["reference"].null_count()) == (
        36 * len(engines),
        3 * len(engines),
    )
    assert result["ok"].all()


def test_a_broken_engine_fails(loans, monkeypatch):
    broken = "".join(macros.sources().values()).replace("tied: mass * (upto - above)", "tied: 0")
    monkeypatch.setattr(macros, "sources", lambda: {"broken.sql": broken})
    assert gf.check(loans, "grade", "bad")["ok"].to_list() == [True, False, False, True]


def legacy_gini(score, label):
    return 2 * roc_auc_score(label, score) - 1


MISTAKES = {
    None: lambda rows, whole: legacy_gini(whole["s"], whole["bad"]),
    "direction reversed": lambda rows, whole: legacy_gini(-whole["s"], whole["bad"]),
    "AUC reported as Gini": lambda rows, whole: roc_auc_score(whole["bad"], whole["s"]),
    "ties ignored": lambda rows, whole: legacy_gini(whole["s"] - whole["bad"] / 2, whole["bad"]),
    "ties broken by row order": lambda rows, whole: legacy_gini(
        rankdata(whole["s"], "ordinal"), whole["bad"]
    ),
    "missing rows ranked: missing scores": lambda rows, whole: legacy_gini(
        rows.drop_nulls("bad")["s"].fill_null(99), rows["bad"].drop_nulls()
    ),
    "missing rows ranked: missing labels": lambda rows, whole: legacy_gini(
        rows["s"].drop_nulls(), rows.drop_nulls("s")["bad"].fill_null(False)
    ),
    "given in percent": lambda rows, whole: 100 * legacy_gini(whole["s"], whole["bad"]),
    "unknown": lambda rows, whole: 0.0123,
}


@pytest.mark.parametrize("cause", MISTAKES)
def test_the_cause_of_a_mismatch_is_named(loans, cause):
    rows = loans.select("bad", s=pl.col("grade").to_physical().cast(pl.Int64))
    claimed = pl.DataFrame({"gini": [MISTAKES[cause](rows, rows.drop_nulls())]})
    ok, found = (
        gf.check(rows, "s", "bad", claimed=claimed, tolerance=1e-9).select("ok", "cause").row(0)
    )
    assert ok == (cause is None)
    assert found is None if ok else found.startswith(cause)


def test_claims_are_matched_by_segment_to_a_tolerance(loans):
    truth = gf.report(loans, "pd", "bad", by="product").select("product", pl.col("auc").round(3))
    claimed = pl.concat([truth.slice(1), pl.DataFrame({"product": ["boat"], "auc": [0.7]})])
    result = gf.check(loans, "pd", "bad", by="product", claimed=claimed.to_pandas(), tolerance=5e-4)
    assert result.select("product", "ok", "cause").rows() == [
        ("auto", False, "no figure claimed"),
        ("boat", False, "no such segment in the data"),
        *[(product, True, None) for product in ("card", "mortgage", "personal")],
    ]
    strict = gf.check(loans, "pd", "bad", by="product", claimed=truth, tolerance=1e-9)
    assert set(strict["cause"]) == {"rounded: raise the tolerance"}


@pytest.mark.parametrize(
    ("claimed", "words"),
    [
        ({"product": ["card"], "ar": [0.5]}, "column called gini or auc"),
        ({"Product": ["card"], "gini": [0.5]}, "did you mean 'Product'"),
        ({"product": ["card"] * 2, "gini": [0.5] * 2}, "several rows for one segment"),
        ({"product": ["card"], "gini": ["0.5"]}, "cast it to a number"),
    ],
)
def test_unusable_claims_are_refused(loans, claimed, words):
    with pytest.raises(gf.InputError, match=words):
        gf.check(loans, "pd", "bad", by="product", claimed=pl.DataFrame(claimed))


@pytest.mark.parametrize(
    "inputs",
    [
        {"score": ["a", "b"]},
        {"label": [0, 2]},
        {"weight": [1, -1]},
        {"weight": [1, float("inf")]},
        {"frequency": [1, 0.5]},
        {"higher": "up"},
    ],
)
def test_the_reference_refuses_bad_input(inputs):
    with pytest.raises(ValueError, match=next(iter(inputs))):
        gf.reference.gini(gf.reference.Sample(**{"score": [1, 2], "label": [0, 1], **inputs}))
