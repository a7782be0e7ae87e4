-- gini_frame: the statistics, from steps to sums to results. docs/methods.md derives them.
--
-- A step is a positive, or a block of tied ones, with its place on the ROC curve:
--   mass, square                     its own f·w and f·w²
--   negative_above, negative_upto    the mass of negatives that are riskier, and at least as risky
--   square_above, square_upto        the same for the negatives' squares
--   positive_above, positive_upto    the same for the positives' mass
--   positive_mass, negative_mass     the segment's totals
--   negative_square                  and the negatives' total square

CREATE OR REPLACE MACRO _gini_ratio(x, divisor) AS CASE WHEN divisor > 0 THEN x / divisor END;

CREATE OR REPLACE MACRO _gini_clip(x, low, high) AS
    CASE WHEN x IS NOT NULL THEN least(greatest(x, low), high) END;

-- The share of a stretch, which may be a point, that lies before `cut`.
CREATE OR REPLACE MACRO _gini_share_before(cut, start, finish) AS CASE
    WHEN cut >= finish THEN 1
    WHEN cut <= start THEN 0
    ELSE (cut - start) / (finish - start)
END;

-- What one step adds to each pair count.
CREATE OR REPLACE MACRO _gini_pair_terms(mass, above, upto, negative_mass) AS {
    concordant: mass * greatest(negative_mass - upto, 0),
    discordant: mass * above,
    tied: mass * (upto - above)
};

-- What is left of a total. It was added up in another order, so the last digits are noise.
CREATE OR REPLACE MACRO _gini_rest(total, part) AS
    CASE WHEN part < total * 0.99999999999999e0 THEN total - part ELSE 0 END;

CREATE OR REPLACE MACRO _gini_step_pairs(_step) AS _gini_pair_terms(
    _step.mass, _step.negative_above, _step.negative_upto,
    _step.negative_upto + _gini_rest(_step.negative_mass, _step.negative_upto)
);

-- TPR - FPR peaks at the end of a step, and FPR - TPR at the start of one. KS is the largest.
CREATE OR REPLACE MACRO _gini_gap(_step) AS greatest(
    _step.positive_upto / _step.positive_mass - _step.negative_upto / _step.negative_mass,
    _step.negative_above / _step.negative_mass - _step.positive_above / _step.positive_mass
);

-- The share of the negatives that are ahead of a step: 1 minus its placement.
CREATE OR REPLACE MACRO _gini_miss(_step) AS
    (_step.negative_above + _step.negative_upto) / 2 / _step.negative_mass;

-- What one step adds to the moments of 1 minus the placements, which keep the digits of an AUC near
-- 1. The negatives' moments follow from the positives' steps, so negatives are never placed.
CREATE OR REPLACE MACRO _gini_moment_terms(_step) AS {
    positive_s1: _step.square * _gini_miss(_step),
    positive_s2: _step.square * _gini_miss(_step) * _gini_miss(_step),
    negative_s1: _step.mass / _step.positive_mass * (_step.square_above + _step.square_upto) / 2,
    negative_s2: _step.mass / _step.positive_mass / 4 * (
        _step.square_above
            * (4 - (3 * _step.positive_above + _step.positive_upto) / _step.positive_mass)
        + _step.square_upto
            * (4 - (_step.positive_above + 3 * _step.positive_upto) / _step.positive_mass))
};

-- A step as seen from the safest score. That turns an AUC near 0 into one near 1, with the same
-- spread, so the moments are taken this way where most pairs are discordant.
CREATE OR REPLACE MACRO _gini_mirror(_step) AS {
    mass: _step.mass, square: _step.square,
    negative_above: _gini_rest(_step.negative_mass, _step.negative_upto),
    negative_upto: _gini_rest(_step.negative_mass, _step.negative_above),
    square_above: _gini_rest(_step.negative_square, _step.square_upto),
    square_upto: _gini_rest(_step.negative_square, _step.square_above),
    positive_above: _step.positive_mass - _step.positive_upto,
    positive_upto: _step.positive_mass - _step.positive_above,
    positive_mass: _step.positive_mass, negative_mass: _step.negative_mass,
    negative_square: _step.negative_square
};

CREATE OR REPLACE MACRO _gini_all_pairs(_pairs) AS
    nullif(_pairs.concordant + _pairs.discordant + _pairs.tied, 0);

-- U, AUC and Gini. `miss` is 1 - AUC, with its digits intact when the AUC is close to 1.
-- The error is zero exactly when all pairs are of one kind, which rounding must not blur.
CREATE OR REPLACE MACRO _gini_ratios(_pairs) AS {
    u: CASE WHEN _gini_all_pairs(_pairs) > 0 THEN _pairs.concordant + _pairs.tied / 2 END,
    auc: (_pairs.concordant + _pairs.tied / 2) / _gini_all_pairs(_pairs),
    gini: (_pairs.concordant - _pairs.discordant) / _gini_all_pairs(_pairs),
    miss: (_pairs.discordant + _pairs.tied / 2) / _gini_all_pairs(_pairs),
    is_mixed: greatest(_pairs.concordant, _pairs.discordant, _pairs.tied)
        < (1 - 1e-12) * _gini_all_pairs(_pairs)
};

-- Σ square · (placement - AUC)² of one class, from its moments about the nearer end of [0, 1].
-- `distance` is the AUC's distance from that end.
CREATE OR REPLACE MACRO _gini_spread(distance, square, s1, s2) AS
    greatest(s2 - distance * (2 * s1 - distance * square), 0);

