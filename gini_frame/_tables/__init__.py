"""Table functions for every engine.

`table` opens the caller's data; `counting` has its engine reduce the rows to sums per segment;
and all that follows from those is written once, in Polars.
"""
