-- gini_frame: the aggregate macros that give errors, intervals and tests.

-- The stages from two classes to their sums. The error and the intervals are the same if the
-- classes' masses, squares and spreads have traded places.
CREATE OR REPLACE MACRO _gini_with_steps(_c) AS {
    steps: _gini_steps_with_squares(_c),
    sums: [{
        positives: if(_c.is_swapped, _c.negative.size, _c.positive.size),
        negatives: if(_c.is_swapped, _c.positive.size, _c.negative.size),
        positive_mass: _c.positive.mass, positive_square: _c.positive.square,
        negative_mass: _c.negative.mass, negative_square: _c.negative.square
    }]
};

CREATE OR REPLACE MACRO _gini_with_pairs(_t) AS {
    steps: _t.steps,
    sums: [struct_concat(
        _t.sums[1], _gini_add_pairs(list_transform(_t.steps, lambda _s: _gini_step_pairs(_s))))]
};

CREATE OR REPLACE MACRO _gini_with_terms(_t) AS {
    terms: list_transform(
        if(
            _t.sums[1].discordant > _t.sums[1].concordant,
            list_transform(_t.steps, lambda _s: _gini_mirror(_s)),
            _t.steps
        ),
        lambda _s: _gini_moment_terms(_s)
    ),
    sums: list_transform(_t.sums, lambda _p: struct_insert(_p, distance := _gini_distance(_p)))
};

CREATE OR REPLACE MACRO _gini_with_spreads(_t) AS struct_insert(
    _t.sums[1],
    positive_spread := _gini_spread(_t.sums[1].distance, _t.sums[1].positive_square,
        _gini_total(_t.terms, 'positive_s1'), _gini_total(_t.terms, 'positive_s2')),
    negative_spread := _gini_spread(_t.sums[1].distance, _t.sums[1].negative_square,
        _gini_total(_t.terms, 'negative_s1'), _gini_total(_t.terms, 'negative_s2'))
);

-- A list of one struct: the sums from which a summary follows, all but `missing`, and the ratios.
CREATE OR REPLACE MACRO _gini_sums(score, label, higher, w, f) AS
list_transform(list_transform(list_transform(list_transform(list_transform(
    _gini_classes(score, label, higher, w, f),
    lambda _placed: _gini_with_steps(_placed)),
    lambda _stepped: _gini_with_pairs(_stepped)),
    lambda _paired: _gini_with_terms(_paired)),
    lambda _termed: _gini_with_spreads(_termed)),
    lambda _totals: _gini_with_ratios(_totals)
);

CREATE OR REPLACE MACRO _gini_missing(score, label, w, f) AS _gini_count_once(sum(CASE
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

CREATE OR REPLACE MACRO _gini_constant(baseline) AS list_transform(
    [{low: min(baseline), high: max(baseline)}],
    lambda _b: CASE WHEN (_b).low <> (_b).high THEN _gini_fail(concat(
        'baseline_gini must be constant within a group, but varies up to ', (_b).high,
        '; group by it too'), 0::DOUBLE)
    ELSE (_b).low END
)[1];

-- `goal` is the baseline as an AUC, and `fall` the loss of Gini.
CREATE OR REPLACE MACRO _gini_fall(_known) AS {
    gini: _known.gini, auc: _known.auc, miss: _known.miss, is_delong: _known.is_delong,
    baseline: _known.baseline, goal: (1 + _known.baseline) / 2, fall: _known.baseline - _known.gini,
    se: _gini_standard_error(_known),
    m: _gini_effective_size(_known.positive_mass, _known.positive_square),
    n: _gini_effective_size(_known.negative_mass, _known.negative_square)
};

-- The default interval, inverted: of Newcombe's z and DeLong's on the logit scale, where that
-- exists, the one nearer zero.
CREATE OR REPLACE MACRO _gini_drop_z(_d) AS CASE
    WHEN _d.is_delong THEN _gini_z(_d.fall, 2 * _d.se)
    WHEN _d.goal IN (0, 1) THEN NULL
    WHEN abs(_d.fall) < 1e-12 THEN 0
    ELSE sign(_d.fall) * least(
        abs(_d.fall) / 2 / sqrt(_gini_newcombe_variance(_d.goal, _d.m, _d.n)),
        CASE WHEN _d.se > 0 THEN
            abs(ln(_d.goal / (1 - _d.goal) * _d.miss / _d.auc)) * _d.auc * _d.miss / _d.se
        END
    )
END;

CREATE OR REPLACE MACRO gini_drop_test(
    score, label, baseline_gini, higher := 'riskier', weight := NULL, frequency := NULL,
    "interval" := 'auto'
) AS list_transform(list_transform(list_transform(
    [struct_insert(
        _gini_sums(score, label, higher, weight, frequency)[1],
        baseline := _gini_constant(_gini_baseline(baseline_gini)),
        is_delong := _gini_is_delong("interval")
    )],
    lambda _known: _gini_fall(_known)),
    lambda _e: {
        gini: (_e).gini,
        change: (_e).gini - (_e).baseline,
        relative_change: _gini_ratio((_e).gini - (_e).baseline, abs((_e).baseline)),
        z: _gini_drop_z(_e)
    }),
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
