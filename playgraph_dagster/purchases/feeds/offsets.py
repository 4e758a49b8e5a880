"""The graph's copy of a consumer group's offsets, which says what this very graph has read.

A copy's key is `group/topic@feed@cluster id:topic id`. The ids are in the key, so that a snapshot
and its restore carry them along. An older copy's key is `group/topic`.
"""

from typing import TYPE_CHECKING

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings
from playgraph_dagster.sources.kafka_offsets import UNKNOWN_LOG, KeptOffsets

if TYPE_CHECKING:
    from playgraph_dagster.sources.kafka import KafkaTopic, Reading


def kept(graph: Graph, feed: Feed, settings: KafkaSettings) -> KeptOffsets:
    topic = settings.topic(feed)
    copies = {
        row["log_id"]: dict(zip(row["partitions"], row["offsets"], strict=True))
        for row in graph.read("purchases/kept_offsets_by_log", prefix=_prefix(topic, feed))
    }
    # Topics of one name on two clusters overwrote each other's older copy.
    is_shared = len(settings.feeds) > 1 and settings.factoid_topic == settings.receipt_topic
    if copies or is_shared:
        return copies
    rows = graph.read("purchases/kept_offsets", key=f"{topic.group}/{topic.name}")
    return {UNKNOWN_LOG: {row["partition"]: row["offset"] for row in rows}} if rows else {}


def commit(
    graph: Graph, feed: Feed, settings: KafkaSettings, reading: "Reading", before: KeptOffsets
) -> None:
    """The graph comes first, so that a crash never leaves the group ahead of it.

    If its copy is no longer `before`, the graph was lost or restored during the run, and it stays.
    """
    topic = settings.topic(feed)
    graph.write(
        "purchases/advance_offsets",
        key=_prefix(topic, feed) + reading.log_id,
        before=list(before.get(reading.log_id, {}).values()),
        partitions=list(reading.next_offsets),
        offsets=list(reading.next_offsets.values()),
    )
    topic.commit(reading.next_offsets)


def _prefix(topic: "KafkaTopic", feed: Feed) -> str:
    return f"{topic.group}/{topic.name}@{feed}@"
