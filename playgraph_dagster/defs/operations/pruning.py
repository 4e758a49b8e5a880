"""Removes old runs from a Dagster instance, with all that `delete_run` leaves behind."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import dagster as dg

from playgraph_dagster.defs import dagster_internals
from playgraph_dagster.defs.jobs import LANE_TAG
from playgraph_dagster.operations.settings import HousekeepingSettings

FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]
# By tag, so that the runs of other projects on the same instance are never touched.
_FREQUENT = dg.RunsFilter(tags={LANE_TAG: ["stream", "purchases", "upkeep"]}, statuses=FINISHED)
# Deleting such a run would erase its partitions' status.
_BACKFILL_TAGS = ("dagster/backfill", "dagster/partition", "dagster/asset_partition_range")
_PAGE = 500
_ORPHAN_AFTER = timedelta(hours=1)


def prune_runs(instance: dg.DagsterInstance, settings: HousekeepingSettings, now: datetime) -> int:
    expired = list(_expired(instance, settings, now))
    delete_runs(instance, expired)
    return len(expired)


def delete_runs(instance: dg.DagsterInstance, run_ids: Sequence[str]) -> None:
    for start in range(0, len(run_ids), _PAGE):
        page = run_ids[start : start + _PAGE]
        dagster_internals.delete_check_results(instance, page)
        for run_id in page:
            # The run goes after its leftovers, so that an interrupted pass finds it again.
            delete_logs_and_outputs(instance, run_id)
            instance.delete_run(run_id)
            dagster_internals.delete_event_database(instance, run_id)


def prune_orphans(instance: dg.DagsterInstance, now: datetime) -> int:
    """The files of runs that are gone: deleted in the UI, or recreated by opening an old link."""
    cutoff = (now - _ORPHAN_AFTER).timestamp()
    files = dagster_internals.event_databases(instance)
    gone = files.keys() - instance.get_run_ids() if files else set()
    orphans = [run_id for run_id in gone if files[run_id].stat().st_mtime < cutoff]
    dagster_internals.delete_check_results(instance, orphans)
    for run_id in orphans:
        delete_logs_and_outputs(instance, run_id)
        dagster_internals.delete_event_database(instance, run_id)
    return len(orphans)


def _expired(
    instance: dg.DagsterInstance, settings: HousekeepingSettings, now: datetime
) -> Iterator[str]:
    newer_runs: Counter[str] = Counter()
    cursor = None
    while page := instance.get_run_records(_FREQUENT, limit=_PAGE, cursor=cursor):
        cursor = page[-1].dagster_run.run_id
        for record in page:
            run = record.dagster_run
            if any(tag.startswith(_BACKFILL_TAGS) for tag in run.tags):
                continue
            newer_runs[run.job_name] += 1
            kept_hours = settings.keep_runs_hours
            if run.status == dg.DagsterRunStatus.FAILURE:
                kept_hours = max(kept_hours, settings.keep_failed_runs_days * 24)
            age_hours = (now - record.update_timestamp).total_seconds() / 3600
            if newer_runs[run.job_name] > settings.keep_runs and age_hours >= kept_hours:
                yield run.run_id


def delete_logs_and_outputs(instance: dg.DagsterInstance, run_id: str) -> None:
    instance.compute_log_manager.delete_logs(prefix=[run_id])
    with suppress(FileNotFoundError):
        shutil.rmtree(Path(instance.storage_directory(), run_id))
