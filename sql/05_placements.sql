-- gini_frame: inside an aggregate, where each block of tied positives stands in each class.
--
-- A place is that, counted in rows from the riskiest score down:
--   own_above, own_upto    the positives that are riskier, and at least as risky
--   above, upto            the same for the negatives
-- A ranking is a sample's amounts with a direction, and turns such counts into masses. Its `sign`
-- is -1 where higher is riskier, so that list[sign * n] is the nth riskiest item.

-- 1, 2, 4, ... up to n.
CREATE OR REPLACE MACRO _gini_strides(n) AS
    list_transform(range(length(bin(n))), lambda _power: 1::BIGINT << _power);

-- The position at which each block of tied scores ends.
CREATE OR REPLACE MACRO _gini_ends(ascending) AS list_filter(
    range(1, len(ascending) + 1), lambda _i: ascending[_i] IS DISTINCT FROM ascending[_i + 1]);

-- How many of `ascending` are lower than x, by binary search. `plan` is 0 and then the strides:
-- given a start value, list_reduce in DuckDB 1.x mixes up rows whose lists differ in length.
CREATE OR REPLACE MACRO _gini_lower(ascending, plan, x) AS
    list_reduce(plan, lambda _n, _stride: if(ascending[_n + _stride] < x, _n + _stride, _n));

CREATE OR REPLACE MACRO _gini_count_upto(ascending, plan, x) AS
    list_reduce(plan, lambda _n, _stride: if(ascending[_n + _stride] <= x, _n + _stride, _n));

-- How many are not higher. That takes a search only if the first one stopped at a tie.
CREATE OR REPLACE MACRO _gini_not_higher(ascending, plan, x, lower) AS
    CASE WHEN ascending[lower + 1] = x THEN _gini_count_upto(ascending, plan, x) ELSE lower END;

-- Counts among m positives and n negatives from the lowest score up, as a place.
CREATE OR REPLACE MACRO _gini_from_top(
    sign, m, own_lower, own_not_higher, n, lower, not_higher
) AS {
    own_above: if(sign < 0, m - own_not_higher, own_lower)::INTEGER,
    own_upto: if(sign < 0, m - own_lower, own_not_higher)::INTEGER,
    above: if(sign < 0, n - not_higher, lower)::INTEGER,
    upto: if(sign < 0, n - lower, not_higher)::INTEGER
};

CREATE OR REPLACE MACRO _gini_places(own, others, plan, sign) AS list_transform(
    [_gini_ends(own)],
    lambda _ends: list_transform(
        list_transform(list_select(own, _ends), lambda _x: _gini_lower(others, plan, _x)),
        lambda _lower, _k: _gini_from_top(
            sign,
            len(own), coalesce(_ends[_k - 1], 0), _ends[_k],
            len(others), _lower, _gini_not_higher(others, plan, own[_ends[_k]], _lower)
        )
    )
)[1];

-- The sum of the amounts after the first `start`, up to the first `finish`.
CREATE OR REPLACE MACRO _gini_between(amounts, sign, start, finish) AS CASE
    WHEN amounts IS NULL THEN finish - start
    ELSE coalesce(
        list_sum(list_transform(range(start + 1, finish + 1), lambda _at: amounts[sign * _at])), 0)
END;

-- The running sum at every sixteenth amount, in log n passes that each add the sum one stride
-- back: appending one sum at a time would copy the list n times.
CREATE OR REPLACE MACRO _gini_milestones(amounts, sign) AS
CASE WHEN len(amounts) >= 16 THEN list_reduce(
    list_prepend(
        list_transform(range(16, len(amounts) + 1, 16), lambda _mark:
            _gini_between(amounts, sign, _mark - 16, _mark)),
        list_transform(_gini_strides(len(amounts) >> 4), lambda _stride: [_stride::DOUBLE])
    ),
    lambda _sums, _back: list_transform(_sums, lambda _sum, _nth:
        _sum + CASE WHEN _nth > _back[1] THEN _sums[_nth - _back[1]::BIGINT] ELSE 0 END)
) END;

