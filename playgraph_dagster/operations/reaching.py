"""The services behind the stores that an export reads."""

from functools import cached_property

from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.corrections.set_aside import OwnerReader
from playgraph_dagster.corrections.stores.kinds import NotConfiguredError
from playgraph_dagster.graph import identity
from playgraph_dagster.operations import opening
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.snapshots import asking, marker
from playgraph_dagster.snapshots.asking import OpenSnapshot
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.storage.staging import StagingSettings
from playgraph_dagster.storage.store import Store


class ConfiguredStores:
    """What it opens stays open for as long as `connections` does."""

    def __init__(self, connections: Connections, out: str | None = None) -> None:
        self._connections, self._out = connections, out
        self.graph = connections.graph
        self.reader = OwnerReader(connections.settings)

    def journal(self) -> Journal:
        if not self._connections.settings(StagingSettings).staging_url:
            raise NotConfiguredError("PLAYGRAPH_STAGING_URL is not set.")
        return self._connections.journal

    def dead_letters(self, kind: type[QueueSettings]) -> Queue:
        if not self._connections.has_queues(kind):
            raise NotConfiguredError(f"{kind.variable('dlq_url')} is not set.")
        return self._connections.queues(kind).dead_letters

    def outputs(self) -> Store:
        if not (location := self._out or self._connections.settings(RecordsSettings).records_out):
            raise NotConfiguredError("PLAYGRAPH_RECORDS_OUT is not set.")
        return open_records(location)

    def snapshot(self) -> OpenSnapshot:
        if self._newest is None:
            raise NotConfiguredError("No snapshot has been taken yet.")
        return self._newest

    @cached_property
    def _newest(self) -> OpenSnapshot | None:
        """An output without a snapshot is the wrong one, if the graph has had any."""
        outputs, now = self.outputs(), utc_now()
        if not (marker.newest_complete(outputs, now) or identity.of(self.graph).has_snapshots):
            return None
        opened = opening.without_erased(self._connections, outputs, asking.newest(outputs, now))
        return self._connections.enter_context(opened)
