{# Each column's type: the warehouse's, unless `types` has one. The result is none where dbt only
   compiles, and the table is not built yet. #}
{% macro columns_of(table, types) %}
  {% set relation = gini_frame.relation_behind(table) if table is string else table %}
  {% set columns = {} %}
  {% if relation and not relation.is_cte %}
    {% if flags.WHICH in ('compile', 'generate') and not relation.external
        and load_relation(relation) is none %}
      {% do return(none) %}
    {% endif %}
    {% for column in adapter.get_columns_in_relation(relation) %}
      {% do columns.update({column.name: column.data_type}) %}
    {% endfor %}
  {% endif %}
  {% for name, type in types.items() %}
    {% do columns.update({gini_frame.find_column(name, columns) or name: type}) %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}


{# A test with a `where` gets its model as the text of a subquery. #}
{% macro relation_behind(text) %}
  {% set match = modules.re.match('(?:\\(select \\* from )+(.+?) where ', text) %}
  {% for node in graph.nodes.values() | list + graph.sources.values() | list
      if match and node.relation_name == match.group(1) %}
    {% do return(source(node.source_name, node.name) if node.resource_type == 'source'
      else ref(node.package_name, node.name, version=node.get('version'))) %}
  {% endfor %}
  {% do return(none) %}
{% endmacro %}


{# Warehouses fold unquoted names, each to its own letter case. dbt may pass a name in quotes. #}
{% macro find_column(name, columns) %}
  {% set bare = name[1:-1] if name[:1] in '"`' and name[:1] == name[-1:] else name %}
  {% for found in columns if found in (name, bare) %}{% do return(found) %}{% endfor %}
  {% for found in columns if found | lower == bare | lower %}{% do return(found) %}{% endfor %}
  {% do return(none) %}
{% endmacro %}


{% macro stored_name(name, table, columns) %}
  {% if name is not string %}
    {% do gini_frame.refuse('a column is missing or not text: ' ~ name,
      'name the score, the label and each segment column') %}
  {% endif %}
  {% set found = name if columns is none else gini_frame.find_column(name, columns) %}
  {% if not found and (table is string and not gini_frame.relation_behind(table) or table.is_cte) %}
    {% do gini_frame.refuse("dbt cannot look up column '%s' of %s" % (name, table),
      "give each column in types, as in types={'%s': 'double'}" % name) %}
  {% elif not found %}
    {% do gini_frame.refuse("%s has no column '%s'" % (table, name),
      'name one of ' ~ columns | join(', ') if columns else 'build it first') %}
  {% endif %}
  {% do return(found) %}
{% endmacro %}
