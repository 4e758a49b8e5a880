"""Rebuilds events from the most recently played edges, for the idempotency check."""

import heapq
from collections.abc import Iterator, Sequence

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.play.checks.edge import CheckedEdge
from playgraph_dagster.play.events import INSTALL_ID, PlayEvent
from playgraph_dagster.play.storing import annotations

RECENT_EDGES = 40
# Few edges have an archive, and it is there that a writer most easily forgets an event.
RECENT_WITH_ARCHIVE = 10
ARCHIVED_PER_EDGE = 10


class RecentPlay:
    def __init__(self) -> None:
        self._plain: list[CheckedEdge] = []
        self._with_archive: list[CheckedEdge] = []

    def consider(self, edges: Sequence[CheckedEdge]) -> None:
        self._plain = _latest(RECENT_EDGES, self._plain + [e for e in edges if not e.archived])
        self._with_archive = _latest(
            RECENT_WITH_ARCHIVE, self._with_archive + [e for e in edges if e.archived]
        )

    def events(self, graph: Graph) -> list[PlayEvent]:
        return events_of(graph, self._plain + self._with_archive)


def events_of(graph: Graph, edges: Sequence[CheckedEdge]) -> list[PlayEvent]:
    """All that their arrays hold, and a few of their archived milestones, as they were sent."""
    pairs = [edge.pair for edge in edges if edge.archived]
    archived = graph.read("play/checks/read_archived", pairs=pairs, limit=ARCHIVED_PER_EDGE)
    events = [
        *(event for edge in edges for event in _events_of(edge)),
        *(PlayEvent(**row) for row in archived),
    ]
    # With the points that a reversal left, a copy would win over the milestone itself.
    notes, _ = graph.read_with(lambda tx: annotations.read(tx, (edge.pair for edge in edges)))
    for event in events:
        if of_pair := notes.get((event.app_id, event.user_id)):
            *_, event.points = of_pair.original((event.at_ms, event.transaction_id, event.points))
    return events


def _latest(count: int, edges: list[CheckedEdge]) -> list[CheckedEdge]:
    return heapq.nlargest(count, edges, key=lambda edge: edge.at_ms[-1])


def _events_of(edge: CheckedEdge) -> Iterator[PlayEvent]:
    if edge.install_ms is not None:
        yield PlayEvent(edge.user_id, edge.app_id, edge.install_ms, offers=edge.offers)
    for at_ms, id_, points in zip(
        edge.at_ms, edge.transaction_ids, edge.points_earned, strict=True
    ):
        if id_ != INSTALL_ID:
            completed = at_ms == edge.completed_ms
            yield PlayEvent(edge.user_id, edge.app_id, at_ms, id_, points, completed)
