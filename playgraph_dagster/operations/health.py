"""Health: the figures held against their limits. Dagster and `playgraph status` both show it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import delivery, kafka_health, readings
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.limit_check import LimitCheck
from playgraph_dagster.operations.readings import Figures, RecentRuns
from playgraph_dagster.operations.settings import HealthLimits
from playgraph_dagster.purchases.feeds.settings import PurchaseQueueSettings

_SEE_THE_STREAM = (
    "See that play_queue_sensor is running and that its runs succeed. If they do, add capacity "
    "as docs/operations.md says."
)
_SEE_NEO4J = "Look at Neo4j's CPU, page cache and locks. docs/operations.md says how to size it."

EVENTS_CAN_ARRIVE = LimitCheck(
    "events_can_arrive",
    "The queue is subscribed to its topics, and no filter, policy or KMS key shuts an event out.",
    "`playgraph doctor` gives the steps. Then backfill the days on which events were lost.",
    figure="delivery_faults",
    limit_in=lambda limits: 0,
)
FEED_IS_ALIVE = LimitCheck(
    "feed_is_alive",
    "A Play event has come within PLAYGRAPH_MAX_QUIET_SECONDS.",
    "Ask the topic's publisher whether it has stopped or moved. If such a pause is normal, raise "
    "PLAYGRAPH_MAX_QUIET_SECONDS.",
    figure=readings.QUIET,
    limit_in=lambda limits: limits.max_quiet_seconds,
)
CHECKS = (
    LimitCheck(
        "queue_is_short",
        "No more than PLAYGRAPH_MAX_QUEUE_DEPTH messages wait.",
        _SEE_THE_STREAM,
        figure="queue_depth",
        limit_in=lambda limits: limits.max_queue_depth,
    ),
    LimitCheck(
        "messages_are_fresh",
        "No message has waited longer than PLAYGRAPH_MAX_MESSAGE_AGE_SECONDS.",
        _SEE_THE_STREAM,
        figure="oldest_message_seconds",
        limit_in=lambda limits: limits.max_message_age_seconds,
    ),
    LimitCheck(
        "no_dead_letters",
        "There are no more dead letters than PLAYGRAPH_MAX_DEAD_LETTERS.",
        "`playgraph dlq list` gives the reasons. Mend them, then run `playgraph dlq redrive`. "
        "`playgraph dlq discard` removes those that cannot be mended.",
        figure="dead_letters",
        limit_in=lambda limits: limits.max_dead_letters,
    ),
    LimitCheck(
        "no_purchase_dead_letters",
        "Purchases have no more dead letters than PLAYGRAPH_MAX_DEAD_LETTERS.",
        "`playgraph dlq list --purchases` gives the reasons. Mend them, then run "
        "`playgraph dlq redrive --purchases`. `playgraph dlq discard --purchases` removes those "
        "that cannot be mended.",
        figure="purchase_dead_letters",
        limit_in=lambda limits: limits.max_dead_letters,
    ),
    LimitCheck(
        "lag_is_low",
        "The p95 lag from SNS to the graph is within PLAYGRAPH_MAX_LAG_SECONDS.",
        _SEE_THE_STREAM,
        figure="lag_p95_ms",
        limit_in=lambda limits: limits.max_lag_seconds * 1000,
    ),
    LimitCheck(
        "writes_are_fast",
        "Writing 1,000 events takes no longer than PLAYGRAPH_MAX_WRITE_MS.",
        _SEE_NEO4J,
        figure="write_ms_per_1000",
        limit_in=lambda limits: limits.max_write_ms,
    ),
    LimitCheck(
        "runs_succeed",
        "No more than PLAYGRAPH_MAX_FAILED_RUNS of the stream's runs failed in five minutes.",
        "Open the newest failed run, which names its cause, and run `playgraph doctor`.",
        figure="failed_runs",
        limit_in=lambda limits: limits.max_failed_runs,
    ),
    LimitCheck(
        "graph_keeps_its_edges",
        "There are no fewer PLAYS edges than at any earlier reading.",
        "If the graph was restored from an old backup, run the backfill for the days since. If "
        "edges were removed on purpose, as by a reset, accept the new size: materialize "
        "pipeline_health with `accept_graph_size: true` in the launchpad.",
        figure="plays_edges_lost",
        limit_in=lambda limits: 0,
    ),
    LimitCheck(
        "corrections_are_applied",
        "The graph has every correction in the journal.",
        "A correction is still running, or was interrupted, or the graph came from a backup. "
        "`playgraph corrections list` shows which. Run `playgraph corrections apply`, or launch "
        "corrections_apply_job.",
        figure="unapplied_corrections",
        limit_in=lambda limits: 0,
    ),
    LimitCheck(
        "reads_are_fast",
        "The p95 of reading a user's games is within PLAYGRAPH_MAX_READ_MS.",
        _SEE_NEO4J,
        figure="read_p95_ms",
        limit_in=lambda limits: limits.max_read_ms,
    ),
    EVENTS_CAN_ARRIVE,
    FEED_IS_ALIVE,
    *kafka_health.CHECKS,
)


@dataclass(frozen=True)
class Health:
    figures: Figures
    checks: list[LimitCheck]


def measure(
    connections: Connections,
    recent: RecentRuns | None,
    now: datetime,
    accept_graph_size: bool = False,
) -> Health:
    """A service that is away turns its own checks red, and the others are still read."""
    limits, past = connections.settings(HealthLimits), recent or RecentRuns()
    figures: Figures = {}
    errors: dict[str, str] = {}
    causes: dict[str, str] = {}

    @contextmanager
    def reading(*names: str) -> Iterator[None]:
        try:
            yield
        except PlayGraphError as error:
            errors.update({name: str(error) for name in names if name not in figures})

    if connections.has_queues():
        with reading("dead_letters"):
            figures["dead_letters"] = connections.queues().dead_letters.depth().total
        with reading("queue_depth", "oldest_message_seconds"):
            queue = connections.queues().main
            depth = queue.depth()
            figures.update(queue_depth=depth.waiting, in_flight=depth.in_flight)
            figures["oldest_message_seconds"] = readings.oldest_message_seconds(
                queue, depth.total, past, now
            )
            # A queue on AWS should have a feed. A local one has only once a message has come.
            if recent and limits.max_quiet_seconds and (depth.total or queue.is_on_aws):
                is_unread = depth.total and not past.stream_moved_since_earlier
                figures[readings.QUIET] = 0 if is_unread else readings.quiet_seconds(past) or 0
        if limits.max_quiet_seconds and (quiet := readings.quiet_seconds(past)) is not None:
            figures.setdefault(readings.QUIET, quiet)
    # A queue that is away has turned its own checks red, and is not waited for again.
    if {"queue_depth", "dead_letters"} <= figures.keys():
        with reading(EVENTS_CAN_ARRIVE.figure):
            found = delivery.examine(connections.queues())
            causes[EVENTS_CAN_ARRIVE.figure] = " ".join(
                [*found.faults, *found.risks, *found.unknown]
            )
            if found.faults or (found.topics and not found.unknown):
                figures[EVENTS_CAN_ARRIVE.figure] = len(found.faults)
    if connections.has_queues(PurchaseQueueSettings):
        with reading("purchase_dead_letters"):
            dead_letters = connections.queues(PurchaseQueueSettings).dead_letters
            figures["purchase_dead_letters"] = dead_letters.depth().total
    with reading(*(check.figure for check in kafka_health.CHECKS)):
        figures.update(kafka_health.figures(connections, now))
    if recent:
        figures.update(readings.stream(recent))
    with reading("plays_edges_lost", "read_p95_ms"):
        figures.update(readings.graph_size(connections.graph, past, accept_graph_size))
        figures.update(readings.read_latency(connections.graph, now))
    with reading("unapplied_corrections"):
        figures["unapplied_corrections"] = len(connections.journal.unapplied(connections.graph))
    figures.update(readings.carried_over(figures, past))
    checks = [
        check.measured(
            figures.get(check.figure), check.limit_in(limits), errors.get(check.figure)
        ).because(causes.get(check.figure))
        for check in CHECKS
    ]
    return Health(figures, checks)
