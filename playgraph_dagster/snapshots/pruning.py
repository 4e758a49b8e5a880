"""Removes outranked snapshots, and the parts that none needs. The caller holds the lock."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta

import pyarrow as pa

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.snapshots import layout, marker, saving, shelf
from playgraph_dagster.snapshots.marker import DamagedSnapshotError, Snapshot, TableParts
from playgraph_dagster.snapshots.parts import PartWriter
from playgraph_dagster.snapshots.tables import ERASURES, TABLES
from playgraph_dagster.snapshots.views import Views
from playgraph_dagster.storage.store import Store

KEPT_FOR = timedelta(days=7)


def prune(outputs: Store, now: datetime, published: str | None = None) -> list[str]:
    """Returns the ids. One that is unfinished goes at any age, since its build held the lock."""
    found, spared = (
        shelf.read(outputs, published),
        {marker.newest_complete(outputs, now), published},
    )
    old = [
        id
        for id, until in found.outranked.items()
        if id not in spared
        and (until < utc_now() if until else layout.moment_of(id) < now - KEPT_FOR)
    ]
    # Where the backup itself is in doubt, any of these may be all that is left.
    gone = [] if found.doubt else sorted([*found.unfinished, *old])
    _remove(outputs, gone, published)
    return gone


def forget_erased(views: Views, published: Snapshot) -> bool:
    """Remove the snapshots from before an erasure, and say whether there were any.

    One that is being kept after a loss is written anew without those users.
    """
    if not published.erased_users:
        return False
    outputs, found = views.outputs, shelf.read(views.outputs)
    views.open(published, [ERASURES])
    last_erasure_ms = views.database.rows("snapshots/last_erasure")[0]["at_ms"]
    tainted = {id for id in found.damaged if to_ms(layout.moment_of(id)) <= last_erasure_ms}
    for old in found.readable:
        if old.erased_users < published.erased_users:
            tainted.add(old.id)
            if until := found.outranked.get(old.id):
                with suppress(DamagedSnapshotError):  # Then only removing it forgets them.
                    tainted.discard(_copy_without_erased(views, old, published, until))
    if tainted := tainted & found.outranked.keys():
        _remove(outputs, tainted, published.id)
    return bool(tainted)


def remove_copies(outputs: Store, snapshot: Snapshot) -> None:
    """Free the room of everything in its folder that can be made again from its parts."""
    if snapshot.format > 1:  # In format 1, those files are the snapshot itself.
        paths = layout.files_by_snapshot(outputs).get(snapshot.id, [])
        outputs.delete([path for path in paths if path.endswith((".zip", ".parquet"))])
        marker.save(outputs, snapshot.model_copy(update={"sha256": {}}))


def _copy_without_erased(views: Views, old: Snapshot, newer: Snapshot, until: datetime) -> str:
    """Returns the copy's id."""
    tables = {ERASURES.name: newer.tables[ERASURES.name]}
    for table in (t for t in TABLES if t.name in old.tables and t is not ERASURES):
        views.open(old, [table])
        views.database.view("exported", table.name)
        rows = "snapshots/not_erased" if table.key[0] == "user_id" else "snapshots/all_rows"
        writer = PartWriter(views.outputs, table.name)
        for batch in views.database.batches(rows):
            writer.add(pa.table(batch).cast(table.schema))
        tables[table.name] = TableParts(parts=writer.finish())
    id = layout.snapshot_id(old.at, marker.digest_of(tables))
    views.outputs.write(layout.outranked_mark(id, until), b"")  # First, so that it never stands.
    return saving.complete(views, tables, old.at, old.progress, documented_tables=False).id


def _remove(outputs: Store, snapshot_ids: Collection[str], published: str | None) -> None:
    for id, paths in layout.files_by_snapshot(outputs).items():
        if id in snapshot_ids:
            # Half a snapshot must never pass for a complete one, nor for one that stands.
            outputs.delete([path for path in paths if path.endswith(layout.MARKER)])
            outputs.delete(paths)
    left = shelf.read(outputs, published)
    if not (left.damaged or left.doubt):  # Otherwise any part may be one of theirs.
        used = {part.path for snapshot in left.readable for part in snapshot.files()}
        outputs.delete(sorted(set(layout.part_files(outputs)) - used))
