"""The steps that take a batch of messages from the queue to the graph, in either mode."""

from collections.abc import Sequence

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.play import parsing, writer
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.records import Record
from playgraph_dagster.sources.sqs import Queues


def parse(messages: Sequence[Message], settings: ParsingSettings) -> Batch[PlayEvent]:
    records = [sns.unwrap(message) for message in messages]
    batch = parsing.parse(records, settings, utc_now())
    batch.messages = messages
    batch.published_at_ms = {r.origin: r.published_at_ms for r in records if isinstance(r, Record)}
    return batch


def append(graph: Graph, batch: Batch[PlayEvent]) -> Batch[PlayEvent]:
    return batch.without_erased(graph).append(
        lambda events: writer.append(graph, events, utc_now())
    )


def recompute(graph: Graph, batch: Batch[PlayEvent]) -> Batch[PlayEvent]:
    return batch.recompute(lambda: writer.recompute(graph, batch.appended.stale_ids, utc_now()))


def acknowledge(queues: Queues, batch: Batch[PlayEvent]) -> Batch[PlayEvent]:
    """Dead-letter the bad messages and delete all. Only for a batch that is through both phases."""
    try:
        batch.not_deleted = len(
            dead_letters.acknowledge(queues, batch.messages, batch.rejections, batch.owners())
        )
    except PlayGraphError as error:  # Some are deleted, so this is the only report they get.
        batch.failure = error
    return batch
