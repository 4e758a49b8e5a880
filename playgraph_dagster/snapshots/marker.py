"""`_complete.json`: what a snapshot consists of. Writing it is what makes the snapshot exist."""

import hashlib
import json
from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from playgraph_dagster.clock import iso
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.identity import OwningGraph
from playgraph_dagster.snapshots import layout
from playgraph_dagster.snapshots.layout import MARKER, snapshot_folder
from playgraph_dagster.storage.store import Store

FORMAT = 3


class DamagedSnapshotError(PlayGraphError):
    def __init__(self, snapshot_id: str, fault: str) -> None:
        self.cause = f"Snapshot {snapshot_id} {fault}."
        super().__init__(
            f"{self.cause} Put a sound copy back, or take a new one from the graph with "
            "`playgraph records build`, or by materializing daily_snapshot."
        )


class Totals(BaseModel):
    """What had happened by the snapshot's moment, by the graph's own counters."""

    players: int = 0
    pairs: int = 0
    pairs_with_milestones: int = 0
    milestones: int = 0
    points: int = 0


class Part(BaseModel):
    """A Parquet file that never changes. Its column `_row` counts up from `first_row`."""

    path: str
    sha256: str
    rows: int = 0
    first_row: int = 0


class TableParts(BaseModel):
    parts: list[Part] = []
    outdated: list[Part] = []
    """They list the `_row` of each row in `parts` that no longer counts."""

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts) - sum(part.rows for part in self.outdated)

    @property
    def next_row(self) -> int:
        return max((part.first_row + part.rows for part in self.parts), default=0)


class Progress(BaseModel):
    """Where the next snapshot goes on from."""

    serial: int = 0
    bookmark: str | None = None
    logs_purchases: bool = False
    """No other service wrote purchases, so the change log covers them."""
    started_ms: int | None = None
    """The snapshot holds all that had been written by then."""
    kafka_offsets: dict[str, dict[int, int]] = {}
    """By the key of the graph's copy and by partition, the first record that it may lack."""
    graph: OwningGraph | None = None
    last_loss_accepted: int = 0
    """The number in `graph.losses`. Only a later one accounts for lacking what this holds."""
    is_live: bool | None = None
    """It was taken for its own moment, and not with `--at`. Earlier releases did not say."""


class Snapshot(BaseModel):
    format: int = FORMAT
    id: str
    at: datetime
    totals: Totals = Totals()
    later_milestones: int = 0
    """Those dated after `at`: they are in the tables, and in no figure."""
    sha256: dict[str, str] = {}
    """Of the documented tables in its own folder."""
    tables: dict[str, TableParts] = {}
    progress: Progress = Progress()

    @property
    def erased_users(self) -> int:
        return self.tables.get("erasures", TableParts()).rows

    def files(self) -> list[Part]:
        return [part for table in self.tables.values() for part in table.parts + table.outdated]


def save(outputs: Store, snapshot: Snapshot) -> None:
    fields = snapshot.model_dump() | {"at": iso(snapshot.at)}
    outputs.write(f"{snapshot_folder(snapshot.id)}/{MARKER}", json.dumps(fields, indent=2).encode())


def describe(outputs: Store, snapshot_id: str) -> Snapshot:
    marker = outputs.read(f"{snapshot_folder(snapshot_id)}/{MARKER}")
    if marker is None:
        raise DamagedSnapshotError(snapshot_id, f"has no {MARKER}")
    try:
        fields = json.loads(marker)
        if fields["format"] > FORMAT:
            raise PlayGraphError(
                f"Snapshot {snapshot_id} has format {fields['format']}, and this version reads up "
                f"to {FORMAT}. Upgrade PlayGraph, or choose another output."
            )
        if fields["format"] == 1:
            fields["tables"] = {
                name.removesuffix(".parquet"): {
                    "parts": [{"path": f"{snapshot_folder(snapshot_id)}/{name}", "sha256": sha256}]
                }
                for name, sha256 in fields["sha256"].items()
            }
        snapshot = Snapshot.model_validate(fields)
        if snapshot.id == snapshot_id == layout.snapshot_id(snapshot.at, snapshot_id[-12:]) and (
            snapshot.format == 1 or snapshot_id.endswith(digest_of(snapshot.tables)[:12])
        ):
            return snapshot
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise DamagedSnapshotError(snapshot_id, f"has a damaged {MARKER}")


def digest_of(tables: dict[str, TableParts]) -> str:
    """Named by its content, a snapshot is never overwritten by a different one."""
    listed = {name: table.model_dump() for name, table in tables.items()}
    return hashlib.sha256(json.dumps(listed, sort_keys=True).encode()).hexdigest()


def complete_ids(outputs: Store) -> Iterator[str]:
    by_snapshot = layout.files_by_snapshot(outputs)
    return (id for id, paths in by_snapshot.items() if layout.is_complete(paths))


def newest_complete(outputs: Store, now: datetime) -> str | None:
    """One taken for a future moment is a forecast, and does not count."""
    past = [id for id in complete_ids(outputs) if layout.moment_of(id) <= now]
    latest = [id for id in past if layout.moment_of(id) == layout.moment_of(max(past))]
    if len(latest) > 1:  # Their ids do not tell which was taken last.
        latest.sort(key=lambda id: _serial(outputs, id))
    return latest[-1] if latest else None


def _serial(outputs: Store, snapshot_id: str) -> int:
    try:
        return describe(outputs, snapshot_id).progress.serial
    except DamagedSnapshotError:
        return -1
