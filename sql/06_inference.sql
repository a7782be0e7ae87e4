-- gini_frame 6 of 7: the aggregate macros that give errors, intervals and tests.

-- A list of one struct: the sums from which a summary follows, all but `missing`.
CREATE OR REPLACE MACRO _gini_sums(score, label, higher, w, f) AS list_transform(
    _gini_classes_of(score, label, higher, w, f),
    lambda _c: list_transform(
        [list_transform(_gini_steps(_c), lambda _s: struct_concat(
            _gini_pair_terms((_s).mass, (_s).false_above, (_s).false_upto, (_s).negative_mass),
            _gini_moment_terms(_s)
        ))],
        lambda _all_terms: struct_insert(
            _gini_add_pairs(_all_terms),
            positives := (_c).positive.size, negatives := (_c).negative.size,
            positive_mass := (_c).positive.mass, positive_s0 := (_c).positive.square,
            positive_s1 := _gini_total(_all_terms, 'positive_s1'),
            positive_s2 := _gini_total(_all_terms, 'positive_s2'),
            negative_mass := (_c).negative.mass, negative_s0 := (_c).negative.square,
            negative_s1 := _gini_total(_all_terms, 'negative_s1'),
            negative_s2 := _gini_total(_all_terms, 'negative_s2')
        )
    )[1]
);

CREATE OR REPLACE MACRO _gini_missing(score, label, w, f) AS _gini_count(sum(CASE
    WHEN _gini_score(score) IS NULL OR _gini_label(label) IS NULL OR _gini_mass(w, f) IS NULL
    THEN _gini_if_missing(_gini_weight(w), _gini_frequency(f))
END));

CREATE OR REPLACE MACRO gini_summary(
    score, label, level := 0.95, "interval" := 'auto',
    higher := 'riskier', weight := NULL, frequency := NULL
) AS _gini_summary_of(
    struct_insert(
        _gini_sums(score, label, higher, weight, frequency)[1],
        missing := _gini_missing(score, label, weight, frequency)
    ),
    level,
    "interval"
);
COMMENT ON MACRO gini_summary IS
    'Struct of the counts, U, and AUC and Gini with their DeLong errors and intervals.';

CREATE OR REPLACE MACRO _gini_constant(baseline) AS CASE
    WHEN min(baseline) <> max(baseline) THEN _gini_fail(concat(
        'baseline_gini must be constant within a group, but varies up to ', max(baseline),
        '; group by it too'), 0::DOUBLE)
    ELSE min(baseline)
END;

CREATE OR REPLACE MACRO gini_drop_test(
    score, label, baseline_gini, higher := 'riskier', weight := NULL, frequency := NULL
) AS list_transform(
    [struct_insert(
        _gini_estimates(_gini_sums(score, label, higher, weight, frequency))[1],
        baseline := _gini_constant(_gini_baseline(baseline_gini))
    )],
    lambda _d: list_transform([_gini_z((_d).baseline - (_d).gini, 2 * (_d).se)], lambda _drop: {
        gini: (_d).gini,
        change: (_d).gini - (_d).baseline,
        relative_change: _gini_ratio((_d).gini - (_d).baseline, abs((_d).baseline)),
        z: _drop,
        p_value: _gini_upper_tail(_drop)
    })[1]
)[1];
COMMENT ON MACRO gini_drop_test IS
    'The ECB''s one-sided test of a fall: struct of gini, change, relative_change, z and p_value.';