-- The sum of the first n amounts.
CREATE OR REPLACE MACRO _gini_first(amounts, sign, milestones, n) AS CASE
    WHEN amounts IS NULL THEN n
    ELSE coalesce(milestones[n >> 4], 0) + _gini_between(amounts, sign, n & ~15, n)
END;

CREATE OR REPLACE MACRO _gini_ranking(_amounts, sign) AS
    struct_insert(_amounts, sign := sign, milestones := _gini_milestones(_amounts.masses, sign));

-- The mass of a ranking's n riskiest rows.
CREATE OR REPLACE MACRO _gini_top(_among, n) AS
    _gini_first(_among.masses, _among.sign, _among.milestones, n);

-- What the search needs of two samples. The rest goes in a list, where it counts as one field.
CREATE OR REPLACE MACRO _gini_arrange(_own, _others, is_riskier, is_swapped) AS {
    own: _own.scores,
    others: _others.scores,
    plan: list_prepend(0, list_reverse(_gini_strides(len(_others.scores)))),
    sign: if(is_riskier = is_swapped, 1, -1),
    rest: [{own: _own.amounts, others: _others.amounts, is_swapped: is_swapped}]
};

-- From two samples to the rankings `positive` and `negative`, and the `places`. Each positive costs
-- a search, so with `may_swap` the shorter sample stands for the positives. The direction then
-- turns, which leaves every pair as it was.
CREATE OR REPLACE MACRO _gini_place(samples, may_swap) AS list_transform(
    list_transform(
        list_transform(samples, lambda _s: if(
            may_swap AND len((_s).positive.scores) > len((_s).negative.scores),
            _gini_arrange((_s).negative, (_s).positive, (_s).is_riskier, true),
            _gini_arrange((_s).positive, (_s).negative, (_s).is_riskier, false)
        )),
        lambda _a: struct_insert(
            (_a).rest[1],
            sign := (_a).sign,
            places := _gini_places((_a).own, (_a).others, (_a).plan, (_a).sign)
        )
    ),
    lambda _p: {
        positive: _gini_ranking((_p).own, (_p).sign),
        negative: _gini_ranking((_p).others, (_p).sign),
        places: (_p).places,
        is_swapped: (_p).is_swapped
    }
);

-- A place in terms of mass: as much of a step (see 03_formulas.sql) as the pair counts need.
CREATE OR REPLACE MACRO _gini_placement(_classes, _place) AS {
    mass: _gini_between(
        _classes.positive.masses, _classes.positive.sign, _place.own_above, _place.own_upto),
    negative_above: _gini_top(_classes.negative, _place.above),
    negative_upto: _gini_top(_classes.negative, _place.upto)
};

CREATE OR REPLACE MACRO _gini_placements(_classes) AS
    list_transform(_classes.places, lambda _place: _gini_placement(_classes, _place));

-- A step without its squares.
CREATE OR REPLACE MACRO _gini_step(_classes, _place) AS struct_insert(
    _gini_placement(_classes, _place),
    positive_above := _gini_top(_classes.positive, _place.own_above),
    positive_upto := _gini_top(_classes.positive, _place.own_upto),
    positive_mass := _classes.positive.mass,
    negative_mass := _classes.negative.mass
);

CREATE OR REPLACE MACRO _gini_steps(_classes) AS
    list_transform(_classes.places, lambda _place: _gini_step(_classes, _place));

CREATE OR REPLACE MACRO _gini_steps_with_squares(_classes) AS list_transform(
    [_gini_milestones(_classes.negative.squares, _classes.negative.sign)],
    lambda _marks: list_transform(_classes.places, lambda _place: struct_insert(
        _gini_step(_classes, _place),
        square := _gini_between(_classes.positive.squares, _classes.positive.sign,
            (_place).own_above, (_place).own_upto),
        square_above := _gini_first(
            _classes.negative.squares, _classes.negative.sign, _marks, (_place).above),
        square_upto := _gini_first(
            _classes.negative.squares, _classes.negative.sign, _marks, (_place).upto),
        negative_square := _classes.negative.square
    ))
)[1];
