"""The DuckDB macros. This file lets the folder ship in the wheel as `gini_frame.sql`."""
