-- gini_frame: the population stability index. docs/monitoring-methods.md has the formulas.

-- Drift needs no order, so text will do.
CREATE OR REPLACE MACRO _gini_feature(x) AS
    CASE WHEN typeof(x) = 'VARCHAR' THEN x ELSE _gini_score(x) END;

-- Values can be compared if they are of one kind.
CREATE OR REPLACE MACRO _gini_kind(x) AS CASE
    WHEN _gini_is_number(x) THEN 'a number'
    WHEN typeof(x) IN ('DATE', 'TIMESTAMP') OR typeof(x) LIKE 'TIMESTAMP\_%' ESCAPE '\'
        THEN 'a date'
    WHEN typeof(x) = 'VARCHAR' OR typeof(x) LIKE 'ENUM%' THEN 'a name'
    ELSE typeof(x)
END;

-- Whether scores are cut at edges. If not, each value is a band: names have an order only as
-- grades that both tables share.
CREATE OR REPLACE MACRO _gini_is_cut(x, other, bins) AS bins IS NOT NULL
    AND (_gini_kind(x) <> 'a name' OR (typeof(x) = typeof(other) AND typeof(x) <> 'VARCHAR'));

-- A score, to be held against scores like `other`. A FLOAT's 0.1 is not a DOUBLE's, so a DOUBLE
-- that meets one is rounded to it.
CREATE OR REPLACE MACRO _gini_comparable(x, other) AS CASE
    WHEN typeof(x) = 'DOUBLE' AND typeof(other) = 'FLOAT'
        THEN coalesce(cast_to_type(try_cast(x AS FLOAT), x), x)
    ELSE x
END;

CREATE OR REPLACE MACRO _gini_divergence(p, q) AS (p - q) * ln(p / q);

-- An empty band counts as half a case of n, or as the `other` side's share if that is less.
CREATE OR REPLACE MACRO _gini_not_empty(share, n, other) AS
    CASE WHEN share = 0 THEN least(0.5 / n, other) ELSE share END;

-- A share of n cases in one of `bands` bands, with half a case added to each.
CREATE OR REPLACE MACRO _gini_smoothed(share, n, bands) AS (n * share + 0.5) / (n + bands / 2e0);

CREATE OR REPLACE MACRO gini_psi(
    source, score, baseline, segments := [], bins := 10, weight := NULL, frequency := NULL
) AS TABLE
WITH _now AS NOT MATERIALIZED (
    FROM _gini_rows(source, _gini_feature(score), false, segments, weight, frequency)
),
_then AS NOT MATERIALIZED (
    FROM _gini_rows(baseline, _gini_feature(score), false, segments, weight, frequency)
),
-- No rows are read here: only the types matter.
_types AS MATERIALIZED (
    FROM (SELECT (SELECT risk FROM _now LIMIT 0) AS now, (SELECT risk FROM _then LIMIT 0) AS past)
    WHERE CASE WHEN _gini_kind(now) = _gini_kind(past) THEN true ELSE error(format(
        'the score is {:.40} in the source but {:.40} in the baseline; cast both to one type',
        typeof(now), typeof(past)))
    END
),
_both AS NOT MATERIALIZED (
    SELECT true AS is_now, _now.* REPLACE (_gini_comparable(risk, past) AS risk) FROM _now, _types
    UNION ALL
    SELECT false, _then.* REPLACE (_gini_comparable(risk, now) AS risk) FROM _then, _types
),
_whole_baseline AS NOT MATERIALIZED (
    SELECT _both.* REPLACE (0 AS segment) FROM _both, _types
    WHERE NOT is_now AND _gini_is_cut(now, past, bins)
),
-- The lowest score of each band but the lowest, ascending, and the plan of a search among them.
_edges AS MATERIALIZED (
    SELECT
        list(min_score ORDER BY band DESC)[2:] AS edges,
        list_prepend(0, list_reverse(_gini_strides(greatest(count(*) - 1, 1)))) AS plan
    FROM _gini_band_sums('_whole_baseline', _gini_bins(bins), true)
),
_cells AS (
    SELECT
        segment,
        CASE WHEN NOT _gini_is_cut(now, past, bins) THEN risk END AS value,
        CASE WHEN risk IS NOT NULL THEN _gini_count_upto(edges, plan, risk) END AS band,
        sum(if(is_now, row_frequency, 0)) AS cases,
        sum(if(is_now, mass, 0)) AS mass_now,
        sum(if(is_now, mass * row_weight, 0)) AS square_now,
        sum(if(is_now, 0, mass)) AS mass_then,
        sum(if(is_now, 0, mass * row_weight)) AS square_then
    FROM (SELECT *, row_frequency * row_weight AS mass FROM _both), _edges, _types
    WHERE mass > 0
    GROUP BY segment, value, band
),
-- p and q are a band's shares, now and in the baseline; n and n0 are the effective sizes.
_shares AS (
    SELECT
        segment, cases, band IS NULL AS is_missing,
        count(*) OVER whole AS bands,
        _gini_ratio(mass_now, sum(mass_now) OVER whole) AS p,
        _gini_ratio(mass_then, sum(mass_then) OVER whole) AS q,
        _gini_effective_size(sum(mass_now) OVER whole, sum(square_now) OVER whole) AS n,
        _gini_effective_size(sum(mass_then) OVER whole, sum(square_then) OVER whole) AS n0
    FROM _cells
    WINDOW whole AS (PARTITION BY segment)
),
_segments AS (
    SELECT
        segment, _gini_count(sum(cases)) AS cases, sum(if(is_missing, p, 0)) AS missing_share,
        sum(_gini_divergence(_gini_not_empty(p, n, q), _gini_not_empty(q, n0, p))) AS psi,
        any_value(1 / n + 1 / n0) AS noise,
        sum(_gini_divergence(_gini_smoothed(p, n, bands), _gini_smoothed(q, n0, bands))) / noise
            AS chi_square,
        count(*) - 1 AS freedom
    FROM _shares
    WHERE n > 0
    GROUP BY segment
)
SELECT COLUMNS(lambda _column: _column <> 'gini_frame key')
FROM (
    SELECT
        unnest(segment), cases, missing_share, psi,
        noise * _gini_chi_square_limit(freedom) AS noise_floor,
        _gini_chi_square_tail(chi_square, freedom) AS p_value
    FROM _segments
    WHERE _gini_check_segments(
        segments, ['cases', 'missing_share', 'psi', 'noise_floor', 'p_value'])
    ORDER BY segment ASC NULLS LAST
);
COMMENT ON MACRO TABLE gini_psi IS
    'Population stability index of each segment against a baseline table, with its p-value.';
