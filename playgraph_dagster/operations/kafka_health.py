"""The faults of a Kafka feed that raise no error. Health and the doctor both look for them."""

from dataclasses import dataclass
from datetime import datetime

from playgraph_dagster.clock import to_ms
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.limit_check import LimitCheck
from playgraph_dagster.operations.settings import HealthLimits
from playgraph_dagster.purchases.feeds import offsets
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings
from playgraph_dagster.purchases.settings import PurchaseSettings

BACKLOG_IS_FRESH = LimitCheck(
    "kafka_backlog_is_fresh",
    "No Kafka record has waited longer than PLAYGRAPH_MAX_KAFKA_BACKLOG_SECONDS.",
    "See that purchase_kafka_sensor is running and that its runs succeed, before the topic's "
    "retention deletes the records. If the backlog is falling, wait.",
    figure="kafka_backlog_seconds",
    limit_in=lambda limits: limits.max_kafka_backlog_seconds,
)
OFFSETS_MATCH = LimitCheck(
    "kafka_offsets_match_the_graph",
    "The consumer group has passed no record that the graph lacks, as after a restore.",
    "Start purchase_kafka_sensor, or materialize purchase_stream for each feed: a run goes back to "
    "where the graph ends. Nothing else may use the consumer group.",
    figure="kafka_offsets_ahead",
    limit_in=lambda limits: 0,
)
FEEDS_ARE_ALIVE = LimitCheck(
    "kafka_feeds_are_alive",
    "No Kafka topic has been without a new record for PLAYGRAPH_MAX_KAFKA_QUIET_SECONDS.",
    "Ask the topic's publisher whether it has stopped or moved. If such a pause is normal, raise "
    "PLAYGRAPH_MAX_KAFKA_QUIET_SECONDS.",
    figure="kafka_quiet_feeds",
    limit_in=lambda limits: 0,
)
CHECKS = (BACKLOG_IS_FRESH, OFFSETS_MATCH, FEEDS_ARE_ALIVE)


@dataclass(frozen=True)
class FeedState:
    unread: int
    expired: int
    ahead: int
    backlog_seconds: int
    is_quiet: bool
    is_unused: bool
    """The topic has never had a record, so nothing says how long it has been quiet."""
    is_replacement: bool


def is_being_read(connections: Connections) -> bool:
    """Until purchases are handed over, records are meant to wait."""
    has_feeds = bool(connections.settings(KafkaSettings).feeds)
    return has_feeds and connections.settings(PurchaseSettings).owns_purchases


def figures(connections: Connections, now: datetime) -> dict[str, int]:
    if not is_being_read(connections):
        return {}
    feeds = connections.settings(KafkaSettings).feeds
    states = {feed: state_of(feed, connections, now) for feed in feeds}
    return {
        **{f"kafka_{feed}_unread": state.unread for feed, state in states.items()},
        BACKLOG_IS_FRESH.figure: max(state.backlog_seconds for state in states.values()),
        OFFSETS_MATCH.figure: sum(state.ahead for state in states.values()),
        FEEDS_ARE_ALIVE.figure: sum(state.is_quiet for state in states.values()),
    }


def state_of(feed: Feed, connections: Connections, now: datetime) -> FeedState:
    """It commits nothing."""
    settings, now_ms = connections.settings(KafkaSettings), to_ms(now)
    quiet_ms = connections.settings(HealthLimits).max_kafka_quiet_seconds * 1000
    topic = settings.topic(feed)
    log = topic.log()
    # Read second, because a run writes them first. A commit in between is then no false alarm.
    kept = offsets.kept(connections.graph, feed, settings)
    unread = log.unread(kept)
    is_unused = not any(partition.high for partition in log.partitions)
    can_be_quiet = bool(quiet_ms) and not is_unused
    return FeedState(
        unread=sum(u.count for u in unread.values()),
        expired=sum(u.expired for u in unread.values()),
        ahead=sum(u.ahead for u in unread.values()),
        backlog_seconds=max(0, now_ms - (topic.oldest_ms(unread) or now_ms)) // 1000,
        is_quiet=can_be_quiet and not topic.has_records_since(list(unread), now_ms - quiet_ms),
        is_unused=is_unused,
        is_replacement=log.replaces_another(kept),
    )
