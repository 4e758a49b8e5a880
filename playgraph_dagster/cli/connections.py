"""The graph and queues that a command works on: the configured ones, or else the local stack's."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import HomeSettings, Neo4jSettings, QueueSettings

if TYPE_CHECKING:
    from playgraph_dagster.graph.client import Graph
    from playgraph_dagster.local.stack import LocalStack
    from playgraph_dagster.sources.sqs import Queues


def local_stack() -> "LocalStack":
    from playgraph_dagster.local.stack import LocalStack

    return LocalStack(HomeSettings.load().home)


def fall_back_on_local(server_name: str, variable: str) -> None:
    """Unless `variable` is set, point this process's environment at that local server.

    A configured graph never gets a local companion, whose made-up data would end up in it.
    """
    if any(value for name, value in os.environ.items() if name.upper() == variable):
        return
    stack = local_stack()
    server, graph = stack[server_name], stack["neo4j"]
    uri = Neo4jSettings.load().uri
    if uri and not (graph.is_running() and uri == graph.address):
        raise PlayGraphError(
            f"NEO4J_URI is set but {variable} is not. Set both, or neither to use the local stack."
        )
    if not server.is_running():
        option = f" --with {server.name}" if server.optional else ""
        raise PlayGraphError(
            f"{variable} is not set, and the local {server.name} is not running. "
            f"Set it, or run `playgraph local up{option}`."
        )
    os.environ.update(server.environment())


@contextmanager
def open_graph() -> Iterator["Graph"]:
    from playgraph_dagster.graph.client import Graph

    fall_back_on_local("neo4j", "NEO4J_URI")
    with Graph(Neo4jSettings.load()) as graph:
        graph.verify_connection()
        yield graph


def open_queues(of_purchases: bool = False) -> "Queues":
    from playgraph_dagster.purchases.feeds.settings import PurchaseQueueSettings
    from playgraph_dagster.sources.sqs import Queues

    kind = PurchaseQueueSettings if of_purchases else QueueSettings
    settings = kind.load()
    if not settings.queue_url and not settings.dlq_url:
        fall_back_on_local("queue", kind.variable("queue_url"))
    return Queues.from_settings(kind.load())
