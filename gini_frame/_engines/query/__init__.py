"""What DuckDB, Spark and Ibis share: one set of Narwhals queries."""
