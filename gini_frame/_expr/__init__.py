"""Native Polars expressions: cases -> placements -> sums -> measures and uncertainty."""
