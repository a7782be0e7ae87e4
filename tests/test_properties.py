"""The engines against the reference, outside judges, and the laws that any ranking obeys."""

import numpy as np
import polars as pl
import pytest
from doors import FIGURES, assert_close, sample_of
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats
from sklearn.metrics import roc_auc_score

from gini_frame import reference

NAN, INF = float("nan"), float("inf")
SCHEMA = {
    "group": pl.Int64,
    "score": pl.Float64,
    "other": pl.Int64,
    "label": pl.Int64,
    "loss": pl.Float64,
    "w": pl.Float64,
    "f": pl.Int64,
}
ROW = st.tuples(
    st.integers(0, 2),
    st.sampled_from([None, NAN, -INF, -0.0, 0.0, 1.0, 2.0, INF]) | st.floats(-9, 9, width=32),
    st.sampled_from([1, 2, 3, 4, 10**6, -(10**6), None]),
    st.sampled_from([0, 1, 0, 1, None]),
    st.sampled_from([0.0, 0.0, 0.1, 2.5, 700.0, -3.0, None]),
    st.sampled_from([1.0, 0.3, 0.7, 3.0, 12.5, 0.0, None, NAN]),
    st.sampled_from([1, 2, 3, 7, 0, None]),
)
FRAMES = st.lists(ROW, min_size=20, max_size=70).map(
    lambda rows: pl.DataFrame(rows, SCHEMA, orient="row")
)
WEIGHTINGS = [{}, {"weight": "w"}, {"frequency": "f"}, {"weight": "w", "frequency": "f"}]
HIGHER = st.sampled_from(["riskier", "safer"])
OPTIONS = st.builds(lambda o, higher: {**o, "higher": higher}, st.sampled_from(WEIGHTINGS), HIGHER)


def many_groups(seed=0, rows=900):
    """A frame like those of FRAMES with all their groups at once, for the engines slow to start."""
    random = np.random.default_rng(seed)

    def pick(*values):
        return [values[index] for index in random.integers(len(values), size=rows)]

    columns = {
        "group": (random.random(rows) ** 3 * 90).astype(int),
        "score": pick(None, NAN, -INF, -0.0, 0.0, INF, *random.normal(size=9)),
        "other": pick(1, 2, 3, 4, 1, 2, 3, 4, 10**6, None),
        "label": pick(0, 0, 0, 1, 1, None),
        "loss": pick(0.0, 0.0, 0.1, 2.5, 700.0, -3.0, None),
        "w": pick(1.0, 0.1, 0.7, 3.0, 250.0, 0.0, None, NAN),
        "f": pick(1, 2, 3, 7, 0, None),
    }
    return pl.DataFrame(columns, SCHEMA)


def hold_to(found, frame, expect, tolerance=1e-7):
    groups = frame.sort("group").partition_by("group")
    for row, group in zip(found.to_dicts(), groups, strict=True):
        expected = expect(group)
        expected = expected if isinstance(expected, dict) else {"value": expected}
        # Where one weight dwarfs the rest of its class, the error keeps about seven digits.
        assert_close(row, expected, tolerance)
        assert_close(
            row,
            {name: value for name, value in expected.items() if not isinstance(value, float)},
            1e-12,
        )


@pytest.mark.parametrize("higher", ["riskier", "safer"])
@pytest.mark.parametrize("weighting", WEIGHTINGS, ids=lambda weighting: "-".join(weighting))
def test_every_door_matches_the_reference(door, weighting, higher):
    frame, options = many_groups(), {**weighting, "higher": higher}
    found = door.figures(frame, by=["group"], **options)
    assert set(FIGURES) <= set(found.columns)

    def expect(group):
        sample = sample_of(group, **options)
        figures = {**reference.summary(sample), "ks": reference.ks(sample)}
        return {name: value for name, value in figures.items() if name in found.columns}

    hold_to(found, frame, expect)


