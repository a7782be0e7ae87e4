"""Polars: cases -> placements -> statistics and inference -> functions -> the namespace."""
