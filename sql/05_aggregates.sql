-- gini_frame 5 of 6: the aggregate macros. They hold each group in memory; gini_by spills to disk.

CREATE OR REPLACE MACRO _gini_classes_of(score, label, higher, w, f) AS
    _gini_classes(_gini_score(score), _gini_label(label), _gini_is_riskier(higher), w, f);

-- The sum of one field over a list of structs.
CREATE OR REPLACE MACRO _gini_total(terms, name) AS
    coalesce(list_sum(list_transform(terms, lambda _term: _term[name])), 0);

CREATE OR REPLACE MACRO _gini_add_pairs(terms) AS list_transform([terms], lambda _terms: {
    concordant: _gini_total(_terms, 'concordant'),
    discordant: _gini_total(_terms, 'discordant'),
    tied: _gini_total(_terms, 'tied')
})[1];

-- The pair counts, in the type of `unit`.
CREATE OR REPLACE MACRO _gini_count_pairs(_classes, unit) AS _gini_add_pairs(list_transform(
    _gini_placements(_classes),
    lambda _p: _gini_pair_terms(
        cast_to_type((_p).mass, unit), cast_to_type((_p).above, unit), cast_to_type((_p).upto, unit),
        cast_to_type(coalesce(_classes.negative.mass, 0), unit)
    )
));

CREATE OR REPLACE MACRO _gini_ratios_of(score, label, higher, w, f) AS list_transform(
    list_transform(_gini_classes_of(score, label, higher, w, f),
        lambda _c: _gini_count_pairs(_c, 1::DOUBLE)),
    lambda _counts: _gini_ratios(_counts)
)[1];

CREATE OR REPLACE MACRO gini_u(score, label, higher := 'riskier', weight := NULL, frequency := NULL) AS
    _gini_ratios_of(score, label, higher, weight, frequency).u;
COMMENT ON MACRO gini_u IS 'Mann-Whitney U of the positives: concordant pairs plus half the tied ones.';

CREATE OR REPLACE MACRO gini_auc(score, label, higher := 'riskier', weight := NULL, frequency := NULL) AS
    _gini_ratios_of(score, label, higher, weight, frequency).auc;
COMMENT ON MACRO gini_auc IS 'Area under the ROC curve: the share of positive-negative pairs ranked rightly, a tie counting half.';

CREATE OR REPLACE MACRO gini(score, label, higher := 'riskier', weight := NULL, frequency := NULL) AS
    _gini_ratios_of(score, label, higher, weight, frequency).gini;
COMMENT ON MACRO gini IS 'Gini of a risk score (accuracy ratio): 2 AUC - 1, from -1 to 1.';

-- constant_or_null is a DOUBLE if there is a weight and an untyped NULL if not.
CREATE OR REPLACE MACRO gini_pairs(score, label, higher := 'riskier', weight := NULL, frequency := NULL) AS
    list_transform(
        list_transform(_gini_classes_of(score, label, higher, weight, frequency), lambda _c: struct_insert(
            _c, unit := coalesce(constant_or_null(1::DOUBLE, any_value(weight)), 1::HUGEINT))),
        lambda _typed: _gini_count_pairs(_typed, (_typed).unit)
    )[1];
COMMENT ON MACRO gini_pairs IS 'Struct of the concordant, discordant and tied pairs: HUGEINT, or DOUBLE with a weight.';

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

CREATE OR REPLACE MACRO gini_summary(
    score, label, level := 0.95, "interval" := 'auto', higher := 'riskier', weight := NULL, frequency := NULL
) AS _gini_summary_of(
    struct_insert(
        _gini_sums(score, label, higher, weight, frequency)[1],
        missing := _gini_count(sum(CASE
            WHEN _gini_score(score) IS NULL OR _gini_label(label) IS NULL OR _gini_mass(weight, frequency) IS NULL
            THEN _gini_if_missing(_gini_weight(weight), _gini_frequency(frequency))
        END))
    ),
    level, "interval"
);
COMMENT ON MACRO gini_summary IS 'Struct of the counts, U, and AUC and Gini with their DeLong errors and intervals. "interval" := ''delong'' gives the plain Wald interval.';