-- Σ t³ over a ranking's blocks of t tied cases, from the mass up to the end of each block.
CREATE OR REPLACE MACRO _gini_cubes(_among) AS list_transform(
    [list_transform(
        list_filter(
            range(1, len(_among.scores) + 1),
            lambda _i: _among.scores[_i] IS DISTINCT FROM _among.scores[_i + 1]
        ),
        lambda _end: if(
            _among.is_riskier,
            _among.mass - _gini_first(_among.running_masses, len(_among.scores) - _end),
            _gini_first(_among.running_masses, _end)
        )
    )],
    lambda _ends: list_sum(list_transform(
        _ends, lambda _cases, _block: (_cases - coalesce(_ends[_block - 1], 0)) ** 3))
)[1];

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
        _gini_classes_of(score, label, higher, NULL, frequency),
        lambda _c: list_transform([_gini_steps(_c)], lambda _steps: struct_insert(
            _gini_add_pairs(list_transform(_steps, lambda _s:
                _gini_pair_terms((_s).mass, (_s).false_above, (_s).false_upto, (_s).negative_mass)
            )),
            m := (_c).positive.mass,
            n := (_c).negative.mass,
            cubes := _gini_cubes((_c).positive) + _gini_cubes((_c).negative)
                + list_sum(list_transform(_steps, lambda _s: _gini_cross_cubes(
                    (_s).mass, (_s).true_upto - (_s).true_above, (_s).false_upto - (_s).false_above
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

-- One class's rows, each with both scores.
CREATE OR REPLACE MACRO _gini_paired_rows(risk, other_risk, keep, w, f) AS list_filter(
    list({own: risk, other: other_risk, mass: _gini_mass(w, f), square: _gini_square(w, f)})
        FILTER (keep),
    lambda _pair: (_pair).own IS NOT NULL AND (_pair).other IS NOT NULL AND (_pair).mass > 0
);

-- For each row, the share of a ranking that is riskier by the score called `name`, ties as half.
CREATE OR REPLACE MACRO _gini_ahead(_rows, name, _among) AS list_transform(
    _gini_place(list_transform(_rows, lambda _case: _case[name]), _among),
    lambda _p: ((_p).above + (_p).upto) / (2 * _among.mass)
);

-- Over one class's rows: the mean share of the opposite class that is ahead under each score, and
-- the variance of the difference.
CREATE OR REPLACE MACRO _gini_gaps(_rows, _class, _own, _other) AS list_transform(
    [list_transform(
        list_zip(_rows, _gini_ahead(_rows, 'own', _own), _gini_ahead(_rows, 'other', _other)),
        lambda _z: {
            own: _z[1].mass * _z[2] / _class.mass,
            other: _z[1].mass * _z[3] / _class.mass,
            gap: _z[2] - _z[3],
            square: _z[1].square
        }
    )],
    lambda _gaps: list_transform(
        [{own: _gini_total(_gaps, 'own'), other: _gini_total(_gaps, 'other')}],
        lambda _means: struct_insert(_means, variance := _gini_variance(
            _class.size, _class.mass, _class.square,
            list_sum(list_transform(_gaps, lambda _one:
                (_one).square * ((_one).gap - (_means).own + (_means).other) ** 2))
        ))
    )[1]
)[1];

CREATE OR REPLACE MACRO _gini_paired_test(own, other, se, z) AS list_transform(
    [_gini_z(own - other, se)],
    lambda _lead: {
        gini: own,
        other_gini: other,
        difference: own - other,
        difference_lower: _gini_clip(own - other - z * se, -2, 2),
        difference_upper: _gini_clip(own - other + z * se, -2, 2),
        z: _lead,
        p_value: 2 * _gini_upper_tail(abs(_lead))
    }
)[1];

CREATE OR REPLACE MACRO _gini_compare(
    risk, other_risk, is_positive, is_riskier, other_is_riskier, z, w, f
) AS list_transform(
    list_transform(
        [{
            own: _gini_classes(
                risk, if(other_risk IS NULL, NULL, is_positive), is_riskier, w, f)[1],
            other: _gini_classes(
                other_risk, if(risk IS NULL, NULL, is_positive), other_is_riskier, w, f)[1],
            positives: _gini_paired_rows(risk, other_risk, is_positive, w, f),
            negatives: _gini_paired_rows(risk, other_risk, NOT is_positive, w, f),
            z: z
        }],
        lambda _c: {
            p: _gini_gaps(
                (_c).positives, (_c).own.positive, (_c).own.negative, (_c).other.negative),
            n: _gini_gaps(
                (_c).negatives, (_c).own.negative, (_c).own.positive, (_c).other.positive),
            has_pairs: (_c).own.positive.mass * (_c).own.negative.mass > 0,
            z: (_c).z
        }
    ),
    lambda _g: _gini_paired_test(
        if((_g).has_pairs, _gini_clip(1 - 2 * (_g).p.own, -1, 1), NULL),
        if((_g).has_pairs, _gini_clip(1 - 2 * (_g).p.other, -1, 1), NULL),
        2 * sqrt((_g).p.variance + (_g).n.variance),
        (_g).z
    )
)[1];

CREATE OR REPLACE MACRO gini_compare(
    score, label, other, other_higher := NULL, level := 0.95,
    higher := 'riskier', weight := NULL, frequency := NULL
) AS _gini_compare(
    _gini_score(score), _gini_score(other), _gini_label(label),
    _gini_is_riskier(higher),
    _gini_is_riskier(coalesce(other_higher, higher), name := 'other_higher'),
    _gini_critical_value(level), weight, frequency
);
COMMENT ON MACRO gini_compare IS
    'DeLong''s paired test of score against other: both Ginis, their difference, z and p_value.';
