"""Scores of any type as NumPy numbers in the same order, and back."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from math import ceil, isfinite

import numpy as np
import polars as pl

from gini_frame._core import rules
from gini_frame._core.arrays import Array
from gini_frame._core.edges import Edge, from_physical


@dataclass(frozen=True)
class Scale:
    dtype: pl.DataType
    levels: pl.Series | None = None
    """The values for which the numbers stand, where NumPy cannot hold them."""

    @classmethod
    def of(cls, score: pl.Series) -> tuple[Scale, Array]:
        """A missing score becomes any number: its row takes no part."""
        dtype, numbers = score.dtype, score.to_physical()
        if rules.is_text(dtype):
            levels = score.cast(pl.String).unique().drop_nulls().sort()
            codes = score.cast(pl.String).cast(pl.Enum(levels)).to_physical()
            return cls(dtype, levels), codes.fill_null(0).to_numpy()
        if numbers.dtype in (pl.Int128, pl.UInt128):
            numbers = numbers.cast(pl.Int64, strict=False)
            if numbers.null_count() > score.null_count():
                ranks = score.rank("dense").fill_null(1) - 1
                return cls(dtype, score.unique().drop_nulls().sort()), ranks.to_numpy()
        if numbers.dtype in (pl.Boolean, pl.Null, pl.Float16):
            numbers = numbers.cast(pl.Float32 if numbers.dtype == pl.Float16 else pl.UInt8)
        filled = numbers.fill_null(0) if numbers.has_nulls() else numbers
        # Polars would join the chunks too, but keep that memory after we are done with it.
        parts = [chunk.to_numpy() for chunk in filled.get_chunks()]
        return cls(dtype), parts[0] if len(parts) == 1 else np.concatenate(parts)

    def scores(self, numbers: pl.Series) -> pl.Series:
        if self.levels is not None:
            return self.levels.gather(numbers)
        if self._decimals:
            whole = numbers.cast(pl.Decimal(38, 0))
            return (whole * Decimal(1).scaleb(-self._decimals)).cast(self.dtype)
        return numbers if self.dtype == pl.Null else from_physical(numbers, self.dtype)

    def floats(self, numbers: Array) -> Array:
        if self.levels is not None:
            return self.levels.cast(pl.Float64).to_numpy()[numbers]
        return (
            numbers / 10.0**self._decimals if self._decimals else numbers.astype(float, copy=False)
        )

    def edges(self, edges: Sequence[Edge], like: Array) -> Array:
        """The least number that reaches each edge, but for edges that none of its type can."""
        if like.dtype.kind == "f":
            return np.array(edges, float)
        if self.levels is not None:
            edges = [bisect_left(self.levels, edge) for edge in edges]
        elif scale := self._decimals:
            edges = [ceil(Fraction(e) * 10**scale) if isfinite(e) else e for e in edges]
        limits = np.iinfo(like.dtype)
        return np.array([ceil(max(e, limits.min)) for e in edges if e <= limits.max], like.dtype)

    @property
    def _decimals(self) -> int:
        return getattr(self.dtype, "scale", 0)


def turned(numbers: Array, out: Array | None = None) -> Array:
    """In the opposite order, with no overflow. Turning twice restores them."""
    result: Array = (np.negative if numbers.dtype.kind == "f" else np.invert)(numbers, out=out)
    return result
