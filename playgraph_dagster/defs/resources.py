"""Thin resources. They read the environment on first use, so no secret is ever Dagster config."""

from functools import lru_cache

import dagster as dg
from pydantic import PrivateAttr

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.settings import Neo4jSettings, QueueSettings
from playgraph_dagster.sources.sqs import Queues
from playgraph_dagster.storage.staging import Staging, StagingSettings


class Neo4jResource(dg.ConfigurableResource[Graph]):
    """The consumer graph, at NEO4J_URI."""

    _client: Graph | None = PrivateAttr(None)

    @property
    def client(self) -> Graph:
        if self._client is None:
            self._client = Graph(Neo4jSettings.load())
        return self._client

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None


class SqsResource(dg.ConfigurableResource[Queues]):
    """The queue of Play events and its dead letters: PLAYGRAPH_QUEUE_URL and PLAYGRAPH_DLQ_URL."""

    @property
    def client(self) -> Queues:
        return shared_queues(QueueSettings.load())


class StagingResource(dg.ConfigurableResource[Staging]):
    """Where batches wait between a sensor and its runs: PLAYGRAPH_STAGING_URL."""

    @property
    def client(self) -> Staging:
        return _staging(StagingSettings.load().location)


# A sensor gets new resources on every tick, but keeps its connections to AWS this way.
shared_queues = lru_cache(maxsize=2)(Queues.from_settings)
_staging = lru_cache(maxsize=1)(Staging)
