"""The one way to open a snapshot for a user's SQL or an audience."""

from contextlib import AbstractContextManager

from playgraph_dagster.corrections import erased
from playgraph_dagster.insights.settings import SqlSettings
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots.asking import OpenSnapshot, open_snapshot
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.storage.store import Store


def without_erased(
    connections: Connections, outputs: Store, snapshot: Snapshot
) -> AbstractContextManager[OpenSnapshot]:
    """It refuses unless it can learn who has been erased, from the snapshot's own graph."""
    memory_mb = connections.settings(RecordsSettings).records_memory_mb
    spill_mb = connections.settings(SqlSettings).sql_spill_mb
    return open_snapshot(
        outputs, snapshot, memory_mb, erased.digests(outputs, snapshot, connections), spill_mb
    )
