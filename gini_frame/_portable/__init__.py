"""`to_sql`: one plain query, for an engine that we cannot reach."""
