"""What the command line needs from a local Dagster instance."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

_STREAM_JOB = "play_stream_job"
_STREAM_SENSOR = "play_queue_sensor"
_STREAM_ASSET = dg.AssetKey("play_stream")
_UNDER_WAY = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
_MOST_RUNS = 10_000


class RunHistory:
    def __init__(self, instance: dg.DagsterInstance) -> None:
        self.instance = instance

    def stream_reports(self) -> list[dict[str, float]]:
        """The numbers that each run of the Play stream reported, oldest first."""
        page = self.instance.fetch_materializations(_STREAM_ASSET, _MOST_RUNS, ascending=True)
        return [
            {
                name: entry.value
                for name, entry in record.asset_materialization.metadata.items()
                if isinstance(entry.value, int | float)
            }
            for record in page.records
            if record.asset_materialization
        ]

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
        for run in self.instance.get_runs(failed, limit=1):
            for entry in self.instance.all_logs(run.run_id, dg.DagsterEventType.STEP_FAILURE):
                if error := entry.get_dagster_event().step_failure_data.error:
                    return (error.cause or error).message.strip()
            return "its process ended early"
        return None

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
