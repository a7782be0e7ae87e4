-- gini_frame: the table macros. They use windows and GROUP BY, which spill to disk.

-- DuckDB 1.x ignores a collation inside a struct, so there a key under NOCASE is put in lower case.
CREATE OR REPLACE MACRO _gini_key(x) AS CASE
    WHEN version() >= 'v2' OR typeof(x) <> 'VARCHAR' THEN x
    WHEN cast_to_type('a', x) = cast_to_type('A', x) THEN cast_to_type(lower(x::VARCHAR), x)
    ELSE x
END;

-- A struct cannot be empty, so without segments a constant stands in.
CREATE OR REPLACE MACRO _gini_keys(segments) AS
    CASE WHEN len(segments) > 0 THEN _gini_names(segments) ELSE ['gini_frame key'] END;

-- The source's rows, with the segment columns packed into one struct. `class` is NULL for a row
-- that takes no part. The odd names keep the values apart from the segment columns.
CREATE OR REPLACE MACRO _gini_rows(
    source, checked_score, checked_label, segments, w, f, cluster := 0
) AS TABLE
SELECT *, CASE WHEN risk IS NOT NULL AND row_cluster IS NOT NULL AND row_frequency * row_weight > 0
    THEN is_positive END AS class
FROM (
    SELECT
        struct_pack(*COLUMNS(_gini_keys(segments))) AS segment,
        "gini_frame score" AS risk,
        "gini_frame label" AS is_positive,
        "gini_frame cluster" AS row_cluster,
        "gini_frame weight" AS row_weight,
        "gini_frame frequency" AS row_frequency,
        "gini_frame weighting" AS weighting
    FROM (
        SELECT
            _gini_key(COLUMNS(_gini_keys(segments))),
            checked_score AS "gini_frame score",
            checked_label AS "gini_frame label",
            cluster AS "gini_frame cluster",
            _gini_weight(w) AS "gini_frame weight",
            _gini_frequency(f) AS "gini_frame frequency",
            coalesce(w, f) AS "gini_frame weighting"
        FROM (SELECT true AS "gini_frame key", * FROM query_table(source))
    )
);

-- Without weights a count is cheaper. The type decides, so the other aggregate is never computed.
CREATE OR REPLACE MACRO _gini_either(weighting, summed, counted) AS
    CASE WHEN _gini_is_given(weighting) THEN summed ELSE counted::DOUBLE END;

-- Sums over `all_rows`, per segment and, if `by_score`, per score.
CREATE OR REPLACE MACRO _gini_tally(all_rows, by_score) AS TABLE
SELECT
    segment, threshold,
    _gini_either(weighting, positives, positive_rows) AS positives,
    _gini_either(weighting, negatives, negative_rows) AS negatives,
    _gini_either(weighting, missing, missing_rows) AS missing,
    _gini_either(weighting, positive_mass, positive_rows) AS positive_mass,
    _gini_either(weighting, positive_square, positive_rows) AS positive_square,
    _gini_either(weighting, negative_mass, negative_rows) AS negative_mass,
    _gini_either(weighting, negative_square, negative_rows) AS negative_square
FROM (
    SELECT
        segment,
        CASE WHEN by_score THEN risk END AS threshold,
        any_value(weighting) AS weighting,
        coalesce(count_if(class), 0)::BIGINT AS positive_rows,
        count(class) - positive_rows AS negative_rows,
        count(*) - count(class) AS missing_rows,
        sum(CASE WHEN class THEN row_frequency ELSE 0 END) AS positives,
        sum(CASE WHEN NOT class THEN row_frequency ELSE 0 END) AS negatives,
        sum(CASE WHEN class IS NULL THEN _gini_if_missing(row_weight, row_frequency) ELSE 0 END)
            AS missing,
        sum(CASE WHEN class THEN row_mass ELSE 0 END) AS positive_mass,
        sum(CASE WHEN class THEN row_mass * row_weight ELSE 0 END) AS positive_square,
        sum(CASE WHEN NOT class THEN row_mass ELSE 0 END) AS negative_mass,
        sum(CASE WHEN NOT class THEN row_mass * row_weight ELSE 0 END) AS negative_square
    FROM (SELECT *, row_frequency * row_weight AS row_mass FROM query_table(all_rows))
    GROUP BY segment, threshold
);

