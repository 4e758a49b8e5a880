"""The figures behind health, from the queue, the stream's reports and the graph."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from itertools import accumulate

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.ingestion.report import percentile
from playgraph_dagster.play import reads
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.sqs import Queue

WINDOW = timedelta(minutes=5)
"""How often health is read, and so how far back it looks at the stream."""

_READS_TIMED = 20
_READ_TIMEOUT_SECONDS = 5

BASELINE = "plays_edges_baseline"
"""The most edges seen, erased ones included, or the size last accepted. Readings hand it on."""
_STALLED = "stalled_seconds"
QUIET = "quiet_seconds"

Figures = dict[str, int]


@dataclass(frozen=True)
class RecentRuns:
    """What only Dagster remembers."""

    stream_reports: Sequence[Mapping[str, int]] = ()
    """The figures of each batch within `WINDOW`."""
    failed_runs: int = 0
    """The stream's, within `WINDOW`."""
    earlier: Mapping[str, int] = field(default_factory=dict)
    """The figures of the previous reading of health."""
    seconds_since_earlier: float = 0
    stream_moved_since_earlier: bool = False


def oldest_message_seconds(queue: Queue, waiting: int, recent: RecentRuns, now: datetime) -> int:
    """SQS tells the age only to CloudWatch, minutes late, and the local queue tells nobody.

    Nor does it count a message that was received three times, as all are while runs keep failing.
    But messages that were there at the previous reading, with no batch since, are at least so old.
    """
    stalled = (_stalled_seconds(recent) or 0) if waiting else 0
    if not waiting or not queue.is_on_aws:
        return stalled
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
    if not points:
        return stalled
    return max(stalled, int(max(points, key=lambda point: point["Timestamp"])["Maximum"]))


def _stalled_seconds(recent: RecentRuns) -> int | None:
    earlier = recent.earlier
    had_messages = earlier.get("queue_depth") or earlier.get("in_flight") or _STALLED in earlier
    if recent.stream_moved_since_earlier or not had_messages:
        return None
    before = earlier.get("oldest_message_seconds", earlier.get(_STALLED, 0))
    return before + round(recent.seconds_since_earlier)


def quiet_seconds(recent: RecentRuns) -> int | None:
    """Readings hand it on, because housekeeping removes the stream's old runs."""
    # The topic's other events arrive too, and are ignored.
    ours = [r["received"] - r.get("ignored", 0) for r in recent.stream_reports if r.get("received")]
    if any(ours) if ours else recent.stream_moved_since_earlier:
        return 0
    if QUIET in recent.earlier:
        return recent.earlier[QUIET] + round(recent.seconds_since_earlier)
    return None


def carried_over(figures: Figures, recent: RecentRuns) -> Figures:
    """What the next reading compares with, where an outage kept this one from seeing it."""
    carried = {}
    if BASELINE not in figures and (baseline := _baseline(recent)) is not None:
        carried[BASELINE] = baseline
    if "oldest_message_seconds" not in figures and (stalled := _stalled_seconds(recent)):
        carried[_STALLED] = stalled
    return carried


def _baseline(recent: RecentRuns) -> int | None:
    return recent.earlier.get(BASELINE, recent.earlier.get("plays_edges"))


def stream(recent: RecentRuns) -> Figures:
    """An idle stream has no lag or write time, and a zero would bend the plot."""
    reports = [report for report in recent.stream_reports if report.get("received")]
    figures = {
        name: sum(report.get(name, 0) for report in reports)
        for name in ("received", "written", "dead_lettered")
    }
    figures["failed_runs"] = recent.failed_runs
    if lags := sorted((r["lag_p95_ms"], r["received"]) for r in reports if "lag_p95_ms" in r):
        # Each batch counts by its size, so that one redelivered straggler does not speak for all.
        so_far = list(accumulate(size for _, size in lags))
        figures["lag_p95_ms"] = next(
            lag for (lag, _), count in zip(lags, so_far, strict=True) if count >= so_far[-1] * 0.95
        )
    if reports:
        # A small batch's time is mostly fixed cost, which must not be scaled up.
        thousands = sum(max(report["received"] / 1000, 1) for report in reports)
        figures["write_ms_per_1000"] = round(sum(r["write_ms"] for r in reports) / thousands)
    return figures


def graph_size(graph: Graph, recent: RecentRuns, accept: bool = False) -> Figures:
    size = asdict(size_of(graph))
    edges = size["plays_edges"] = size.pop("edges")
    accounted_for = edges + graph.read("erasure/state")[0]["edges"]
    baseline = accounted_for if accept else _baseline(recent)
    size[BASELINE] = max(accounted_for, baseline or 0)
    if baseline is not None:
        size["plays_edges_lost"] = size[BASELINE] - accounted_for
    if "plays_edges" in recent.earlier and recent.seconds_since_earlier > 0:
        growth = edges - recent.earlier["plays_edges"]
        size["plays_edges_per_hour"] = round(growth * 3600 / recent.seconds_since_earlier)
    return size


def read_latency(graph: Graph, now: datetime) -> Figures:
    options = ReadOptions(now, timeout_seconds=_READ_TIMEOUT_SECONDS)
    users = [row["user_id"] for row in graph.read("health/some_players", limit=_READS_TIMED)]
    if not users:
        return {}
    reads.play_graph(graph, users[0], ReadOptions(now))  # Untimed: Neo4j plans the statement now.
    times_ms = []
    for user_id in users:
        started = time.monotonic()
        reads.play_graph(graph, user_id, options)
        times_ms.append(round((time.monotonic() - started) * 1000))
    return {"read_p95_ms": percentile(sorted(times_ms), 95)}
