"""Every private name of Dagster's that PlayGraph uses, and its one patch.

An upgrade may move any of these. tests/integration/test_dagster_internals.py then fails.
"""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dagster as dg
from dagster._core.launcher import CheckRunHealthResult, WorkerStatus
from dagster._core.scheduler.instigation import TickStatus
from dagster._core.storage import asset_check_execution_record as checks
from dagster._core.storage.event_log import SqlEventLogStorage, SqliteEventLogStorage
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetKeyTable,
    SqlEventLogStorageTable,
)
from dagster._core.storage.tags import GRPC_INFO_TAG
from dagster._core.utils import is_valid_run_id
from dagster._record import is_record, replace
from dagster._utils.error import SerializableErrorInfo  # type: ignore[attr-defined]
from dagster._utils.interrupts import capture_interrupts

__all__ = [
    "GRPC_INFO_TAG",
    "CheckRunHealthResult",
    "SerializableErrorInfo",
    "TickStatus",
    "WorkerStatus",
    "capture_interrupts",
]

# What a run would import before its first op.
RUN_MODULES = (
    "dagster._grpc.impl",
    "dagster._grpc.server",
    "dagster._core.executor.in_process",
    "dagster._core.run_coordinator",
    "dagster._core.scheduler",
    "dagster._core.storage.local_compute_log_manager",
    "dagster._core.storage.runs",
    "dagster._core.storage.schedules",
)

_ASSET_EVENTS = (
    dg.DagsterEventType.ASSET_MATERIALIZATION,
    dg.DagsterEventType.ASSET_OBSERVATION,
    dg.DagsterEventType.ASSET_CHECK_EVALUATION,
    # A partition counts as failed by such an event and its run's status.
    dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED,
    dg.DagsterEventType.ASSET_CHECK_EVALUATION_PLANNED,
)


def is_code_server() -> bool:
    return sys.argv[1:3] == ["api", "grpc"] and multiprocessing.parent_process() is None


def start_runs_with(context: multiprocessing.context.BaseContext) -> None:
    """The code server starts each run through the `spawn` context, and has no setting for it."""
    multiprocessing.get_context("spawn").Process = context.Process  # type: ignore[misc,attr-defined]


def instance_of(launcher: dg.DefaultRunLauncher) -> dg.DagsterInstance:
    return launcher._instance


def latest_check_result(
    instance: dg.DagsterInstance, key: dg.AssetCheckKey, *, passed: bool
) -> checks.AssetCheckExecutionRecord | None:
    statuses = checks.AssetCheckExecutionRecordStatus
    wanted = {statuses.SUCCEEDED if passed else statuses.FAILED}
    history = instance.event_log_storage.get_asset_check_execution_history(key, 1, status=wanted)
    return next(iter(history), None)


def delete_check_results(instance: dg.DagsterInstance, run_ids: Sequence[str]) -> None:
    """Dagster has no call for this, and every batch adds rows."""
    storage, table = instance.event_log_storage, AssetCheckExecutionsTable
    if isinstance(storage, SqlEventLogStorage):
        with storage.index_connection() as connection:
            connection.execute(table.delete().where(table.c.run_id.in_(run_ids)))


def keep_only_asset_events(
    instance: dg.DagsterInstance, run_id: str, keeps: Callable[[str, object], bool]
) -> None:
    """Delete a run's log, but for what the pages of assets and checks are made of.

    Of those events the descriptions go, and all metadata but the entries that `keeps` accepts.
    """
    if not isinstance(storage := instance.event_log_storage, SqlEventLogStorage):
        raise NotImplementedError
    log, results, assets = SqlEventLogStorageTable, AssetCheckExecutionsTable, AssetKeyTable
    copies = [
        (log.c.event, log.c.run_id == run_id),
        (results.c.evaluation_event, results.c.run_id == run_id),
        (assets.c.last_materialization, assets.c.last_materialization.contains(run_id)),
    ]
    is_kept = log.c.dagster_event_type.in_([kind.value for kind in _ASSET_EVENTS])
    is_dropped = log.c.dagster_event_type.is_(None) | ~is_kept
    # SQLite has a database for each run, and copies its asset events to a shared one.
    for connect in (partial(storage.run_connection, run_id), storage.index_connection):
        with connect() as connection:
            connection.execute(log.delete().where(log.c.run_id == run_id, is_dropped))
            for column, is_of_run in copies:
                table = column.table
                found = table.select().with_only_columns(table.c.id, column).where(is_of_run)
                for row_id, stored in connection.execute(found).fetchall():
                    edited = dg.serialize_value(_edited(dg.deserialize_value(stored), keeps))
                    row = table.update().where(table.c.id == row_id)
                    connection.execute(row.values({column: edited}))


def _edited(stored: Any, keeps: Callable[[str, object], bool]) -> Any:
    def edit(report: Any) -> Any:
        metadata = {name: value for name, value in report.metadata.items() if keeps(name, value)}
        changes = {"metadata": metadata, "description": None}
        return replace(report, **changes) if is_record(report) else report._replace(**changes)

    if isinstance(stored, dg.EventLogRecord):
        return stored._replace(event_log_entry=_edited(stored.event_log_entry, keeps))
    event = stored.dagster_event
    data = event.event_specific_data
    if event.is_step_materialization:
        data = data._replace(materialization=edit(data.materialization))
    elif event.is_asset_observation:
        data = data._replace(asset_observation=edit(data.asset_observation))
    elif isinstance(data, dg.AssetCheckEvaluation):
        data = edit(data)
    # A check's message repeats its description.
    event = event._replace(event_specific_data=data, message="")
    return stored._replace(dagster_event=event, user_message="")


def resources_of_ops(instance: dg.DagsterInstance, snapshot_id: str) -> dict[str, Sequence[str]]:
    """For each op of a run's job, the keys of the resources that it needs."""
    ops = instance.get_job_snapshot(snapshot_id).node_defs_snapshot.op_def_snaps
    return {op.name: op.required_resource_keys for op in ops}


def recall(instance: dg.DagsterInstance, key: str) -> str | None:
    return instance.run_storage.get_cursor_values({key}).get(key)


def remember(instance: dg.DagsterInstance, key: str, value: str) -> None:
    instance.run_storage.set_cursor_values({key: value})


def event_databases(instance: dg.DagsterInstance) -> dict[str, Path]:
    """By run id, the file in which SQLite keeps the run's events. Postgres has no such files."""
    if not isinstance(storage := instance.event_log_storage, SqliteEventLogStorage):
        return {}
    run_ids = filter(is_valid_run_id, storage.get_all_run_ids())
    return {run_id: Path(storage.path_for_shard(run_id)) for run_id in run_ids}


def delete_event_database(instance: dg.DagsterInstance, run_id: str) -> None:
    if isinstance(storage := instance.event_log_storage, SqliteEventLogStorage):
        for suffix in ("-wal", "-shm", ""):
            Path(storage.path_for_shard(run_id) + suffix).unlink(missing_ok=True)
