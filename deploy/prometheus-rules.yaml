# Alert rules for `playgraph metrics --port N`. The limits are PlayGraph's own PLAYGRAPH_MAX_*
# settings. Name each deployment's scrape job `playgraph` or `playgraph-NAME`.
groups:
  - name: playgraph
    rules:
      - alert: PlayGraphCheckFailed
        expr: playgraph_check_state{state="failed"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }}: {{ $labels.check }} is red. `playgraph status` says what to do."

      - alert: PlayGraphCheckUnreadable
        expr: playgraph_check_state{state="unreadable"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }}: {{ $labels.check }} cannot be read. Run `playgraph doctor`."

      # The first part covers a Prometheus with no such target, and the second one target of many.
      - alert: PlayGraphMetricsAbsent
        expr: |
          absent(playgraph_last_reading_timestamp_seconds) unless on () up{job=~"playgraph.*"}
          or (up{job=~"playgraph.*"} unless on (job, instance) playgraph_last_reading_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: PlayGraph's metrics are missing. Is `playgraph metrics` running, and scraped?

      - alert: PlayGraphMetricsStale
        expr: time() - playgraph_last_reading_timestamp_seconds > 300
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }}: `playgraph metrics` finishes no reading. See its log."

      # Dagster reads health every five minutes, so this also notices a dead daemon.
      - alert: PlayGraphDagsterSilent
        expr: playgraph_last_reading_timestamp_seconds unless playgraph_health_asset_age_seconds < 900
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }}: Dagster shows no recent reading of health. Check its daemon, and the exporter's DAGSTER_HOME."
