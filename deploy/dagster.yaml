# Several machines: see docs/cluster.md. The webserver, the daemon and every worker read this file
# from their own DAGSTER_HOME.

storage:
  postgres:
    postgres_db:
      # dagster-postgres installs psycopg2, but SQLAlchemy 2.1 looks for psycopg 3 by default.
      scheme: postgresql+psycopg2
      hostname: {env: PGHOST}
      port: {env: PGPORT}
      db_name: {env: PGDATABASE}
      username: {env: PGUSER}
      password: {env: PGPASSWORD}

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker: {env: CELERY_BROKER_URL}
    backend: {env: CELERY_BROKER_URL}
    config_source:
      # The launcher trusts a task's stored state, which a dead worker leaves at STARTED. So states
      # expire, worker.py renews those of live runs, and run monitoring fails the others.
      result_expires: 60
      # Redis would deliver an unacknowledged task again after an hour, even while it runs.
      # Dagster ignores a second start anyway: the retry is SQS's.
      task_acks_late: false
      # Room for every lane and the stream at once, so that one worker can carry on alone.
      worker_concurrency: 12
      # A full worker leaves a run in Redis for the others.
      worker_disable_prefetch: true
      # Each run gets a fresh fork, which gives its memory back.
      worker_max_tasks_per_child: 1
      # By default a fork is killed if a busy machine takes 4 s to start it.
      worker_proc_alive_timeout: 60
      # Dagster captures a run's output by file descriptor, which Celery's stand-ins lack.
      worker_redirect_stdouts: false

compute_logs:
  module: dagster_aws.s3.compute_log_manager
  class: S3ComputeLogManager
  config:
    bucket: {env: PLAYGRAPH_LOG_BUCKET}
    prefix: logs
    local_dir: {env: TMPDIR}
    skip_empty_files: true
    # A long run can be followed, and a dead one leaves its output behind.
    upload_interval: 30

# The rest is as in the one-machine dagster.yaml, which gives the reasons.

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1

concurrency:
  pools:
    granularity: run
    default_limit: 1
  runs:
    max_concurrent_runs: 20
    tag_concurrency_limits:
      - {key: dagster/backfill, limit: 1}
      - {key: playgraph/lane, value: backfill, limit: 1}
      - {key: playgraph/lane, value: purchases, limit: 2}
      - {key: playgraph/lane, value: records, limit: 1}
      - {key: playgraph/lane, value: upkeep, limit: 3}

run_monitoring:
  enabled: true
  poll_interval_seconds: 30
  start_timeout_seconds: 180
  max_runtime_seconds: 86400
  free_slots_after_run_end_seconds: 60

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
