select * from {{ ref('loans') }} where month < date '2025-01-01'
