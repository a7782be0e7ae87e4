{# The plain query, for `to_sql`, dbt and the auditor. `evidence` adds what dbt's tests judge by. #}
{% macro plain_query(source, columns, inputs, keys, partition, higher, weighted, bigint, evidence) -%}
{%- set by %}{% for key in keys %}key_{{ loop.index }}, {% endfor %}{% endset -%}
{%- set segment = 'PARTITION BY ' ~ partition | join(', ') if keys else '' -%}
{%- set asc, desc = (segment ~ ' ORDER BY score ASC') | trim, (segment ~ ' ORDER BY score DESC') | trim -%}
{%- set down, up = (desc, asc) if higher == 'riskier' else (asc, desc) -%}
WITH gini_source AS (SELECT {{ columns | join(', ') }} FROM {{ source }}),
-- NaN becomes null. A row stands for as many cases as its frequency, each of its weight.
gini_inputs AS (
  SELECT {%- for key in keys %} {{ key.value }} AS key_{{ loop.index }},{% endfor %}
    {%- for role, value in inputs.items() %}
    {{ value }} AS {{ role }}{{ ',' if not loop.last }}{% endfor %}
  FROM gini_source AS t
),
-- The rules for values give each row its part.
gini_cases AS (
  SELECT *, CASE
    WHEN label NOT IN (0, 1) OR weight <> 0 AND weight NOT BETWEEN 1e-100 AND 1e100
      OR frequency <> ROUND(frequency) OR frequency NOT BETWEEN 0 AND 9e15 THEN 'invalid'
    WHEN weight = 0 OR frequency = 0 THEN 'void'
    WHEN score IS NULL OR label IS NULL OR weight IS NULL OR frequency IS NULL THEN 'missing'
    WHEN label = 1 THEN 'pos' ELSE 'neg' END AS part
  FROM gini_inputs
),
-- One row for each score: the cases, mass and squared weights of positives and negatives.
gini_tally AS (
  SELECT {{ by }}score, COUNT(*) AS row_count,
    SUM(CASE WHEN part = 'invalid' THEN 1 ELSE 0 END) AS invalid_rows,
    SUM(CASE WHEN part = 'missing' THEN COALESCE(frequency, 1) ELSE 0 END) AS missing_cases,
    {%- if evidence %}
    SUM(CASE WHEN part = 'missing' AND score IS NULL AND label IS NOT NULL
      THEN COALESCE(frequency, 1) ELSE 0 END) AS unscored_cases,{% endif %}
    {%- for c in ('pos', 'neg') %}
    SUM(CASE WHEN part = '{{ c }}' THEN frequency ELSE 0 END) AS {{ c }}_cases,
    SUM(CASE WHEN part = '{{ c }}' THEN frequency * weight ELSE 0 END) AS {{ c }}_mass,
    SUM(CASE WHEN part = '{{ c }}' THEN frequency * weight * weight ELSE 0 END) AS {{ c }}_square
    {{- ',' if loop.first }}{% endfor %}
  FROM gini_cases GROUP BY {{ by }}score
),
-- The mass of each class that is at least as risky as a score, at least as safe, and in all.
gini_ladder AS (
  SELECT *, {%- for c in ('pos', 'neg') %}
    SUM({{ c }}_mass) OVER ({{ down }} ROWS UNBOUNDED PRECEDING) AS {{ c }}_riskier,
    {% if weighted %}SUM({{ c }}_mass) OVER ({{ up }} ROWS UNBOUNDED PRECEDING){% else %}{# Counts subtract exactly, which saves a sort. -#}
    SUM({{ c }}_mass) OVER ({{ segment }}) - SUM({{ c }}_mass) OVER ({{ down }} ROWS UNBOUNDED PRECEDING) + {{ c }}_mass{% endif %} AS {{ c }}_safer,
    NULLIF(SUM({{ c }}_mass) OVER ({{ segment }}), 0) AS {{ c }}_total{{ ',' if loop.first }}{% endfor %}
  FROM gini_tally
),
-- For one case, the share of its pairs ranked right (its placement) and wrong. A tie is half each.
gini_placements AS (
  SELECT *,
    (neg_safer - neg_mass / 2) / neg_total AS pos_right,
    (neg_riskier - neg_mass / 2) / neg_total AS pos_wrong,
    (pos_riskier - pos_mass / 2) / pos_total AS neg_right,
    (pos_safer - pos_mass / 2) / pos_total AS neg_wrong
  FROM gini_ladder
),
-- Their means over the segment: the AUC, and 1 - AUC.
gini_means AS (
  SELECT *,
    SUM(pos_mass * pos_right) OVER ({{ segment }}) / pos_total AS mean_right,
    SUM(pos_mass * pos_wrong) OVER ({{ segment }}) / pos_total AS mean_wrong
  FROM gini_placements
),
-- One row for each segment. The spread is taken of the smaller share, which has more digits.
gini_sums AS (
  SELECT {{ by }}COALESCE(SUM(missing_cases), 0) AS missing,
    CASE WHEN SUM(pos_cases + neg_cases + missing_cases) > 9e15 THEN SUM(row_count)
      ELSE COALESCE(SUM(invalid_rows), 0) END AS invalid,
    {%- for c in ('pos', 'neg') %}
    COALESCE(SUM({{ c }}_cases), 0) AS {{ c }}_count,
    POWER(SUM({{ c }}_mass), 2) - SUM({{ c }}_square) AS {{ c }}_divisor,
    SUM({{ c }}_square * POWER(CASE WHEN mean_right < mean_wrong
      THEN {{ c }}_right - mean_right ELSE {{ c }}_wrong - mean_wrong END, 2)) AS {{ c }}_spread,
    {%- if evidence %}
    POWER(SUM({{ c }}_mass), 2) / NULLIF(SUM({{ c }}_square), 0) AS {{ c }}_size,{% endif %}
    {%- endfor %}{{ ' SUM(unscored_cases) AS unscored,' if evidence }}
    SUM(pos_mass * (neg_safer - neg_mass / 2)) AS pairs_right,
    MAX(mean_right / (mean_right + mean_wrong)) AS auc,
    MAX(ABS(pos_riskier / pos_total - neg_riskier / neg_total)) AS ks
  FROM gini_means{{ ' GROUP BY ' ~ by[:-2] if keys }}
),
-- The Mann-Whitney U, and the DeLong error, which needs two cases of each class.
gini_figures AS (
  SELECT *, CASE WHEN auc IS NOT NULL THEN pairs_right END AS u,
    CASE WHEN pos_count > 1 AND neg_count > 1 AND pos_divisor > 0 AND neg_divisor > 0
      THEN SQRT(pos_spread / pos_divisor + neg_spread / neg_divisor) END AS se
  FROM gini_sums
)
-- A segment with an invalid row has no figures.
SELECT {%- for key in keys %} f.key_{{ loop.index }} AS {{ key.name }},{% endfor %}
  {%- for name, count in dict(positives='pos_count', negatives='neg_count', missing='missing').items() %}
  CAST(CASE WHEN f.invalid = 0 THEN f.{{ count }} END AS {{ bigint }}) AS {{ name }},{% endfor %}
  CAST(f.invalid AS {{ bigint }}) AS invalid,{{ ' f.pos_size, f.neg_size, f.unscored,' if evidence }}
  {%- for name, value in dict(u='f.u', auc='f.auc', auc_se='f.se', gini='2 * f.auc - 1',
    gini_se='2 * f.se', ks='f.ks').items() %}
  CASE WHEN f.invalid = 0 THEN {{ value }} END AS {{ name }}{{ ',' if not loop.last }}{% endfor %}
FROM gini_figures AS f
{%- endmacro %}
