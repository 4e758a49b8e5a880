"""What a batch of events makes of one PLAYS edge. No database is involved."""

from collections.abc import Sequence
from typing import NamedTuple

from playgraph_dagster.clock import iso_of_ms
from playgraph_dagster.graph.client import DataError
from playgraph_dagster.ingestion.capped import CAP, in_order, split_at_cap
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.ingestion.two_phase import REPAIR_THEN_RESEND
from playgraph_dagster.play import offers
from playgraph_dagster.play.events import INSTALL_ID, PlayEvent
from playgraph_dagster.play.offers import Offers

MilestoneEntry = tuple[int, str, int]
"""Epoch milliseconds, transaction id, points."""

Dates = tuple[int | None, int | None, Offers, int | None]
"""The first entry ever, the install, the expiries and the completion."""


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
    offered_at_ms: list[int] | None = None
    offered_until_ms: list[int] | None = None

    @property
    def dates(self) -> Dates:
        if self.expires_ms is None and self.offered_at_ms is self.offered_until_ms is None:
            return self.first_ms, self.install_ms, (), self.completed_ms
        try:
            given = offers.stored(self.offered_at_ms, self.offered_until_ms, self.expires_ms)
        except (TypeError, ValueError):
            raise _damaged(self) from None
        return self.first_ms, self.install_ms, given, self.completed_ms

    def to_store(self, dates: Dates, before: Dates) -> Dates | None:
        """None if it has them. An `expires_at` that was lost beside its lists comes back too."""
        has_them = dates == before and offers.latest_expiry(dates[2]) == self.expires_ms
        return None if has_them else dates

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
    restated: Sequence[MilestoneEntry] = ()
    """Milestones that stay in the archive, with another time or other points."""
    unarchived: Sequence[str] = ()
    """Those that go from the archive back into the arrays."""


def gives_way_since(edge: StoredPlays, events: Sequence[PlayEvent]) -> int | None:
    """If copies move entries to before the others in the arrays, the earliest of their new times.

    Milestones that were archived with a later time than that then take their places.
    """
    entries = entries_of(edge, ())
    early = [event for event in events if entries and event.at_ms <= entries[0][0]]
    held = {id: at_ms for at_ms, id, _ in entries if id != INSTALL_ID} if early else {}
    return min((e.at_ms for e in early if e.at_ms < held.get(e.transaction_id, 0)), default=None)


def merge(
    edge: StoredPlays,
    archived: Sequence[MilestoneEntry],
    events: Sequence[PlayEvent],
    outcomes: Outcomes,
) -> EdgeChange:
    """Fold the events into the edge, counting each in `outcomes`.

    `archived` holds those of the events' milestones that are in the archive, and all of it since
    `gives_way_since`. Of two copies the earlier stands or, at one time, that with fewer points.
    Completions and reversals are for `merge_annotated`.
    """
    in_arrays = [entry for entry in entries_of(edge, archived) if entry[1] != INSTALL_ID]
    standing = {entry[1]: entry for entry in (*in_arrays, *archived)}
    added: list[MilestoneEntry] = []
    first, install, given, completed = before = edge.dates
    total_points, has_copy_won = edge.total_points, False

    for event in events:
        given_before = given
        if event.expires_at_ms is not None:
            given = offers.joined(given, [(event.at_ms, event.expires_at_ms)])
        if event.offers:
            given = offers.joined(given, event.offers)

        if event.is_install:
            is_new = given != given_before or install is None or event.at_ms < install
            install = _earlier(install, event.at_ms)
        else:
            entry = (event.at_ms, event.transaction_id, event.points)
            stored = standing.setdefault(event.transaction_id, entry)
            is_new = stored is entry
            if is_new:
                added.append(entry)
                total_points += event.points
            elif stored != entry:
                outcomes.note_conflict(_describe_conflict(event, stored))
                if entry < stored:
                    standing[event.transaction_id], has_copy_won = entry, True
                    total_points += event.points - stored[2]

        if is_new:
            outcomes.written += 1
        else:
            outcomes.known += 1
        if is_new or has_copy_won:
            first = _earlier(first, event.at_ms)

    dates = edge.to_store((first, install, given, completed), before)
    times = edge.times + len(added)
    if has_copy_won:
        change = EdgeChange(None, [], times, total_points, dates)
        room = len(in_arrays + added)
        return _rearranged(change, list(standing.values()), archived, room, install)
    if added or install != edge.install_ms:
        overflow, kept = split_at_cap(_with_install(in_arrays + added, install))
        return EdgeChange(kept, overflow, times, total_points, dates)
    return EdgeChange(None, [], times, total_points, dates)


def _with_install(entries: list[MilestoneEntry], install_ms: int | None) -> list[MilestoneEntry]:
    """It is an entry only while the arrays have room."""
    if install_ms is None or len(entries) >= CAP:
        return entries
    return [*entries, (install_ms, INSTALL_ID, 0)]


def _rearranged(
    change: EdgeChange,
    entries: list[MilestoneEntry],
    archived: Sequence[MilestoneEntry],
    room: int,
    install_ms: int | None,
) -> EdgeChange:
    """Arrays that have lost entries keep their length, which is how the loss shows."""
    ordered, was_archived = in_order(entries), {entry[1]: entry for entry in archived}
    border = max(0, len(ordered) - min(room, CAP))
    older, kept = ordered[:border], ordered[border:]
    return change._replace(
        entries=in_order(_with_install(kept, install_ms)),
        overflow=[entry for entry in older if entry[1] not in was_archived],
        restated=[entry for entry in older if was_archived.get(entry[1], entry) != entry],
        unarchived=[id for _, id, _ in kept if id in was_archived],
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
        raise _damaged(edge)
    return list(zip(at_ms, ids, points, strict=True))


def _damaged(edge: StoredPlays) -> DataError:
    return DataError(
        f"The edge of user {edge.user_id!r} and game {edge.app_id!r} is damaged. "
        f"{REPAIR_THEN_RESEND}"
    )


def _earlier(known_ms: int | None, other_ms: int) -> int:
    return other_ms if known_ms is None or other_ms < known_ms else known_ms


def _describe_conflict(event: PlayEvent, stored: MilestoneEntry) -> str:
    rule = "the one with fewer points" if event.at_ms == stored[0] else "the earlier"
    return (
        f"{event.origin}: transaction {event.transaction_id!r} of user {event.user_id!r} in "
        f"{event.app_id!r} says {event.points} points at {iso_of_ms(event.at_ms)}, "
        f"and another copy {stored[2]} points at {iso_of_ms(stored[0])}; {rule} stands"
    )