-- Each segment's totals, and an id: partitioning a window by an integer
-- is nearly three times as fast as by a struct.
CREATE OR REPLACE MACRO _gini_totals(tally) AS TABLE
SELECT
    (row_number() OVER ())::INTEGER AS id,
    segment,
    _gini_count(sum(positives)) AS positives,
    _gini_count(sum(negatives)) AS negatives,
    _gini_count(sum(missing)) AS missing,
    sum(positive_mass) AS positive_mass,
    sum(positive_square) AS positive_square,
    sum(negative_mass) AS negative_mass,
    sum(negative_square) AS negative_square
FROM query_table(tally)
GROUP BY segment;

-- The ladder: a tally with its running sums from the riskiest score down.
CREATE OR REPLACE MACRO _gini_ladder(tally, totals, is_riskier) AS TABLE
SELECT
    id, threshold, positive_mass, positive_square, negative_mass, negative_square,
    if(is_riskier, sum(positive_mass) OVER from_top, sum(positive_mass) OVER from_bottom)
        AS positive_upto,
    if(is_riskier, sum(negative_mass) OVER from_top, sum(negative_mass) OVER from_bottom)
        AS negative_upto,
    if(is_riskier, sum(negative_square) OVER from_top, sum(negative_square) OVER from_bottom)
        AS square_upto
FROM query_table(tally) AS _cell JOIN (SELECT id, segment FROM query_table(totals)) AS _total
    ON _cell.segment IS NOT DISTINCT FROM _total.segment
WHERE threshold IS NOT NULL AND positive_mass + negative_mass > 0
WINDOW
    from_top AS (PARTITION BY id ORDER BY threshold DESC ROWS UNBOUNDED PRECEDING),
    from_bottom AS (PARTITION BY id ORDER BY threshold ASC ROWS UNBOUNDED PRECEDING);

-- The ranks come from a second read of the source, which must fit the totals of the first.
CREATE OR REPLACE MACRO _gini_check_steady(is_steady) AS CASE WHEN is_steady THEN true ELSE error(
    'the source gave other rows on a second read, as a sample does; store it in a table first'
) END;

CREATE OR REPLACE MACRO _gini_add_moments(_terms) AS {
    positive_s1: sum(_terms.positive_s1), positive_s2: sum(_terms.positive_s2),
    negative_s1: sum(_terms.negative_s1), negative_s2: sum(_terms.negative_s2)
};

-- Which of two routes suits the first rows: a tally where scores repeat or rows have weights, else
-- ranks, which are three times as fast on distinct scores. Both are exact on any data, and the
-- route not taken gets no rows.
CREATE OR REPLACE MACRO _gini_route(all_rows) AS TABLE
SELECT _gini_is_given(any_value(weighting)) OR (
    approx_count_distinct(risk) * 4 < count(risk)
    AND approx_count_distinct(risk) * approx_count_distinct(segment) < 2e6
) AS by_tally
FROM (FROM query_table(all_rows) LIMIT 20000);

