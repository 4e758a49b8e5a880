"""Rows of Play. Each pair of a whole player adds up, or it is read again."""

from collections.abc import Iterator, Sequence

from more_itertools import constrained_batches
from tenacity import retry, retry_if_exception_type, stop_after_attempt, wait_exponential

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.pages import id_pages
from playgraph_dagster.play.events import INSTALL_ID
from playgraph_dagster.play.pages import annotated_users
from playgraph_dagster.play.storing.edge import MilestoneEntry
from playgraph_dagster.snapshots.tables import (
    ANNOTATIONS,
    EDGES,
    ERASURES,
    GAMES,
    MILESTONES,
    Rows,
    SnapshotTable,
)

USERS_PER_PAGE = 1000
ARCHIVED_PER_PAGE = 50_000

Page = tuple[SnapshotTable, Rows]
_WithMilestones = tuple[Row, list[MilestoneEntry]]


class UnbalancedPairError(PlayGraphError):
    """A pair's milestones do not add up to its counters."""


# A read without locks can see half of a commit.
read_until_balanced = retry(
    retry=retry_if_exception_type(UnbalancedPairError),
    stop=stop_after_attempt(6),
    wait=wait_exponential(0.02),
    reraise=True,
)


def everything(graph: Graph) -> Iterator[Page]:
    for user_ids in id_pages(graph, "records/users_page", USERS_PER_PAGE):
        yield from players(graph, user_ids)
    yield from games(graph)  # Last, so that every edge finds its game.
    # After the edges, so that every milestone with 0 points finds its original ones.
    for user_ids in annotated_users(graph):
        yield from annotations(graph, user_ids)
    for digests in id_pages(graph, "erasure/page", USERS_PER_PAGE):
        yield from erased(graph, digests)


def annotations(graph: Graph, user_ids: Sequence[str]) -> Iterator[Page]:
    rows, _ = graph.read_with(lambda tx: tx.value("play/annotations/read", user_ids=user_ids))
    yield ANNOTATIONS, [row[1:] for row in rows]


def erased(graph: Graph, digests: Sequence[str]) -> Iterator[Page]:
    yield ERASURES, graph.read_with(lambda tx: tx.value("snapshots/erasures", digests=digests))


def games(graph: Graph) -> Iterator[Page]:
    yield GAMES, [tuple(game.values()) for game in graph.read("records/games")]


def players(graph: Graph, user_ids: Sequence[str]) -> Iterator[Page]:
    edges = graph.read("records/edges", user_ids=user_ids)
    for some in constrained_batches(edges, ARCHIVED_PER_PAGE, get_len=_archived, strict=False):
        yield from _pages(list(_with_milestones(graph, some)))


def pairs(graph: Graph, keys: Rows) -> Iterator[Page]:
    """The edges with the milestones in their arrays, and none of their archives."""
    edges = graph.read("snapshots/plays", pairs=keys)
    yield from _pages([(e, [m for m in _entries(e) if m[1] != INSTALL_ID]) for e in edges])


def _pages(found: Sequence[_WithMilestones]) -> Iterator[Page]:
    names = EDGES.schema.names
    yield EDGES, [[edge[name] for name in names] for edge, _ in found]
    yield (
        MILESTONES,
        [
            (edge["user_id"], edge["app_id"], transaction_id, at_ms, points)
            for edge, milestones in found
            for at_ms, transaction_id, points in milestones
        ],
    )


def _with_milestones(graph: Graph, edges: Sequence[Row]) -> Iterator[_WithMilestones]:
    # The archive is read after the edges: an entry that moves meanwhile is seen twice, not missed.
    archives = _archives(graph, edges)
    for edge in edges:
        try:
            yield edge, _joined(edge, archives.get((edge["user_id"], edge["app_id"]), []))
        except UnbalancedPairError:
            yield from _reread(graph, edge["user_id"], edge["app_id"])


@read_until_balanced
def _reread(graph: Graph, user_id: str, app_id: str) -> list[_WithMilestones]:
    """Empty if a reset has removed it, or an erasure is doing so."""
    if erasures.among(graph, [user_id]):
        return []
    return [
        (edge, _joined(edge, _archives(graph, [edge]).get((user_id, app_id), [])))
        for edge in graph.read("snapshots/plays", pairs=[(user_id, app_id)])
    ]


def _archived(edge: Row) -> int:
    return max(0, int(edge["times"] or 0) - len(edge["transaction_ids"]))


def _archives(graph: Graph, edges: Sequence[Row]) -> dict[tuple[str, str], list[MilestoneEntry]]:
    keys = [{"user_id": e["user_id"], "app_id": e["app_id"]} for e in edges if _archived(e)]
    rows = graph.scan("records/archived", pairs=keys) if keys else []
    return {(row["user_id"], row["app_id"]): _entries(row) for row in rows}


def _joined(edge: Row, archived: list[MilestoneEntry]) -> list[MilestoneEntry]:
    by_id = {entry[1]: entry for entry in archived + _entries(edge) if entry[1] != INSTALL_ID}
    points = sum(entry[2] for entry in by_id.values())
    if (len(by_id), points) != (edge["times"], edge["total_points"]) or edge["first"] is None:
        raise UnbalancedPairError(
            f"User {edge['user_id']!r} has {len(by_id)} milestones worth {points} points in game "
            f"{edge['app_id']!r}, but the edge says times={edge['times']}, "
            f"total_points={edge['total_points']}, first={edge['first']}. No snapshot was saved. "
            "`playgraph repair` mends it, or says how to bring lost events back."
        )
    return sorted(by_id.values())


def _entries(row: Row) -> list[MilestoneEntry]:
    # Arrays of unequal length lose entries here, which the count then shows.
    return list(zip(row["timestamps"], row["transaction_ids"], row["points_earned"], strict=False))
