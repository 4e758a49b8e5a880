"""Health: the figures held against their limits. Dagster and `playgraph status` both show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.operations import readings
from playgraph_dagster.operations.readings import Figures, History
from playgraph_dagster.operations.settings import HealthLimits
from playgraph_dagster.sources.sqs import Queues


@dataclass(frozen=True)
class Check:
    name: str
    rule: str
    figure: str
    limit: Callable[[HealthLimits], int]


CHECKS = (
    Check(
        "queue_is_short",
        "No more than PLAYGRAPH_MAX_QUEUE_DEPTH messages wait.",
        "queue_depth",
        lambda limits: limits.max_queue_depth,
    ),
    Check(
        "messages_are_fresh",
        "No message has waited longer than PLAYGRAPH_MAX_MESSAGE_AGE_SECONDS.",
        "oldest_message_seconds",
        lambda limits: limits.max_message_age_seconds,
    ),
    Check(
        "no_dead_letters",
        "There are no more dead letters than PLAYGRAPH_MAX_DEAD_LETTERS.",
        "dead_letters",
        lambda limits: limits.max_dead_letters,
    ),
    Check(
        "no_purchase_dead_letters",
        "Purchases have no more dead letters than PLAYGRAPH_MAX_DEAD_LETTERS.",
        "purchase_dead_letters",
        lambda limits: limits.max_dead_letters,
    ),
    Check(
        "lag_is_low",
        "The p95 lag from SNS to the graph is within PLAYGRAPH_MAX_LAG_SECONDS.",
        "lag_p95_ms",
        lambda limits: limits.max_lag_seconds * 1000,
    ),
    Check(
        "writes_are_fast",
        "Writing 1,000 events takes no longer than PLAYGRAPH_MAX_WRITE_MS.",
        "write_ms_per_1000",
        lambda limits: limits.max_write_ms,
    ),
    Check(
        "runs_succeed",
        "No more than PLAYGRAPH_MAX_FAILED_RUNS of the stream's runs failed in five minutes.",
        "failed_runs",
        lambda limits: limits.max_failed_runs,
    ),
    Check(
        "graph_keeps_its_edges",
        "There are no fewer PLAYS edges than at the previous reading.",
        "plays_edges_lost",
        lambda limits: 0,
    ),
    Check(
        "reads_are_fast",
        "The p95 of reading a user's games is within PLAYGRAPH_MAX_READ_MS.",
        "read_p95_ms",
        lambda limits: limits.max_read_ms,
    ),
)


@dataclass(frozen=True)
class Verdict:
    check: Check
    value: int | None
    """None where there was nothing to measure, as with the lag of an idle stream."""
    limit: int
    error: str | None = None
    """Why the figure could not be read. What cannot be seen is not healthy."""

    @property
    def passed(self) -> bool:
        return self.error is None and (self.value or 0) <= self.limit

    @property
    def summary(self) -> str:
        if self.value is None:
            return self.error or "There is nothing to measure."
        return f"{self.check.figure} is {self.value:,}, and the limit is {self.limit:,}."


@dataclass(frozen=True)
class Health:
    figures: Figures
    verdicts: list[Verdict]


def measure(
    connect_graph: Callable[[], Graph],
    connect_queues: Callable[[], Queues] | None,
    history: History | None,
    limits: HealthLimits,
    now: datetime,
    connect_purchase_queues: Callable[[], Queues] | None = None,
) -> Health:
    """A service that is away turns its own checks red, and the others are still read."""
    figures: Figures = {}
    errors: dict[str, str] = {}
    past = history or History()

    @contextmanager
    def reading(*names: str) -> Iterator[None]:
        try:
            yield
        except PlayGraphError as error:
            errors.update({name: str(error) for name in names if name not in figures})

    if connect_queues:
        with reading("dead_letters"):
            figures["dead_letters"] = connect_queues().dead_letters.depth().total
        with reading("queue_depth", "oldest_message_seconds"):
            queue = connect_queues().main
            depth = queue.depth()
            figures.update(queue_depth=depth.waiting, in_flight=depth.in_flight)
            figures["oldest_message_seconds"] = readings.oldest_message_seconds(
                queue, depth.total, past, now
            )
    if connect_purchase_queues:
        with reading("purchase_dead_letters"):
            figures["purchase_dead_letters"] = connect_purchase_queues().dead_letters.depth().total
    if history:
        figures.update(readings.stream(history))
    with reading("plays_edges_lost", "read_p95_ms"):
        graph = connect_graph()
        graph.verify_connection()
        figures.update(readings.graph_size(graph, past))
        figures.update(readings.read_latency(graph, now))
    verdicts = [
        Verdict(check, figures.get(check.figure), check.limit(limits), errors.get(check.figure))
        for check in CHECKS
    ]
    return Health(figures, verdicts)
