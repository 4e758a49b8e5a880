"""Which snapshot to restore, and what it cannot have."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from playgraph_dagster.clock import from_ms
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.records.manifest import published_snapshot
from playgraph_dagster.snapshots import marker, shelf
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.storage.store import Store

# An event that arrived after the snapshot may have happened somewhat before it.
_LATE_BY = timedelta(days=1)


BY_ITSELF = (
    "Dagster now catches up by itself: restore_catch_up_sensor backfills the days since the "
    "snapshot, and Kafka's runs go back to its offsets."
)


@dataclass(frozen=True)
class CatchUp:
    complete_until: datetime
    first_day: date
    last_day: date
    """Today, which can be backfilled only once it is over."""

    def steps(self) -> list[str]:
        """For a deployment whose Dagster is not running."""
        yesterday, today = self.last_day - timedelta(days=1), self.last_day
        return [
            f"Now: playgraph backfill --from {self.first_day} --to {yesterday}",
            f"Once today is in the warehouse: playgraph backfill --from {today} --to {today}",
        ]


def choose(outputs: Store, snapshot_id: str | None) -> Snapshot:
    """The one with that id, or else the last one taken. An older one is never taken unasked."""
    found = shelf.read(outputs, published_snapshot(outputs))
    sound = ", ".join(snapshot.id for snapshot in found.readable)
    if snapshot_id:
        if snapshot_id in found.damaged:
            raise unusable(outputs, snapshot_id, found.damaged[snapshot_id].cause)
        if snapshot_id not in found.ids:
            raise PlayGraphError(
                f"{outputs.location} has no such snapshot. It has {sound or 'none'}."
            )
        return marker.describe(outputs, snapshot_id)
    if found.doubt:
        raise unusable(outputs, None, found.doubt)
    if not found.standing:
        raise PlayGraphError(f"{outputs.location} has no snapshot. Check {shelf.SETTING}.")
    # A snapshot that names no graph was never compared with the ones before it.
    newest, largest = found.standing[-1], max(reversed(found.standing), key=_rows)
    if not newest.progress.graph and _rows(newest) * 2 < _rows(largest):
        raise PlayGraphError(
            f"The newest snapshot, {newest.id}, has {_rows(newest):,} rows, and {largest.id} has "
            f"{_rows(largest):,}. The newest may have been taken after the loss. Choose one with "
            "--snapshot, or `snapshot` in the launchpad."
        )
    return newest


def unusable(outputs: Store, snapshot_id: str | None, cause: str) -> PlayGraphError:
    others = ", ".join(s.id for s in shelf.read(outputs).readable if s.id != snapshot_id)
    return PlayGraphError(
        f"{cause} Nothing was changed. Put a sound copy back"
        + (f", or choose another with --snapshot: {others}." if others else ".")
    )


def catch_up(snapshot: Snapshot, now: datetime) -> CatchUp:
    started_ms = snapshot.progress.started_ms
    # Format 1 has only the moment that it was built for.
    started = min(snapshot.at, now) if started_ms is None else from_ms(started_ms)
    return CatchUp(started, (min(started, now) - _LATE_BY).date(), now.date())


def _rows(snapshot: Snapshot) -> int:
    counted = sum(table.rows for table in snapshot.tables.values())
    return counted or snapshot.totals.pairs + snapshot.totals.milestones
