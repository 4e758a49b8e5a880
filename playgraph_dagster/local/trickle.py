"""Demo traffic for `playgraph dev`: a wave at a time, and only where it is welcome."""

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local import traffic
from playgraph_dagster.sources.sqs import Queue

WAVE_SECONDS = 10
# It ends by itself, because every run leaves history on the disk.
MINUTES = 10

_PLAYERS = 300
# The second is that of the local warehouse's players, whom a backfill brings in.
_MADE_UP_PREFIXES = [traffic.USER_PREFIX, "history-"]


def holds_own_data(graph: Graph, queue: Queue) -> bool:
    """Whether someone has put their own users in the graph, or their own events in the queue."""
    [kinds] = graph.read("local/user_kinds", prefixes=_MADE_UP_PREFIXES)
    return kinds["has_other_users"] or (not kinds["has_demo_users"] and queue.depth().total > 0)


def has_own_users(graph: Graph) -> bool:
    return bool(graph.read("local/user_kinds", prefixes=_MADE_UP_PREFIXES)[0]["has_other_users"])


def waves() -> list[list[traffic.Post]]:
    now = utc_now()
    # A new seed gives new transaction ids, which cannot clash with an earlier session's.
    posts = traffic.generate(to_ms(now), now, _PLAYERS).posts
    size = -(-len(posts) // (MINUTES * 60 // WAVE_SECONDS))
    return [posts[start : start + size] for start in range(0, len(posts), size)]
