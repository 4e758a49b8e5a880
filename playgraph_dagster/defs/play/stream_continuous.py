"""Continuous mode's job: one op that consumes the queue until its time is up."""

from collections.abc import Iterator

import dagster as dg
from cachetools.func import ttl_cache

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import op_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.play.stream_asset import PLAY_STREAM, STREAM_TAGS, play_metadata
from playgraph_dagster.defs.reports import check_evaluation, counted
from playgraph_dagster.defs.services import Services
from playgraph_dagster.play.checks.batch import check_batch
from playgraph_dagster.play.feeds import continuous
from playgraph_dagster.play.feeds.settings import StreamSettings
from playgraph_dagster.play.settings import ParsingSettings

UNTIL_TAG = "playgraph/until_ms"
_SENSOR_POLL_SECONDS = 5


@dg.op(out=dg.Out(dg.Nothing))
@explained
def consume_queue(
    context: dg.OpExecutionContext, playgraph: Services
) -> Iterator[dg.AssetMaterialization | dg.AssetCheckEvaluation | dg.Output[None]]:
    """Receive, parse, append, recompute and delete, until time is up or the sensor is stopped."""
    settings = StreamSettings.load()
    default_until_ms = to_ms(utc_now()) + settings.stream_run_seconds * 1000
    until_ms = int(context.run_tags.get(UNTIL_TAG, default_until_ms))

    sensor_is_stopped = ttl_cache(ttl=_SENSOR_POLL_SECONDS)(lambda: _sensor_is_stopped(context))

    def should_stop() -> bool:
        return to_ms(utc_now()) >= until_ms or sensor_is_stopped()

    parsing, key = ParsingSettings.load(), playgraph.place.key(PLAY_STREAM)
    periods = continuous.consume(
        playgraph.graph, playgraph.queues(), settings, parsing, should_stop
    )
    received = 0
    for report, to_check in periods:
        received += report.outcomes.received
        yield dg.AssetMaterialization(key, report.summary(), play_metadata(report))
        for check in check_batch(playgraph.graph, to_check, utc_now()) if to_check else ():
            yield check_evaluation(check, key)
    yield counted("Nothing was waiting in the queue.", received=received)


def _sensor_is_stopped(context: dg.OpExecutionContext) -> bool:
    """Whether the sensor that launched this run, if one did, has been stopped since."""
    name, origin = context.run_tags.get("dagster/sensor_name"), context.run.remote_job_origin
    if name is None or origin is None:
        return False
    states = context.instance.all_instigator_state(
        repository_selector_id=origin.repository_origin.get_selector().selector_id
    )
    return any(state.instigator_name == name and not state.is_running for state in states)


@op_job(run_tags=STREAM_TAGS)
def play_stream_continuous_job() -> None:
    """Consumes the queue for a limited time, and reports what arrived every 30 seconds."""
    consume_queue()


def definitions(place: Placement) -> dg.Definitions:
    return dg.Definitions(jobs=[play_stream_continuous_job])
