"""Lets a new snapshot take the last one's place only if nothing is lost by that."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
from more_itertools import chunked

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import erasures, losses
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.locations import some_of
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.snapshots import tables
from playgraph_dagster.snapshots.marker import DamagedSnapshotError, Snapshot, TableParts
from playgraph_dagster.snapshots.merging import UNNAMED
from playgraph_dagster.snapshots.views import Views

_COMPARED = (
    *(tables.EDGES, tables.MILESTONES, tables.ANNOTATIONS, tables.ERASURES),
    *(tables.PURCHASED, tables.PURCHASES, tables.VISITS),
)
_MOST_COUNTED = 10_000
_ACCEPT = (
    "run `playgraph records build --accept-loss`, or materialize daily_snapshot with "
    "`accept_loss: true`. The old snapshot then stays for seven days."
)


def unreadable(cause: str) -> PlayGraphError:
    return PlayGraphError(
        f"{cause} So nothing shows that the graph still has all that it held, and no snapshot was "
        f"taken. Put a sound copy back. If there is none and the graph is whole, {_ACCEPT}"
    )


def holds_more(
    graph: Graph, views: Views, old: Snapshot, new: dict[str, TableParts], accept_loss: bool
) -> bool:
    """Whether `old` has anything, erased users apart, that the new tables lack.

    It raises if so, unless a person has given that up: now, or earlier by a reset or a repair.
    """
    try:
        _open(views, old, new)
    except DamagedSnapshotError as damage:
        if accept_loss:
            return True
        raise unreadable(damage.cause) from None
    if forgotten := views.database.rows("snapshots/forgotten_erasures")[0]["users"]:
        raise PlayGraphError(
            f"Snapshot {old.id} knows of {forgotten:,} erased user(s) that the graph does not, so "
            "no snapshot was taken. Run `playgraph records restore`, which erases them again."
        )
    lacks_any, found = False, list[tuple[str, str]]()
    for user_id, what, is_given_up in _lacking(graph, views, old):
        lacks_any = True
        found += [] if is_given_up else [(user_id, what)]
        if accept_loss or len(found) == _MOST_COUNTED:
            break
    if accept_loss or not found:
        return lacks_any
    user_ids = list(dict.fromkeys(repr(user_id) for user_id, _ in found))
    raise PlayGraphError(
        f"The graph lacks {' and '.join(sorted({what for _, what in found}))} that snapshot "
        f"{old.id} holds, of {'at least ' * (len(found) == _MOST_COUNTED)}{len(user_ids):,} "
        f"user(s): {some_of(user_ids)}. No snapshot was taken. Check NEO4J_URI, and bring them "
        f"back with `playgraph records restore`. If they are to stay gone, {_ACCEPT}"
    )


def _open(views: Views, old: Snapshot, new: dict[str, TableParts]) -> None:
    """For each table, `gone_` gets the old rows that the new parts do not simply share.

    After a day's changes those are few, so the comparison costs little.
    """
    database = views.database
    views.open(old, [tables.PRODUCTS])
    views.add_twins()
    for table in _COMPARED:
        before, after = old.tables.get(table.name, TableParts()), new[table.name]
        shared = [part for part in before.parts if part in after.parts]
        dropped = [part for part in before.parts if part not in shared]
        for name, parts in (("shared", shared), ("dropped", dropped)):
            stored = TableParts(parts=parts, outdated=before.outdated if parts else [])
            views.open_parts(replace(table, name=name), stored, old.id)
        views.open_parts(table, after, UNNAMED)
        database.view("outdated_now", f"outdated_{table.name}")
        database.create(f"gone_{table.name}", table.schema)
        for batch in database.batches("snapshots/gone"):
            database.insert(f"gone_{table.name}", pa.table(batch))


def _lacking(graph: Graph, views: Views, old: Snapshot) -> Iterator[tuple[str, str, bool]]:
    """Each user who lacks something, what that is, and whether a person has given it up."""
    since, are_ours = old.progress.last_loss_accepted, old.progress.logs_purchases
    lacking = views.database.tuples("snapshots/lacking", purchases_are_ours=are_ours)
    for some in chunked(lacking, BATCH_SIZE):
        # The graph is asked, since an erasure may have begun after the new tables were read.
        erased = erasures.among(graph, (row[0] for row in some))
        holdings = [losses.ALL_OF_PLAY, *(row[:2] for row in some if row[1] is not None)]
        holdings += ((row[0], losses.ANY_PRODUCT) for row in some)
        accepted = losses.accepted_since(graph, since, holdings)
        for user_id, item, is_play, what in some:
            wider = losses.ALL_OF_PLAY if is_play else (user_id, losses.ANY_PRODUCT)
            is_given_up = (user_id, item) in accepted or (item is not None and wider in accepted)
            if user_id not in erased:
                yield user_id, what, is_given_up