@pytest.mark.parametrize("higher", ["riskier", "safer"])
def test_distinct_scores_match_the_reference(door, higher):
    """Scores that seldom repeat take another route through gini_by."""
    frame = many_groups().with_columns(pl.col("score") + pl.int_range(pl.len()) % 400)
    found = door.figures(frame, by=["group"], higher=higher)

    def expect(group):
        sample = sample_of(group, higher=higher)
        figures = {**reference.summary(sample), "ks": reference.ks(sample)}
        return {name: value for name, value in figures.items() if name in found.columns}

    hold_to(found, frame, expect)


STATISTICS = {
    "u": ((), {}, reference.u),
    "auc": ((), {}, reference.auc),
    "gini": ((), {}, reference.gini),
    "pairs": ((), {}, lambda sample: reference.count_pairs(sample)._asdict()),
    "summary": ((), {"level": 0.8}, reference.summary),
    "summary-delong": ((), {"interval": "delong"}, reference.summary),
    "drop_test": ((0.25,), {}, reference.drop_test),
    "u_test": ((), {}, reference.u_test),
    "ks": ((), {}, reference.ks),
    "capture": ((0.3,), {}, reference.capture),
    "capture-all": ((1,), {}, reference.capture),
    "partial_auc": ((0.25,), {}, reference.partial_auc),
    "partial_auc-raw": ((1,), {"standardize": False}, reference.partial_auc),
    "normalized": ((), {}, reference.normalized),
}


def hold_statistic(aggregator, name, frame, score, options):
    arguments, own, truth = STATISTICS[name]
    statistic, label = name.partition("-")[0], "loss" if name == "normalized" else "label"
    if statistic == "u_test":
        options = {key: value for key, value in options.items() if key != "weight"}
    found = aggregator(statistic, frame, score, label, *arguments, by=["group"], **own, **options)

    def expect(group):
        return truth(sample_of(group, score, label, **options), *arguments, **own)

    if statistic == "drop_test" and "weight" in options:
        # Its z divides by the error, which a dominant weight leaves 1.1e-7 off in DuckDB.
        hold_to(found, frame, expect, 2e-7)
    else:
        hold_to(found, frame, expect)


@pytest.mark.parametrize("name", STATISTICS)
def test_statistic_on_many_groups(aggregator, name):
    for score, options in [
        ("score", {}),
        ("other", {"higher": "safer"}),
        ("other", {"frequency": "f"}),
        ("score", {"higher": "safer", "weight": "w", "frequency": "f"}),
    ]:
        hold_statistic(aggregator, name, many_groups(1, 400), score, options)


@pytest.mark.parametrize("name", STATISTICS)
@settings(max_examples=4)
@given(frame=FRAMES, score=st.sampled_from(["score", "other"]), options=OPTIONS)
def test_statistic_on_any_rows(aggregator, name, frame, score, options):
    hold_statistic(aggregator, name, frame, score, options)


KINDS = {
    "grades": pl.col("level") / 7,
    "points": pl.col("level") - 3,
    "large-and-small": pl.col("level") * 4000,
    "distinct-integers": pl.col("level") * 4000 + pl.col("jitter"),
    "decimal": pl.col("level").cast(pl.Decimal(30, 20)),
    "date": pl.col("level").cast(pl.Date),
    "enum": pl.col("level").cast(pl.String).cast(pl.Enum(list("9876543210"))),
    "boolean": pl.col("level") > 4,
}


@pytest.mark.parametrize("kind", KINDS)
def test_thousands_of_rows_with_few_values(aggregator, kind):
    """From a thousand rows the macros count scores that repeat, and either class may be rarer."""
    random, rows = np.random.default_rng(3), 7000
    group = random.choice(3, rows, p=[0.49, 0.49, 0.02])
    label = random.random(rows) < np.array([0.1, 0.65, 0.5])[group]
    frame = pl.DataFrame(
        {
            "group": group,
            "level": random.integers(9, size=rows) + label,
            "jitter": random.integers(3000, size=rows),
            "label": label,
            "loss": label * random.integers(1, 4, size=rows),
        }
    ).with_columns(score=KINDS[kind])
    for name in ("summary", "u_test", "capture", "normalized"):
        hold_statistic(aggregator, name, frame, "score", {"higher": "safer"})


