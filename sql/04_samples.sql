-- gini_frame: inside an aggregate, from a group's rows to a sorted sample of each class.
--
-- A sample is its `scores`, ascending, and its `amounts`:
--   masses, squares        each score's f·w and f·w²; NULL when each score counts once
--   length                 of those lists
--   size, mass, square     the totals. Without rows the mass is NULL, and so are its ratios
--
-- Four of DuckDB's costs shape the aggregate macros. An argument is planned anew wherever it is
-- used, and each level of nested lambdas doubles the planning. A list is copied whenever it enters
-- or leaves a lambda, is sliced, or is taken out of another list; done for each item, that is
-- quadratic. And a lambda pays, item by item, for each field of the structs that it can see.
-- The caller's arguments stay outside lambdas, which cannot hold a subquery.

CREATE OR REPLACE MACRO _gini_is_weighted(w, f) AS
    _gini_is_given(any_value(w)) OR _gini_is_given(any_value(f));

CREATE OR REPLACE MACRO _gini_is_integer(x) AS
    regexp_matches(typeof([x]), '^U?([A-Z]+INT\[|INTEGER)');

-- Points have few values, and are counted as they arrive. Larger integers may all differ.
CREATE OR REPLACE MACRO _gini_is_points(x) AS
    if(_gini_is_integer(x), abs(try_cast(x AS DOUBLE)) < 1e4, false);

-- The rows where `is_positive` is `side`: their scores `listed`, or `tallied` as {score, w, f}.
-- Types choose the branch, so the other branches' aggregates are dropped; all but a histogram,
-- which DuckDB 2 keeps at a cost. Hence both sides share one, with the label in its last bit.
CREATE OR REPLACE MACRO _gini_gather(score, is_positive, side, w, f) AS CASE
    WHEN _gini_is_weighted(w, f) THEN {
        listed: NULL,
        tallied: list_filter(
            list({score: _gini_score(score), w: _gini_weight(w), f: _gini_frequency(f)})
                FILTER (is_positive = side),
            lambda _case: (_case).score IS NOT NULL AND (_case).w * (_case).f > 0
        )
    }
    ELSE {
        listed: list(score) FILTER (
            is_positive = side AND _gini_score(score) IS NOT NULL AND NOT _gini_is_points(score)),
        tallied: CASE WHEN _gini_is_integer(any_value(score)) THEN cast_to_type(
            list_transform(
                list_filter(
                    map_entries(histogram(CASE WHEN _gini_is_points(score)
                        THEN 2 * try_cast(score AS SMALLINT) + is_positive::SMALLINT END)),
                    lambda _any: (_any).key & 1 = side::SMALLINT
                ),
                lambda _bin: {score: (_bin).key >> 1, w: 1, f: (_bin).value}
            ),
            [{score: any_value(score), w: 1::DOUBLE, f: 1::DOUBLE}]
        ) END
    }
END;

-- Whether 150 or so evenly spaced scores have so few values that counting beats sorting.
CREATE OR REPLACE MACRO _gini_repeats(scores) AS CASE
    WHEN len(scores) < 1000 THEN false
    ELSE list_unique(list_select(scores, range(1, len(scores), len(scores) // 150))) < 40
END;

-- For a sum that is costly to plan.
CREATE OR REPLACE MACRO _gini_count_once(cases) AS
    list_transform([cases], lambda _cases: _gini_count(_cases))[1];

CREATE OR REPLACE MACRO _gini_unit_amounts(n) AS {
    masses: NULL, squares: NULL, length: n, size: n, mass: nullif(n, 0)::DOUBLE, square: n::DOUBLE
};

CREATE OR REPLACE MACRO _gini_amounts(_rows) AS {
    masses: list_transform(_rows, lambda _r: (_r).f * (_r).w),
    squares: list_transform(_rows, lambda _r: (_r).f * (_r).w * (_r).w),
    length: len(_rows),
    size: _gini_count_once(list_sum(list_transform(_rows, lambda _r: (_r).f))),
    mass: list_sum(list_transform(_rows, lambda _r: (_r).f * (_r).w)),
    square: list_sum(list_transform(_rows, lambda _r: (_r).f * (_r).w * (_r).w))
};

-- Sorting just the scores takes half the time of sorting the structs.
CREATE OR REPLACE MACRO _gini_sort_tallied(tallied) AS list_transform(
    list_transform([tallied], lambda _unsorted: list_select(
        _unsorted, list_grade_up(list_transform(_unsorted, lambda _case: (_case).score), 'ASC'))),
    lambda _rows:
        {scores: list_transform(_rows, lambda _r: (_r).score), amounts: _gini_amounts(_rows)}
)[1];

-- A class has both parts when only some of its integers are points.
CREATE OR REPLACE MACRO _gini_sort_listed(listed, tallied) AS {
    scores: list_sort(if(len(tallied) > 0, list_concat(listed, flatten(list_transform(
        tallied, lambda _r: repeat([(_r).score], (_r).f::BIGINT)))), listed), 'ASC'),
    amounts: list_transform(
        [len(listed) + coalesce(list_sum(list_transform(tallied, lambda _r: (_r).f)), 0)::BIGINT],
        lambda _n: _gini_unit_amounts(_n)
    )[1]
};

CREATE OR REPLACE MACRO _gini_sample(_class) AS CASE
    WHEN _class.listed IS NULL OR _gini_repeats(_class.listed) THEN _gini_sort_tallied(if(
        _class.listed IS NULL,
        _class.tallied,
        list_concat(_class.tallied, list_transform(
            map_entries(list_histogram(_class.listed)),
            lambda _bin: {score: (_bin).key, w: 1::DOUBLE, f: (_bin).value::DOUBLE}
        ))
    ))
    ELSE _gini_sort_listed(_class.listed, _class.tallied)
END;

-- A list of one struct, for list_transform to name: two gathered classes as samples.
CREATE OR REPLACE MACRO _gini_sort(positives, negatives, is_riskier) AS list_transform(
    [{positive: positives, negative: negatives, is_riskier: is_riskier}],
    lambda _g: {
        positive: _gini_sample((_g).positive),
        negative: _gini_sample((_g).negative),
        is_riskier: (_g).is_riskier
    }
);

CREATE OR REPLACE MACRO _gini_samples(score, label, higher, w, f) AS _gini_sort(
    _gini_gather(score, _gini_label(label), true, w, f),
    _gini_gather(score, _gini_label(label), false, w, f),
    _gini_is_riskier(higher)
);