CREATE OR REPLACE MACRO gini_drop_test(
    score, label, baseline_gini, higher := 'riskier', weight := NULL, frequency := NULL
) AS list_transform(
    [{
        now: _gini_estimates(_gini_sums(score, label, higher, weight, frequency))[1],
        baseline: CASE
            WHEN min(_gini_baseline(baseline_gini)) <> max(_gini_baseline(baseline_gini)) THEN _gini_fail(concat(
                'baseline_gini must be constant within a group, but varies up to ',
                max(baseline_gini), '; group by it too'))
            ELSE min(_gini_baseline(baseline_gini))
        END
    }],
    lambda _d: list_transform([_gini_z((_d).baseline - (_d).now.gini, 2 * (_d).now.se)], lambda _drop: {
        gini: (_d).now.gini,
        change: (_d).now.gini - (_d).baseline,
        relative_change: ((_d).now.gini - (_d).baseline) / nullif(abs((_d).baseline), 0),
        z: _drop,
        p_value: _gini_upper_tail(_drop)
    })[1]
)[1];
COMMENT ON MACRO gini_drop_test IS 'The ECB''s one-sided test of a fall below baseline_gini: struct of gini, change, relative_change, z and p_value.';

CREATE OR REPLACE MACRO gini_ks(score, label, higher := 'riskier', weight := NULL, frequency := NULL) AS
    list_transform(_gini_classes_of(score, label, higher, weight, frequency), lambda _c:
        list_max(list_transform(_gini_steps(_c), lambda _s: _gini_gap(_s)))
    )[1];
COMMENT ON MACRO gini_ks IS 'Kolmogorov-Smirnov statistic: the largest gap between the true and false positive rates.';

-- The mean over the positives, or NULL without both classes.
CREATE OR REPLACE MACRO _gini_mean(_classes, weighted) AS
    CASE WHEN _classes.negative.mass > 0 THEN list_sum(weighted) / _classes.positive.mass END;

CREATE OR REPLACE MACRO gini_capture(score, label, top, higher := 'riskier', weight := NULL, frequency := NULL) AS
    list_transform(
        [struct_insert(_gini_classes_of(score, label, higher, weight, frequency)[1], share := _gini_share('top', top))],
        lambda _c: _gini_mean(_c, list_transform(_gini_steps(_c), lambda _s: (_s).mass * _gini_share_before(
            (_c).share * ((_s).positive_mass + (_s).negative_mass),
            (_s).true_above + (_s).false_above,
            (_s).true_upto + (_s).false_upto
        )))
    )[1];
COMMENT ON MACRO gini_capture IS 'Share of the positives in the riskiest `top` share of the population; ties on the boundary count pro rata.';

-- The area that a step from FPR `start` to `finish` has before FPR `cut`, per unit of its height.
CREATE OR REPLACE MACRO _gini_area_before(cut, start, finish) AS list_transform(
    [_gini_share_before(cut, start, finish)],
    lambda _share: _share * (cut - start - _share * (finish - start) / 2)
)[1];

CREATE OR REPLACE MACRO gini_partial_auc(
    score, label, max_fpr, standardize := true, higher := 'riskier', weight := NULL, frequency := NULL
) AS list_transform(
    list_transform(
        [struct_insert(
            _gini_classes_of(score, label, higher, weight, frequency)[1],
            cut := _gini_share('max_fpr', max_fpr),
            is_standard := coalesce(
                try_cast(standardize AS BOOLEAN), _gini_refuse_option('standardize', standardize, 'true or false'))
        )],
        lambda _c: {
            cut: (_c).cut, is_standard: (_c).is_standard, chance: (_c).cut * (_c).cut / 2,
            area: _gini_mean(_c, list_transform(_gini_placements(_c), lambda _p:
                (_p).mass * _gini_area_before((_c).cut, (_p).above / (_c).negative.mass, (_p).upto / (_c).negative.mass)))
        }
    ),
    lambda _a: if((_a).is_standard, (1 + ((_a).area - (_a).chance) / ((_a).cut - (_a).chance)) / 2, (_a).area)
)[1];
COMMENT ON MACRO gini_partial_auc IS 'Area under the ROC curve up to max_fpr, standardised as McClish does unless standardize := false.';

