"""What health and the command line need from a Dagster instance."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.failures import sentence_of
from playgraph_dagster.defs.jobs import LANE_TAG
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations.recent_runs import WINDOW, RecentRuns

MESSAGES_TAG = "playgraph/messages"
"""How many messages a run of the stream was given."""

_STREAM_JOB = "play_stream_job"
_STREAM_SENSOR = "play_queue_sensor"
_UNDER_WAY = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_MOST_REPORTS = 1_000


class RunHistory:
    def __init__(self, instance: dg.DagsterInstance, place: Placement | None = None) -> None:
        self.instance, self._key = instance, (place or Placement()).key

    def recent(self, now: datetime) -> RecentRuns:
        since = now - WINDOW
        failures = self.instance.get_runs(
            dg.RunsFilter(
                tags={LANE_TAG: "stream"},
                statuses=[dg.DagsterRunStatus.FAILURE],
                updated_after=since,
            )
        )
        sizes = [run.tags.get(MESSAGES_TAG, "") for run in failures]
        earlier = self.instance.fetch_materializations(
            self._key("pipeline_health"), limit=1
        ).records
        earlier_at = earlier[0].timestamp if earlier else now.timestamp()
        return RecentRuns(
            stream_reports=self.stream_reports(since.timestamp()),
            failed_runs=len(failures),
            failed_messages=sum(map(int, sizes)) if all(map(str.isdecimal, sizes)) else None,
            earlier=_figures(earlier[0]) if earlier else {},
            seconds_since_earlier=now.timestamp() - earlier_at,
            stream_moved_since_earlier=any(
                report.get("received") for report in self.stream_reports(earlier_at)
            ),
        )

    def stream_reports(self, since: float | None = None) -> list[dict[str, int]]:
        """The numbers that the latest runs of the Play stream reported, oldest first."""
        recent = dg.AssetRecordsFilter(self._key("play_stream"), after_timestamp=since)
        records = self.instance.fetch_materializations(recent, _MOST_REPORTS).records
        return list(map(_figures, reversed(records)))

    def sensor_has_polled(self) -> bool:
        return any(
            tick.end_timestamp
            for state in self.instance.all_instigator_state()
            if state.instigator_name == _STREAM_SENSOR
            for tick in self.instance.get_ticks(state.instigator_origin_id, state.selector_id)
        )

    def stream_is_idle(self) -> bool:
        return all(
            run.is_finished for run in self.instance.get_runs(dg.RunsFilter(job_name=_STREAM_JOB))
        )

    def stream_failure(self) -> str | None:
        """Why the latest failed run of the Play stream failed."""
        failed = dg.RunsFilter(job_name=_STREAM_JOB, statuses=[dg.DagsterRunStatus.FAILURE])
        runs = self.instance.get_runs(failed, limit=1)
        return (
            f"{cause_of_failure(self.instance, runs[0].run_id)} (run {runs[0].run_id})"
            if runs
            else None
        )

    def cancel_abandoned_runs(self) -> None:
        """Call while no daemon runs. Runs cut short by its end would hold their slots for long."""
        statuses = [*_UNDER_WAY, dg.DagsterRunStatus.CANCELING]
        for run in self.instance.get_runs(dg.RunsFilter(statuses=statuses)):
            self.instance.report_run_canceled(run, "Dagster was stopped during this run.")


@contextmanager
def open_run_history(dagster_home: Path) -> Iterator[RunHistory]:
    """Also creates a new instance's databases, which two processes cannot safely do at once."""
    with dg.DagsterInstance.from_config(str(dagster_home)) as instance:
        yield RunHistory(instance)


def recent_runs_in(dagster_home: Path) -> RecentRuns | None:
    """None from an instance that shows no run of ours, whose zeros would mean nothing."""
    try:
        with open_run_history(dagster_home) as history:
            recent = history.recent(utc_now())
    except Exception as error:  # Any storage may be in use, and its message may hold a password.
        raise PlayGraphError(
            f"The Dagster instance in {dagster_home} could not be read ({type(error).__name__}). "
            "`dagster instance info` gives the cause."
        ) from None
    return recent if recent.earlier or recent.stream_reports or recent.failed_runs else None


def cause_of_failure(instance: dg.DagsterInstance, run_id: str) -> str:
    kinds = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}
    for entry in instance.all_logs(run_id, kinds):
        event = entry.get_dagster_event()
        if event.is_step_failure and (error := event.step_failure_data.error):
            return sentence_of(error)
        return event.message or ""
    return ""


def _figures(record: dg.EventLogRecord) -> dict[str, int]:
    metadata = record.asset_materialization.metadata if record.asset_materialization else {}
    return {name: entry.value for name, entry in metadata.items() if isinstance(entry.value, int)}
