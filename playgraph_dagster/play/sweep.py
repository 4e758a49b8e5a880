"""What the passing of time does to edges. All of it is Phase 2, which locks before it reads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.play import pages, writer
from playgraph_dagster.play.pages import EdgeKey

Damaged = dict[str, Row]
"""The edges that could not be recomputed, by element id: `user_id`, `app_id` and `problem`."""


@dataclass
class Swept:
    expired: int = 0
    healed: int = 0
    """Edges that were between the two phases."""
    damaged: Damaged = field(default_factory=dict)


@dataclass
class Refreshed:
    refreshed: int = 0
    damaged: Damaged = field(default_factory=dict)


def sweep(graph: Graph, now: datetime) -> Swept:
    """Expire the offers that have lapsed, and recompute any edge left stale."""
    schema.ensure(graph)
    (due,) = graph.read("play/lifecycle/count_due", now=now)
    swept = Swept()
    for ids in _drain(graph, "play/lifecycle/lapsed", due["lapsed"], now, swept.damaged):
        swept.expired += graph.read("play/lifecycle/count_expired", edge_ids=ids)[0]["expired"]
    for ids in _drain(graph, "play/lifecycle/stale", due["stale"], now, swept.damaged):
        swept.healed += len(ids)
    return swept


def refresh_scores(graph: Graph, clock: Callable[[], datetime] = utc_now) -> Refreshed:
    """Recompute every edge, since a stored score ages.

    Each batch reads the clock anew: with the time of its start, a long refresh would reopen
    offers that a sweep has expired since.
    """
    schema.ensure(graph)
    result = Refreshed()
    for edges in pages.all_edges(graph):
        result.refreshed += len(_recompute(graph, edges, clock(), result.damaged))
    return result


def _drain(
    graph: Graph, statement: str, due: int, now: datetime, damaged: Damaged
) -> Iterator[list[str]]:
    """Stops after the `due` oldest edges, because a busy stream marks new ones without end."""
    while due > 0:
        edges = pages.read_keys(graph, statement, now=now, skip=list(damaged), limit=BATCH_SIZE)
        if not edges:
            return
        yield _recompute(graph, edges, now, damaged)
        due -= len(edges)


def _recompute(graph: Graph, edges: list[EdgeKey], now: datetime, damaged: Damaged) -> list[str]:
    """Returns the ids of the edges that took it, and adds the others to `damaged`."""
    by_id = {edge.id: edge for edge in edges}
    for culprit in writer.recompute(graph, list(by_id), now):
        edge = by_id.pop(culprit.item)
        damaged[edge.id] = {
            "user_id": edge.user_id,
            "app_id": edge.app_id,
            "problem": culprit.reason,
        }
    return list(by_id)
