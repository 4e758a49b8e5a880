"""Reads the figures of health from the queues, Kafka and the graph. `health` judges them."""

import time
from dataclasses import asdict, dataclass, field
from datetime import datetime

from playgraph_dagster.clock import to_ms
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.ingestion.report import percentile
from playgraph_dagster.operations import delivery
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.recent_runs import BASELINE, QUIET, WINDOW, Figures, RecentRuns
from playgraph_dagster.operations.settings import HealthLimits
from playgraph_dagster.play import reads
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.purchases.feeds import offsets
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings, PurchaseQueueSettings
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.sqs import Queue

_READS_TIMED = 20
_READ_TIMEOUT_SECONDS = 5


@dataclass
class Readings:
    """Each method adds the figures of one source. One that cannot be known is left out."""

    connections: Connections
    recent: RecentRuns | None
    now: datetime
    accept_graph_size: bool = False
    figures: Figures = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    """By figure, what its number does not say."""

    @property
    def past(self) -> RecentRuns:
        return self.recent or RecentRuns()

    def queue(self) -> None:
        if not self.connections.has_queues():
            return
        queue = self.connections.queues().main
        depth = queue.depth()
        self.figures.update(queue_depth=depth.waiting, in_flight=depth.in_flight)
        # CloudWatch leaves out a message that was received three times, as all are while runs keep
        # failing. But messages that have waited with no batch being written are at least so old.
        ages = [self.past.stalled_seconds, _oldest_age(queue, self.now)] if depth.total else [0]
        if known := [age for age in ages if age is not None]:
            self.figures["oldest_message_seconds"] = max(known)

    def feed(self) -> None:
        """Call it after `queue`: the feed is not quiet while its messages wait unread."""
        if not (self.recent and self.connections.settings(HealthLimits).max_quiet_seconds):
            return
        quiet = self.recent.quiet_seconds
        if "queue_depth" in self.figures:
            has_messages = self.figures["queue_depth"] or self.figures["in_flight"]
            if has_messages and not self.recent.stream_moved_since_earlier:
                quiet = 0
            # A queue on AWS should have a feed. A local one has only once a message has come.
            elif has_messages or self.connections.queues().main.is_on_aws:
                quiet = quiet or 0
        if quiet is not None:
            self.figures[QUIET] = quiet

    def dead_letters(self) -> None:
        if self.connections.has_queues():
            self.figures["dead_letters"] = self.connections.queues().dead_letters.depth().total

    def purchase_dead_letters(self) -> None:
        if self.connections.has_queues(PurchaseQueueSettings):
            dead_letters = self.connections.queues(PurchaseQueueSettings).dead_letters
            self.figures["purchase_dead_letters"] = dead_letters.depth().total

    def subscription(self) -> None:
        # A queue that is away has turned its own checks red, and is not waited for again.
        if {"queue_depth", "dead_letters"} <= self.figures.keys():
            found = delivery.check(self.connections.queues())
            self.figures.update(found.figures)
            self.details[delivery.FAULTS] = found.detail

    def stream(self) -> None:
        if self.recent:
            self.figures.update(self.recent.stream_figures())

    def graph_size(self) -> None:
        graph, past = self.connections.graph, self.past
        size = asdict(size_of(graph))
        edges = size["plays_edges"] = size.pop("edges")
        accounted_for = edges + graph.read("erasure/state")[0]["edges"]
        baseline = accounted_for if self.accept_graph_size else past.baseline
        size[BASELINE] = max(accounted_for, baseline or 0)
        if baseline is not None:
            size["plays_edges_lost"] = size[BASELINE] - accounted_for
        if "plays_edges" in past.earlier and past.seconds_since_earlier > 0:
            growth = edges - past.earlier["plays_edges"]
            size["plays_edges_per_hour"] = round(growth * 3600 / past.seconds_since_earlier)
        self.figures.update(size)

    def read_latency(self) -> None:
        graph = self.connections.graph
        users = [row["user_id"] for row in graph.read("health/some_players", limit=_READS_TIMED)]
        if not users:
            return
        reads.play_graph(graph, users[0], ReadOptions(self.now))  # Untimed: Neo4j plans it now.
        options, times_ms = ReadOptions(self.now, timeout_seconds=_READ_TIMEOUT_SECONDS), []
        for user_id in users:
            started = time.monotonic()
            reads.play_graph(graph, user_id, options)
            times_ms.append(round((time.monotonic() - started) * 1000))
        self.figures.update({f"read_p{p}_ms": percentile(sorted(times_ms), p) for p in (50, 95)})

    def corrections(self) -> None:
        unapplied = self.connections.journal.unapplied(self.connections.graph)
        self.figures["unapplied_corrections"] = len(unapplied)

    def kafka(self) -> None:
        feeds = self.connections.settings(KafkaSettings).feeds
        # Until purchases are handed over, records are meant to wait.
        if not (feeds and self.connections.settings(PurchaseSettings).owns_purchases):
            return
        states = {feed: feed_state(feed, self.connections, self.now) for feed in feeds}
        for feed, state in states.items():
            self.figures[f"kafka_{feed}_unread"] = state.unread
            for name, value in state.figures.items():
                combine = max if name == "kafka_backlog_seconds" else sum
                self.figures[name] = combine((self.figures.get(name, 0), value))


@dataclass(frozen=True)
class FeedState:
    figures: Figures
    """Those of Kafka's checks, for this feed alone."""
    unread: int
    expired: int
    is_unused: bool
    """The topic has never had a record, so nothing says how long it has been quiet."""
    is_replacement: bool


def feed_state(feed: Feed, connections: Connections, now: datetime) -> FeedState:
    """It commits nothing."""
    settings, now_ms = connections.settings(KafkaSettings), to_ms(now)
    quiet_ms = connections.settings(HealthLimits).max_kafka_quiet_seconds * 1000
    topic = settings.topic(feed)
    log = topic.log()
    # Read second, because a run writes them first. A commit in between is then no false alarm.
    kept = offsets.kept(connections.graph, feed, settings)
    unread = log.unread(kept)
    figures = {
        "kafka_backlog_seconds": max(0, now_ms - (topic.oldest_ms(unread) or now_ms)) // 1000,
        "kafka_offsets_ahead": sum(u.ahead for u in unread.values()),
    }
    is_unused = not any(partition.high for partition in log.partitions)
    if quiet_ms and not is_unused:
        is_alive = topic.has_records_since(list(unread), now_ms - quiet_ms)
        figures["kafka_quiet_feeds"] = 0 if is_alive else 1
    return FeedState(
        figures,
        unread=sum(u.count for u in unread.values()),
        expired=sum(u.expired for u in unread.values()),
        is_unused=is_unused,
        is_replacement=log.replaces_another(kept),
    )


def _oldest_age(queue: Queue, now: datetime) -> int | None:
    """SQS tells the age only to CloudWatch, minutes late, and the local queue tells nobody."""
    if not queue.is_on_aws:
        return None
    with aws.translated_errors("CloudWatch"):
        points = aws.client("cloudwatch", queue.region).get_metric_statistics(
            Namespace="AWS/SQS",
            MetricName="ApproximateAgeOfOldestMessage",
            Dimensions=[{"Name": "QueueName", "Value": queue.name}],
            StartTime=now - 2 * WINDOW,
            EndTime=now,
            Period=60,
            Statistics=["Maximum"],
        )["Datapoints"]
    return int(max(points, key=lambda point: point["Timestamp"])["Maximum"]) if points else None
