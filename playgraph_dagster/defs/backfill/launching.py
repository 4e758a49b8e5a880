"""Runs `play_backfill` in this process, and records it in an instance as the UI would."""

import socket
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import dagster as dg
from filelock import FileLock, Timeout

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.backfill.assets import ASSETS, DAYS_PER_RUN
from playgraph_dagster.defs.dagster_internals import WorkerStatus
from playgraph_dagster.defs.run_history import cause_of_failure
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Row

COMMAND_HOST_TAG = "playgraph/command_host"

_JOB = "play_backfill"
_POOL = "backfill"
_COUNTS = ("warehouse_rows", "parsed", "written", "known", "ignored", "rejected", "conflicts")
_Status = dg.DagsterRunStatus
_UNFINISHED = [_Status.QUEUED, _Status.STARTING, _Status.STARTED, _Status.CANCELING]
# A daemon beats every 30 seconds.
_DAEMON_SILENT_SECONDS = 120


@dataclass(frozen=True)
class FinishedRun:
    id: str
    last_day: date
    days: list[Row]
    """A row for each day and table."""
    failed_checks: list[Row]
    """The last run's failed checks. They cover all the days loaded so far."""


def load_days(
    definitions: dg.Definitions,
    dagster_home: Path,
    first: date,
    last: date,
    *,
    dry_run: bool,
    say: Callable[[str], None],
) -> Iterator[FinishedRun]:
    """Oldest days first. A run that fails raises, and no later one starts."""
    job = definitions.resolve_job_def(_JOB)
    config = {
        "ops": {"load_history": {"config": {"dry_run": dry_run}}},
        # The instance still keeps the whole log.
        "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
    }
    with ExitStack() as stack:
        lock = FileLock(dagster_home / "backfill-command.lock")
        try:
            stack.enter_context(lock.acquire(blocking=False))
        except Timeout:
            say("Waiting for another backfill command to end.")
            stack.enter_context(lock)
        instance = stack.enter_context(dg.DagsterInstance.from_config(str(dagster_home)))
        _end_runs_of_killed_commands(instance)
        while first <= last:
            end = min(last, first + timedelta(days=DAYS_PER_RUN - 1))
            if not dry_run and (other := _run_ahead(instance)):
                say(f"Waiting for the backfill run {other}, which the UI can terminate.")
                while _run_ahead(instance):
                    time.sleep(0.5)
            say(f"{'Reading' if dry_run else 'Loading'} {first} to {end}")
            tags = {
                "dagster/asset_partition_range_start": str(first),
                "dagster/asset_partition_range_end": str(end),
                COMMAND_HOST_TAG: socket.gethostname(),
            }
            result = job.execute_in_process(config, instance, raise_on_error=False, tags=tags)
            if not result.success:
                cause = cause_of_failure(instance, result.run_id)
                if "KeyboardInterrupt" in cause or "InterruptedError" in cause:
                    raise KeyboardInterrupt
                raise PlayGraphError(f"{cause}\nDagster has the log, as run {result.run_id}.")
            yield FinishedRun(result.run_id, end, _days(result), _failed_checks(result))
            first = end + timedelta(days=1)


def _end_runs_of_killed_commands(instance: dg.DagsterInstance) -> None:
    """We hold this machine's lock, so a run of another backfill command here must be dead."""
    own = dg.RunsFilter(statuses=_UNFINISHED, tags={COMMAND_HOST_TAG: socket.gethostname()})
    for run in instance.get_runs(own):
        instance.report_run_failed(run, "The backfill command was killed during this run.")


def _run_ahead(instance: dg.DagsterInstance) -> str | None:
    """The run queue holds others back while ours runs, but ours does not pass through it."""
    cutoff = utc_now().timestamp() - _DAEMON_SILENT_SECONDS
    has_daemon = any(beat.timestamp > cutoff for beat in instance.get_daemon_heartbeats().values())
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)):
        pools = run.run_op_concurrency and run.run_op_concurrency.all_pools
        if pools and _POOL in pools and (has_daemon or _is_alive(instance, run)):
            return run.run_id
    return None


def _is_alive(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    """Without a daemon, nobody starts a queued run or notices a dead one."""
    launcher = instance.run_launcher
    return run.status is _Status.STARTED and not (
        launcher.supports_check_run_worker_health
        and launcher.check_run_worker_health(run).status is WorkerStatus.NOT_FOUND
    )


def _days(result: dg.ExecuteInProcessResult) -> list[Row]:
    kinds = {dg.AssetKey(name): str(kind) for kind, name in ASSETS.items()}
    loaded = [event.materialization for event in result.get_asset_materialization_events()]
    previewed = [
        event.asset_observation_data.asset_observation
        for event in result.get_asset_observation_events()
    ]
    events: list[dg.AssetMaterialization | dg.AssetObservation] = [*loaded, *previewed]
    return [
        {
            "day": event.partition,
            "table": kinds[event.asset_key],
            **{name: event.metadata[name].value for name in _COUNTS if name in event.metadata},
        }
        for event in sorted(events, key=lambda event: (event.partition, kinds[event.asset_key]))
    ]


def _failed_checks(result: dg.ExecuteInProcessResult) -> list[Row]:
    failed = []
    for check in result.get_asset_check_evaluations():
        if not check.passed:
            table = check.metadata.get("offenders")
            records = table.records if isinstance(table, dg.TableMetadataValue) else []
            cure, offenders = check.metadata["cure"].value, [record.data for record in records]
            failed.append({"check": check.check_name, "cure": cure, "offenders": offenders})
    return failed
