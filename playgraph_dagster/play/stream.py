"""The steps that take a batch of messages from the queue to the graph, in either mode."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion import acknowledging
from playgraph_dagster.ingestion.checks import CheckReport
from playgraph_dagster.ingestion.outcomes import ParsedBatch
from playgraph_dagster.ingestion.splitting import Culprit
from playgraph_dagster.ingestion.stream_report import StreamReport
from playgraph_dagster.ingestion.two_phase import Appended
from playgraph_dagster.play import checks, parsing, writer
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.records import Record
from playgraph_dagster.sources.sqs import Queues


@dataclass(frozen=True)
class Batch:
    """Messages on their way to the graph. Each step fills in more."""

    messages: Sequence[Message]
    parsed: ParsedBatch[PlayEvent]
    published_at_ms: dict[str, int]
    appended: Appended = field(default_factory=Appended)
    left_stale: Sequence[Culprit[str]] = ()
    write_seconds: float = 0.0
    committed_at_ms: int = 0

    @property
    def stored_events(self) -> list[PlayEvent]:
        refused = {rejection.origin for rejection in self.appended.rejections}
        return [event for event in self.parsed.events if event.origin not in refused]


def parse(messages: Sequence[Message], settings: ParsingSettings) -> Batch:
    records = [sns.unwrap(message) for message in messages]
    published_at_ms = {
        record.origin: record.published_at_ms
        for record in records
        if isinstance(record, Record) and record.published_at_ms is not None
    }
    return Batch(messages, parsing.parse(records, settings, utc_now()), published_at_ms)


def append(graph: Graph, batch: Batch) -> Batch:
    started = time.monotonic()
    appended = writer.append(graph, batch.parsed.events, utc_now())
    return replace(batch, appended=appended, write_seconds=time.monotonic() - started)


def recompute(graph: Graph, batch: Batch) -> Batch:
    started = time.monotonic()
    left_stale = writer.recompute(graph, batch.appended.stale_ids, utc_now())
    return replace(
        batch,
        left_stale=left_stale,
        write_seconds=batch.write_seconds + time.monotonic() - started,
        committed_at_ms=to_ms(utc_now()),
    )


def acknowledge(queues: Queues, batch: Batch) -> StreamReport:
    """Dead-letter the bad messages and delete all. Only for a batch that is through both phases."""
    rejections = batch.parsed.rejections + batch.appended.rejections
    published = (batch.published_at_ms.get(event.origin) for event in batch.stored_events)
    report = StreamReport(
        outcomes=batch.parsed.outcomes + batch.appended.outcomes,
        ignored=batch.parsed.ignored,
        unknown_fields=batch.parsed.unknown_fields,
        notes=batch.parsed.notes,
        rejections=rejections,
        left_stale=len(batch.left_stale),
        write_seconds=batch.write_seconds,
        # The publisher's clock may run ahead of ours.
        lags_ms=[max(0, batch.committed_at_ms - at_ms) for at_ms in published if at_ms is not None],
    )
    try:
        report.not_deleted = len(acknowledging.acknowledge(queues, batch.messages, rejections))
    except PlayGraphError as error:  # Some are deleted, so this is the only report they get.
        report.failure = error
    return report


def check(graph: Graph, batch: Batch) -> list[CheckReport]:
    """Looks at this batch's edges alone, so that it stays cheap on a graph of any size."""
    events, now = batch.stored_events, utc_now()
    pairs = list(dict.fromkeys((event.app_id, event.user_id) for event in events))
    return [*checks.check_edges(graph, pairs, now), checks.check_replay(graph, events, now)]
