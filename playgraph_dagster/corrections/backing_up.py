"""Takes a snapshot that fits the journal, since a restore needs the two together."""

from datetime import datetime

from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections import safekeeping, traces
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.purchases.feeds import load_requests
from playgraph_dagster.records import build
from playgraph_dagster.records.manifest import published_snapshot
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots import taking
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.snapshots.taking import Effort, SnapshotOptions
from playgraph_dagster.storage.store import Store


def take_snapshot(
    graph: Graph,
    journal: Journal,
    outputs: Store,
    at: datetime,
    settings: RecordsSettings,
    options: SnapshotOptions,
) -> tuple[Snapshot, Effort]:
    """A damaged journal does not stop the snapshot, which then saves the graph's corrections."""
    taking.require_fit(graph, outputs, published_snapshot(outputs), at, options)
    safekeeping.require_own(graph, journal)
    if lacking := journal.unapplied(graph):
        raise PlayGraphError(
            f"The graph lacks {len(lacking):,} of the journal's entries, such as {lacking[0].id}, "
            "so no snapshot was taken. If a correction is running, wait for it. Otherwise run "
            "`playgraph corrections apply`."
        )
    taken = build.take_snapshot(graph, outputs, at, settings, options)
    safekeeping.claim(graph, journal)  # Only now has the graph shown that it is the right one.
    traces.remove(graph, journal.store, utc_now())
    if options.is_live:
        load_requests.prune(journal.store, at)
    return taken
