-- gini_frame: the aggregate macros that give errors, intervals and tests.

-- A list of one struct: the counts, the pairs and the moments. The error and the intervals are the
-- same if the classes' moments have traded places.
CREATE OR REPLACE MACRO _gini_moments(score, label, higher, w, f) AS list_transform(
    _gini_classes(score, label, higher, w, f),
    lambda _c: list_transform(
        [list_transform(_gini_steps_with_squares(_c), lambda _s: struct_concat(
            _gini_step_pairs(_s), _gini_moment_terms(_s, (_c).negative.square)
        ))],
        lambda _all_terms: struct_insert(
            _gini_add_pairs(_all_terms),
            positives := if((_c).is_swapped, (_c).negative.size, (_c).positive.size),
            negatives := if((_c).is_swapped, (_c).positive.size, (_c).negative.size),
            positive_mass := (_c).positive.mass, positive_square := (_c).positive.square,
            positive_s1 := _gini_total(_all_terms, 'positive_s1'),
            positive_s2 := _gini_total(_all_terms, 'positive_s2'),
            positive_low_s1 := _gini_total(_all_terms, 'positive_low_s1'),
            positive_low_s2 := _gini_total(_all_terms, 'positive_low_s2'),
            negative_mass := (_c).negative.mass, negative_square := (_c).negative.square,
            negative_s1 := _gini_total(_all_terms, 'negative_s1'),
            negative_s2 := _gini_total(_all_terms, 'negative_s2'),
            negative_low_s1 := _gini_total(_all_terms, 'negative_low_s1'),
            negative_low_s2 := _gini_total(_all_terms, 'negative_low_s2')
        )
    )[1]
);

-- The same with the ratios and the spreads.
CREATE OR REPLACE MACRO _gini_sums(score, label, higher, w, f) AS list_transform(
    list_transform(_gini_moments(score, label, higher, w, f), lambda _totals:
        _gini_with_ratios(_totals)),
    lambda _rated: _gini_with_spreads(_rated)
);

CREATE OR REPLACE MACRO _gini_missing(score, label, w, f) AS _gini_count(sum(CASE
    WHEN _gini_score(score) IS NULL OR _gini_label(label) IS NULL OR _gini_mass(w, f) IS NULL
    THEN _gini_if_missing(_gini_weight(w), _gini_frequency(f))
END));

CREATE OR REPLACE MACRO gini_summary(
    score, label, level := 0.95, "interval" := 'auto',
    higher := 'riskier', weight := NULL, frequency := NULL
) AS list_transform(list_transform(list_transform(
    [_gini_with_options(
        struct_insert(
            _gini_sums(score, label, higher, weight, frequency)[1],
            missing := _gini_missing(score, label, weight, frequency)
        ),
        level, "interval"
    )],
    lambda _known: _gini_estimates(_known)),
    lambda _estimated: _gini_with_bounds(_estimated)),
    lambda _bounded: _gini_summary(_bounded)
)[1];
COMMENT ON MACRO gini_summary IS
    'Struct of the counts, U, and AUC and Gini with their DeLong errors and intervals.';

CREATE OR REPLACE MACRO _gini_constant(baseline) AS CASE
    WHEN min(baseline) <> max(baseline) THEN _gini_fail(concat(
        'baseline_gini must be constant within a group, but varies up to ', max(baseline),
        '; group by it too'), 0::DOUBLE)
    ELSE min(baseline)
END;

-- The default interval, inverted: of Newcombe's z and DeLong's on the logit scale, where that
-- exists, the one nearer zero. `baseline` is an AUC.
CREATE OR REPLACE MACRO _gini_drop_z(_d, baseline) AS CASE
    WHEN _d.is_delong THEN _gini_z(2 * (baseline - _d.auc), 2 * _d.se)
    WHEN baseline > 0 AND baseline < 1 AND _d.auc IS NOT NULL THEN CASE
        WHEN abs(baseline - _d.auc) < 5e-13 THEN 0
        ELSE sign(baseline - _d.auc) * least(
            abs(baseline - _d.auc) / sqrt(_gini_newcombe_variance(baseline, _d.m, _d.n)),
            _gini_ratio(
                abs(_gini_logit(baseline, 1 - baseline) - _gini_logit(_d.auc, _d.miss))
                    * _d.auc * _d.miss,
                _d.se)
        )
    END
