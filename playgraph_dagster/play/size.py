"""How large the Play graph is."""

from dataclasses import dataclass

from playgraph_dagster.graph.client import Graph


@dataclass(frozen=True)
class Size:
    users: int
    """Every User, also those who only shop."""
    games: int
    edges: int
    archived_milestones: int


def size_of(graph: Graph) -> Size:
    return Size(**graph.read("play/size")[0])
