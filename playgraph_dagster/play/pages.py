"""Counts the Play graph, and walks its edges and archives in pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from more_itertools import chunked

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.pages import id_pages
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.play.writer import Pair

USERS_PER_PAGE = 1_000
ARCHIVED_PER_PAGE = 20_000


@dataclass(frozen=True)
class Size:
    users: int
    """Every User, also those who only shop."""
    games: int
    edges: int
    archived_milestones: int


def size_of(graph: Graph) -> Size:
    return Size(**graph.read("play/size")[0])


class EdgeKey(NamedTuple):
    app_id: str
    user_id: str
    id: str

    @property
    def pair(self) -> Pair:
        return self.app_id, self.user_id


def all_edges(graph: Graph) -> Iterator[list[EdgeKey]]:
    for user_ids in id_pages(graph, "play/pages/users", USERS_PER_PAGE):
        yield from chunked(edges_of(graph, user_ids), BATCH_SIZE)


def edges_of(graph: Graph, user_ids: Sequence[str]) -> list[EdgeKey]:
    return read_keys(graph, "play/pages/edges", user_ids=user_ids)


def archived_users(graph: Graph) -> Iterator[list[str]]:
    return id_pages(graph, "play/pages/archived_users", ARCHIVED_PER_PAGE)


def annotated_users(graph: Graph) -> Iterator[list[str]]:
    return id_pages(graph, "play/annotations/users", USERS_PER_PAGE)


def read_keys(graph: Graph, statement: str, **parameters: object) -> list[EdgeKey]:
    keys = graph.read_with(lambda transaction: transaction.value(statement, **parameters))
    return sorted(map(EdgeKey._make, keys))
