-- gini_frame: the decile table.

-- Each segment's bands, numbered from the riskiest, with their counts and masses. A block of ties
-- goes whole to the band that holds its middle. Where a segment has no more distinct scores than
-- `bins`, or `bins` is NULL, each has a band of its own.
CREATE OR REPLACE MACRO _gini_band_sums(all_rows, bins, is_riskier) AS TABLE
WITH _route AS MATERIALIZED (FROM _gini_route(all_rows)),
_tally AS MATERIALIZED (FROM _gini_tally(all_rows, (SELECT by_tally FROM _route))),
_totals AS MATERIALIZED (FROM _gini_totals('_tally')),
_sizes AS (SELECT id, segment, positive_mass + negative_mass AS size FROM _totals),
-- `nth` counts the distinct scores from the lowest up. `middle` is a share of the mass, likewise.
_blocks AS (
    SELECT
        id, threshold AS risk, positives, negatives, positive_mass, negative_mass,
        row_number() OVER upwards AS nth,
        (sum(positive_mass + negative_mass) OVER upwards - (positive_mass + negative_mass) / 2)
            / size AS middle,
        (positive_mass + negative_mass) / size AS share
    FROM _tally JOIN _sizes ON _tally.segment IS NOT DISTINCT FROM _sizes.segment
    WHERE threshold IS NOT NULL AND positive_mass + negative_mass > 0
    WINDOW upwards AS (PARTITION BY id ORDER BY threshold ASC ROWS UNBOUNDED PRECEDING)
    UNION ALL
    SELECT
        id, risk, class::DOUBLE, (NOT class)::DOUBLE, class::DOUBLE, (NOT class)::DOUBLE, nth,
        (lower / size + share_not_higher) / 2, 1 / size
    FROM (
        SELECT
            id, risk, class, dense_rank() OVER by_score AS nth,
            rank() OVER by_score - 1 AS lower, cume_dist() OVER by_score AS share_not_higher
        FROM query_table(all_rows) AS _case
        JOIN (FROM _sizes WHERE NOT (SELECT by_tally FROM _route)) AS _ranked
            ON _case.segment IS NOT DISTINCT FROM _ranked.segment
        WHERE class IS NOT NULL
        WINDOW by_score AS (PARTITION BY id ORDER BY risk ASC)
    ) JOIN _sizes USING (id)
),
-- The first few scores stay apart until it is known whether there are more. A middle that lies on
-- an edge must fall the same way however the sums were rounded.
_pieces AS (
    SELECT
        id,
        greatest(floor(if(is_riskier, 1 - middle, middle) * bins - 1e-9), 0) AS slice,
        least(nth, bins + 1) AS piece,
        min(risk) AS min_score, max(risk) AS max_score,
        sum(COLUMNS(['positives', 'negatives', 'positive_mass', 'negative_mass'])),
        sum(CASE WHEN _gini_is_number(risk)
            THEN try_cast(risk AS DOUBLE) * share END) AS score_sum
    FROM _blocks
    GROUP BY id, slice, piece
),
_bands AS (
    SELECT
        id, min(min_score) AS min_score, max(max_score) AS max_score,
        sum(COLUMNS(['positives', 'negatives', 'positive_mass', 'negative_mass', 'score_sum']))
    FROM (SELECT *, max(piece) OVER (PARTITION BY id) > bins AS is_cut FROM _pieces)
    GROUP BY id, if(is_cut, slice, piece)
)
SELECT
    id, segment,
    if(is_riskier, row_number() OVER (segment_of ORDER BY min_score DESC),
        row_number() OVER (segment_of ORDER BY min_score ASC)) AS band,
    _bands.* EXCLUDE (id)
FROM _bands JOIN _sizes USING (id)
WINDOW segment_of AS (PARTITION BY id)
QUALIFY _gini_check_steady(
    abs(sum(positive_mass + negative_mass) OVER segment_of - size) < 1e-9 * size);

CREATE OR REPLACE MACRO gini_bands(
    source, score, label, segments := [], bins := 10,
    higher := 'riskier', weight := NULL, frequency := NULL
) AS TABLE
WITH _rows AS NOT MATERIALIZED (
    FROM _gini_rows(source, _gini_score(score), _gini_label(label), segments, weight, frequency)
),
_running AS (
    SELECT
        *, positive_mass + negative_mass AS mass,
        sum(positive_mass) OVER so_far AS positive_upto,
        sum(negative_mass) OVER so_far AS negative_upto,
        sum(positive_mass) OVER whole AS positive_total,
        sum(negative_mass) OVER whole AS negative_total
    FROM _gini_band_sums('_rows', _gini_bins(bins), higher = 'riskier')
    WINDOW
        whole AS (PARTITION BY id),
        so_far AS (PARTITION BY id ORDER BY band ASC ROWS UNBOUNDED PRECEDING)
),
_rated AS (
    SELECT
        *,
        mass / (positive_total + negative_total) AS share,
        least((positive_upto + negative_upto) / (positive_total + negative_total), 1) AS population,
        _gini_clip(_gini_ratio(positive_upto, positive_total), 0, 1) AS capture,
        _gini_clip(_gini_ratio(negative_upto, negative_total), 0, 1) AS fpr
    FROM _running
)
SELECT COLUMNS(lambda _column: _column <> 'gini_frame key')
FROM (
    SELECT
        unnest(segment), band, min_score, max_score,
        positives::BIGINT AS positives, negatives::BIGINT AS negatives, share,
        positive_mass / mass AS positive_rate,
        _gini_ratio(positive_mass, positive_total) / share AS lift,
        population, capture, capture / population AS cumulative_lift,
        nullif(score_sum / share, 'NaN') AS mean_score,
        abs(capture - fpr) AS ks
    FROM _rated
    WHERE _gini_is_riskier(higher) = (higher = 'riskier') AND _gini_check_segments(segments, [
        'band', 'min_score', 'max_score', 'positives', 'negatives', 'share', 'positive_rate',
        'lift', 'population', 'capture', 'cumulative_lift', 'mean_score', 'ks'
    ])
    ORDER BY segment ASC NULLS LAST, band ASC
);
COMMENT ON MACRO TABLE gini_bands IS
    'The decile or grade table of each segment, riskiest band first. Ties are never split.';