@given(frame=FRAMES | st.just(many_groups(rows=400)), options=OPTIONS, other_higher=HIGHER)
def test_compare_matches_the_reference(aggregator, frame, options, other_higher):
    arguments = ("compare", frame, "score", "label", "other")
    found = aggregator(*arguments, by=["group"], other_higher=other_higher, level=0.9, **options)

    def expect(group):
        other = sample_of(group, "other", **{**options, "higher": other_higher})
        return reference.compare(sample_of(group, **options), other, level=0.9)

    hold_to(found, frame, expect)


@settings(max_examples=100)
@given(frame=FRAMES, options=OPTIONS)
def test_the_four_routes_agree_exactly(frame, options):
    sample = sample_of(frame, **options)
    assert {route(sample) for route in reference.ROUTES} == {reference.gini(sample)}
    assert reference.pairs(sample) == reference.count_pairs(sample)
    assert reference.normalized(sample) == reference.gini(sample)


def gini_of(aggregator, frame, **options):
    return aggregator("gini", frame, "score", "label", by=["group"], **options)


@given(frame=FRAMES, options=OPTIONS, seed=st.integers(0, 99))
def test_row_order_changes_nothing(aggregator, frame, options, seed):
    shuffled = frame.sample(fraction=1, shuffle=True, seed=seed)
    assert_frame_equal(
        *(gini_of(aggregator, f, **options) for f in (frame, shuffled)), abs_tol=1e-12
    )


@given(frame=FRAMES, options=OPTIONS)
def test_a_strictly_increasing_transform_changes_nothing(aggregator, frame, options):
    ranks = frame.with_columns(pl.col("score").fill_nan(None).rank("dense").cast(pl.Int64) ** 3)
    assert_frame_equal(*(gini_of(aggregator, f, **options) for f in (frame, ranks)), abs_tol=1e-12)


@given(frame=FRAMES, weighting=st.sampled_from(WEIGHTINGS))
def test_reversing_the_direction_negates_gini(aggregator, frame, weighting):
    safer = gini_of(aggregator, frame, higher="safer", **weighting).with_columns(-pl.col("value"))
    assert_frame_equal(gini_of(aggregator, frame, **weighting), safer, abs_tol=1e-12)


@given(frame=FRAMES)
def test_frequency_equals_repeated_rows(aggregator, frame):
    frame = frame.filter(pl.col("f") > 0)
    repeated = frame[[row for row, count in enumerate(frame["f"]) for _ in range(count)]]
    assert_frame_equal(
        aggregator.figures(frame, weight="w", frequency="f"),
        aggregator.figures(repeated, weight="w"),
    )


@given(frame=FRAMES, scale=st.sampled_from([1e-90, 0.3, 1e90]))
def test_rescaling_weights_changes_no_ratio_and_no_error(aggregator, frame, scale):
    frames = (frame, frame.with_columns(pl.col("w") * scale))
    assert_frame_equal(*(aggregator.figures(f, weight="w").drop("u") for f in frames))


@pytest.mark.parametrize("decimals", [1, 9])
def test_scikit_learn_and_scipy_agree(aggregator, decimals):
    random = np.random.default_rng(decimals)
    label, weight = random.random(3000) < 0.2, random.lognormal(size=3000)
    score = (random.normal(size=3000) + 0.9 * label).round(decimals)
    frame = pl.DataFrame({"score": score, "label": label, "w": weight})

    def ours(statistic, *arguments, **options):
        return aggregator(statistic, frame, "score", "label", *arguments, **options)

    def close(value):
        return pytest.approx(value, rel=1e-10, abs=0)

    assert ours("auc").item() == close(roc_auc_score(label, score))
    assert ours("auc", weight="w").item() == close(
        roc_auc_score(label, score, sample_weight=weight)
    )
    partial = roc_auc_score(label, score, max_fpr=0.15, sample_weight=weight)
    assert ours("partial_auc", 0.15, weight="w").item() == close(partial)
    assert ours("ks").item() == close(stats.ks_2samp(score[label], score[~label]).statistic)
    judge = stats.mannwhitneyu(score[label], score[~label], method="asymptotic")
    assert ours("u_test").select("u", "p_value").row(0) == close(tuple(judge))
