"""The sensor that feeds the stream. Stopping it stops consumption, in either mode."""

from collections.abc import Sequence
from datetime import timedelta

import dagster as dg

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.play.stream_asset import (
    PLAY_STREAM,
    STREAM_JOB,
    receive_batch,
    stream_job,
)
from playgraph_dagster.defs.play.stream_continuous import UNTIL_TAG, play_stream_continuous_job
from playgraph_dagster.defs.run_history import MESSAGES_TAG
from playgraph_dagster.defs.sensor_runs import require_graph, runs_at_work, sensor
from playgraph_dagster.defs.services import Services
from playgraph_dagster.graph import schema
from playgraph_dagster.ingestion import staged_batches
from playgraph_dagster.play.feeds.settings import StreamSettings
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.settings import QueueSettings

# A continuous run's successor starts this much before it ends, so that there is no gap.
_HANDOVER_SECONDS = 30
_GRACE_SECONDS = 180


def _tick(
    context: dg.SensorEvaluationContext,
    playgraph: Services,
) -> list[dg.RunRequest] | dg.SkipReason:
    settings = StreamSettings.load()
    ParsingSettings.load()  # A mistake there would fail every run, and use up receives.
    is_continuous = settings.stream_mode == "continuous"
    job_name = play_stream_continuous_job.name if is_continuous else STREAM_JOB
    at_work = (
        _not_about_to_end(runs_at_work(context.instance, job_name), settings)
        if is_continuous
        else runs_at_work(context.instance, job_name, timedelta(seconds=_GRACE_SECONDS))
    )
    if (free_slots := settings.stream_runs - len(at_work)) <= 0:
        return dg.SkipReason(f"{len(at_work)} runs are at work, so no other is started.")

    require_graph(context.instance, job_name, playgraph.graph)
    schema.ensure(playgraph.graph)
    if is_continuous:
        playgraph.queues().main.depth()  # While the queue is away, new runs would only fail.
        return [_continuous_run(settings)] * free_slots
    return _micro_batch(playgraph, settings)


def _micro_batch(
    playgraph: Services, settings: StreamSettings
) -> list[dg.RunRequest] | dg.SkipReason:
    playgraph.staging.probe()
    if not (messages := receive_batch(playgraph.queues(), settings)):
        return dg.SkipReason("The queue is empty.")
    pointer = staged_batches.stage(playgraph.staging, messages)
    config = {"ops": {playgraph.place.op_name(PLAY_STREAM): {"config": {"pointer": pointer}}}}
    return [dg.RunRequest(pointer, config, {MESSAGES_TAG: str(len(messages))}, STREAM_JOB)]


def _continuous_run(settings: StreamSettings) -> dg.RunRequest:
    tags = {
        UNTIL_TAG: str(to_ms(utc_now()) + settings.stream_run_seconds * 1000),
        "dagster/max_runtime": str(settings.stream_run_seconds + _GRACE_SECONDS),
    }
    return dg.RunRequest(job_name=play_stream_continuous_job.name, tags=tags)


def _not_about_to_end(
    runs: Sequence[dg.DagsterRun], settings: StreamSettings
) -> list[dg.DagsterRun]:
    """A run that has not started always counts, or runs would pile up in a stalled queue."""
    handover_seconds = min(_HANDOVER_SECONDS, settings.stream_run_seconds // 2)
    soon_ms = to_ms(utc_now()) + handover_seconds * 1000
    return [
        run
        for run in runs
        if run.status != dg.DagsterRunStatus.STARTED or int(run.tags.get(UNTIL_TAG, 0)) > soon_ms
    ]


def definitions(place: Placement) -> dg.Definitions:
    job = stream_job(place)
    definition = sensor(
        _tick,
        place.is_set(QueueSettings, "queue_url"),
        name="play_queue_sensor",
        jobs=[job, play_stream_continuous_job],
        minimum_interval_seconds=1,
        description="Takes messages from the queue and launches the runs that write them. "
        "Stop it to stop consuming: messages then wait in SQS.",
    )
    return dg.Definitions(jobs=[job], sensors=[definition])
