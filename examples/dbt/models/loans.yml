models:
  - name: loans
    columns:
      - name: pd
        data_tests:
          - gini_frame.gini_at_least:
              arguments: {label: bad, by: [month, product], min_gini: 0.4}
          - gini_frame.gini_not_dropped:
              arguments:
                label: bad
                by: [month, product]
                baseline: ref('development')
                match_on: [product]
                max_relative_drop: 0.15
              config:
                where: month >= date '2025-01-01'
