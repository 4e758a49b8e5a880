"""`play_stream`: one staged batch from the queue to the graph, an op for each step."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Any

import dagster as dg
from pydantic import Field

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.batches import batch_out
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import LANE_TAG, asset_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.reports import check_result, check_specs, note, stream_metadata
from playgraph_dagster.defs.resources import (
    Neo4jResource,
    QueuesResource,
    StagingResource,
)
from playgraph_dagster.graph import schema
from playgraph_dagster.ingestion import staged_batches
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.play.checks.batch import check_batch
from playgraph_dagster.play.checks.rules import BATCH_CHECKS, CHECKS
from playgraph_dagster.play.feeds import stream
from playgraph_dagster.play.feeds.settings import StreamSettings
from playgraph_dagster.play.parsing import INSTALLS_WITHOUT_EXPIRY
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import MAX_BATCH_BYTES, Queues
from playgraph_dagster.sources.sqs_hiding import kept_hidden

PLAY_STREAM = "play_stream"
STREAM_JOB = "play_stream_job"
STREAM_TAGS = {LANE_TAG: "stream", "dagster/priority": "10"}
# The daemon comes by every 5 s. With the last long poll, a tick stays short of that.
_RECEIVE_SECONDS = 2.5
# Far behind, the tick takes longer to fill its batch.
_OVERTIME_SECONDS = 12.5


class StagedBatch(dg.Config):
    pointer: str = Field(
        "", description="A batch that `play_queue_sensor` has staged. Empty takes what is waiting."
    )


def receive_batch(queues: Queues, settings: StreamSettings) -> list[Message]:
    return queues.main.receive(
        settings.stream_batch_size,
        _RECEIVE_SECONDS,
        settings.visibility_seconds,
        MAX_BATCH_BYTES,
        _OVERTIME_SECONDS,
    )


def _hidden(queues: Queues, batch: Batch) -> AbstractContextManager[None]:
    """For each op by itself, since under a host's executor the ops may share no process."""
    seconds = StreamSettings.load().visibility_seconds
    return kept_hidden(queues.main, batch.messages, seconds)


def play_metadata(report: Report) -> dict[str, int | dg.TableMetadataValue]:
    without_expiry = report.notes[INSTALLS_WITHOUT_EXPIRY]
    return {**stream_metadata(report), INSTALLS_WITHOUT_EXPIRY: without_expiry}


@dg.op(ins={"play_queue": dg.In(dg.Nothing)}, out=batch_out(Batch))
@explained
def parse_play_messages(
    config: StagedBatch,
    playgraph_neo4j: Neo4jResource,
    playgraph_queues: QueuesResource,
    playgraph_staging: StagingResource,
) -> Batch:
    """Sort the messages into events, messages to ignore, and dead letters."""
    parsing = ParsingSettings.load()
    if config.pointer:
        return stream.parse(staged_batches.load(playgraph_staging.client, config.pointer), parsing)
    playgraph_neo4j.client.verify_connection()  # First, so that an outage uses up no receives.
    return stream.parse(receive_batch(playgraph_queues.client, StreamSettings.load()), parsing)


@dg.op(out=batch_out(Batch))
@explained
def phase_1_append(
    playgraph_neo4j: Neo4jResource, playgraph_queues: QueuesResource, batch: Batch
) -> Batch:
    """Add the events that the graph has not seen."""
    with _hidden(playgraph_queues.client, batch):
        schema.ensure(playgraph_neo4j.client)
        return stream.append(playgraph_neo4j.client, batch)


@dg.op(out=batch_out(Batch))
@explained
def phase_2_recompute(
    playgraph_neo4j: Neo4jResource, playgraph_queues: QueuesResource, batch: Batch
) -> Batch:
    """Recompute the intervals, scores and status of the edges that changed."""
    with _hidden(playgraph_queues.client, batch):
        return stream.recompute(playgraph_neo4j.client, batch)


@dg.op(out=batch_out(Batch))
@explained
def delete_from_queue(
    context: dg.OpExecutionContext,
    config: StagedBatch,
    playgraph_queues: QueuesResource,
    playgraph_staging: StagingResource,
    batch: Batch,
) -> Iterator[dg.Output[Batch]]:
    """Send the dead letters, then delete the messages. Until here, a failure loses nothing."""
    report = stream.acknowledge(playgraph_queues.client, batch)
    context.log.info(report.summary())
    idle = "" if batch.messages else "Nothing was waiting in the queue."
    yield dg.Output(batch, metadata={**play_metadata(report), **note(idle)})
    if report.failure:
        raise report.failure
    if config.pointer:
        playgraph_staging.client.discard(config.pointer)


@dg.op(out={name: dg.Out(dg.Nothing) for name in BATCH_CHECKS})
@explained
def check_written_edges(
    context: dg.OpExecutionContext, playgraph_neo4j: Neo4jResource, batch: Batch
) -> Iterator[dg.AssetCheckResult]:
    """Check a sample of this batch's edges. `play_graph` checks the whole graph."""
    for check in check_batch(playgraph_neo4j.client, batch, utc_now()):
        yield check_result(check, context.assets_def.key)


def _to_op_config(config: dict[str, Any]) -> dict[str, Any]:
    return {name: {"config": config} for name in ("parse", delete_from_queue.name)}


def _stream(place: Placement, queue: dg.AssetSpec) -> dg.AssetsDefinition:
    key = place.key(PLAY_STREAM)
    specs = check_specs(key, map(CHECKS.__getitem__, BATCH_CHECKS), blocking=False)

    @dg.graph_asset(
        key=key,
        ins={"play_queue": dg.AssetIn(queue.key, dagster_type=dg.Nothing)},
        config=dg.ConfigMapping(_to_op_config, StagedBatch.to_fields_dict()),
        check_specs=specs,
        group_name="play",
        kinds={"neo4j"},
    )
    def play_stream(play_queue: None) -> dict[str, Any]:
        """Live game events, written to the graph in micro-batches.

        `play_queue_sensor` launches the runs, and a run by hand takes what is waiting. Each message
        is written, known, ignored or dead-lettered; the plots show the counts and the lag from SNS.
        """
        # An op's own name must be unique in the code location, which a host's ops may share.
        batch = parse_play_messages.alias("parse")(play_queue)
        batch = delete_from_queue(phase_2_recompute(phase_1_append(batch)))
        checks = check_written_edges(batch)
        return {
            "result": batch,
            **{spec.get_python_identifier(): getattr(checks, spec.name) for spec in specs},
        }

    return play_stream


def stream_job(place: Placement) -> Any:
    return asset_job(
        STREAM_JOB,
        dg.AssetSelection.assets(place.key(PLAY_STREAM)),
        description="Writes one batch from the queue to the graph.",
        # A batch takes seconds. The limit frees the slot of a run whose machine has died.
        run_tags={**STREAM_TAGS, "dagster/max_runtime": "600"},
    )


def definitions(place: Placement) -> dg.Definitions:
    """The job comes with its sensor."""
    queue = dg.AssetSpec(
        place.key("play_queue"),
        group_name="play",
        kinds={"aws", "sqs"},
        description="The SQS queue to which SNS delivers game installs and milestones.",
    )
    return dg.Definitions(assets=[queue, _stream(place, queue)])
