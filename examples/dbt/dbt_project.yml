name: scorecard_monitoring
profile: scorecard_monitoring

flags:
  send_anonymous_usage_stats: false

on-run-start:
  - "{{ gini_frame.install() if target.type == 'duckdb' }}"
