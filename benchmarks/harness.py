"""Synthetic workloads, and a fair race."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import duckdb
import numpy as np
import polars as pl

import gini_frame as gf

Contender = Callable[[], Any]
MILLION = 1_000_000

WORKLOADS: dict[str, dict[str, Any]] = {
    "whole": {"groups": 1},
    "monthly": {},
    "points": {"points": True},
    "balanced": {"rate": 0.5},
    "segments": {"groups": 2000},
    "tiny groups": {"rows": 2 * MILLION, "groups": 20_000, "rate": 0.1},
    "small": {"rows": 100_000},
}


def loans(
    rows: int = 10 * MILLION, groups: int = 36, rate: float = 0.05, points: bool = False
) -> pl.DataFrame:
    """Group g, score s and label y, in random order. Points are about 550 integers."""
    random = np.random.default_rng(2027)
    label = random.random(rows) < rate
    risk = random.normal(size=rows) + label
    return pl.DataFrame(
        {
            "g": random.integers(groups, size=rows, dtype=np.int32),
            "s": (600 + 55 * risk).astype(np.int32) if points else 1 / (1 + np.exp(3 - risk)),
            "y": label.astype(np.int8),
        }
    )


def uniform(rows: int, seed: int = 0) -> pl.Series:
    return pl.Series(np.random.default_rng(seed).random(rows))


def database(frame: pl.DataFrame) -> duckdb.DuckDBPyConnection:
    """A connection with the macros, and `frame` as the table t."""
    con = duckdb.connect()
    con.execute("SET enable_progress_bar = false")
    gf.install(con)
    columns = ", ".join(
        f"{name}::ENUM{tuple(dtype.categories)} AS {name}" if isinstance(dtype, pl.Enum) else name
        for name, dtype in frame.schema.items()
    )
    con.register("incoming", frame)
    con.execute(f"CREATE TABLE t AS SELECT {columns} FROM incoming")
    con.unregister("incoming")
    return con


def race(
    contenders: Mapping[str, Contender], rounds: int = 3, agree: bool = False
) -> dict[str, float]:
    """Each contender's best time in ms, taking turns. With `agree`, each gives AUCs by group."""
    best = dict.fromkeys(contenders, float("inf"))
    answers = {}
    for _ in range(rounds):
        for name, contender in contenders.items():
            start = time.perf_counter()
            answers[name] = contender()
            best[name] = min(best[name], 1000 * (time.perf_counter() - start))
    if agree:
        first, *others = ((name, _aucs(answer)) for name, answer in answers.items())
        for name, aucs in others:
            # Some peers give 0.5 or NaN for a group without both classes.
            defined = ~np.isnan(first[1])
            np.testing.assert_allclose(aucs[defined], first[1][defined], atol=1e-7, err_msg=name)
    return best


def _aucs(answer: Any) -> np.ndarray:
    if not isinstance(answer, pl.DataFrame):
        answer = pl.DataFrame(answer, {"g": None, "auc": pl.Float64}, orient="row", strict=False)
    return (
        (answer.sort("g") if "g" in answer.columns else answer)["auc"].cast(pl.Float64).to_numpy()
    )


def header(*titles: str) -> None:
    row(titles)
    print("|---" * len(titles) + "|")


def row(cells: Iterable[Any]) -> None:
    def text(cell: Any) -> str:
        if isinstance(cell, float):
            return f"{cell:,.0f}" if cell >= 20 else f"{cell:.1f}"
        return "" if cell is None else str(cell)

    print("| " + " | ".join(map(text, cells)) + " |", flush=True)


def ratio(one: float, other: float) -> str:
    return f"{one / other:.2f}x"
