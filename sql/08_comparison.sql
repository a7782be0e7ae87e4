-- gini_frame: the paired test, which needs each case's placement under both scores.

-- One class, in the order of its `own` scores, which the amounts follow, and of its `other` scores.
-- `link` leads from a position in the second order to the same row in the first.
CREATE OR REPLACE MACRO _gini_paired_class(score, other, keep, w, f) AS list_transform(
    [{
        cases: list(
            {own: score, other: other, w: _gini_weight(w), f: _gini_frequency(f)}
            ORDER BY _gini_score(score) ASC
        ) FILTER (
            keep AND _gini_mass(w, f) > 0
            AND _gini_score(score) IS NOT NULL AND _gini_score(other) IS NOT NULL
        ),
        is_weighted: _gini_is_weighted(w, f)
    }],
    lambda _g: list_transform(
        [list_grade_up(list_transform((_g).cases, lambda _r: (_r).other), 'ASC')],
        lambda _link: {
            own: list_transform((_g).cases, lambda _r: (_r).own),
            other: list_transform(_link, lambda _k: (_g).cases[_k].other),
            link: _link,
            amounts: if(
                (_g).is_weighted, _gini_amounts((_g).cases), _gini_unit_amounts(len((_g).cases)))
        }
    )[1]
)[1];

-- The share of a ranking that is lower than some score, less the share that is higher.
CREATE OR REPLACE MACRO _gini_lead(_among, lower, not_higher) AS
    (_gini_top(_among, lower) + _gini_top(_among, not_higher)) / _among.mass - 1;

-- A list of {length, lead} as one lead for each row.
CREATE OR REPLACE MACRO _gini_expand(runs) AS flatten(list_transform(runs, lambda _run:
    list_transform(range((_run).length), lambda _member: (_run).lead)));

-- The negatives need no search: they fall into runs before, within and after the positives' blocks.
CREATE OR REPLACE MACRO _gini_negative_runs(_c) AS list_append(
    flatten(list_transform(_c.places, lambda _b, _k: [
        {
            length: (_b).above - coalesce(_c.places[_k - 1].upto, 0),
            lead: _gini_lead(_c.positive, (_b).own_above, (_b).own_above)
        },
        {
            length: (_b).upto - (_b).above,
            lead: _gini_lead(_c.positive, (_b).own_above, (_b).own_upto)
        }
    ])),
    {length: _c.negative.length - _c.places[-1].upto, lead: 1}
);

-- For two samples, as if higher were riskier: the Gini, and each row's lead over the other sample.
CREATE OR REPLACE MACRO _gini_leads(positives, negatives) AS list_transform(
    _gini_place([{positive: positives, negative: negatives, is_riskier: false}], false),
    lambda _up: {
        gini: -_gini_ratios_of([_up]).gini,
        positive: _gini_expand(list_transform((_up).places, lambda _b: {
            length: (_b).own_upto - (_b).own_above,
            lead: _gini_lead((_up).negative, (_b).above, (_b).upto)
        })),
        negative: _gini_expand(_gini_negative_runs(_up))
    }
)[1];

-- One class's share of the variance of own - sign · other, whose mean is `mean`.
CREATE OR REPLACE MACRO _gini_gap_variance(_class, own, other, sign, mean) AS _gini_variance(
    _class.amounts.size, _class.amounts.mass, _class.amounts.square,
    list_sum(list_transform(_class.link, lambda _from, _to:
        coalesce(_class.amounts.squares[_from], 1) * (own[_from] - sign * other[_to] - mean) ** 2))
);

CREATE OR REPLACE MACRO _gini_own_sample(_class) AS {scores: _class.own, amounts: _class.amounts};

CREATE OR REPLACE MACRO _gini_other_sample(_class) AS {
    scores: _class.other,
    amounts: struct_update(
        _class.amounts, masses := list_select(_class.amounts.masses, _class.link))
};

