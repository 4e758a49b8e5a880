"""A resource for each service. A field that is left out comes from its environment variable.

Nothing is checked or opened before its first use, so one wrong setting stops only what needs it.
"""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any, ClassVar, Self, get_args

import dagster as dg
import neo4j
from pydantic import Field, PrivateAttr, SecretStr

from playgraph_dagster.defs.backfill.snowflake import open_warehouse
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.purchases.feeds.settings import PurchaseQueueSettings
from playgraph_dagster.settings import EnvironmentSettings, Neo4jSettings, QueueSettings
from playgraph_dagster.sources.sqs import Queues
from playgraph_dagster.sources.warehouse import Warehouse
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings
from playgraph_dagster.storage.staging import Staging, StagingSettings

# A sensor gets new resources on every tick, but keeps its connections to AWS this way.
_queues = lru_cache(maxsize=2)(Queues.from_settings)
_staging = lru_cache(maxsize=1)(Staging)


def _setting(kind: type[EnvironmentSettings], name: str, **options: Any) -> Any:
    meaning = str(kind.model_fields[name].description).partition(" Unset,")[0]
    description = f"{meaning} The default is the variable {kind.variable(name)}."
    secret = {"dagster__is_secret": _is_secret(kind, name)}
    return Field(None, description=description, json_schema_extra=dict(secret), **options)


def _is_secret(kind: type[EnvironmentSettings], name: str) -> bool:
    annotation = kind.model_fields[name].annotation
    return SecretStr in (annotation, *get_args(annotation))


class ServiceResource(dg.ConfigurableResource[Any]):
    kind: ClassVar[type[EnvironmentSettings]]
    not_shown: ClassVar[Mapping[str, str]] = {}
    """By variable, the values that must not become config, which Dagster stores."""

    @classmethod
    def with_settings(cls, given: Mapping[str, str]) -> Self:
        """`given` has a host project's values, by variable. The others are named, not copied."""
        fields: dict[str, Any] = {}
        not_shown = {
            name: given[name]
            for name in map(cls.kind.variable, cls.kind.model_fields)
            if name in given
        }
        for name, field in cls.model_fields.items():
            if (variable := cls.kind.variable(name)) not in given:
                fields[field.alias or name] = dg.EnvVar(variable) if os.getenv(variable) else None
            elif not _is_secret(cls.kind, name):
                fields[field.alias or name] = not_shown.pop(variable)
        if not not_shown:
            return cls(**fields)
        # Dagster makes each run's instance from the class and the fields alone.
        members = {"not_shown": not_shown, "__module__": cls.__module__, "__doc__": cls.__doc__}
        with_secrets: type[Self] = type(cls.__name__, (cls,), members)
        return with_secrets(**fields)

    @property
    def overrides(self) -> dict[str, str]:
        """By variable, what stands in for the environment."""
        values = {self.kind.variable(name): getattr(self, name) for name in type(self).model_fields}
        resolved = {k: v.get_value() if isinstance(v, dg.EnvVar) else v for k, v in values.items()}
        return {**self.not_shown, **{name: text for name, text in resolved.items() if text}}


class Neo4jResource(ServiceResource):
    """The consumer graph. An asset of your own can `read` and `write` it with its own Cypher."""

    kind = Neo4jSettings
    uri: str | None = _setting(kind, "uri")
    username: str | None = _setting(kind, "username")
    password: str | None = _setting(kind, "password")
    database: str | None = _setting(kind, "database")

    _graph: Graph | None = PrivateAttr(None)
    _has_answered: bool = PrivateAttr(False)

    def read(self, cypher: str, /, **parameters: object) -> list[Row]:
        """The rows of one statement. Neo4j refuses one that would write."""
        return self._run(cypher, parameters, neo4j.RoutingControl.READ)

    def write(self, cypher: str, /, **parameters: object) -> list[Row]:
        return self._run(cypher, parameters, neo4j.RoutingControl.WRITE)

    @property
    def client(self) -> Graph:
        """It fails at once if Neo4j is away."""
        if not self._has_answered:
            self.untried_client.verify_connection()
            self._has_answered = True
        return self.untried_client

    @property
    def untried_client(self) -> Graph:
        if self._graph is None:
            self._graph = Graph(Neo4jSettings.load(self.overrides))
        return self._graph

    def teardown_after_execution(self, context: dg.InitResourceContext) -> None:
        if self._graph is not None:
            self._graph.close()
        self._graph, self._has_answered = None, False

    def _run(self, cypher: str, parameters: Row, routing: neo4j.RoutingControl) -> list[Row]:
        graph = self.client
        rows = graph.driver.execute_query(cypher, parameters, routing, graph.database).records
        return [row.data() for row in rows]


class QueuesResource(ServiceResource):
    """The SQS queue of Play events, and its dead letters."""

    kind: ClassVar[type[QueueSettings]] = QueueSettings
    queue_url: str | None = _setting(kind, "queue_url")
    dlq_url: str | None = _setting(kind, "dlq_url")

    @property
    def client(self) -> Queues:
        return _queues(self.kind.load(self.overrides))


class PurchaseQueuesResource(QueuesResource):
    """The SQS queue of full-load requests, and the dead letters of purchases."""

    kind = PurchaseQueueSettings
    queue_url: str | None = _setting(kind, "queue_url")
    dlq_url: str | None = _setting(kind, "dlq_url")


class StagingResource(ServiceResource):
    """The folder or bucket for staged batches, set-aside records and the journal."""

    kind = StagingSettings
    staging_url: str | None = _setting(kind, "staging_url")

    @property
    def client(self) -> Staging:
        return _staging(StagingSettings.load(self.overrides).location)


class WarehouseResource(ServiceResource):
    """Snowflake, which has the history of Play.

    It makes dagster-snowflake's resource only to connect, since every run would otherwise spend
    seconds on importing that.
    """

    kind = SnowflakeSettings
    account: str | None = _setting(kind, "account")
    user: str | None = _setting(kind, "user")
    private_key_path: str | None = _setting(kind, "private_key_path")
    private_key: str | None = _setting(kind, "private_key")
    private_key_password: str | None = _setting(kind, "private_key_password")
    password: str | None = _setting(kind, "password")
    role: str | None = _setting(kind, "role")
    warehouse: str | None = _setting(kind, "warehouse")
    database: str | None = _setting(kind, "database")
    schema_: str | None = _setting(kind, "schema_", alias="schema")

    def connect(self) -> AbstractContextManager[Warehouse]:
        return open_warehouse(SnowflakeSettings.load(self.overrides))


RESOURCES: dict[str, type[ServiceResource]] = {
    "playgraph_neo4j": Neo4jResource,
    "playgraph_queues": QueuesResource,
    "playgraph_purchase_queues": PurchaseQueuesResource,
    "playgraph_staging": StagingResource,
    "playgraph_snowflake": WarehouseResource,
}
