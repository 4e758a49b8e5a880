"""Offenders that stay red from run to run, until a check has read them again and found them whole.

They are kept in the graph, which every run shares.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.pages import id_pages


@dataclass(frozen=True)
class OffenderMemory:
    graph: Graph
    scope: str
    """Tells one check's offenders from another's, such as `play_graph/players`."""

    def pages(self, size: int) -> Iterator[list[str]]:
        return id_pages(self.graph, "checks/remembered", size, scope=self.scope)

    def update(self, found: Collection[str] = (), mended: Collection[str] = ()) -> None:
        if found or mended:
            keys = {"found": sorted(found), "mended": sorted(mended)}
            self.graph.write("checks/remember", scope=self.scope, **keys)
