-- gini_frame: the normal distribution and its relatives, which DuckDB lacks.
--
-- list_transform([x], lambda _x: ...)[1] is SQL's "let": it names a value and computes it once,
-- where a macro would copy its argument into every place that uses it.

CREATE OR REPLACE MACRO _gini_density(x) AS exp(-x * x / 2) / sqrt(2 * pi());

-- P(Z > z), to 1e-12 in relative terms. The tail is an integral over the real line, which the
-- trapezoid rule with step 1/2 gets almost exactly; the last term corrects for the integrand's
-- poles (Chiarella and Reichel). Next to zero those two cancel, and a Taylor series takes over.
-- (DuckDB 1.4 cannot bind list_sum around this lambda.)
CREATE OR REPLACE MACRO _gini_upper_tail(z) AS list_transform([z::DOUBLE], lambda _z: CASE
    WHEN abs(_z) < 0.005 THEN 0.5 - _gini_density(_z) * _z * (1 + _z * _z / 3)
    WHEN _z IS NOT NULL THEN
        _z * _gini_density(_z) / 2 * list_aggregate(list_transform(
            range(-18, 19)::DOUBLE[], lambda _k: _gini_density(_k / 2) / (_k * _k / 4 + _z * _z)
        ), 'sum')
        + if(_z < 12, 1 / (1 - exp(4 * pi() * _z)), 0)
END)[1];

-- The z with P(|Z| < z) = level. The start is within 0.003 (Abramowitz and Stegun, 26.2.22), and
-- three of Newton's steps on the logarithm of the tail, whose goal is -r²/2, do the rest.
CREATE OR REPLACE MACRO _gini_critical_value(level) AS list_reduce(
    list_transform([sqrt(-2 * ln((1 - _gini_level(level)) / 2))], lambda _r:
        [_r - (2.30753 + 0.27061 * _r) / (1 + 0.99229 * _r + 0.04481 * _r * _r), _r, _r, _r]
    )[1],
    lambda _guess, _root: list_transform(
        [_gini_upper_tail(_guess)],
        lambda _tail: _guess + (ln(_tail) + _root * _root / 2) * _tail / _gini_density(_guess)
    )[1]
);

-- ln(1 + x) and exp(x) - 1, with their digits intact for a tiny x.
CREATE OR REPLACE MACRO _gini_log1p(x) AS 2 * asinh(x / 2 / sqrt(1 + x));

CREATE OR REPLACE MACRO _gini_expm1(x) AS 2 * exp(x / 2) * sinh(x / 2);

-- Student's t as the z with the same tail (Wallace 1959), and back. With NULL degrees of freedom
-- they are the same.
CREATE OR REPLACE MACRO _gini_t_as_z(t, freedom) AS
    coalesce(sign(t) * sqrt((freedom - 0.5) * _gini_log1p(t * t / freedom)), t);

CREATE OR REPLACE MACRO _gini_z_as_t(z, freedom) AS
    coalesce(sqrt(freedom * _gini_expm1(z * z / (freedom - 0.5))), z);

-- Chi-square with k degrees of freedom, whose cube root is close to normal (Wilson and Hilferty).
-- With one degree it is a squared normal.
CREATE OR REPLACE MACRO _gini_chi_square_tail(x, k) AS CASE
    WHEN k = 1 THEN 2 * _gini_upper_tail(sqrt(x))
    WHEN k > 1 THEN _gini_upper_tail((cbrt(x / k) - 1 + 2e0 / (9 * k)) / sqrt(2e0 / (9 * k)))
END;

-- The x whose tail is 5%.
CREATE OR REPLACE MACRO _gini_chi_square_limit(k) AS CASE
    WHEN k = 1 THEN _gini_critical_value(0.95) ** 2
    WHEN k > 1 THEN k * (1 - 2e0 / (9 * k) + _gini_critical_value(0.9) * sqrt(2e0 / (9 * k))) ** 3
END;
