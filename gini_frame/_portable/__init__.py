"""One plain query for any engine: Jinja templates that `to_sql` and the dbt package share."""
