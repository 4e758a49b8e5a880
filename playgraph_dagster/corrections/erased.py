"""Everybody who has been erased, for a reader of a snapshot that may be from before."""

from collections.abc import Iterator
from typing import Protocol

from playgraph_dagster.corrections import safekeeping
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.pages import id_pages
from playgraph_dagster.snapshots import shelf
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.storage.store import Store

_PAGE = 20_000


class _Witnesses(Protocol):
    @property
    def graph(self) -> Graph: ...

    @property
    def journal(self) -> Journal: ...


def digests(outputs: Store, snapshot: Snapshot, connections: _Witnesses) -> Iterator[str]:
    """It needs both: the journal learns of an erasure first, and only the graph vouches for it."""
    try:
        shelf.require_own(graph := connections.graph, outputs, snapshot)
        yield from safekeeping.erased_digests(connections.journal)
        if erasures.count(graph) != snapshot.erased_users:
            for page in id_pages(graph, "erasure/page", _PAGE):
                yield from page
    except PlayGraphError as error:
        raise PlayGraphError(
            f"{error}\nThe snapshot was not opened, because it may hold users who have been erased "
            "since, and only the graph and its journal know who. Set NEO4J_URI, NEO4J_PASSWORD and "
            "PLAYGRAPH_STAGING_URL as Dagster has them. Read access is enough."
        ) from error
