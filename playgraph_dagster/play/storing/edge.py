"""What a batch of events makes of one PLAYS edge. No database is involved."""

from collections.abc import Sequence
from typing import NamedTuple

from playgraph_dagster.clock import iso_of_ms
from playgraph_dagster.graph.client import DataError
from playgraph_dagster.ingestion.capped import CAP, in_order, split_at_cap
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.ingestion.two_phase import REPAIR_THEN_RESEND
from playgraph_dagster.play.events import INSTALL_ID, PlayEvent

MilestoneEntry = tuple[int, str, int]
"""Epoch milliseconds, transaction id, points."""

Dates = tuple[int | None, int | None, int | None, int | None]
"""The first entry ever, the install, the expiry and the completion."""


class StoredPlays(NamedTuple):
    """One item of `play/lock_edges`. A new edge has empty arrays and no dates."""

    app_id: str
    user_id: str
    id: str
    is_stale: bool
    at_ms: list[int]
    transaction_ids: list[str]
    points_earned: list[int]
    times: int
    total_points: int
    first_ms: int | None
    install_ms: int | None
    expires_ms: int | None
    completed_ms: int | None
    last_ms: int | None = None
    gap: list[int] | None = None

    @property
    def dates(self) -> Dates:
        return self.first_ms, self.install_ms, self.expires_ms, self.completed_ms

    @property
    def is_new(self) -> bool:
        return not (self.at_ms or any(self.dates))

    @property
    def milestones_in_arrays(self) -> int:
        ids = self.transaction_ids
        return len(self.at_ms) - (isinstance(ids, list) and INSTALL_ID in ids)

    @property
    def may_have_archive(self) -> bool:
        """Arrays that have lost an entry are short even though there is one."""
        return len(self.at_ms) >= CAP or self.times != self.milestones_in_arrays


class EdgeChange(NamedTuple):
    """`entries` and `dates` are None where they stay as they are."""

    entries: list[MilestoneEntry] | None
    overflow: list[MilestoneEntry]
    times: int
    total_points: int
    dates: Dates | None


def merge(
    edge: StoredPlays,
    archived: Sequence[MilestoneEntry],
    events: Sequence[PlayEvent],
    outcomes: Outcomes,
) -> EdgeChange:
    """Fold the events into the edge, counting each in `outcomes`.

    `archived` holds those of the events' milestones that are in the archive.
    """
    in_arrays = [entry for entry in entries_of(edge, archived) if entry[1] != INSTALL_ID]
    known = {entry[1]: entry for entry in (*in_arrays, *archived)}
    added: list[MilestoneEntry] = []
    first, install, expires, completed = edge.dates
    total_points = edge.total_points

    for event in events:
        expiry = event.expires_at_ms
        extends = expiry is not None and (expires is None or expiry > expires)
        if extends:
            expires = expiry
        if event.completed:
            completed = _earlier(completed, event.at_ms)

        if event.is_install:
            is_new = extends or install is None or event.at_ms < install
            install = _earlier(install, event.at_ms)
        else:
            entry = (event.at_ms, event.transaction_id, event.points)
            stored = known.setdefault(event.transaction_id, entry)
            is_new = stored is entry
            if is_new:
                added.append(entry)
                total_points += event.points
            elif stored != entry:
                outcomes.note_conflict(_describe_conflict(event, stored))

        if is_new:
            outcomes.written += 1
            first = _earlier(first, event.at_ms)
        else:
            outcomes.known += 1

    entries: list[MilestoneEntry] | None = None
    overflow: list[MilestoneEntry] = []
    if added or install != edge.install_ms:
        overflow, entries = split_at_cap(in_arrays + added)
        if install is not None and len(entries) < CAP:
            entries = in_order([*entries, (install, INSTALL_ID, 0)])
    dates = (first, install, expires, completed)
    return EdgeChange(
        entries,
        overflow,
        edge.times + len(added),
        total_points,
        dates if dates != edge.dates else None,
    )


def entries_of(edge: StoredPlays, archived: Sequence[MilestoneEntry]) -> list[MilestoneEntry]:
    """Writing over a damaged edge would destroy what is left to repair it from."""
    at_ms, ids, points = edge.at_ms, edge.transaction_ids, edge.points_earned
    if not (
        type(edge.times) is type(edge.total_points) is int
        and isinstance(ids, list)
        and isinstance(points, list)
        and len(at_ms) == len(ids) == len(points)
        # A stored list has one type throughout.
        and (not at_ms or (type(at_ms[0]), type(ids[0]), type(points[0])) == (int, str, int))
        and all(type(entry[0]) is type(entry[2]) is int for entry in archived)
    ):
        raise DataError(
            f"The edge of user {edge.user_id!r} and game {edge.app_id!r} is damaged. "
            f"{REPAIR_THEN_RESEND}"
        )
    return list(zip(at_ms, ids, points, strict=True))


def _earlier(known_ms: int | None, other_ms: int) -> int:
    return other_ms if known_ms is None or other_ms < known_ms else known_ms


def _describe_conflict(event: PlayEvent, stored: MilestoneEntry) -> str:
    return (
        f"{event.origin}: transaction {event.transaction_id!r} of user {event.user_id!r} in "
        f"{event.app_id!r} says {event.points} points at {iso_of_ms(event.at_ms)}; "
        f"the stored {stored[2]} points at {iso_of_ms(stored[0])} stand"
    )
