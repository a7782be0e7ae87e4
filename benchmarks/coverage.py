"""How often the default 95% interval holds the true AUC, with 500 negatives. Seeded."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import norm

import gini_frame as gf
from benchmarks.harness import header, row

DRAWS, NEGATIVES = 10_000, 500
POSITIVES = (2, 5, 10, 20, 50, 100, 300)
REAL_LOANS = Path(__file__).parents[2] / "shared" / "data" / "lending_club_2007_2011.parquet"

random = np.random.default_rng(2027)
Draw = Callable[[tuple[int, int]], np.ndarray]
Shape = tuple[Draw, Draw, float]
"""How to draw positives and negatives, and the true AUC."""


def binormal(auc: float, spread: float = 1) -> Shape:
    shift = norm.ppf(auc) * np.hypot(1, spread)
    return (
        (lambda size: random.normal(shift, spread, size)),
        (lambda size: random.normal(size=size)),
        auc,
    )


def resampled(positives: np.ndarray, negatives: np.ndarray) -> Shape:
    sample = gf.reference.Sample(
        [*positives, *negatives], [1] * len(positives) + [0] * len(negatives)
    )
    return (
        lambda size: random.choice(positives, size),
        lambda size: random.choice(negatives, size),
        float(gf.reference.auc(sample)),
    )


def shapes() -> dict[str, Shape]:
    found = {f"binormal, AUC {auc}": binormal(auc) for auc in (0.65, 0.8, 0.92)}
    edges = norm.ppf(np.arange(1, 7) / 7)
    found["seven grades"] = resampled(
        *(np.digitize(draw((1, 20_000))[0], edges) for draw in binormal(0.75)[:2])
    )
    found["positives 1.5 times as spread"] = binormal(0.8, spread=1.5)
    if not REAL_LOANS.exists():
        print(f"Without ../shared/data/{REAL_LOANS.name}, the real loans are left out.\n")
        return found
    loans = pl.read_parquet(REAL_LOANS)
    for score in ("grade", "int_rate", "pd_challenger"):
        rows = loans.select(pl.col(score).rank("dense"), "default").drop_nulls()
        found[f"real loans, {score}"] = resampled(
            *(rows.filter(default=y)[score].to_numpy() for y in (1, 0))
        )
    return found


def coverage(shape: Shape, positives: int) -> float:
    draw_positives, draw_negatives, truth = shape
    scores = np.hstack([draw_positives((DRAWS, positives)), draw_negatives((DRAWS, NEGATIVES))])
    draw, position = np.indices(scores.shape)
    frame = pl.DataFrame(
        {"draw": draw.ravel(), "s": scores.ravel(), "y": position.ravel() < positives}
    )
    found = gf.report(frame, "s", "y", by="draw")
    assert (found["gini_lower"] < found["gini_upper"]).all()
    return ((found["auc_lower"] <= truth) & (truth <= found["auc_upper"])).mean()


def main() -> None:
    found = shapes()
    header("% covered, by positives", *map(str, POSITIVES))
    for name, shape in found.items():
        row([name, *(f"{100 * coverage(shape, positives):.1f}" for positives in POSITIVES)])
