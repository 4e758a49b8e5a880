"""What must hold of one edge. Each function yields what is wrong, and needs no database."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import isclose

from playgraph_dagster.clock import DAY_MS, iso_of_ms
from playgraph_dagster.ingestion.capped import CAP, text_order
from playgraph_dagster.play import offers
from playgraph_dagster.play.annotation import Annotation
from playgraph_dagster.play.checks.edge import CheckedEdge
from playgraph_dagster.play.events import INSTALL_ID
from playgraph_dagster.play.storing.annotations import Annotations

# Twelve sweeps' worth. It also covers the clocks of two writers that disagree.
GRACE_MS = 3_600_000


def type_problems(edge: CheckedEdge) -> Iterator[str]:
    if edge.mistyped:
        yield f"missing or of the wrong type: {', '.join(edge.mistyped)}"
    if edge.archived_mistyped:
        yield f"archived milestones without a valid time and points: {edge.archived_mistyped}"


def lines_up(edge: CheckedEdge) -> bool:
    return len(edge.at_ms) == len(edge.transaction_ids) == len(edge.points_earned) > 0


def array_problems(edge: CheckedEdge) -> Iterator[str]:
    at_ms, ids = edge.at_ms, edge.transaction_ids
    if not lines_up(edge):
        yield (
            f"the arrays hold {len(at_ms)} timestamps, {len(ids)} transaction_ids "
            f"and {len(edge.points_earned)} points_earned"
        )
        return
    if len(ids) > CAP:
        yield f"the arrays hold {len(ids)} entries"
    if len(set(ids)) < len(ids):
        yield f"the id {Counter(ids).most_common(1)[0][0]!r} is repeated"
    for (ms, id_), (next_ms, next_id) in pairwise(zip(at_ms, ids, strict=True)):
        if ms > next_ms or (ms == next_ms and text_order(id_) > text_order(next_id)):
            yield f"{id_!r} is out of order, before {next_id!r}"
            break
    if edge.archived_and_in_arrays:
        yield f"ids in both the arrays and the archive: {edge.archived_and_in_arrays}"
    if edge.newest_archived_ms is not None and edge.newest_archived_ms > min(at_ms):
        yield "the archive holds a milestone newer than one in the arrays"
    yield from _install_problems(edge)


def _install_problems(edge: CheckedEdge) -> Iterator[str]:
    ids = edge.transaction_ids
    has_install = INSTALL_ID in ids
    if edge.archived and (has_install or len(ids) < CAP):
        yield "milestones are archived although the arrays have room"
    if has_install:
        position = ids.index(INSTALL_ID)
        if (edge.at_ms[position], edge.points_earned[position]) != (edge.install_ms, 0):
            yield "the install's entry is not install_date with 0 points"
    elif edge.install_ms is not None and len(ids) < CAP:
        yield "the install is missing from the arrays"


def counter_problems(edge: CheckedEdge, archive_limit: int, now_ms: int) -> Iterator[str]:
    times = len(edge.transaction_ids) - edge.transaction_ids.count(INSTALL_ID) + edge.archived
    points = sum(edge.points_earned) + edge.archived_points
    starts = (*edge.at_ms, edge.install_ms, edge.oldest_archived_ms)
    first_ms = min(ms for ms in starts if ms is not None)
    # An archive that was read only in part still gives lower bounds.
    is_whole = edge.archived < archive_limit
    for name, stored, held in (
        ("times", edge.times, times),
        ("total_points", edge.total_points, points),
    ):
        if stored < held or (is_whole and stored > held):
            bound = "" if is_whole else "at least "
            yield f"{name} is {stored}, but arrays and archive hold {bound}{held}"
    if edge.first_ms is None or edge.first_ms > first_ms or (is_whole and edge.first_ms < first_ms):
        yield f"first is {_time(edge.first_ms)}, but the earliest entry is {_time(first_ms)}"
    if edge.valid_ms != edge.first_ms:
        yield f"valid_at is {_time(edge.valid_ms)}, but first is {_time(edge.first_ms)}"
    if edge.stale_since_ms is None:
        yield from _aggregate_problems(edge, now_ms)


def _aggregate_problems(edge: CheckedEdge, now_ms: int) -> Iterator[str]:
    last_ms, gaps = max(edge.at_ms), len(edge.at_ms) - 1
    if edge.last_ms != last_ms:
        yield f"last is {_time(edge.last_ms)}, but the latest entry is {_time(last_ms)}"
    interval = (last_ms - min(edge.at_ms)) / DAY_MS / gaps if gaps else 0.0
    if edge.avg_interval_days is None or not isclose(edge.avg_interval_days, interval):
        yield f"avg_interval_days is {edge.avg_interval_days}, but the arrays give {interval}"
    # A score only falls with time, and may have been computed at any moment up to now.
    idle_days = max(0, now_ms + GRACE_MS - last_ms) / DAY_MS
    least, most = (1 / (1 + idle_days / (interval + 1)), 1) if gaps else (0, 0)
    if edge.play_engagement is None or not least - 1e-9 <= edge.play_engagement <= most:
        yield f"play_engagement is {edge.play_engagement}, not from {least:.3g} to {most}"


def status_problems(edge: CheckedEdge, now_ms: int) -> Iterator[str]:
    given = edge.offers
    if (latest_ms := offers.latest_expiry(given)) != edge.expires_ms:
        yield f"expires_at is {_time(edge.expires_ms)}, but an event gave {_time(latest_ms)}"
    if given != offers.joined(given, ()):
        yield "the expiries in _offered_until_ms do not rise with their times"
    if edge.stale_since_ms is not None:
        return  # Phase 2 is still to come.
    expires_ms = edge.expires_ms
    if edge.completed_ms is not None:
        allowed = ["completed"]
    elif expires_ms is not None and expires_ms <= now_ms + GRACE_MS:
        # Whether the sweep is late is another check's question.
        allowed = ["active", "expired"]
    else:
        allowed = ["active"]
    if edge.status not in allowed:
        yield (
            f"status is {edge.status!r} with expires_at {_time(expires_ms)} "
            f"and completed_at {_time(edge.completed_ms)}"
        )
        return
    is_active = edge.status == "active"
    if edge.is_active != is_active:
        yield f"is_active is {edge.is_active} with status {edge.status!r}"
    ends = [ms for ms in (edge.completed_ms, expires_ms) if ms is not None]
    invalid_ms = None if is_active else min(ends)
    if edge.invalid_ms != invalid_ms:
        yield f"invalid_at is {_time(edge.invalid_ms)}, and should be {_time(invalid_ms)}"


def unreversed(edge: CheckedEdge, notes: Annotations) -> Iterator[str]:
    for id, points in zip(edge.transaction_ids, edge.points_earned, strict=True):
        note = notes.stored.get(id, Annotation())
        left = note.left_of(points if note.points is None else note.points)
        if (note.takebacks or note.is_reversed) and points != left:
            yield f"{id!r} has {points} points, but its reversal leaves {left}"


def miscompleted(edge: CheckedEdge, notes: Annotations) -> Iterator[str]:
    stored, standing = edge.completed_ms, notes.completed_ms
    # An earlier time than any annotation has was stored by format 1.
    is_older = not notes.explains(stored) and (standing is None or (stored or 0) < standing)
    if stored != standing and not is_older:
        yield f"completed_at is {_time(stored)}, but its annotations give {_time(standing)}"


def delays(edge: CheckedEdge, now_ms: int) -> Iterator[str]:
    overdue_ms = now_ms - GRACE_MS
    if edge.stale_since_ms is not None:
        if edge.stale_since_ms < overdue_ms:
            yield f"stale since {_time(edge.stale_since_ms)}"
    elif edge.status == "active" and edge.expires_ms is not None and edge.expires_ms < overdue_ms:
        yield f"still active after {_time(edge.expires_ms)}"


def _time(epoch_ms: int | None) -> str:
    return "absent" if epoch_ms is None else iso_of_ms(epoch_ms)
