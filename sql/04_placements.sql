-- gini_frame 4 of 7: placements inside an aggregate. Each class is gathered and sorted once, and
-- each positive is found among the negatives by binary search.
--
-- `risk` and `is_positive` have passed the rules; `w` and `f` are the raw weight and frequency.

-- A list of {score, w, f} as sorted lists.
CREATE OR REPLACE MACRO _gini_unzip(_rows) AS
list_transform([list_sort(_rows, 'ASC')], lambda _sorted: {
    scores: list_transform(_sorted, lambda _row: (_row).score),
    masses: list_transform(_sorted, lambda _row: (_row).f * (_row).w),
    squares: list_transform(_sorted, lambda _row: (_row).f * (_row).w * (_row).w),
    cases: list_sum(list_transform(_sorted, lambda _row: (_row).f))
})[1];

-- Grades and points have few values, and counting them beats sorting.
CREATE OR REPLACE MACRO _gini_is_countable(risk) AS
    regexp_matches(typeof([risk]), '^(ENUM|BOOLEAN|U?[A-Z]+INT\[|U?INTEGER)');

CREATE OR REPLACE MACRO _gini_is_counted(risk) AS CASE
    WHEN NOT _gini_is_countable(risk) THEN false
    WHEN typeof(risk) LIKE 'ENUM%' THEN true
    ELSE abs(try_cast(risk AS DOUBLE)) < 1e4
END;

CREATE OR REPLACE MACRO _gini_sorted(scores) AS
    {scores: list_sort(scores, 'ASC'), masses: NULL, squares: NULL, cases: NULL};

-- Large integers may all differ, so they are listed. If there are any, the counted ones join them.
CREATE OR REPLACE MACRO _gini_counted(counts, listed) AS list_transform(
    [{bins: map_entries(counts), others: listed}],
    lambda _split: CASE
        WHEN len((_split).others) > 0 THEN _gini_sorted(list_concat(
            (_split).others,
            flatten(list_transform(
                (_split).bins, lambda _bin: repeat([(_bin).key], (_bin).value::BIGINT)))
        ))
        ELSE _gini_unzip(list_transform(
            (_split).bins, lambda _bin: {score: (_bin).key, w: 1::DOUBLE, f: (_bin).value::DOUBLE}))
    END
)[1];

-- The rows where `keep` holds, in ascending order of score. `masses` and `squares` are NULL when
-- each row counts once. Types choose the branch, so the other branches' aggregates are dropped;
-- all but a histogram, which DuckDB 2 keeps, and which then gets no rows to count.
CREATE OR REPLACE MACRO _gini_sample(risk, keep, w, f) AS CASE
    WHEN _gini_is_given(any_value(w)) OR _gini_is_given(any_value(f)) THEN _gini_unzip(list_filter(
        list({score: risk, w: _gini_weight(w), f: _gini_frequency(f)}) FILTER (keep),
        lambda _case: (_case).score IS NOT NULL AND (_case).w * (_case).f > 0
    ))
    WHEN _gini_is_countable(any_value(risk)) THEN _gini_counted(
        histogram(if(_gini_is_counted(risk) AND keep, risk, NULL)),
        list(risk) FILTER (NOT _gini_is_counted(risk) AND keep)
    )
    ELSE _gini_sorted(list(risk) FILTER (keep AND risk IS NOT NULL))
END;

-- 1, 2, 4, ... up to n.
CREATE OR REPLACE MACRO _gini_strides(n) AS
    list_transform(range(length(bin(n))), lambda _power: 1::BIGINT << _power);

-- Running sums from the riskiest score down, in log n passes that each add the value one stride
-- back: appending one sum at a time would copy the list n times. DuckDB 1.4 wants the strides
-- typed like the result.
CREATE OR REPLACE MACRO _gini_running(amounts, is_riskier) AS list_reduce(
    list_transform(_gini_strides(len(amounts)), lambda _stride: [_stride::DOUBLE]),
    lambda _sums, _back: list_transform(_sums, lambda _sum, _at:
        _sum + CASE WHEN _at > _back[1] THEN _sums[_at - _back[1]::BIGINT] ELSE 0 END),
    if(is_riskier, list_reverse(amounts), amounts)
);

