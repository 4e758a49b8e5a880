"""The table of health checks. `status`, `doctor`, `metrics` and `pipeline_health` all show it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.readings import Readings
from playgraph_dagster.operations.recent_runs import Figures, RecentRuns
from playgraph_dagster.operations.settings import HealthLimits

_SEE_THE_STREAM = (
    "See that play_queue_sensor is running and that its runs succeed. If they do, add capacity "
    "as docs/operations.md says."
)
_SEE_NEO4J = "Look at Neo4j's CPU, page cache and locks. docs/operations.md says how to size it."
_SEE_THE_SERVICE = "The figure could not be read. `playgraph doctor` tries each service."


@dataclass(frozen=True, kw_only=True)
class LimitCheck(Check):
    """A check that one figure is within its limit."""

    again: str = "Materialize pipeline_health to read it again, or run `playgraph status`."
    read: Callable[[Readings], None]
    figure: str
    limit_in: Callable[[HealthLimits], int] = lambda limits: 0
    symptom: str = ""
    """Words for a figure past its limit, where its name would not do."""
    error: str | None = None
    """Why the figure could not be read."""

    def measured(self, figures: Figures, limits: HealthLimits, error: str | None = None) -> Self:
        """What cannot be read is red. With nothing to measure, as when idle, it has no verdict."""
        value, limit = figures.get(self.figure), self.limit_in(limits)
        if value is None and error:
            unread = replace(self, error=error, cure=_SEE_THE_SERVICE)
            return unread.judged(False, error, limit=limit)
        if value is None:
            return replace(self, detail="There is nothing to measure.", figures={"limit": limit})
        detail = f"{self.figure} is {value:,}, and the limit is {limit:,}."
        if self.symptom and value > limit:
            detail = self.symptom.format(value)
        return self.judged(value <= limit, detail, **{self.figure: value}, limit=limit)

    @property
    def state(self) -> str:
        """One of `STATES`. Unlike `passed`, it tells a pass from nothing to measure."""
        if self.error:
            return "unreadable"
        return "no_data" if self.verdict is Verdict.NOT_RUN else self.verdict.value


STATES = ("passed", "failed", "unreadable", "no_data")

# They are read in this order, and `Readings.subscription` and `feed` use the queues' figures.
CHECKS = (
    LimitCheck(
        "queue_is_short",
        "No more than PLAYGRAPH_MAX_QUEUE_DEPTH messages wait.",
        _SEE_THE_STREAM,
        read=Readings.queue,
        figure="queue_depth",
        limit_in=lambda limits: limits.max_queue_depth,
    ),
    LimitCheck(
        "messages_are_fresh",
        "No message has waited longer than PLAYGRAPH_MAX_MESSAGE_AGE_SECONDS.",
        _SEE_THE_STREAM,
        read=Readings.queue,
        figure="oldest_message_seconds",
        limit_in=lambda limits: limits.max_message_age_seconds,
    ),
    LimitCheck(
        "no_dead_letters",
        "There are no more dead letters than PLAYGRAPH_MAX_DEAD_LETTERS.",
        "`playgraph dlq list` gives the reasons. Mend them, then run `playgraph dlq redrive`. "
        "`playgraph dlq discard` removes those that cannot be mended.",
        read=Readings.dead_letters,
        figure="dead_letters",
        limit_in=lambda limits: limits.max_dead_letters,
    ),
    LimitCheck(
        "no_purchase_dead_letters",
        "Purchases have no more dead letters than PLAYGRAPH_MAX_DEAD_LETTERS.",
        "`playgraph dlq list --purchases` gives the reasons. Mend them, then run "
        "`playgraph dlq redrive --purchases`. `playgraph dlq discard --purchases` removes those "
        "that cannot be mended.",
        read=Readings.purchase_dead_letters,
        figure="purchase_dead_letters",
        limit_in=lambda limits: limits.max_dead_letters,
    ),
    LimitCheck(
        "lag_is_low",
        "The p95 lag from SNS to the graph is within PLAYGRAPH_MAX_LAG_SECONDS.",
        _SEE_THE_STREAM,
        read=Readings.stream,
        figure="lag_p95_ms",
        limit_in=lambda limits: limits.max_lag_seconds * 1000,
    ),
    LimitCheck(
        "writes_are_fast",
        "Writing 1,000 events takes no longer than PLAYGRAPH_MAX_WRITE_MS.",
        _SEE_NEO4J,
        read=Readings.stream,
        figure="write_ms_per_1000",
        limit_in=lambda limits: limits.max_write_ms,
    ),
    LimitCheck(
        "runs_succeed",
        "No more than PLAYGRAPH_MAX_FAILED_RUNS of the stream's runs failed in five minutes.",
        "Open the newest failed run, which names its cause, and run `playgraph doctor`.",
        read=Readings.stream,
        figure="failed_runs",
        limit_in=lambda limits: limits.max_failed_runs,
    ),
    LimitCheck(
        "graph_keeps_its_edges",
        "There are no fewer PLAYS edges than at any earlier reading.",
        "If the graph was restored from an old backup, run the backfill for the days since. If "
        "edges were removed on purpose, as by a reset, accept the new size: materialize "
        "pipeline_health with `accept_graph_size: true` in the launchpad.",
        read=Readings.graph_size,
        figure="plays_edges_lost",
    ),
    LimitCheck(
        "corrections_are_applied",
        "The graph has every correction in the journal.",
        "A correction is still running, or was interrupted, or the graph came from a backup. "
        "`playgraph corrections list` shows which. Run `playgraph corrections apply`, or launch "
        "corrections_apply_job.",
        read=Readings.corrections,
        figure="unapplied_corrections",
    ),
    LimitCheck(
        "reads_are_fast",
        "The p95 of reading a user's games is within PLAYGRAPH_MAX_READ_MS.",
        _SEE_NEO4J,
        read=Readings.read_latency,
        figure="read_p95_ms",
        limit_in=lambda limits: limits.max_read_ms,
    ),
    LimitCheck(
        "events_can_arrive",
        "The queue is subscribed to its topics, and no filter, policy or KMS key stops an event.",
        "`playgraph doctor` gives the steps. Then backfill the days on which events were lost.",
        read=Readings.subscription,
        figure="delivery_faults",
    ),
    LimitCheck(
        "feed_is_alive",
        "A Play event has come within PLAYGRAPH_MAX_QUIET_SECONDS.",
        "Ask the topic's publisher whether it has stopped or moved. If such a pause is normal, "
        "raise PLAYGRAPH_MAX_QUIET_SECONDS.",
        read=Readings.feed,
        figure="quiet_seconds",
        symptom="No event has come for {:,} s.",
        limit_in=lambda limits: limits.max_quiet_seconds,
    ),
    LimitCheck(
        "kafka_backlog_is_fresh",
        "No Kafka record has waited longer than PLAYGRAPH_MAX_KAFKA_BACKLOG_SECONDS.",
        "See that purchase_kafka_sensor is running and that its runs succeed, before the topic's "
        "retention deletes the records. If the backlog is falling, wait.",
        read=Readings.kafka,
        figure="kafka_backlog_seconds",
        symptom="The oldest unread record has waited for {:,} s.",
        limit_in=lambda limits: limits.max_kafka_backlog_seconds,
    ),
    LimitCheck(
        "kafka_offsets_match_the_graph",
        "The consumer group has passed no record that the graph lacks, as after a restore.",
        "Start purchase_kafka_sensor, or materialize purchase_stream for each feed: a run goes "
        "back to where the graph ends. Nothing else may use the consumer group.",
        read=Readings.kafka,
        figure="kafka_offsets_ahead",
        symptom="The consumer group is {:,} offsets ahead of the graph.",
    ),
    LimitCheck(
        "kafka_feeds_are_alive",
        "No Kafka topic has been without a new record for PLAYGRAPH_MAX_KAFKA_QUIET_SECONDS.",
        "Ask the topic's publisher whether it has stopped or moved. If such a pause is normal, "
        "raise PLAYGRAPH_MAX_KAFKA_QUIET_SECONDS.",
        read=Readings.kafka,
        figure="kafka_quiet_feeds",
        symptom="Topics with no new record within the limit: {:,}.",
    ),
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
    only: Sequence[str] = (),
    history_error: str | None = None,
) -> Health:
    """A service that is away turns its own checks red, and the others are still read.

    `history_error` says why `recent` could not be read.
    """
    limits = connections.settings(HealthLimits)
    wanted = [check for check in CHECKS if not only or check.name in only]
    readings = Readings(connections, recent, now, accept_graph_size)
    errors: dict[Callable[[Readings], None], str | None] = {Readings.stream: history_error}
    for read in dict.fromkeys(check.read for check in wanted):
        try:
            read(readings)
        except PlayGraphError as error:
            errors[read] = str(error)
    figures = readings.figures | readings.past.carried_over(readings.figures)
    checks = (check.measured(figures, limits, errors.get(check.read)) for check in wanted)
    return Health(
        figures, [replace(c, detail=readings.details.get(c.figure, c.detail)) for c in checks]
    )