-- One row for each segment: its counts, pairs and KS, and each class's mass, square and spread.
-- Python's DuckDB engine calls this too.
CREATE OR REPLACE MACRO _gini_sums_by(
    source, score, label, segments, higher, w, f, cluster := 0
) AS TABLE
WITH _rows AS NOT MATERIALIZED (FROM _gini_rows(
    source, _gini_score(score), _gini_label(label), segments, w, f, cluster := cluster
)),
_route AS MATERIALIZED (FROM _gini_route('_rows')),
_tally AS MATERIALIZED (FROM _gini_tally('_rows', (SELECT by_tally FROM _route))),
_totals AS MATERIALIZED (FROM _gini_totals('_tally')),
_tallied_steps AS (
    SELECT
        id, positive_mass AS mass, positive_square AS square,
        negative_upto - negative_mass AS negative_above, negative_upto,
        square_upto - negative_square AS square_above, square_upto,
        positive_upto - positive_mass AS positive_above, positive_upto
    FROM _gini_ladder('_tally', '_totals', higher = 'riskier')
    WHERE positive_mass > 0
),
-- rank() and cume_dist() give both ends of a block of ties from one sort.
_among_all AS (
    SELECT id, rank() OVER by_score - 1 AS lower, cume_dist() OVER by_score AS share_not_higher
    FROM _rows JOIN (FROM _totals WHERE NOT (SELECT by_tally FROM _route)) AS _ranked
        ON _rows.segment IS NOT DISTINCT FROM _ranked.segment
    WHERE class IS NOT NULL
    WINDOW by_score AS (PARTITION BY id ORDER BY risk ASC)
    QUALIFY class
),
_among_positives AS (
    SELECT
        id, positives, above, upto,
        rank() OVER riskiest_first - 1 AS positive_above,
        round(cume_dist() OVER riskiest_first * positives) AS positive_upto
    FROM (
        SELECT
            id, positives,
            positives + negatives AS size,
            share_not_higher * size AS reach,
            round(reach)::BIGINT AS not_higher,
            if(higher = 'riskier', size - not_higher, lower) AS above,
            if(higher = 'riskier', size - lower, not_higher) AS upto
        FROM _among_all JOIN _totals USING (id)
        WHERE _gini_check_steady(abs(reach - not_higher) < 1e-3)
    )
    WINDOW riskiest_first AS (PARTITION BY id ORDER BY above ASC)
),
_ranked_steps AS (
    SELECT
        id, 1::DOUBLE AS mass, 1::DOUBLE AS square, positive_above, positive_upto,
        above - positive_above AS negative_above, upto - positive_upto AS negative_upto,
        negative_above AS square_above, negative_upto AS square_upto
    FROM _among_positives
),
_steps AS (
    SELECT _either.*, positive_mass, negative_mass, negative_square
    FROM (FROM _tallied_steps UNION ALL BY NAME FROM _ranked_steps) AS _either
    JOIN _totals USING (id)
    WHERE negative_mass > 0
),
-- Which end the AUC is nearer shows only once all steps are in, so the moments come both ways.
_terms AS (
    SELECT
        id, mass AS placed, _gini_gap(_steps) AS gap, unnest(_gini_step_pairs(_steps)),
        _gini_moment_terms(_steps) AS plain, _gini_mirror(_steps) AS mirror
    FROM _steps
),
_moments AS (
    SELECT
        id, sum(placed) AS placed, max(gap) AS ks,
        sum(concordant) AS concordant, sum(discordant) AS discordant, sum(tied) AS tied,
        if(sum(discordant) > sum(concordant), _gini_add_moments(mirrored), _gini_add_moments(plain))
            AS _s
    FROM (SELECT *, _gini_moment_terms(mirror) AS mirrored FROM _terms)
    WHERE gap IS NOT NULL  -- Always. It stops DuckDB 2 from copying the terms into each sum.
    GROUP BY id
)
SELECT
    segment, positives, negatives, missing,
    coalesce(COLUMNS(['concordant', 'discordant', 'tied']), 0),
    positive_mass, negative_mass, positive_square, negative_square,
    _gini_spread(distance, positive_square, _s.positive_s1, _s.positive_s2) AS positive_spread,
    _gini_spread(distance, negative_square, _s.negative_s1, _s.negative_s2) AS negative_spread,
    ks
