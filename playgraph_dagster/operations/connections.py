"""The services that one command or run works with."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from typing import TypeVar

from playgraph_dagster.corrections import safekeeping
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.operations.recent_runs import RecentRuns
from playgraph_dagster.purchases.feeds.settings import PurchaseQueueSettings
from playgraph_dagster.settings import EnvironmentSettings, Neo4jSettings, QueueSettings
from playgraph_dagster.sources.sqs import Queue, Queues
from playgraph_dagster.sources.warehouse import Warehouse
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings
from playgraph_dagster.storage.staging import Staging, StagingSettings

Settings = TypeVar("Settings", bound=EnvironmentSettings)
OpenWarehouse = Callable[[SnowflakeSettings], AbstractContextManager[Warehouse]]


class Connections(ExitStack):
    """A door makes one, and passes it to work that spans several services.

    Each part's settings are read, and its service opened, on first use. So a wrong setting or an
    outage stops only the part that it belongs to.
    """

    def __init__(self, open_warehouse: OpenWarehouse) -> None:
        super().__init__()
        self._open_warehouse = open_warehouse

    def settings(self, kind: type[Settings]) -> Settings:
        return kind.load()

    @cached_property
    def graph(self) -> Graph:
        return self.verified_graph()

    def verified_graph(self, timeout_seconds: float = math.inf) -> Graph:
        self._graph.verify_connection(timeout_seconds)
        return self._graph

    @cached_property
    def _graph(self) -> Graph:
        """It remembers an outage, so that the next part does not wait as long again."""
        return self.enter_context(Graph(self.settings(Neo4jSettings)))

    def has_queues(self, kind: type[QueueSettings] = QueueSettings) -> bool:
        """A graph may be fed by files alone."""
        settings = self.settings(kind)
        return bool(settings.queue_url or settings.dlq_url)

    def queues(self, kind: type[QueueSettings] = QueueSettings) -> Queues:
        return Queues.from_settings(self.settings(kind))

    def purchase_queue(self) -> Queue:
        return self.queues(PurchaseQueueSettings).main

    def recent_runs(self) -> RecentRuns | None:
        """Only where the door can reach a Dagster instance."""
        return None

    @cached_property
    def journal(self) -> Journal:
        """The graph's own, with no entry missing or cut."""
        safekeeping.require_own(self.graph, self.unchecked_journal)
        safekeeping.require_whole(self.graph, self.unchecked_journal)
        return self.unchecked_journal

    @cached_property
    def unchecked_journal(self) -> Journal:
        """For the work that brings a graph and its journal together again."""
        settings = self.settings(StagingSettings)
        if not settings.staging_url:
            raise PlayGraphError(
                "PLAYGRAPH_STAGING_URL is not set, so the journal of corrections has no location. "
                "Set it as Dagster has it: a folder or s3:// prefix that every machine reaches, "
                f"and that outlives the database. If {settings.location} has a folder "
                "`corrections`, move that there first."
            )
        return Journal(Staging(settings.staging_url).store)

    @property
    def has_warehouse(self) -> bool:
        return self.settings(SnowflakeSettings).account is not None

    def warehouse(self) -> AbstractContextManager[Warehouse]:
        return self._open_warehouse(self.settings(SnowflakeSettings))
