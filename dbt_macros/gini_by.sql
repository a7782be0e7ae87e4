{# The plain query on a ref() or source(). docs/dbt.md gives the arguments. #}
{% macro gini_by(table, score, label, by=[], higher='riskier', weight=none, frequency=none,
    types={}) -%}
  {%- if execute -%}
    {%- set roles = dict(score=score, label=label, weight=weight, frequency=frequency) -%}
    {{- gini_frame.measure(table, gini_frame.columns_of(table, types), roles,
      gini_frame.as_list(by), higher) -}}
  {%- endif -%}
{%- endmacro %}


{# The same, given the table's `columns`. #}
{% macro measure(table, columns, roles, by, higher, evidence=false) -%}
  {%- set dialects = ['postgres', 'duckdb', 'spark', 'databricks', 'clickhouse', 'snowflake',
    'bigquery', 'redshift', 'trino'] -%}
  {%- if target.type not in dialects -%}
    {%- do gini_frame.refuse('there is no query for ' ~ target.type,
      'use a target of type ' ~ dialects | join(', ')) -%}
  {%- elif higher not in ('riskier', 'safer') -%}
    {%- do gini_frame.refuse("higher must be 'riskier' or 'safer', not '%s'" % higher,
      "write 'safer' if high scores default less") -%}
  {%- endif -%}
  {%- set stored, keys, types = {}, [], {} -%}
  {%- for role, name in roles.items() -%}
    {%- do stored.update({role: none if name is none and role in ('weight', 'frequency')
      else gini_frame.stored_name(name, table, columns)}) -%}
  {%- endfor -%}
  {%- for name in by %}{% do keys.append(gini_frame.stored_name(name, table, columns)) %}{% endfor -%}
  {%- for name in stored.values() | select | list + keys -%}
    {%- do types.update({name: 'double' if columns is none else columns[name]}) -%}
  {%- endfor -%}
  {{- gini_frame.portable_query(table, stored, keys, types, higher, target.type, evidence) -}}
{%- endmacro %}


{% macro as_list(names) %}
  {% do return([] if names is none else [names] if names is string else names | list) %}
{% endmacro %}


{# The shared templates call these two, so that an error speaks its caller's language. #}
{% macro refuse(cause, remedy) %}
  {% do exceptions.raise_compiler_error('gini_frame: ' ~ cause ~ '; ' ~ remedy) %}
{% endmacro %}


{% macro types_argument() %}types{% endmacro %}
