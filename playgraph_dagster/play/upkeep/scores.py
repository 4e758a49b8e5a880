"""A stored engagement score ages. This brings it up to date."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.laps import Budget, Lap, giving_way
from playgraph_dagster.graph.pages import id_pages
from playgraph_dagster.play import pages
from playgraph_dagster.play.upkeep.sweep import Damaged, recompute_edges

BUDGET = Budget(nodes=250_000, seconds=1800)
_USERS, _USERS_PER_PAGE = "play/pages/users", 200


@dataclass
class Refreshed:
    refreshed: int = 0
    damaged: Damaged = field(default_factory=dict)


def refresh_scores(
    graph: Graph, clock: Callable[[], datetime] = utc_now, *, everyone: bool = False
) -> Refreshed:
    """Recompute the edges of `everyone`, or of as many users as `BUDGET` allows.

    A run within the budget goes on from where the last such run stopped.
    Each batch reads the clock anew: with the time of its start, a long refresh would reopen
    offers that a sweep has expired since.
    """
    schema.ensure(graph)
    result = Refreshed()
    if everyone:
        user_pages = id_pages(graph, _USERS, _USERS_PER_PAGE)
    else:
        user_pages = Lap(graph, "play_scores", _USERS, _USERS_PER_PAGE).pages(BUDGET, clock())
    for user_ids in giving_way(graph, user_pages):
        edges = pages.edges_of(graph, user_ids)
        result.refreshed += len(recompute_edges(graph, edges, clock(), result.damaged))
    return result
