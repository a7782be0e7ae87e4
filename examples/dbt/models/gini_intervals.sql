-- On DuckDB, install() has made every macro available.
{{ config(enabled=target.type == 'duckdb') }}

select product, unnest(gini_summary(pd, bad)) from {{ ref('loans') }} group by product
