"""`playgraph`: all the resources together, for an op whose work spans them or needs the journal."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import dagster as dg

from playgraph_dagster.corrections import safekeeping
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.defs.backfill.snowflake import open_warehouse
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.resources import RESOURCES
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.operations.connections import Connections, Settings
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.sources.sqs import Queues
from playgraph_dagster.storage.staging import Staging


class RunConnections(Connections):
    def __init__(self, place: Placement, resources: Any) -> None:
        super().__init__(open_warehouse)
        self.place, self._resources = place, resources
        # Kafka has no resource, so a host's settings for it come straight from the placement.
        self.overrides = dict(place.overrides)
        for key in RESOURCES:
            self.overrides |= getattr(resources, key).overrides

    def settings(self, kind: type[Settings]) -> Settings:
        return kind.load(self.overrides)

    @cached_property
    def _graph(self) -> Graph:
        graph: Graph = self._resources.playgraph_neo4j.untried_client
        return graph

    def queues(self, kind: type[QueueSettings] = QueueSettings) -> Queues:
        key = "playgraph_queues" if kind is QueueSettings else "playgraph_purchase_queues"
        queues: Queues = getattr(self._resources, key).client
        return queues

    @property
    def staging(self) -> Staging:
        staging: Staging = self._resources.playgraph_staging.client
        return staging

    @cached_property
    def journal(self) -> Journal:
        """Dagster's location is the right one, so a command that names another is then refused."""
        safekeeping.claim(self.graph, journal := super().journal)
        return journal


if TYPE_CHECKING:
    Services = RunConnections
else:
    Services = dg.ResourceParam[RunConnections]


def definitions(place: Placement) -> dg.Definitions:
    @dg.resource(
        required_resource_keys=set(RESOURCES), description="PlayGraph's other resources together."
    )
    def playgraph(context: dg.InitResourceContext) -> Iterator[RunConnections]:
        with RunConnections(place, context.resources) as connections:
            yield connections

    each = {key: kind.with_settings(place.overrides) for key, kind in RESOURCES.items()}
    return dg.Definitions(resources={"playgraph": playgraph, **each})
