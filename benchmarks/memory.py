"""Peak memory above that of the loaded data, each contender in a process of its own. Linux only."""

import multiprocessing
import re
import tempfile
from pathlib import Path

import polars as pl

import gini_frame as gf
from benchmarks import contenders
from benchmarks.harness import WORKLOADS, database, header, loans, row

POLARS = ["report", ".gini.auc", "polars-ds", "polarbearings", "rank()"]
DUCKDB = ["gini_by", "gini_auc", "mid-rank"]


def resident_mb(field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def peak(path: Path, name: str) -> float:
    frame = pl.read_ipc(path.read_bytes())
    field = contenders.in_polars(frame) if name in POLARS else contenders.in_duckdb(database(frame))
    field["report"] = lambda: gf.report(frame, "s", "y", by="g")
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = resident_mb("VmRSS")
    field[name]()
    return resident_mb("VmHWM") - before


def main() -> None:
    header("MB", *POLARS, *DUCKDB)
    fresh = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with fresh, tempfile.TemporaryDirectory() as folder:
        for workload in ("whole", "monthly", "points", "balanced"):
            loans(**WORKLOADS[workload]).write_ipc(path := Path(folder) / "rows")
            row([workload, *(fresh.apply(peak, (path, name)) for name in POLARS + DUCKDB)])
