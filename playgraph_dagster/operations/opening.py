"""The one way to open a snapshot for a user's SQL or an audience."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from playgraph_dagster.corrections import ledger, safekeeping
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.pages import id_pages
from playgraph_dagster.insights.campaigns import record
from playgraph_dagster.insights.forecasts import chances
from playgraph_dagster.insights.settings import SqlSettings
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots import shelf
from playgraph_dagster.snapshots.asking import OpenSnapshot, open_snapshot
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.storage.store import Store

_PAGE = 20_000


def without_erased(
    connections: Connections, outputs: Store, snapshot: Snapshot
) -> AbstractContextManager[OpenSnapshot]:
    """It refuses unless it can learn who has been erased, from the snapshot's own graph."""
    memory_mb = connections.settings(RecordsSettings).records_memory_mb
    spill_mb = connections.settings(SqlSettings).sql_spill_mb
    erased = _erased_digests(outputs, snapshot, connections)
    late = [*chances.views(outputs, memory_mb), record.view(outputs)]
    late.append(ledger.view(lambda: connections.journal))
    return open_snapshot(outputs, snapshot, memory_mb, erased, spill_mb, late)


def _erased_digests(outputs: Store, snapshot: Snapshot, connections: Connections) -> Iterator[str]:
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
