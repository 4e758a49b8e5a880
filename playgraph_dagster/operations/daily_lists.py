"""What a records build does about the daily audiences, before it starts and when it has ended."""

from collections.abc import Callable

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import identity
from playgraph_dagster.insights.audiences import withdrawing
from playgraph_dagster.insights.settings import AudienceSettings, ExclusionSettings, SqlSettings
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots import shelf
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.storage.store import Store

_PATIENCE_SECONDS = 5


def withdraw(location: str | None, name: str | None = None) -> int:
    """Call it first: it works whatever else is wrong. Returns how many files were withdrawn."""
    return withdrawing.withdraw(open_records(location), name) if location else 0


def refuse_another_graphs(connections: Connections, location: str) -> None:
    """So that a shell with the wrong NEO4J_URI leaves the lists. Any other failure takes them."""
    try:
        outputs, graph = open_records(location), connections.verified_graph(_PATIENCE_SECONDS)
        snapshots = shelf.read(outputs).readable if identity.of(graph).id else []
    except PlayGraphError:
        return  # The build will say so.
    shelf.require_own(graph, outputs, *snapshots)


def save_all(
    connections: Connections, outputs: Store, snapshot: Snapshot, say: Callable[[str], None]
) -> list[str]:
    """Returns what went wrong with each that could not be saved."""
    from playgraph_dagster.insights.campaigns import daily
    from playgraph_dagster.operations import opening

    if not (wanted := connections.settings(AudienceSettings)).audiences:
        return []
    exclusions, limits = connections.settings(ExclusionSettings), connections.settings(SqlSettings)
    failures = []
    with opening.without_erased(connections, outputs, snapshot) as opened:
        for name in wanted.audiences:
            try:
                saved = daily.save(opened, outputs, name, wanted, exclusions, limits)
            except PlayGraphError as error:
                failures.append(f"The list {name} of PLAYGRAPH_AUDIENCES was not saved: {error}")
                continue
            size = f"{saved.files['file']} has {saved.counts['users']:,} users."
            say(" ".join([size, opened.age(utc_now()), *saved.remarks]))
    return failures
