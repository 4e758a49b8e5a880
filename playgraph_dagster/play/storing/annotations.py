"""What reversals and completions make of one PLAYS edge.

The edge holds their result: 0 points for a reversed milestone, and the earliest completion that
stands. Its `PlayAnnotation` nodes hold the causes, so that any one of them can be taken back.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.play.events import INSTALL_ID, WHOLE_GAME, Annotation, Correction, PlayEvent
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
    restated: list[MilestoneEntry] = field(default_factory=list)
    """Archived milestones whose points have changed."""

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

    def original(self, entry: MilestoneEntry) -> MilestoneEntry:
        note = self.stored.get(entry[1], _BLANK)
        return entry if note.points is None else (entry[0], entry[1], note.points)

    def corrected(self, entry: MilestoneEntry) -> MilestoneEntry:
        """`entry` has its original points, which this keeps."""
        at_ms, id, points = entry
        note = self.current.get(id, _BLANK)
        if note.reversed_ms is not None or note.made_ms is not None:
            self.add(id, Annotation(points=points))
        return (at_ms, id, 0) if note.is_reversed else entry


def merge_annotated(
    edge: StoredPlays,
    archived: Sequence[MilestoneEntry],
    events: Sequence[PlayEvent],
    notes: Annotations,
    outcomes: Outcomes,
) -> EdgeChange:
    """Like `merge`, which it runs on the original points before it applies the corrections."""
    activity = []
    for event in events:
        if not isinstance(event, Correction):
            activity.append(event)
            if event.completed:
                notes.add(event.transaction_id, Annotation(event.at_ms))
        elif notes.add(event.transaction_id, event.annotation):
            outcomes.written += 1
        else:
            outcomes.known += 1

    in_arrays = entries_of(edge, archived)
    originals, from_archive = ([*map(notes.original, some)] for some in (in_arrays, archived))
    uncorrected = edge._replace(points_earned=[points for _, _, points in originals])
    change = merge(uncorrected, from_archive, activity, outcomes)

    entries = [*map(notes.corrected, change.entries or originals)]
    overflow = [*map(notes.corrected, change.overflow)]
    still_archived = [*map(notes.corrected, from_archive)]
    notes.restated = sorted(set(still_archived) - set(archived))
    gained = _points([*entries, *overflow, *still_archived]) - _points([*in_arrays, *archived])
    dates = (*(change.dates or edge.dates)[:3], notes.completed_ms if entries else None)
    return EdgeChange(
        entries if entries != in_arrays or notes.restated or overflow else None,
        overflow,
        change.times,
        edge.total_points + gained,
        dates if dates != edge.dates else None,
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
            notes.add(transaction_id, Annotation(*values))
            notes.stored[transaction_id] = notes.current[transaction_id]
            notes.node_ids[transaction_id] = node_id
    return found, Erasing(*erasing)


def store(transaction: Transaction, by_pair: dict[tuple[str, str], Annotations]) -> None:
    """The caller holds the users' locks."""
    changed = [
        (notes.node_ids.get(id), user_id, app_id, id, *note)
        for (app_id, user_id), notes in by_pair.items()
        for id, note in notes.current.items()
        if note != notes.stored.get(id)
    ]
    restated = [
        (user_id, app_id, id, points)
        for (app_id, user_id), notes in by_pair.items()
        for _, id, points in notes.restated
    ]
    transaction.note(Changed.ANNOTATIONS, {row[1] for row in changed})
    transaction.note(Changed.WHOLE_PLAYERS, {row[0] for row in restated})
    if changed or restated:
        transaction.run("play/annotations/store", annotations=changed, restated=restated)