FROM _totals LEFT JOIN (SELECT *, _gini_distance(_moments) AS distance FROM _moments) USING (id)
WHERE _gini_check_steady(
    (SELECT by_tally FROM _route) IS NOT false OR negatives = 0 OR coalesce(placed, 0) = positives);

-- A table of `segment`, `ks` and the estimates `_e`, as gini_by shows it.
CREATE OR REPLACE MACRO _gini_summaries(estimates, segments, higher) AS TABLE
WITH _bounded AS (SELECT segment, ks, _gini_with_bounds(_e) AS _e FROM query_table(estimates))
SELECT COLUMNS(lambda _column: _column <> 'gini_frame key')
FROM (
    SELECT unnest(segment), unnest(_e), ks
    FROM (SELECT segment, ks, _gini_summary(_e) AS _e FROM _bounded)
    WHERE _gini_is_riskier(higher) = (higher = 'riskier') AND _gini_check_segments(segments, [
        'positives', 'negatives', 'missing', 'u', 'auc', 'auc_se', 'auc_lower', 'auc_upper',
        'gini', 'gini_se', 'gini_lower', 'gini_upper', 'ks'
    ])
    ORDER BY segment ASC NULLS LAST
);

CREATE OR REPLACE MACRO gini_by(
    source, score, label, segments := [], level := 0.95, "interval" := 'auto',
    higher := 'riskier', weight := NULL, frequency := NULL
) AS TABLE
WITH _totals AS (
    SELECT segment, ks, _gini_with_options(_sums, level, "interval") AS _e
    FROM _gini_sums_by(source, score, label, segments, higher, weight, frequency) AS _sums
),
_rated AS (SELECT segment, ks, _gini_with_ratios(_e) AS _e FROM _totals),
_estimated AS (SELECT segment, ks, _gini_estimates(_e) AS _e FROM _rated)
FROM _gini_summaries('_estimated', segments, higher);
COMMENT ON MACRO TABLE gini_by IS
    'The fields of gini_summary, and ks, for each value of a list of columns. It spills to disk.';

CREATE OR REPLACE MACRO gini_curve(
    source, score, label, segments := [], higher := 'riskier', weight := NULL, frequency := NULL
) AS TABLE
WITH _rows AS NOT MATERIALIZED (
    FROM _gini_rows(source, _gini_score(score), _gini_label(label), segments, weight, frequency)
),
_tally AS MATERIALIZED (FROM _gini_tally('_rows', true)),
_totals AS MATERIALIZED (FROM _gini_totals('_tally')),
_points AS (
    SELECT id, NULL AS threshold, 0 AS positive_upto, 0 AS negative_upto FROM _totals
    UNION ALL
    SELECT id, threshold, positive_upto, negative_upto
    FROM _gini_ladder('_tally', '_totals', higher = 'riskier')
)
SELECT COLUMNS(lambda _column: _column <> 'gini_frame key')
FROM (
    SELECT
        unnest(segment),
        threshold,
        _gini_clip(_gini_ratio(negative_upto, negative_mass), 0, 1) AS fpr,
        _gini_clip(_gini_ratio(positive_upto, positive_mass), 0, 1) AS tpr,
        _gini_clip(
            _gini_ratio(positive_upto + negative_upto, positive_mass + negative_mass), 0, 1
        ) AS population,
        _gini_ratio(tpr, population) AS lift
    FROM _points JOIN _totals USING (id)
    WHERE _gini_is_riskier(higher) = (higher = 'riskier')
        AND _gini_check_segments(segments, ['threshold', 'fpr', 'tpr', 'population', 'lift'])
    ORDER BY
        segment ASC NULLS LAST,
        if(higher = 'riskier', threshold, NULL) DESC NULLS FIRST,
        if(higher = 'riskier', NULL, threshold) ASC NULLS FIRST
);
COMMENT ON MACRO TABLE gini_curve IS
    'ROC, CAP and lift points per segment: the origin, then each distinct score, riskiest first.';
