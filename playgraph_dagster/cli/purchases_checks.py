"""The purchase part of `playgraph check`."""

from datetime import datetime
from typing import TYPE_CHECKING

from playgraph_dagster.cli.check import checks_of

if TYPE_CHECKING:
    from playgraph_dagster.graph.client import Graph
    from playgraph_dagster.ingestion.checks import CheckReport


@checks_of("purchases")
def check_purchases(graph: "Graph", now: datetime) -> "list[CheckReport]":
    from playgraph_dagster.purchases import checks

    return checks.check_graph(graph, now) if any(checks.size_of(graph).values()) else []