-- Both Ginis, each class's share of the variance of their difference, and the effective sizes.
-- A sign is -1 where higher is safer; adding 0 then turns -0.0 into 0.0.
CREATE OR REPLACE MACRO _gini_paired_estimates(_positive, _negative, sign, other_sign) AS
list_transform(
    [{
        own: _gini_leads(_gini_own_sample(_positive), _gini_own_sample(_negative)),
        other: _gini_leads(_gini_other_sample(_positive), _gini_other_sample(_negative)),
        sign: sign * other_sign
    }],
    lambda _by: {
        own: sign * (_by).own.gini + 0,
        other: other_sign * (_by).other.gini + 0,
        positive_variance: _gini_gap_variance(
            _positive, (_by).own.positive, (_by).other.positive, (_by).sign,
            (_by).own.gini - (_by).sign * (_by).other.gini),
        negative_variance: _gini_gap_variance(
            _negative, (_by).own.negative, (_by).other.negative, (_by).sign,
            (_by).sign * (_by).other.gini - (_by).own.gini),
        m: _gini_effective_size(_positive.amounts.mass, _positive.amounts.square),
        n: _gini_effective_size(_negative.amounts.mass, _negative.amounts.square)
    }
)[1];

-- The error, and Welch's degrees of freedom: NULL where the test is a normal one.
CREATE OR REPLACE MACRO _gini_with_freedom(_e) AS struct_insert(
    _e,
    se := sqrt(_e.positive_variance + _e.negative_variance),
    freedom := CASE WHEN NOT _e.is_delong AND _e.positive_variance + _e.negative_variance > 1e-24
        THEN greatest(1, (_e.positive_variance + _e.negative_variance) ** 2 / (
            _gini_ratio(_e.positive_variance ** 2, _e.m - 1)
            + _gini_ratio(_e.negative_variance ** 2, _e.n - 1)))
    END
);

CREATE OR REPLACE MACRO _gini_with_margin(_e) AS struct_insert(
    _e,
    margin := _e.se * _gini_z_as_t(_e.z, _e.freedom),
    statistic := _gini_t_as_z(_gini_z(_e.own - _e.other, _e.se), _e.freedom)
);

CREATE OR REPLACE MACRO _gini_comparison(_e) AS {
    gini: _e.own,
    other_gini: _e.other,
    difference: _e.own - _e.other,
    difference_lower: _gini_clip(_e.own - _e.other - _e.margin, -2, 2),
    difference_upper: _gini_clip(_e.own - _e.other + _e.margin, -2, 2),
    z: _e.statistic,
    p_value: 2 * _gini_upper_tail(abs(_e.statistic))
};

-- Two scores seldom both run the unusual way, so 'safer' is not passed on.
CREATE OR REPLACE MACRO _gini_other_is_riskier(other_higher, higher) AS CASE
    WHEN other_higher IS NOT NULL THEN _gini_is_riskier(other_higher, name := 'other_higher')
    WHEN _gini_is_riskier(higher) THEN true
    ELSE _gini_fail(concat('other_higher is needed when higher is ''safer''; ',
        'add other_higher := ''safer'' or other_higher := ''riskier'''), true)
END;

CREATE OR REPLACE MACRO gini_compare(
    score, label, other, other_higher := NULL, level := 0.95,
    higher := 'riskier', weight := NULL, frequency := NULL, "interval" := 'auto'
) AS list_transform(list_transform(list_transform(list_transform(
    [{
        positive: _gini_paired_class(score, other, _gini_label(label), weight, frequency),
        negative: _gini_paired_class(score, other, NOT _gini_label(label), weight, frequency),
        sign: if(_gini_is_riskier(higher), 1, -1),
        other_sign: if(_gini_other_is_riskier(other_higher, higher), 1, -1),
        z: _gini_critical_value(level),
        is_delong: _gini_is_delong("interval")
    }],
    lambda _all: struct_insert(
        _gini_paired_estimates((_all).positive, (_all).negative, (_all).sign, (_all).other_sign),
        z := (_all).z, is_delong := (_all).is_delong
    )),
    lambda _estimated: _gini_with_freedom(_estimated)),
    lambda _sized: _gini_with_margin(_sized)),
    lambda _tested: _gini_comparison(_tested)
)[1];
COMMENT ON MACRO gini_compare IS
    'The paired test of score against other: both Ginis, their difference, z and p_value.';
