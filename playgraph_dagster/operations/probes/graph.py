"""Neo4j."""

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.graph import schema
from playgraph_dagster.operations import schema_changes
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.probes.verdicts import Probe, ok, seen
from playgraph_dagster.purchases.settings import PurchaseSettings


def _graph(connections: Connections) -> Check:
    """It takes a write, and its schema is one that a writer would start on."""
    graph = connections.graph
    changes = schema.plan(
        graph, schema_changes.wanted(graph, connections.settings(PurchaseSettings))
    )
    graph.probe()
    if blocking := ", ".join(change.replaces for change in changes if change.replaces):
        cure = "Run `playgraph schema apply --replace-indexes`."
        return seen(Verdict.FAILED, f"A plain index blocks a constraint: {blocking}.", cure)
    if schema.find_duplicates(graph, changes):
        return seen(
            Verdict.FAILED, "Some ids are on two nodes.", "`playgraph schema apply` lists them."
        )
    if changes:
        cure = "`playgraph schema apply` creates them, and so does a writer that has the right to."
        return seen(Verdict.WARNING, f"{len(changes)} constraints and indexes are missing.", cure)
    return ok(f"The database {graph.database} takes writes, and its schema is complete.")


PROBES: dict[str, Probe] = {"Neo4j": _graph}