-- Σ t³ over a ranking's blocks of t tied cases.
CREATE OR REPLACE MACRO _gini_cubes(_among) AS list_transform(
    [list_transform(
        list_filter(range(1, len(_among.scores) + 1), lambda _i: _among.scores[_i] IS DISTINCT FROM _among.scores[_i + 1]),
        lambda _end: if(
            _among.is_riskier,
            _among.mass - _gini_first(_among.running_masses, len(_among.scores) - _end),
            _gini_first(_among.running_masses, _end)
        )
    )],
    lambda _lower: list_sum(list_transform(_lower, lambda _cases, _block: (_cases - coalesce(_lower[_block - 1], 0)) ** 3))
)[1];

-- (p + n)³ = p³ + n³ + p · 3n (p + n), for a block of p positives and n negatives.
CREATE OR REPLACE MACRO gini_u_test(score, label, higher := 'riskier', frequency := NULL) AS list_transform(
    list_transform(_gini_classes_of(score, label, higher, NULL, frequency), lambda _c:
        list_transform([_gini_steps(_c)], lambda _steps: struct_insert(
            _gini_add_pairs(list_transform(_steps, lambda _s:
                _gini_pair_terms((_s).mass, (_s).false_above, (_s).false_upto, (_s).negative_mass))),
            m := (_c).positive.mass,
            n := (_c).negative.mass,
            cubes := _gini_cubes((_c).positive) + _gini_cubes((_c).negative) + list_sum(list_transform(_steps, lambda _s:
                3 * (_s).mass * ((_s).false_upto - (_s).false_above)
                  * ((_s).false_upto - (_s).false_above + (_s).true_upto - (_s).true_above)))
        ))[1]
    ),
    lambda _u: list_transform(
        [_gini_z(
            sign((_u).concordant - (_u).discordant) * greatest(abs((_u).concordant - (_u).discordant) - 1, 0) / 2,
            sqrt((_u).m * (_u).n / 12 * _gini_clip(
                (_u).m + (_u).n + 1 - ((_u).cubes - (_u).m - (_u).n) / (((_u).m + (_u).n) * ((_u).m + (_u).n - 1)), 0, NULL))
        )],
        lambda _excess: {u: _gini_ratios(_u).u, z: _excess, p_value: 2 * _gini_upper_tail(abs(_excess))}
    )[1]
)[1];
COMMENT ON MACRO gini_u_test IS 'Two-sided Mann-Whitney test, corrected for ties and continuity: struct of u, z and p_value.';

-- One class's rows, each with both scores. Row order is what pairs a case's two placements.
CREATE OR REPLACE MACRO _gini_paired_rows(risk, other_risk, keep, w, f) AS list_filter(
    list({own: risk, other: other_risk, mass: _gini_mass(w, f), square: _gini_square(w, f)}) FILTER (keep),
    lambda _pair: (_pair).own IS NOT NULL AND (_pair).other IS NOT NULL AND (_pair).mass > 0
);

-- For each row, the share of a ranking that is riskier by the score called `name`, ties as half.
CREATE OR REPLACE MACRO _gini_ahead(_rows, name, _among) AS list_transform(
    _gini_place(list_transform(_rows, lambda _case: _case[name]), _among),
    lambda _p: ((_p).above + (_p).upto) / (2 * _among.mass)
);

-- Over one class's rows: the means of `more` and `less`, and the variance of their difference.
CREATE OR REPLACE MACRO _gini_gains(_rows, _class, more, less) AS list_transform(
    [list_transform(list_zip(_rows, more, less), lambda _z: {
        more: _z[1].mass * _z[2], less: _z[1].mass * _z[3], gain: _z[2] - _z[3], square: _z[1].square
    })],
    lambda _gains: list_transform(
        [{more: _gini_total(_gains, 'more') / _class.mass, less: _gini_total(_gains, 'less') / _class.mass}],
        lambda _means: struct_insert(_means, variance := _gini_variance(
            _class.size, _class.mass, _class.square,
            list_sum(list_transform(_gains, lambda _one: (_one).square * ((_one).gain - (_means).more + (_means).less) ** 2))
        ))
    )[1]
)[1];

