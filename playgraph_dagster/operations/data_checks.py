"""Every subject's checks over the whole graph."""

from collections.abc import Callable, Collection, Iterable, Iterator

from playgraph_dagster.checks.check import Check
from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections import journal, safekeeping
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import identity
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.play.checks import whole_graph as play
from playgraph_dagster.play.feeds.backfill import checks, ledger, lifetime_points
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import TableKind
from playgraph_dagster.purchases.checks import whole_graph as purchases
from playgraph_dagster.purchases.pages import size_of
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.storage.staging import StagingSettings


def _backfill(connections: Connections) -> Iterator[Check]:
    graph = connections.graph
    for kind in TableKind:
        if connections.has_warehouse or ledger.loaded_days(graph, kind):
            yield from checks.check_loads(graph, kind)
    if connections.has_warehouse:
        settings = connections.settings(BackfillSettings)
        with connections.warehouse() as warehouse:
            for kind in TableKind:
                yield from checks.check_table(graph, warehouse, kind, settings, utc_now())
            yield lifetime_points.check(graph, warehouse, settings)


def _purchases(connections: Connections) -> list[Check]:
    graph, settings = connections.graph, connections.settings(PurchaseSettings)
    return purchases.check_graph(graph, settings, utc_now()) if any(size_of(graph).values()) else []


def _journal(connections: Connections) -> list[Check]:
    graph = connections.graph
    is_in_use = identity.of(graph).journal or journal.applied_to(graph)
    if not (is_in_use or connections.settings(StagingSettings).staging_url):
        return []
    return safekeeping.check(graph, connections.unchecked_journal)


# A subject that is not in use has no checks.
SUBJECTS: dict[str, Callable[[Connections], Iterable[Check]]] = {
    "backfill": _backfill,
    "journal": _journal,
    "play": lambda connections: play.check_graph(connections.graph),
    "purchases": _purchases,
}


def run(
    connections: Connections, only: Collection[str] = ()
) -> tuple[list[tuple[str, Check]], dict[str, PlayGraphError]]:
    """Each check with its subject, and by subject why the others could not run."""
    if unknown := sorted(set(only) - SUBJECTS.keys()):
        raise PlayGraphError(
            f"No subject is called {unknown[0]!r}. Choose from {', '.join(SUBJECTS)}."
        )
    connections.graph.verify_connection()
    results, errors = [], {}
    for subject in sorted(set(only or SUBJECTS)):
        try:
            for check in SUBJECTS[subject](connections):
                results.append((subject, check))
        except (
            PlayGraphError
        ) as error:  # A warehouse that is away must not hide the graph's faults.
            errors[subject] = error
    return results, errors
