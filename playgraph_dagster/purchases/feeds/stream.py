"""The steps that take a batch from a Kafka topic to the graph. The offsets move last."""

import json
import time
from base64 import b64encode
from dataclasses import dataclass, field, replace

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import OutageError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.checks.batch import is_suspect
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.feeds import offsets, receipts
from playgraph_dagster.purchases.feeds.enrichment import BUDGET_SECONDS, Enricher
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings, ServiceSettings
from playgraph_dagster.sources.kafka import MAX_BATCH_BYTES, KafkaRecord, Reading
from playgraph_dagster.sources.kafka_offsets import KeptOffsets
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.protobuf import Decoder
from playgraph_dagster.sources.sqs import Queue

KAFKA_RECORD = "kafka_record"
# In base64 this still fits the 256 KiB that any SQS queue takes by default.
_LARGEST_VALUE_KEPT = 180_000
_MOST_REJECTIONS_HELD = 10_000


@dataclass
class KafkaBatch(Batch[LineItem]):
    feed: Feed = Feed.RECEIPTS
    reading: Reading = field(default_factory=Reading)
    kept_offsets: KeptOffsets = field(default_factory=dict)
    """The graph's, when the run began."""
    records_read: int = 0
    later_published_ms: list[int] = field(default_factory=list)
    """For the lag of each line item of the batches that were absorbed."""
    suspect: "KafkaBatch | None" = None
    """A later batch that looked as if its schema were wrong, which the sum would hide."""

    def absorb(self, later: "KafkaBatch") -> None:
        """Of its records, only the rejected ones are kept, so that memory does not grow."""
        rejections = [*self.rejections, *later.rejections]
        self.add(replace(later, events=[], rejections=[]))
        self.rejections = rejections
        self.records_read += later.records_read
        self.appended.stale_ids += later.appended.stale_ids
        published = (later.published_at_ms[event.origin] for event in later.stored_events)
        self.later_published_ms += filter(None, published)
        rejected = {rejection.origin for rejection in later.rejections}
        self.reading.records += (r for r in later.reading.records if r.position in rejected)
        self.reading.next_offsets = later.reading.next_offsets
        self.reading.expired_unread += later.reading.expired_unread
        self.reading.left = later.reading.left


def read(graph: Graph, feed: Feed, settings: KafkaSettings) -> KafkaBatch:
    decoder = receipts.decoder_for(feed, settings)
    kept = offsets.kept(graph, feed, settings)
    batch = _parsed(settings.topic(feed).read(settings.batch_size, kept), feed, decoder)
    return replace(batch, kept_offsets=kept)


def enrich(graph: Graph, batch: KafkaBatch, settings: ServiceSettings) -> KafkaBatch:
    enricher = Enricher(graph, settings, utc_now(), BUDGET_SECONDS)
    enricher.enrich(batch.events)
    batch.service_problems = enricher.problems
    return batch


def append(graph: Graph, batch: KafkaBatch) -> KafkaBatch:
    return batch.without_erased(graph).append(lambda items: writer.append(graph, items, utc_now()))


def drain(
    graph: Graph, batch: KafkaBatch, settings: KafkaSettings, services: ServiceSettings
) -> KafkaBatch:
    """Behind a backlog, append more batches, which then share one Phase 2 and one commit."""
    if not batch.reading.left or is_suspect(batch):
        return batch
    deadline, topic = time.monotonic() + settings.drain_seconds, settings.topic(batch.feed)
    decoder = receipts.decoder_for(batch.feed, settings)
    enricher = Enricher(graph, services, utc_now(), settings.drain_seconds + BUDGET_SECONDS)
    enricher.problems = batch.service_problems
    while batch.reading.left and time.monotonic() < deadline and _has_room(batch):
        reading = topic.read_on(settings.batch_size, batch.reading.next_offsets)
        # An open transaction holds back records that the partition's end already counts.
        if reading.next_offsets == batch.reading.next_offsets:
            break
        later = _parsed(reading, batch.feed, decoder)
        enricher.enrich(later.events)
        batch.absorb(append(graph, later))
        if is_suspect(later):
            batch.suspect = later
            break
    return batch


def recompute(graph: Graph, batch: KafkaBatch) -> KafkaBatch:
    batch.recompute(lambda: writer.recompute_users(graph, batch.appended.stale_ids, utc_now()))
    now_ms = to_ms(utc_now())
    batch.lags_ms += (max(0, now_ms - at_ms) for at_ms in batch.later_published_ms)
    return batch


def commit(
    graph: Graph, dead_letter_queue: Queue, batch: KafkaBatch, settings: KafkaSettings
) -> None:
    records = {record.position: record for record in batch.reading.records}
    letters = [
        (_as_message(records[rejection.origin], batch.feed), rejection.reason)
        for rejection in batch.rejections_by_origin()
    ]
    if unsent := dead_letters.send(dead_letter_queue, letters):
        raise OutageError(
            f"{len(unsent)} dead letters could not be sent, so the offsets stay where they were. "
            f"SQS said: {unsent[0].reason}"
        )
    offsets.commit(graph, batch.feed, settings, batch.reading, batch.kept_offsets)


def _parsed(reading: Reading, feed: Feed, decoder: Decoder) -> KafkaBatch:
    batch, now = KafkaBatch(feed=feed, reading=reading), utc_now()
    batch.records_read = len(reading.records)
    for record in reading.records:
        receipts.add_record(batch, record.position, record.value, feed, decoder, now)
        batch.published_at_ms[record.position] = record.published_at_ms
    return batch


def _has_room(batch: KafkaBatch) -> bool:
    """Rejected records stay in memory until the run sends its dead letters."""
    held = sum(len(record.value or b"") for record in batch.reading.records)
    return held < 2 * MAX_BATCH_BYTES and len(batch.rejections) < _MOST_REJECTIONS_HELD


def _as_message(record: KafkaRecord, feed: Feed) -> Message:
    """In a form that the full-load job can read, should it be sent back."""
    body = {"type": KAFKA_RECORD, "feed": feed, "position": record.position}
    if len(value := record.value or b"") <= _LARGEST_VALUE_KEPT:
        body["value"] = b64encode(value).decode()
    return Message(json.dumps(body), id=record.position)
