"""`playgraph`, the one resource of our ops and sensors.

It has no Dagster config, so no secret is ever stored with a run or shown in the UI.
"""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import dagster as dg

from playgraph_dagster.corrections import safekeeping
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.defs.backfill.resource import open_warehouse
from playgraph_dagster.defs.orphans import stopped_with_its_run
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.operations.connections import Connections, Settings
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.sources.sqs import Queues
from playgraph_dagster.storage.staging import Staging, StagingSettings

# A sensor gets a new resource on every tick, but keeps its connections to AWS this way.
shared_queues = lru_cache(maxsize=2)(Queues.from_settings)
shared_staging = lru_cache(maxsize=1)(Staging)


class RunConnections(Connections):
    def __init__(self, place: Placement) -> None:
        super().__init__(open_warehouse)
        self.place = place

    def settings(self, kind: type[Settings]) -> Settings:
        return kind.load(self.place.overrides)

    def queues(self, kind: type[QueueSettings] = QueueSettings) -> Queues:
        return shared_queues(self.settings(kind))

    @cached_property
    def staging(self) -> Staging:
        return shared_staging(self.settings(StagingSettings).location)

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
    @dg.resource(description="PlayGraph's graph, queues, staging folder and warehouse.")
    def playgraph(context: dg.InitResourceContext) -> Iterator[RunConnections]:
        with stopped_with_its_run(context), RunConnections(place) as connections:
            yield connections

    return dg.Definitions(resources={"playgraph": playgraph})
