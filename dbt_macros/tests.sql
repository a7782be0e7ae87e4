{# The generic tests. Each returns the segments that fail, with a reason. See docs/dbt.md. #}

{% test gini_at_least(model, column_name, label, min_gini, by=[], higher='riskier', weight=none,
    frequency=none, alert_level=0.05, max_missing=0.5, types={}) %}
  {%- if execute -%}
    {%- set roles = dict(score=column_name, label=label, weight=weight, frequency=frequency) -%}
    {%- set floor = gini_frame.as_number('min_gini', min_gini, 'above -1 and below 1', 0.4) -%}
    {{- gini_frame.verdicts(model, roles, gini_frame.as_list(by), higher, types,
      gini_frame.fixed_baseline(floor), [], none, alert_level, max_missing) -}}
  {%- endif -%}
{% endtest %}


{% test gini_not_dropped(model, column_name, label, baseline, by=[], match_on=none,
    max_relative_drop=0, higher='riskier', weight=none, frequency=none, alert_level=0.05,
    max_missing=0.5, types={}) %}
  {%- if execute -%}
    {%- set roles = dict(score=column_name, label=label, weight=weight, frequency=frequency) -%}
    {%- set by = gini_frame.as_list(by) -%}
    {%- if baseline is defined and baseline.identifier -%}
      {%- set match_on = by if match_on is none else gini_frame.as_list(match_on) -%}
      {%- for name in match_on if name not in by -%}
        {%- do gini_frame.refuse("match_on has '%s', which by has not" % name, 'add it to by') -%}
      {%- endfor -%}
      {%- set figures = gini_frame.table_baseline(baseline, roles, match_on, higher, types) -%}
    {%- else -%}
      {%- set match_on = [] -%}
      {%- set figures = gini_frame.fixed_baseline(gini_frame.as_number(
        'baseline', baseline, 'above 0 and below 1', "0.6, or ref('development')")) -%}
    {%- endif -%}
    {%- set drop = gini_frame.as_number('max_relative_drop', max_relative_drop, 'from 0 to 1', 0.15) -%}
    {{- gini_frame.verdicts(model, roles, by, higher, types,
      figures, match_on, drop, alert_level, max_missing) -}}
  {%- endif -%}
{% endtest %}


{# A baseline has the keys, gini, auc_se, pos_size, neg_size and invalid. Fixed figures have no
   error and no sizes. #}
{% macro fixed_baseline(gini, keys=[]) -%}
  SELECT {% for key in keys %}{{ key }} AS key_{{ loop.index }}, {% endfor -%}
    {{ gini_frame.as_double(gini, target.type) }} AS gini, 0 AS auc_se,
    NULLIF(0, 0) AS pos_size, NULLIF(0, 0) AS neg_size, 0 AS invalid
{%- endmacro %}


{# The development sample, or a table of its figures. #}
{% macro table_baseline(table, roles, match_on, higher, types) -%}
  {%- set columns = gini_frame.columns_of(table, types if table.is_cte else {}) -%}
  {%- set gini = gini_frame.find_column('gini', columns or []) -%}
  {%- set auc = gini_frame.find_column('auc', columns or []) -%}
  {%- if (gini or auc) and not gini_frame.find_column(roles.label, columns) -%}
    {%- set keys = [] -%}
    {%- for name in match_on -%}
      {%- set column = gini_frame.stored_name(name, table, columns) -%}
      {%- do keys.append('t.' ~ gini_frame.quote_name(column, target.type)) -%}
    {%- endfor -%}
    {%- set figure = 't.' ~ gini_frame.quote_name(gini or auc, target.type) -%}
    {{ gini_frame.fixed_baseline(figure if gini else '2 * %s - 1' % figure, keys) }}
    FROM (SELECT * FROM {{ table }}) AS t
  {%- else -%}
    {{ gini_frame.measure(table, gini_frame.columns_of(table, types), roles, match_on, higher, true) }}
  {%- endif -%}
{%- endmacro %}


{% macro as_number(option, value, range, example) %}
  {% set x = value | float(none) if value is defined and value is not boolean else none %}
  {% if x is none or not {'above -1 and below 1': -1 < x < 1, 'above 0 and below 1': 0 < x < 1,
      'from 0 to 1': 0 <= x <= 1}[range] %}
    {% do gini_frame.refuse("%s must be %s, not '%s'" % (option, range, value),
      'write, say, %s: %s' % (option, example)) %}
  {% endif %}
  {% do return(x) %}
{% endmacro %}
