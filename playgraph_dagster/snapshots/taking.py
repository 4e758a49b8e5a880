"""Takes a snapshot: the last one and what has changed since, or else the whole graph."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from playgraph_dagster.clock import from_ms, iso, to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import changes, identity, losses, schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.laps import Lap
from playgraph_dagster.graph.rules import ANNOTATIONS, BOOKKEEPING
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.snapshots import layout, marker, merging, outranking, pruning, saving, shelf
from playgraph_dagster.snapshots.changed import ChangedRows
from playgraph_dagster.snapshots.marker import DamagedSnapshotError, Progress, Snapshot, TableParts
from playgraph_dagster.snapshots.parts import PartWriter
from playgraph_dagster.snapshots.reading import play, purchases
from playgraph_dagster.snapshots.shelf import Shelf
from playgraph_dagster.snapshots.tables import (
    ERASURES,
    OF_PLAY,
    OF_PURCHASES,
    TABLES,
    SnapshotTable,
)
from playgraph_dagster.snapshots.views import Views
from playgraph_dagster.storage.store import Store

_LONGEST_WAIT_TO_START = timedelta(hours=1)


@dataclass(frozen=True)
class SnapshotOptions:
    purchases: PurchaseSettings
    full: bool = False
    is_live: bool = True
    """It is for the present moment, and not for one that a person chose."""
    accept_loss: bool = False


@dataclass
class Effort:
    """What a snapshot took, for the person who started it."""

    rows_read: int = 0
    rows_written: int = 0
    notes: list[str] = field(default_factory=list)
    """Any damage, and why more than the changes was read."""


def require_fit(
    graph: Graph, outputs: Store, published: str | None, at: datetime, options: SnapshotOptions
) -> Shelf:
    """Refuse, before anything is written, what would harm this output."""
    if restore := graph.read("restore/progress"):
        raise PlayGraphError(
            f"The restore of snapshot {restore[0]['snapshot']} has not finished, so a new one "
            "would lack part of the graph. Run `playgraph records restore` again."
        )
    found = shelf.read(outputs, published)
    shelf.require_own(graph, outputs, *found.readable)
    if not options.is_live and any(_is_live(snapshot, at) for snapshot in found.readable):
        raise PlayGraphError(
            f"{outputs.location} holds the current records and the backup, which a build for "
            "another moment would replace. Nothing was changed. Give it an --out of its own."
        )
    if found.doubt and not options.accept_loss:
        raise outranking.unreadable(found.doubt)
    return found


def take(
    graph: Graph,
    views: Views,
    published: str | None,
    at: datetime,
    options: SnapshotOptions,
    documented_tables: bool,
) -> tuple[Snapshot, Effort]:
    """Old snapshots are pruned, but for the one `published`. The caller holds the output's lock."""
    outputs, now = views.outputs, min(at, utc_now())
    found = require_fit(graph, outputs, published, at, options)
    schema.ensure(graph, [*BOOKKEEPING, ANNOTATIONS])
    taking = _Taking(graph, views, options)
    taking.effort.notes += (damage.cause for damage in found.damaged.values())
    pruning.prune(outputs, now, published)  # First, in case the disk is full.
    try:
        tables, progress = taking.read(found.readable[-1] if found.readable else None)
        kept = [
            old.id
            for old in found.standing
            if outranking.holds_more(graph, views, old, tables, options.accept_loss)
        ]
        # The same rows for the same moment are the same snapshot, which is the backup again.
        id = layout.snapshot_id(at, marker.digest_of(tables))
        outputs.delete(layout.outranked_marks(outputs.files_under(layout.snapshot_folder(id))))
        snapshot = saving.complete(views, tables, at, progress, documented_tables=documented_tables)
    except BaseException:
        with suppress(PlayGraphError):  # The next build tries again.
            pruning.prune(outputs, now, published)
        raise
    graph.write("identity/note", facts={"_has_snapshots": True})
    # Only now, so that a build that found a loss by its share finds it again when it is retried.
    for lap, reached in taking.laps.items():
        lap.move_to(reached)
    for old_id in sorted(found.ids - found.outranked.keys() - {id}):
        until = utc_now() + pruning.KEPT_FOR if old_id in (*kept, *found.damaged) else None
        outputs.write(layout.outranked_mark(old_id, until), b"")
        if until:
            taking.effort.notes.append(
                f"Snapshot {old_id} may hold what this one lacks, so it stays until {iso(until)}."
            )
    pruning.prune(outputs, now, published)
    return snapshot, taking.effort