-- A sample with its totals and running sums. An empty one has a NULL mass, and so do its ratios.
CREATE OR REPLACE MACRO _gini_ranking(_sample, is_riskier) AS struct_insert(
    _sample,
    is_riskier := is_riskier,
    running_masses := _gini_running(_sample.masses, is_riskier),
    running_squares := _gini_running(_sample.squares, is_riskier),
    size := _gini_count(coalesce(_sample.cases, len(_sample.scores))),
    mass := coalesce(list_sum(_sample.masses), nullif(len(_sample.scores), 0)),
    square := coalesce(list_sum(_sample.squares), len(_sample.scores))
);

-- A list of one struct, for list_transform to name: the rankings of both classes.
CREATE OR REPLACE MACRO _gini_classes(risk, is_positive, is_riskier, w, f) AS list_transform(
    [{
        positive: _gini_sample(risk, is_positive, w, f),
        negative: _gini_sample(risk, NOT is_positive, w, f),
        is_riskier: is_riskier
    }],
    lambda _samples: {
        positive: _gini_ranking((_samples).positive, (_samples).is_riskier),
        negative: _gini_ranking((_samples).negative, (_samples).is_riskier)
    }
);

-- For each of `scores`, how many of `ascending` are lower, and how many are not higher. The second
-- search runs only where the first one stopped at a tie. The lists get names of their own, because
-- reaching into a struct at every step would triple the time. The count starts as the list's first
-- item: given a start value, list_reduce in DuckDB 1.x mixes up rows whose lists differ in length.
CREATE OR REPLACE MACRO _gini_search(scores, ascending) AS
list_transform([ascending], lambda _values:
    list_transform([list_prepend(0, list_reverse(_gini_strides(len(_values))))], lambda _strides: list_transform(
        list_transform(scores, lambda _x: {
            score: _x,
            lower: list_reduce(_strides, lambda _n, _stride:
                if(_values[_n + _stride] < _x, _n + _stride, _n))
        }),
        lambda _found: {
            lower: (_found).lower,
            not_higher: if(
                _values[(_found).lower + 1] = (_found).score,
                list_reduce(_strides, lambda _n, _stride:
                    if(_values[_n + _stride] <= (_found).score, _n + _stride, _n)),
                (_found).lower
            )
        }
    ))[1]
)[1];

-- The amount of the n riskiest rows.
CREATE OR REPLACE MACRO _gini_first(running, n) AS coalesce(running[n], n);

-- For each of `scores`, how much of a ranking is above it (riskier), and at or above it.
CREATE OR REPLACE MACRO _gini_place(scores, _among) AS list_transform(
    list_transform(_gini_search(scores, _among.scores), lambda _cut: {
        above: if(_among.is_riskier, len(_among.scores) - (_cut).not_higher, (_cut).lower),
        upto: if(_among.is_riskier, len(_among.scores) - (_cut).lower, (_cut).not_higher)
    }),
    lambda _count: {
        above: _gini_first(_among.running_masses, (_count).above),
        upto: _gini_first(_among.running_masses, (_count).upto),
        square_above: _gini_first(_among.running_squares, (_count).above),
        square_upto: _gini_first(_among.running_squares, (_count).upto)
    }
);

-- Each positive's mass, and its place among the negatives.
CREATE OR REPLACE MACRO _gini_placements(_classes) AS list_transform(
    _gini_place(_classes.positive.scores, _classes.negative),
    lambda _place, _index:
        struct_insert(_place, mass := coalesce(_classes.positive.masses[_index], 1))
);

-- The positives' steps, as 03_formulas.sql describes them.
CREATE OR REPLACE MACRO _gini_steps(_classes) AS list_transform(
    list_zip(_gini_placements(_classes), _gini_place(_classes.positive.scores, _classes.positive)),
    lambda _places, _position: {
        mass: _places[1].mass, square: coalesce(_classes.positive.squares[_position], 1),
        false_above: _places[1].above, false_upto: _places[1].upto,
        square_above: _places[1].square_above, square_upto: _places[1].square_upto,
        true_above: _places[2].above, true_upto: _places[2].upto,
        positive_mass: _classes.positive.mass, negative_mass: _classes.negative.mass
    }
);
