"""Rows in memory, counted by NumPy on threads.

`cells` numbers the finest segments, `scale` makes scores sortable, `split` parts the rows by cell
and class, and `batch` sorts and searches them. `sums`, `ladder` and `placements` reduce a batch.
"""

from gini_frame._engines.memory.source import MemorySource

__all__ = ["MemorySource"]
