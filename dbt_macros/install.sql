{# For on-run-start: stores the DuckDB macros of sql/ in the target database. #}
{% macro install() -%}
  {%- if not execute %}{% do return('') %}{% endif -%}
  {%- if target.type != 'duckdb' -%}
    {%- do gini_frame.refuse('install() holds DuckDB macros, but the target is ' ~ target.type,
      "use gini_frame.gini_by, and write gini_frame.install() if target.type == 'duckdb'") -%}
  {%- endif -%}
  {%- set files = graph.nodes.values() | selectattr('package_name', 'eq', 'gini_frame')
    | selectattr('resource_type', 'eq', 'analysis') | sort(attribute='name') -%}
  {%- if not files -%}
    {%- do gini_frame.refuse("install() reads the package's analyses, which are disabled",
      'in dbt_project.yml, set analyses: {gini_frame: {+enabled: true}}') -%}
  {%- endif -%}
  {%- set script = 'BEGIN;\n' ~ files | join('\n', attribute='raw_code') ~ '\nCOMMIT;' -%}
  {#- An operation's text is not run, unlike a hook's. -#}
  {%- if flags.WHICH == 'run-operation' %}{% do run_query(script) %}{% endif -%}
  {{- script -}}
{%- endmacro %}