def _is_live(snapshot: Snapshot, at: datetime) -> bool:
    """Whether it was taken without `--at`. For those of earlier releases, their times tell."""
    progress = snapshot.progress
    if progress.is_live is not None:
        return progress.is_live
    if progress.started_ms is None:
        return snapshot.at != at
    return timedelta(0) <= from_ms(progress.started_ms) - snapshot.at < _LONGEST_WAIT_TO_START


class _Taking:
    def __init__(self, graph: Graph, views: Views, options: SnapshotOptions) -> None:
        self._graph, self._views, self._options = graph, views, options
        self._outputs = views.outputs
        self.effort = Effort()
        self.laps: dict[Lap, str] = {}

    def read(self, last: Snapshot | None) -> tuple[dict[str, TableParts], Progress]:
        """Writes the parts. `last` is the last one taken, whatever moment it was for."""
        before = last.progress if last else Progress()
        reader = f"snapshots/{hashlib.sha256(self._outputs.location.encode()).hexdigest()[:16]}"
        started, offsets = utc_now(), self._graph.read("snapshots/offsets")
        last_loss = losses.last_number(self._graph)
        window = changes.open_window(self._graph, reader, before.bookmark, started)
        progress = Progress(
            serial=before.serial + 1,
            graph=identity.claim(self._graph),
            last_loss_accepted=last_loss,
            is_live=self._options.is_live,
            bookmark=window.bookmark,
            logs_purchases=ownership.may_write(self._graph, self._options.purchases),
            started_ms=to_ms(started),
            kafka_offsets={
                row["key"]: dict(zip(row["partitions"], row["offsets"], strict=True))
                for row in offsets
            },
        )
        tables = self._update(last, window, progress) if last else {}
        if not tables:
            tables = self._write_anew(OF_PLAY, play.everything(self._graph))
        if OF_PURCHASES[0].name not in tables:
            tables |= self._write_anew(OF_PURCHASES, purchases.everything(self._graph))
        held = {part.path for part in last.files()} if last else set()
        if tables[ERASURES.name].rows:
            has_more = not last or last.tables.get(ERASURES.name) != tables[ERASURES.name]
            tables |= self._purged(tables, set() if has_more else held)
        self.effort.rows_written = sum(
            part.rows for table in tables.values() for part in table.parts if part.path not in held
        )
        changes.close_window(self._graph, window, utc_now())
        return tables, progress

    def _update(
        self, last: Snapshot, window: changes.LogWindow, progress: Progress
    ) -> dict[str, TableParts]:
        """The tables that can be made from the last snapshot and the change log."""
        # Accepting a loss reads everything, so that the next build does not find more of it.
        if self._options.full or self._options.accept_loss:
            return {}
        if last.format < marker.FORMAT:
            return self._cannot_update(f"Snapshot {last.id} is in an older format.")
        if window.after is None:
            return self._cannot_update(
                f"The graph's change log does not reach back to snapshot {last.id}, as after a "
                f"restore from a backup, or {changes.KEPT_FOR.days} days without a build."
            )
        try:
            self._views.open(last, TABLES)
        except DamagedSnapshotError as damage:
            return self._cannot_update(damage.cause)
        changed = ChangedRows(self._graph, self._views.database, window.after, window.until)
        if reasons := changed.reasons_to_read_everything():
            return self._cannot_update(f"Since the last snapshot, {reasons[0]}.")

        self.laps = changed.add_rolling_share(window.reader)
        changed.read_play()
        tables: Sequence[SnapshotTable] = OF_PLAY
        if progress.logs_purchases and last.progress.logs_purchases:
            changed.read_purchases()
            tables = TABLES
        else:
            self.effort.notes.append("Another service has written purchases, so all were read.")
        self.effort.rows_read += changed.rows_read
        database = self._views.database
        return {
            t.name: merging.merge(database, self._outputs, t, last.tables[t.name]) for t in tables
        }

    def _purged(self, tables: dict[str, TableParts], clean: set[str]) -> dict[str, TableParts]:
        self._views.open_parts(ERASURES, tables[ERASURES.name], merging.UNNAMED)
        return {
            table.name: merging.purge(self._views, table, tables[table.name], clean)
            for table in TABLES
            if table.key[0] == "user_id"
        }

    def _cannot_update(self, reason: str) -> dict[str, TableParts]:
        self.effort.notes.append(f"{reason} The whole graph was read instead.")
        return {}

    def _write_anew(
        self, tables: Sequence[SnapshotTable], pages: Iterable[play.Page]
    ) -> dict[str, TableParts]:
        writers = {table.name: PartWriter(self._outputs, table.name) for table in tables}
        for table, rows in pages:
            self.effort.rows_read += len(rows)
            writers[table.name].add(table.of(rows))
        return {name: TableParts(parts=writer.finish()) for name, writer in writers.items()}