CREATE OR REPLACE MACRO _gini_compare(risk, other_risk, is_positive, is_riskier, other_is_riskier, z, w, f) AS
list_transform(
    list_transform(
        [{
            own: _gini_classes(risk, if(other_risk IS NULL, NULL, is_positive), is_riskier, w, f)[1],
            other: _gini_classes(other_risk, if(risk IS NULL, NULL, is_positive), other_is_riskier, w, f)[1],
            positives: _gini_paired_rows(risk, other_risk, is_positive, w, f),
            negatives: _gini_paired_rows(risk, other_risk, NOT is_positive, w, f),
            z: z
        }],
        lambda _c: list_transform(
            [{
                p: _gini_gains((_c).positives, (_c).own.positive,
                    _gini_ahead((_c).positives, 'other', (_c).other.negative),
                    _gini_ahead((_c).positives, 'own', (_c).own.negative)),
                n: _gini_gains((_c).negatives, (_c).own.negative,
                    _gini_ahead((_c).negatives, 'own', (_c).own.positive),
                    _gini_ahead((_c).negatives, 'other', (_c).other.positive))
            }],
            lambda _g: {
                z: (_c).z,
                gini: if((_g).n.more IS NULL, NULL, _gini_clip(1 - 2 * (_g).p.less, -1, 1)),
                other_gini: if((_g).n.more IS NULL, NULL, _gini_clip(1 - 2 * (_g).p.more, -1, 1)),
                se: 2 * sqrt((_g).p.variance + (_g).n.variance)
            }
        )[1]
    ),
    lambda _t: list_transform([_gini_z((_t).gini - (_t).other_gini, (_t).se)], lambda _lead: {
        gini: (_t).gini, other_gini: (_t).other_gini, difference: (_t).gini - (_t).other_gini,
        difference_lower: _gini_clip((_t).gini - (_t).other_gini - (_t).z * (_t).se, -2, 2),
        difference_upper: _gini_clip((_t).gini - (_t).other_gini + (_t).z * (_t).se, -2, 2),
        z: _lead, p_value: 2 * _gini_upper_tail(abs(_lead))
    })[1]
)[1];

CREATE OR REPLACE MACRO gini_compare(
    score, label, other, other_higher := NULL, level := 0.95, higher := 'riskier', weight := NULL, frequency := NULL
) AS _gini_compare(
    _gini_score(score), _gini_score(other), _gini_label(label),
    _gini_is_riskier(higher), _gini_is_riskier(coalesce(other_higher, higher), name := 'other_higher'),
    _gini_critical_value(level), weight, frequency
);
COMMENT ON MACRO gini_compare IS 'DeLong''s paired test of score against other, on the rows that both score: struct of gini, other_gini, difference, difference_lower, difference_upper, z and p_value.';

-- Σ loss · (mass below - mass above), ranking by the score called `name`.
CREATE OR REPLACE MACRO _gini_concentration(_losses, name, _among) AS list_sum(list_transform(
    _gini_place(list_transform(_losses, lambda _case: _case[name]), _among),
    lambda _p, _index: _losses[_index].loss * (_among.mass - (_p).above - (_p).upto)
));

CREATE OR REPLACE MACRO _gini_normalized(risk, outcome, is_riskier, w, f) AS list_transform(
    list_transform(
        [{
            actual: _gini_sample(risk, outcome IS NOT NULL, w, f),
            ideal: _gini_sample(outcome, risk IS NOT NULL, w, f),
            losses: list({actual: risk, ideal: outcome, loss: outcome * _gini_mass(w, f)})
                FILTER (outcome <> 0 AND risk IS NOT NULL),
            is_riskier: is_riskier
        }],
        lambda _s: {
            actual: _gini_ranking((_s).actual, (_s).is_riskier), ideal: _gini_ranking((_s).ideal, true), losses: (_s).losses
        }
    ),
    lambda _c: CASE WHEN (_c).ideal.scores[1] <> (_c).ideal.scores[-1] THEN list_transform(
        [_gini_ratio(
            _gini_concentration((_c).losses, 'actual', (_c).actual), _gini_concentration((_c).losses, 'ideal', (_c).ideal))],
        lambda _ratio: _gini_clip(_ratio, -1, 1)
    )[1] END
)[1];

CREATE OR REPLACE MACRO gini_normalized(score, outcome, higher := 'riskier', weight := NULL, frequency := NULL) AS
    _gini_normalized(_gini_score(score), _gini_outcome(outcome), _gini_is_riskier(higher), weight, frequency);
COMMENT ON MACRO gini_normalized IS 'The insurers'' normalized Gini for a continuous outcome, a loss per unit of weight.';