CREATE OR REPLACE MACRO _gini_distance(_pairs) AS
    (least(_pairs.concordant, _pairs.discordant) + _pairs.tied / 2) / _gini_all_pairs(_pairs);

-- One class's share of DeLong's variance.
CREATE OR REPLACE MACRO _gini_variance(cases, mass, square, spread) AS
    CASE WHEN cases >= 2 THEN _gini_ratio(spread, mass * mass - square) END;

CREATE OR REPLACE MACRO _gini_standard_error(_s) AS _s.is_mixed::INTEGER * sqrt(
    _gini_variance(_s.positives, _s.positive_mass, _s.positive_square, _s.positive_spread)
    + _gini_variance(_s.negatives, _s.negative_mass, _s.negative_square, _s.negative_spread)
);

CREATE OR REPLACE MACRO _gini_effective_size(mass, square) AS _gini_ratio(mass * mass, square);

-- The t below `auc` with (auc - t)² = s · k(s), where s = t (1 - t), for effective sizes m and n.
-- k(s) = base + slope · (1 + 2s) / (2 + s) varies little. Holding it fixed gives Wilson's bound,
-- from which four of Newton's steps reach 1e-11.
CREATE OR REPLACE MACRO _gini_wilson_bound(auc, k) AS
    2 * auc * auc / (2 * auc + k + sqrt(k * (k + 4 * auc * (1 - auc))));

CREATE OR REPLACE MACRO _gini_newton_step(auc, t, s, base, slope) AS
    t + ((auc - t) ** 2 - s * (base + slope * (2 - 3 / (2 + s))))
      / greatest(2 * (auc - t) + (1 - 2 * t) * (base + slope * (2 - 6 / (2 + s) ** 2)), 1e-300);

CREATE OR REPLACE MACRO _gini_newcombe_bound(auc, base, slope) AS list_reduce(
    [_gini_wilson_bound(auc, base + 0.6 * slope), 1, 2, 3, 4],
    lambda _t, _round: _gini_newton_step(auc, _t, _t - _t * _t, base, slope)
);

-- Wald's bound, or the lower of Newcombe's and DeLong's on the logit scale, where that exists.
CREATE OR REPLACE MACRO _gini_lower_bound(_b) AS CASE
    WHEN _b.is_delong THEN _gini_clip(_b.auc - _b.margin, 0, 1)
    WHEN _b.auc IS NOT NULL THEN least(
        _gini_newcombe_bound(_b.auc, _b.base, _b.slope),
        _b.auc / (_b.auc + (1 - _b.auc) * exp(_gini_ratio(_b.margin, _b.auc * (1 - _b.auc))))
    )
END;

-- The stages from a struct of sums to a summary. Each takes the one before by name: from a lambda
-- in an aggregate, and from a subquery, which is far cheaper, in a table macro.
CREATE OR REPLACE MACRO _gini_with_options(sums, level, method) AS
    struct_concat(sums, {z: _gini_critical_value(level), is_delong: _gini_is_delong(method)});

CREATE OR REPLACE MACRO _gini_with_ratios(_sums) AS struct_concat(_sums, _gini_ratios(_sums));

-- m and n are the effective sizes.
CREATE OR REPLACE MACRO _gini_estimates(_known) AS {
    positives: _known.positives, negatives: _known.negatives, missing: _known.missing,
    u: _known.u, auc: _known.auc, gini: _known.gini, z: _known.z, is_delong: _known.is_delong,
    se: _gini_standard_error(_known),
    m: _gini_effective_size(_known.positive_mass, _known.positive_square),
    n: _gini_effective_size(_known.negative_mass, _known.negative_square)
};

-- Each interval is symmetric: its upper bound is 1 minus the lower bound of 1 - AUC.
CREATE OR REPLACE MACRO _gini_with_bounds(_e) AS struct_insert(_e, bounds := list_transform(
    list_transform([_e.auc, 1 - _e.auc], lambda _auc: {
        auc: _auc, is_delong: _e.is_delong, margin: _e.z * _e.se,
        base: _e.z * _e.z / (_e.m * _e.n),
        slope: _e.z * _e.z * ((_e.m + _e.n) / 2 - 1) / (_e.m * _e.n)
    }),
    lambda _side: _gini_lower_bound(_side)
));

CREATE OR REPLACE MACRO _gini_summary(_e) AS {
    positives: _e.positives, negatives: _e.negatives, missing: _e.missing, u: _e.u,
    auc: _e.auc, auc_se: _e.se, auc_lower: _e.bounds[1], auc_upper: 1 - _e.bounds[2],
    gini: _e.gini, gini_se: 2 * _e.se,
    gini_lower: 2 * _e.bounds[1] - 1, gini_upper: 1 - 2 * _e.bounds[2]
};

-- Newcombe's variance of an AUC whose true value is t, for effective sizes m and n.
CREATE OR REPLACE MACRO _gini_newcombe_variance(t, m, n) AS
    t * (1 - t) / (m * n) * (1 + ((m + n) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t)));

-- No difference is z = 0 even with a zero error; any other difference then has no z. Anything
-- under 1e-12 is rounding.
CREATE OR REPLACE MACRO _gini_z(difference, se) AS CASE
    WHEN abs(difference) < 1e-12 AND se IS NOT NULL THEN 0
    WHEN se > 1e-12 THEN difference / se
END;
