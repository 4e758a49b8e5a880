"""Whether a snapshot, a journal and a database belong together, so that a restore may join them."""

from playgraph_dagster.corrections import safekeeping
from playgraph_dagster.corrections.journal import Journal, owner_file
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import identity
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.snapshots import shelf
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.storage.store import Store

_CURE = (
    f"Nothing was changed. Set {safekeeping.SETTING} as Dagster had it. If the journal is gone for "
    "good, add --accept-loss, and make the corrections since the snapshot again."
)


def require(
    graph: Graph,
    outputs: Store,
    snapshot: Snapshot,
    database: Database,
    journal: Journal,
    accept_loss: bool,
) -> None:
    """It writes nothing, so a dry run finds the same. The snapshot's views are open."""
    ours, of_journal = identity.of(graph), journal.owner(journal.listing())
    of_snapshot = snapshot.progress.graph
    # With the journal lost too, Dagster has made up an id for the new database and a new journal.
    is_new = not ours.has_snapshots and of_journal is not None and of_journal.id == ours.id
    if of_snapshot and (of_journal is None or of_journal.id != of_snapshot.id):
        may_be_lost = of_journal is None or is_new
        if not (accept_loss and may_be_lost):
            check = f"Nothing was changed. Check {safekeeping.SETTING} and {shelf.SETTING}."
            lacks = f"has no {owner_file(of_snapshot.id)}"
            has = f"belongs to {of_journal}" if of_journal else lacks
            raise PlayGraphError(
                f"Snapshot {snapshot.id} belongs to {of_snapshot}. {journal} {has}. "
                + (_CURE if may_be_lost else check)
            )
    may_become_it = accept_loss and of_snapshot and not ours.has_snapshots
    if ours.id and not may_become_it:
        shelf.require_own(graph, outputs, snapshot)
        identity.require(graph, of_journal, str(journal), safekeeping.SETTING)
    if accept_loss:
        return
    safekeeping.require_whole(graph, journal, read_all=True)
    known = safekeeping.erased_digests(journal)
    if unknown := sum(digest not in known for digest, _ in database.tuples("restore/erasures")):
        raise PlayGraphError(
            f"{journal} lacks {unknown:,} of the erasures that snapshot {snapshot.id} knows of, so "
            f"it may lack later ones too. {_CURE}"
        )


def take_over(graph: Graph, snapshot: Snapshot, journal: Journal) -> None:
    """From now on, the database is the snapshot's graph."""
    if lost := snapshot.progress.graph:
        if journal.listing().owner_id not in (None, lost.id):
            journal.set_owner(lost)
        identity.claim(graph, lost.id)
        graph.write("identity/note", facts={"_id": lost.id, "_has_snapshots": True})
    safekeeping.claim(graph, journal)
