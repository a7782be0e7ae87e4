-- Synthetic loans: two years of two products, with a PD that stays right.
{{ config(materialized='table') }}

with draws as (
    -- The far digits of a sine stand in for random numbers, alike on every engine.
    select n, abs(sin(n * 1.1)) * 1e5 as first, abs(sin(n * 2.3)) * 1e5 as second
    from generate_series(0, 23999) as numbers(n)
),

scored as (
    select n, 0.01 + 0.3 * power(first - floor(first), 3) as pd, second - floor(second) as luck
    from draws
)

select
    cast(date '2024-01-01' + n % 24 * interval '1 month' as date) as month,
    case when n < 16000 then 'card' else 'personal' end as product,
    pd,
    luck < pd as bad
from scored
