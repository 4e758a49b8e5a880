"""What reversals and completions make of one PLAYS edge.

The edge holds their result: the points that reversals leave, and the earliest completion that
stands. Its `PlayAnnotation` nodes hold the causes, so that any one of them can be taken back.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.play.annotation import Annotation
from playgraph_dagster.play.events import INSTALL_ID, WHOLE_GAME, Correction, PlayEvent
from playgraph_dagster.play.storing.edge import (
    EdgeChange,
    MilestoneEntry,
    StoredPlays,
    entries_of,
    merge,
)

_BLANK = Annotation()
# A completion that format 1 stored counts as older than every correction.
_BEFORE_ANY_MS = 0


@dataclass
class Annotations:
    """One user's in one game, by transaction id."""

    stored: dict[str, Annotation] = field(default_factory=dict)
    node_ids: dict[str, str] = field(default_factory=dict)
    current: dict[str, Annotation] = field(default_factory=dict)

    def add(self, transaction_id: str, annotation: Annotation) -> bool:
        """Returns whether it changed anything."""
        before = self.current.get(transaction_id, _BLANK)
        self.current[transaction_id] = after = before.joined(annotation)
        return after != before

    @property
    def completed_ms(self) -> int | None:
        times = (
            note.by_hand_ms if id == WHOLE_GAME else None if note.is_reversed else note.completed_ms
            for id, note in self.current.items()
        )
        return min((at_ms for at_ms in times if at_ms is not None), default=None)

    def explains(self, completed_ms: int | None) -> bool:
        """Format 1 kept only the time of a completion, and not what caused it."""
        return completed_ms is None or any(
            completed_ms == (note.by_hand_ms if id == WHOLE_GAME else note.completed_ms)
            for id, note in self.current.items()
        )

    def attribute(self, completed_ms: int, entries: Iterable[MilestoneEntry]) -> None:
        """Credit a completion to the milestones of its moment or, if none, to a person."""
        ids = [id for at_ms, id, _ in entries if at_ms == completed_ms and id != INSTALL_ID]
        for id in ids:
            self.add(id, Annotation(completed_ms))
        if not ids:
            self.add(WHOLE_GAME, Annotation(made_ms=_BEFORE_ANY_MS, by_hand_ms=completed_ms))

    def complete(self, transaction_id: str, at_ms: int) -> None:
        """An event of that very time also explains what `attribute` could credit to nobody."""
        self.add(transaction_id, Annotation(at_ms))
        if self.current.get(WHOLE_GAME) == Annotation(made_ms=_BEFORE_ANY_MS, by_hand_ms=at_ms):
            self.current[WHOLE_GAME] = Annotation(made_ms=_BEFORE_ANY_MS)

    def original(self, entry: MilestoneEntry) -> MilestoneEntry:
        note = self.stored.get(entry[1], _BLANK)
        return entry if note.points is None else (entry[0], entry[1], note.points)

    def corrected(self, entry: MilestoneEntry) -> MilestoneEntry:
        """`entry` has its original points, which this keeps."""
        at_ms, id, points = entry
        note = self.current.get(id, _BLANK)
        if note.takebacks or note.made_ms is not None:
            self.current[id] = note = note._replace(points=points)
        return at_ms, id, note.left_of(points)


def merge_annotated(
    edge: StoredPlays,
    archived: Sequence[MilestoneEntry],
    events: Sequence[PlayEvent],
    notes: Annotations,
    outcomes: Outcomes,
) -> EdgeChange:
    """Like `merge`, which it runs on the original points before it applies the corrections."""
    activity, completing = [], set()
    for event in events:
        if not isinstance(event, Correction):
            activity.append(event)
            if event.completed:
                notes.complete(event.transaction_id, event.at_ms)
                completing.add(event.transaction_id)
            continue
        if notes.add(event.transaction_id, event.annotation):
            outcomes.written += 1
        else:
            outcomes.known += 1
        if event.annotation.completed_ms is not None:
            completing.add(event.transaction_id)

    in_arrays = entries_of(edge, archived)
    originals, from_archive = ([*map(notes.original, some)] for some in (in_arrays, archived))
    uncorrected = edge._replace(points_earned=[points for _, _, points in originals])
    change = merge(uncorrected, from_archive, activity, outcomes)
    settled = {e[1]: e for e in (*from_archive, *change.restated) if e[1] not in change.unarchived}
    parts = (change.entries or originals, change.overflow, settled.values())

    # A completion has its milestone's time. One that an older format dated otherwise is left as it
    # is until its event comes again, so that no other event changes it.
    moved = {id for _, id, _ in {*chain(*parts)} - {*originals, *from_archive}}
    completing |= {id for id in moved if notes.current.get(id, _BLANK).completed_ms is not None}
    for at_ms, id, _ in chain(*parts):
        if id in completing:
            notes.add(id, Annotation(at_ms))

    entries, overflow, still_archived = ([*map(notes.corrected, part)] for part in parts)
    restated = sorted(set(still_archived) - set(archived))
    gained = _points([*entries, *overflow, *still_archived]) - _points([*in_arrays, *archived])
    dates = (*(change.dates or edge.dates)[:3], notes.completed_ms if entries else None)
    return EdgeChange(
        entries if entries != in_arrays or restated or overflow else None,
        overflow,
        change.times,
        edge.total_points + gained,
        edge.to_store(dates, edge.dates),
        restated,
        change.unarchived,
    )


def _points(entries: Iterable[MilestoneEntry]) -> int:
    return sum({id: points for _, id, points in entries}.values())


def explain(
    transaction: Transaction,
    pair: tuple[str, str],
    in_arrays: Sequence[MilestoneEntry],
    completed_ms: int | None,
    notes: Annotations,
) -> None:
    """Give a completion of format 1 its annotation, before anything can take its place."""
    if completed_ms is None or notes.explains(completed_ms):
        return
    archived = len(in_arrays) >= CAP and transaction.value(
        "play/annotations/archived_at", app_id=pair[0], user_id=pair[1], at_ms=completed_ms
    )
    notes.attribute(completed_ms, [*in_arrays, *(archived or ())])


class Erasing(NamedTuple):
    """The state of erasures. `read` fetches it too, which saves the writer a query."""

    has_any: bool
    is_under_way: bool


def read(
    transaction: Transaction, pairs: Iterable[tuple[str, str]]
) -> tuple[dict[tuple[str, str], Annotations], Erasing]:
    """The annotations of the pairs that have any."""
    wanted = set(pairs)
    user_ids = list({user_id for _, user_id in wanted})
    rows, erasing = transaction.value("play/annotations/read", user_ids=user_ids)
    found: dict[tuple[str, str], Annotations] = {}
    for node_id, user_id, app_id, transaction_id, *values in rows:
        if (app_id, user_id) in wanted:
            notes = found.setdefault((app_id, user_id), Annotations())
            notes.add(transaction_id, Annotation.of_row(values))
            notes.stored[transaction_id] = notes.current[transaction_id]
            notes.node_ids[transaction_id] = node_id
    return found, Erasing(*erasing)


def store(transaction: Transaction, by_pair: dict[tuple[str, str], Annotations]) -> None:
    """The caller holds the users' locks."""
    changed = [
        (notes.node_ids.get(id), user_id, app_id, id, *note.as_row())
        for (app_id, user_id), notes in by_pair.items()
        for id, note in notes.current.items()
        if note != notes.stored.get(id)
    ]
    transaction.note(Changed.ANNOTATIONS, {row[1] for row in changed})
    if changed:
        transaction.run("play/annotations/store", annotations=changed)
