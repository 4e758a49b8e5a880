"""The graph and queues that a command works on: the configured ones, or else the local stack's."""

import math
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property

from playgraph_dagster.cli import targets
from playgraph_dagster.corrections.journal import FOLDER, Journal
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local import dev_settings, elsewhere
from playgraph_dagster.local.dagster_processes import dagster_home
from playgraph_dagster.local.elsewhere import uses_local_graph
from playgraph_dagster.local.stack import LocalStack
from playgraph_dagster.operations.connections import Connections, Settings
from playgraph_dagster.operations.recent_runs import RecentRuns
from playgraph_dagster.operations.settings import DagsterSettings
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.purchases.feeds.settings import KafkaSettings, PurchaseQueueSettings
from playgraph_dagster.settings import (
    EnvironmentSettings,
    HomeSettings,
    Neo4jSettings,
    QueueSettings,
)
from playgraph_dagster.sources.sqs import Queues
from playgraph_dagster.sources.warehouse import Warehouse
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings
from playgraph_dagster.storage.staging import StagingSettings

# The local server for each kind of settings, and the variables that name a real one instead.
_STAND_INS: dict[type[EnvironmentSettings], tuple[str, type[EnvironmentSettings], list[str]]] = {
    Neo4jSettings: ("neo4j", Neo4jSettings, ["uri"]),
    QueueSettings: ("queue", QueueSettings, ["queue_url", "dlq_url"]),
    PurchaseQueueSettings: ("queue", PurchaseQueueSettings, ["queue_url", "dlq_url"]),
    SnowflakeSettings: ("warehouse", SnowflakeSettings, ["account"]),
    BackfillSettings: ("warehouse", SnowflakeSettings, ["account"]),
    KafkaSettings: ("kafka", KafkaSettings, ["factoid_brokers", "receipt_brokers"]),
}


class LocalUnlessSet(Connections):
    """A configured graph never gets a local companion, whose made-up data would end up in it.

    And the local graph never gets a companion on another machine.
    """

    def __init__(self) -> None:
        super().__init__(_open_warehouse)

    def settings(self, kind: type[Settings]) -> Settings:
        self._keep_local_graph_here(kind)
        if kind is StagingSettings and self._lacks_staging():
            return kind.load({"PLAYGRAPH_STAGING_URL": str(self._stack.staging)})
        server = self._stand_in(kind)
        is_usable = server and uses_local_graph() and self._stack[server].is_running()
        return kind.load(self._stack[server].environment() if server and is_usable else None)

    @cached_property
    def graph(self) -> Graph:
        self.require(Neo4jSettings)
        return super().graph

    def verified_graph(self, timeout_seconds: float = math.inf) -> Graph:
        graph = super().verified_graph(timeout_seconds)
        self.name_graph(graph.database)
        return graph

    def name_graph(self, database: str) -> None:
        which = "Local graph" if uses_local_graph() else "Graph"
        targets.name(which, f"{database} at {self.settings(Neo4jSettings).uri}")

    @cached_property
    def unchecked_journal(self) -> Journal:
        journal = super().unchecked_journal
        targets.name("Journal", journal.store.address(FOLDER))
        return journal

    def has_queues(self, kind: type[QueueSettings] = QueueSettings) -> bool:
        """The local stack always has Play's queue, so there its absence is a fault."""
        return super().has_queues(kind) or (kind is QueueSettings and uses_local_graph())

    def queues(self, kind: type[QueueSettings] = QueueSettings) -> Queues:
        queues = self._stack.queues(kind) if self.require(kind) else super().queues(kind)
        targets.name("Queue", queues.main.url)
        targets.name("Dead letters", queues.dead_letters.url)
        return queues

    def recent_runs(self) -> RecentRuns | None:
        home = (DagsterSettings.load().home or dagster_home(HomeSettings.load().home)).expanduser()
        if not (home / "dagster.yaml").exists():
            return None
        from playgraph_dagster.defs.run_history import recent_runs_in

        return recent_runs_in(home)

    @cached_property
    def _stack(self) -> LocalStack:
        return local_stack()

    def _stand_in(self, kind: type[EnvironmentSettings]) -> str | None:
        server, named_in, fields = _STAND_INS.get(kind, (None, kind, []))
        return None if any(map(named_in.peek, fields)) else server

    def _lacks_staging(self) -> bool:
        """A local graph, running or stopped, has its journal beside it unless one is named."""
        has_local_graph = uses_local_graph() and bool(self._stack["neo4j"].ports)
        is_named = StagingSettings.peek("staging_url")
        return has_local_graph and not (is_named or elsewhere.leading_away(_given()))

    def _keep_local_graph_here(self, kind: type[EnvironmentSettings]) -> None:
        if kind is Neo4jSettings and uses_local_graph() and self._stack["neo4j"].is_running():
            elsewhere.refuse_beside_local_graph(_given())

    def require(self, kind: type[EnvironmentSettings]) -> bool:
        """Whether the local server is used. It raises if there is neither that nor a real one."""
        self._keep_local_graph_here(kind)
        if not (server := self._stand_in(kind)):
            return False
        variable = kind.variable(_STAND_INS[kind][2][0])
        if not uses_local_graph():
            raise PlayGraphError(
                f"NEO4J_URI is set but {variable} is not. "
                "Set both, or neither to use the local stack."
            )
        if not self._stack[server].is_running():
            raise PlayGraphError(
                f"{variable} is not set, and the local {server} is not running. "
                "Set it, or run `playgraph local up`."
            )
        return True


def local_stack() -> LocalStack:
    return LocalStack(HomeSettings.load().home)


def follow_dev() -> None:
    """On the graph of a running `dev`, fill gaps in the environment from that one's settings."""
    if (shared := dev_settings.shared(HomeSettings.load().home)) and uses_local_graph():
        given = {name.upper() for name, text in os.environ.items() if text}
        os.environ.update({name: text for name, text in shared.items() if name not in given})


def _given() -> dict[str, str]:
    return elsewhere.given_with(targets.given_locations())


@contextmanager
def open_graph(timeout_seconds: float = math.inf) -> Iterator[Graph]:
    with LocalUnlessSet() as connections:
        connections.require(Neo4jSettings)
        yield connections.verified_graph(timeout_seconds)


def open_queues(of_purchases: bool = False) -> Queues:
    return LocalUnlessSet().queues(PurchaseQueueSettings if of_purchases else QueueSettings)


def _open_warehouse(settings: SnowflakeSettings) -> AbstractContextManager[Warehouse]:
    from playgraph_dagster.defs.backfill.snowflake import open_warehouse

    return open_warehouse(settings)
