"""A records build that is killed just before its nth lasting change."""

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.records import build
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.settings import Neo4jSettings
from tests.support import killing
from tests.support.records import take


def is_killed_at(step, location, at, publishes, is_live=True):
    """False once the build has fewer steps than that."""
    return killing.is_killed_at(step, _build, str(location), at, publishes, is_live)


def _build(location, at, publishes, is_live):
    outputs = open_records(location)
    with Graph(Neo4jSettings.load()) as graph:
        snapshot, _ = take(graph, outputs, at, is_live=is_live)
    if publishes:
        build.build_records(outputs, snapshot, RecordsSettings(), True, lambda _: None)
