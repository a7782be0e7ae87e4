"""`report` on Spark beside MLlib's evaluator, and how one huge segment spreads over tasks."""

import json
import multiprocessing
import os
import tempfile
from collections import defaultdict
from pathlib import Path

from polars.testing import assert_frame_equal
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import SparkSession

import gini_frame as gf
from benchmarks.harness import header, loans, race, row


def run(master: str, folder: Path, with_mllib: bool) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    events = Path(tempfile.mkdtemp(dir=folder))
    settings = {
        "spark.driver.memory": "8g",
        "spark.executor.memory": "4g",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "ERROR",
        "spark.eventLog.enabled": "true",
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.eventLog.dir": events.as_uri(),
    }
    frame = loans()
    frame.write_parquet(folder / "loans.parquet", row_group_size=500_000)
    spark = SparkSession.builder.master(master).config(map=settings).getOrCreate()
    table = spark.read.parquet(str(folder / "loans.parquet"))

    def report(by: list[str]) -> None:
        spark.sparkContext.setJobGroup("monthly" if by else "whole", "")
        # On two cores Spark merges the ranges into a few tasks. Smaller tasks show the spread.
        spark.conf.set("spark.sql.adaptive.advisoryPartitionSizeInBytes", "64m" if by else "4m")
        found = gf.report(table, "s", "y", by=by)
        spark.sparkContext.setJobGroup("other", "")
        answers[tuple(by)] = found

    answers: dict[tuple[str, ...], object] = {}
    field = {"monthly": lambda: report(["g"]), "whole": lambda: report([])}
    if with_mllib:
        evaluator = BinaryClassificationEvaluator(rawPredictionCol="s", labelCol="y")
        field["MLlib"] = lambda: evaluator.evaluate(table)
    times = race(field, rounds=1)
    spark.stop()
    for by, found in answers.items():
        assert_frame_equal(found, gf.report(frame, "s", "y", by=by), rel_tol=1e-9)
    header(f"ms, `{master}`", *times)
    row(["10M rows", *times.values()])
    print()
    shuffles(next(events.glob("[!.]*")))


def shuffles(log: Path) -> None:
    """The stages of the one-segment report that read or write a large shuffle."""
    stages, tasks = set(), defaultdict(list)
    for event in map(json.loads, log.read_text().splitlines()):
        if event.get("Properties", {}).get("spark.jobGroup.id") == "whole":
            stages.update(event.get("Stage IDs", []))
        if event["Event"] == "SparkListenerTaskEnd" and event["Stage ID"] in stages:
            metrics = event["Task Metrics"]
            read = metrics["Shuffle Read Metrics"]["Total Records Read"]
            written = metrics["Shuffle Write Metrics"]["Shuffle Bytes Written"]
            tasks[event["Stage ID"]].append((read, written, event["Task Info"]["Executor ID"]))
    header(
        "one segment: stage", "tasks", "executors", "rows read", "most in one task", "MB written"
    )
    for stage, figures in tasks.items():
        read, written, executors = zip(*figures, strict=True)
        if sum(read) > 1e6 or sum(written) > 1e7:
            row(
                [
                    stage,
                    len(read),
                    len(set(executors)),
                    f"{sum(read):,}",
                    f"{max(read):,}",
                    sum(written) / 1e6,
                ]
            )
    print()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for master in ("local[2]", "local-cluster[2,1,4096]"):
            # A process each, because a JVM keeps its first master's settings.
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                pool.apply(run, (master, Path(folder), master == "local[2]"))
