"""Health as Prometheus metrics. A figure that is not known has no sample, and is never 0."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import health
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.recent_runs import WINDOW, Figures
from playgraph_dagster.purchases.feeds.settings import Feed

_RECOUNT_MILESTONES = timedelta(minutes=15)
_PER_MINUTE = timedelta(minutes=1) / WINDOW
_FROM_MS = 0.001


def _gauges(figures: Figures) -> Iterator[GaugeMetricFamily]:
    def single(name: str, meaning: str, figure: str, scale: float = 1) -> GaugeMetricFamily:
        value = figures[figure] * scale if figure in figures else None
        return GaugeMetricFamily(f"playgraph_{name}", meaning, value)

    def by(
        label: str, name: str, meaning: str, sources: dict[str, str], scale: float = 1
    ) -> GaugeMetricFamily:
        gauge = GaugeMetricFamily(f"playgraph_{name}", meaning, labels=[label])
        for value, figure in sources.items():
            if figure in figures:
                gauge.add_metric([value], figures[figure] * scale)
        return gauge

    outcomes = ("received", "processed", "written", "dead_lettered")
    yield by(
        "outcome",
        "messages_per_minute",
        "Play messages, averaged over five minutes.",
        {name: name for name in outcomes} | {"failed": "failed_messages"},
        _PER_MINUTE,
    )
    yield by(
        "percentile",
        "lag_seconds",
        "From publishing on SNS to the write, over five minutes.",
        {p: f"lag_p{p}_ms" for p in ("50", "95", "99")},
        _FROM_MS,
    )
    yield by(
        "percentile",
        "play_graph_query_seconds",
        "The play-graph query, timed for 20 users.",
        {p: f"read_p{p}_ms" for p in ("50", "95")},
        _FROM_MS,
    )
    yield by(
        "kind",
        "graph_size",
        "Nodes, edges and milestones in the graph.",
        {k: k for k in ("users", "games", "plays_edges", "milestones", "archived_milestones")},
    )
    yield by(
        "queue",
        "waiting_messages",
        "Messages that wait in a queue, or unread in a Kafka topic.",
        {"play": "queue_depth"} | {f"kafka_{feed}": f"kafka_{feed}_unread" for feed in Feed},
    )
    yield by(
        "queue",
        "dead_letters",
        "Messages in a dead-letter queue.",
        {"play": "dead_letters", "purchases": "purchase_dead_letters"},
    )
    yield single("write_seconds", "The time to write 1,000 events.", "write_ms_per_1000", _FROM_MS)
    yield single("oldest_message_seconds", "The oldest message's age.", "oldest_message_seconds")
    yield single("health_asset_age_seconds", "Since Dagster last read health.", "asset_age_seconds")
    attempts = figures.get("failed_runs", 0) + figures.get("batches", 0)
    yield GaugeMetricFamily(
        "playgraph_write_error_ratio",
        "Failed runs of the stream, as a share of those and its written batches, in five minutes.",
        figures["failed_runs"] / attempts if attempts else None,
    )


class Metrics(Collector):
    """A scrape gets the latest reading, and so never waits for a service."""

    def __init__(self, most_edges_scanned: int) -> None:
        self._most_edges_scanned = most_edges_scanned
        self._milestones: Figures = {}
        self._counted_at = -math.inf
        self._latest: tuple[float, health.Health] | None = None

    def read(self, connections: Connections, now: datetime) -> list[str]:
        """Take a new reading, and say why any part of it could not be read."""
        try:
            recent, history_error = connections.recent_runs(), None
        except PlayGraphError as error:
            recent, history_error = None, str(error)
        result = health.measure(connections, recent, now, history_error=history_error)
        figures = result.figures
        if recent:
            figures["processed"] = figures["received"] - figures["dead_lettered"]
        if recent and recent.earlier:
            figures["asset_age_seconds"] = round(recent.seconds_since_earlier)
        if figures.get("plays_edges", math.inf) <= self._most_edges_scanned:
            figures.update(self._count_milestones(connections))
        self._latest = time.time(), result
        return list(dict.fromkeys(check.error for check in result.checks if check.error))

    def _count_milestones(self, connections: Connections) -> Figures:
        """Neo4j keeps no count of them, so this scans the edges, and does so seldom."""
        if time.monotonic() - self._counted_at > _RECOUNT_MILESTONES.total_seconds():
            self._milestones, self._counted_at = {}, time.monotonic()
            with suppress(PlayGraphError):  # The graph's own checks show an outage.
                self._milestones = connections.graph.read("health/milestones")[0]
        return self._milestones

    def collect(self) -> Iterator[GaugeMetricFamily]:
        states = GaugeMetricFamily(
            "playgraph_check_state",
            "1 for the state that a health check is in.",
            labels=["check", "state"],
        )
        read_at, latest = self._latest or (None, None)
        # A reading that hangs must not leave the one before it looking current.
        if read_at and time.time() - read_at > WINDOW.total_seconds():
            latest = None
        current = {check.name: check.state for check in latest.checks} if latest else {}
        for check in health.CHECKS:
            for state in health.STATES:
                states.add_metric([check.name, state], state == current.get(check.name, "no_data"))
        yield states
        yield GaugeMetricFamily(
            "playgraph_last_reading_timestamp_seconds", "When the latest reading ended.", read_at
        )
        yield from (gauge for gauge in _gauges(latest.figures if latest else {}) if gauge.samples)