END;

CREATE OR REPLACE MACRO gini_drop_test(
    score, label, baseline_gini, higher := 'riskier', weight := NULL, frequency := NULL,
    "interval" := 'auto'
) AS list_transform(
    list_transform(
        [struct_insert(
            list_transform(_gini_sums(score, label, higher, weight, frequency), lambda _known: {
                gini: (_known).gini, auc: (_known).auc, miss: (_known).miss,
                se: _gini_standard_error(_known),
                m: _gini_effective_size((_known).positive_mass, (_known).positive_square),
                n: _gini_effective_size((_known).negative_mass, (_known).negative_square)
            })[1],
            baseline := _gini_constant(_gini_baseline(baseline_gini)),
            is_delong := _gini_is_delong("interval")
        )],
        lambda _e: {
            gini: (_e).gini,
            change: (_e).gini - (_e).baseline,
            relative_change: _gini_ratio((_e).gini - (_e).baseline, abs((_e).baseline)),
            z: _gini_drop_z(_e, (1 + (_e).baseline) / 2)
        }
    ),
    lambda _drop: struct_insert(_drop, p_value := _gini_upper_tail((_drop).z))
)[1];
COMMENT ON MACRO gini_drop_test IS
    'One-sided test of a fall: struct of gini, change, relative_change, z and p_value.';

-- Σ t³ over a sample's blocks of t tied cases.
CREATE OR REPLACE MACRO _gini_cubes(_sample) AS list_transform(
    [_gini_ends(_sample.scores)],
    lambda _ends: list_sum(list_transform(_ends, lambda _end, _block:
        _gini_between(_sample.amounts.masses, 1, coalesce(_ends[_block - 1], 0), _end) ** 3))
)[1];

CREATE OR REPLACE MACRO _gini_with_cubes(_sample) AS {
    scores: _sample.scores, amounts: struct_insert(_sample.amounts, cubes := _gini_cubes(_sample))
};

-- (p + n)³ = p³ + n³ + p · 3n (p + n), for a block of p positives and n negatives.
CREATE OR REPLACE MACRO _gini_cross_cubes(mass, p, n) AS mass * 3 * n * (p + n);

CREATE OR REPLACE MACRO _gini_u_z(excess, m, n, cubes) AS _gini_z(
    sign(excess) * greatest(abs(excess) - 0.5, 0),
    sqrt(m * n / 12 * greatest(m + n + 1 - (cubes - m - n) / ((m + n) * (m + n - 1)), 0))
);

CREATE OR REPLACE MACRO gini_u_test(
    score, label, higher := 'riskier', frequency := NULL
) AS list_transform(
    list_transform(
        _gini_place(
            list_transform(_gini_samples(score, label, higher, NULL, frequency), lambda _two: {
                positive: _gini_with_cubes((_two).positive),
                negative: _gini_with_cubes((_two).negative),
                is_riskier: (_two).is_riskier
            }),
            true
        ),
        lambda _c: list_transform([_gini_steps(_c)], lambda _steps: struct_insert(
            _gini_add_pairs(list_transform(_steps, lambda _s: _gini_step_pairs(_s))),
            m := (_c).positive.mass,
            n := (_c).negative.mass,
            cubes := (_c).positive.cubes + (_c).negative.cubes
                + list_sum(list_transform(_steps, lambda _s: _gini_cross_cubes(
                    (_s).mass,
                    (_s).positive_upto - (_s).positive_above,
                    (_s).negative_upto - (_s).negative_above
                )))
        ))[1]
    ),
    lambda _u: list_transform(
        [_gini_u_z(((_u).concordant - (_u).discordant) / 2, (_u).m, (_u).n, (_u).cubes)],
        lambda _lead: {u: _gini_ratios(_u).u, z: _lead, p_value: 2 * _gini_upper_tail(abs(_lead))}
    )[1]
)[1];
COMMENT ON MACRO gini_u_test IS
    'Two-sided Mann-Whitney test, corrected for ties and continuity: struct of u, z and p_value.';
