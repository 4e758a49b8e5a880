# One machine. Dagster reads this file from DAGSTER_HOME, where `playgraph dev` puts a copy.

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    # A run's wait in the queue is part of every event's lag, and the default is 5 s.
    dequeue_interval_seconds: 1

concurrency:
  # A partition launched by hand has no tag of ours, so the backfill assets also share a pool.
  pools:
    granularity: run
    default_limit: 1
  runs:
    max_concurrent_runs: 20
    # The stream's sensor limits its own runs. The other lanes together leave it room.
    tag_concurrency_limits:
      - {key: dagster/backfill, limit: 1}
      - {key: playgraph/lane, value: backfill, limit: 1}
      - {key: playgraph/lane, value: purchases, limit: 2}
      - {key: playgraph/lane, value: records, limit: 1}
      - {key: playgraph/lane, value: upkeep, limit: 3}

# Dagster's default launcher, which also notices a run whose process is gone.
run_launcher:
  module: playgraph_dagster.defs.operations.launcher
  class: WatchfulRunLauncher

# A run that outlives its time limit is failed, which frees its slot.
run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  start_timeout_seconds: 180
  max_runtime_seconds: 86400
  free_slots_after_run_end_seconds: 60

# In threads, a slow sensor or schedule does not hold up the stream's.
sensors:
  use_threads: true
  num_workers: 4
schedules:
  use_threads: true
  num_workers: 2

retention:
  sensor:
    purge_after_days: {skipped: 1, success: 3, failure: 14}
  schedule:
    purge_after_days: {skipped: 3, success: 14, failure: 14}

telemetry:
  enabled: false
nux:
  enabled: false
