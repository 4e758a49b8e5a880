rule_files: [../../../deploy/prometheus-rules.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy deployment is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="playgraph"}', values: 1x20}
      - {series: 'playgraph_last_reading_timestamp_seconds{job="playgraph"}', values: 0+60x20}
      - {series: 'playgraph_health_asset_age_seconds{job="playgraph"}', values: 200x20}
      - {series: 'playgraph_check_state{job="playgraph",check="lag_is_low",state="no_data"}', values: 1x20}
      - {series: 'playgraph_check_state{job="playgraph",check="lag_is_low",state="failed"}', values: 0x20}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}

  - name: no metrics at all
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{alertname="PlayGraphMetricsAbsent"}', value: 1}]

  - name: each fault fires for its own deployment
    interval: 1m
    input_series:
      - {series: 'up{job="playgraph-down"}', values: 0x20}
      - {series: 'playgraph_last_reading_timestamp_seconds{job="playgraph-stuck"}', values: 0x20}
      - {series: 'playgraph_last_reading_timestamp_seconds{job="playgraph-red"}', values: 0+60x20}
      - {series: 'playgraph_health_asset_age_seconds{job="playgraph-red"}', values: 0+60x30}
      - {series: 'playgraph_check_state{job="playgraph-red",check="a",state="failed"}', values: 1x30}
      - {series: 'playgraph_check_state{job="playgraph-red",check="b",state="unreadable"}', values: 1x30}
    promql_expr_test:
      - expr: count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="PlayGraphMetricsAbsent",job="playgraph-down"}', value: 1}
          - {labels: '{alertname="PlayGraphMetricsStale",job="playgraph-stuck"}', value: 1}
          - {labels: '{alertname="PlayGraphDagsterSilent",job="playgraph-stuck"}', value: 1}
          - {labels: '{alertname="PlayGraphCheckFailed",job="playgraph-red"}', value: 1}
          - {labels: '{alertname="PlayGraphCheckUnreadable",job="playgraph-red"}', value: 1}
