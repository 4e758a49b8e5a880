"""What health needs from a Dagster instance."""

from datetime import datetime
from pathlib import Path

import dagster as dg

from playgraph_dagster.defs.play.stream_reports import PLAY_STREAM
from playgraph_dagster.operations.readings import WINDOW, History

PIPELINE_HEALTH = dg.AssetKey("pipeline_health")

_MOST_REPORTS = 1_000


def read_history(instance: dg.DagsterInstance, now: datetime) -> History:
    since = now - WINDOW
    failures = dg.RunsFilter(
        tags={"playgraph/lane": "stream"},
        statuses=[dg.DagsterRunStatus.FAILURE],
        updated_after=since,
    )
    earlier = instance.fetch_materializations(PIPELINE_HEALTH, limit=1).records
    earlier_at = earlier[0].timestamp if earlier else now.timestamp()
    return History(
        stream_reports=_stream_reports(instance, since.timestamp()),
        failed_runs=instance.get_runs_count(failures),
        earlier=_figures(earlier[0]) if earlier else {},
        seconds_since_earlier=now.timestamp() - earlier_at,
        stream_moved_since_earlier=any(
            report.get("received") for report in _stream_reports(instance, earlier_at)
        ),
    )


def read_history_at(dagster_home: Path, now: datetime) -> History:
    with dg.DagsterInstance.from_config(str(dagster_home)) as instance:
        return read_history(instance, now)


def _stream_reports(instance: dg.DagsterInstance, since: float) -> list[dict[str, int]]:
    recent = dg.AssetRecordsFilter(PLAY_STREAM, after_timestamp=since)
    return list(map(_figures, instance.fetch_materializations(recent, _MOST_REPORTS).records))


def _figures(record: dg.EventLogRecord) -> dict[str, int]:
    metadata = record.asset_materialization.metadata if record.asset_materialization else {}
    return {name: entry.value for name, entry in metadata.items() if isinstance(entry.value, int)}
