"""All snapshots of one output, and which of them is the backup.

A snapshot *stands* until a build has shown that its own holds as much, or a person has accepted the
loss. An empty file in its folder then marks it as outranked, which no damage to its marker undoes.
"""

from dataclasses import dataclass, field
from datetime import datetime

from playgraph_dagster.graph import identity
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.snapshots import layout, marker
from playgraph_dagster.snapshots.marker import DamagedSnapshotError, Snapshot
from playgraph_dagster.storage.store import Store

SETTING = "--out or PLAYGRAPH_RECORDS_OUT"


@dataclass
class Shelf:
    readable: list[Snapshot] = field(default_factory=list)
    """In the order taken, whatever moment each was for."""
    damaged: dict[str, DamagedSnapshotError] = field(default_factory=dict)
    """Those whose marker cannot be read, by id."""
    unfinished: list[str] = field(default_factory=list)
    outranked: dict[str, datetime | None] = field(default_factory=dict)
    """By id. One that holds what a person gave up has the time until which it is kept."""

    @property
    def ids(self) -> set[str]:
        return {*(snapshot.id for snapshot in self.readable), *self.damaged}

    @property
    def standing(self) -> list[Snapshot]:
        return [snapshot for snapshot in self.readable if snapshot.id not in self.outranked]

    @property
    def doubt(self) -> str | None:
        """Why we cannot tell what the backup holds, if so."""
        causes = [damage.cause for id, damage in self.damaged.items() if id not in self.outranked]
        if self.outranked and not (causes or self.standing):
            return f"The snapshot after {max(self.outranked)} is missing."
        return " ".join(causes) or None


def read(outputs: Store, published: str | None = None) -> Shelf:
    """The snapshot that was `published` must be there, even if nothing is left of it."""
    shelf, files = Shelf(), layout.files_by_snapshot(outputs)
    if published:
        files.setdefault(published, [])
    for id, paths in files.items():
        if marks := layout.outranked_marks(paths):
            shelf.outranked[id] = max(filter(None, marks.values()), default=None)
        if not (marks or id == published or layout.is_complete(paths)):
            shelf.unfinished.append(id)
            continue
        try:
            shelf.readable.append(marker.describe(outputs, id))
        except DamagedSnapshotError as damage:
            shelf.damaged[id] = damage
    shelf.readable.sort(key=lambda snapshot: (snapshot.progress.serial, snapshot.id))
    return shelf


def require_own(graph: Graph, outputs: Store, *snapshots: Snapshot) -> None:
    """Refuse the snapshots of another graph. Those of older releases name none."""
    for owner in {
        s.progress.graph.id: s.progress.graph for s in snapshots if s.progress.graph
    }.values():
        identity.require(graph, owner, f"The output {outputs.location}", SETTING)
