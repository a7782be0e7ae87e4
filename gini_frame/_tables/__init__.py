"""The table functions. Each asks an engine for sums, a ladder or placements, over one `Layout`."""
