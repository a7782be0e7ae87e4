"""Threads, and arithmetic on arrays that hold one run of values after another.

Run i of such an array is `values[starts[i]:starts[i + 1]]`. BLAS (`@`, `dot`) stays out of this
package: its threads spin against ours.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import current_thread
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Task = TypeVar("Task")
Result = TypeVar("Result")

CHUNK = 1 << 18
"""Few enough rows to stay in cache, and enough that threads seldom wait for Python's lock."""
LONG_SORT = 1 << 20
_WORKER = "gini_frame"


class lazy(Generic[Result]):
    """`cached_property` without its lock, which before Python 3.12 makes all threads take turns."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type) -> Result:
        value = vars(instance)[self.compute.__name__] = self.compute(instance)
        return value


def in_parallel(work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
    """On as many threads as Polars has. A segment without pairs divides by zero, and is null."""

    def quietly(task: Task) -> Result:
        with np.errstate(all="ignore"):
            return work(task)

    if len(tasks) < 2 or pl.thread_pool_size() < 2:
        return list(map(quietly, tasks))
    # glibc hands freed memory back to the system until a large block has been freed (mallopt(3),
    # M_MMAP_THRESHOLD). Without this one, every task pays page faults for its temporary arrays.
    np.empty(30 << 20, np.uint8)
    with ThreadPoolExecutor(pl.thread_pool_size(), _WORKER) as pool:
        return list(pool.map(quietly, tasks))


def chunks(rows: int, size: int = CHUNK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, max(rows, 1), size)]


def starts_of(sizes: Array) -> Array:
    starts = np.zeros(len(sizes) + 1, np.intp)
    np.cumsum(sizes, out=starts[1:])
    return starts


def reduce_runs(values: Array, starts: Array, how: np.ufunc = np.add) -> Array:
    """Each run's sum, or other reduction, and 0 for an empty run."""
    has_rows = starts[1:] > starts[:-1]
    result = np.zeros(len(has_rows))
    result[has_rows] = how.reduceat(values, starts[:-1][has_rows])
    return result


def sort(values: Array) -> None:
    """In place. While the other threads are idle, a long array is parted for them to share."""
    parts = [values]
    if not current_thread().name.startswith(_WORKER):
        while len(parts) < pl.thread_pool_size() and len(parts[0]) >= LONG_SORT:
            in_parallel(lambda part: part.partition(len(part) // 2), parts)
            parts = [half for part in parts for half in np.split(part, [len(part) // 2])]
    in_parallel(np.ndarray.sort, parts)


def stable_order(codes: Array) -> Array:
    """NumPy sorts up to 16 bits by radix. Wider codes sort fastest with their row packed in."""
    if codes.itemsize <= 2:
        return codes.argsort(kind="stable")
    packed = codes.astype(np.int64) << 32 | np.arange(len(codes))
    sort(packed)
    return packed & 0xFFFFFFFF


def narrow(limit: int) -> np.dtype[Any]:
    """The smallest type for codes below `limit`."""
    return np.min_scalar_type(max(limit - 1, 0))


def changes(values: Array, starts: Array) -> Array:
    """Where each block of equal values starts, within the runs, and then the end."""
    is_new = np.ones(len(values) + 1, bool)
    np.not_equal(values[1:], values[:-1], out=is_new[1:-1])
    is_new[starts] = True
    return np.flatnonzero(is_new)
