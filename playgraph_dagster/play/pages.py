"""Walks the Play graph along its indexes, a short transaction at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.splitting import batched
from playgraph_dagster.play.writer import Pair

USERS_PER_PAGE = 1_000
ARCHIVED_PER_PAGE = 20_000


class EdgeKey(NamedTuple):
    """Sorts in the order in which a writer takes its locks."""

    app_id: str
    user_id: str
    id: str

    @property
    def pair(self) -> Pair:
        return self.app_id, self.user_id


def all_edges(graph: Graph) -> Iterator[list[EdgeKey]]:
    for user_ids in _pages(graph, "play/pages/users", USERS_PER_PAGE):
        yield from batched(edges_of(graph, user_ids))


def edges_of(graph: Graph, user_ids: Sequence[str]) -> list[EdgeKey]:
    return read_keys(graph, "play/pages/edges", user_ids=user_ids)


def archived_users(graph: Graph) -> Iterator[list[str]]:
    return _pages(graph, "play/pages/archived_users", ARCHIVED_PER_PAGE)


def read_keys(graph: Graph, statement: str, **parameters: object) -> list[EdgeKey]:
    return sorted(map(EdgeKey._make, _value(graph, statement, **parameters)))


def _pages(graph: Graph, statement: str, limit: int) -> Iterator[list[str]]:
    after = ""
    while user_ids := _value(graph, statement, after=after, limit=limit):
        yield user_ids
        after = user_ids[-1]


def _value(graph: Graph, statement: str, **parameters: object) -> Any:
    return graph.read_with(lambda transaction: transaction.value(statement, **parameters))
