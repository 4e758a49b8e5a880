"""Keeps the counters of an edge with lost milestones right when those are loaded again."""

from collections.abc import Mapping

from playgraph_dagster.checks.gap import Gap
from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.play.events import INSTALL_ID
from playgraph_dagster.play.storing.annotations import Annotations
from playgraph_dagster.play.storing.edge import EdgeChange, MilestoneEntry, StoredPlays

Changes = list[tuple[StoredPlays, EdgeChange]]


def settle(
    transaction: Transaction, changes: Changes, notes: Mapping[tuple[str, str], Annotations]
) -> Changes:
    """The changes, without counting a reloaded milestone twice. Call it before storing them."""
    pairs = [(e.app_id, e.user_id) for e, change in changes if _may_touch_a_gap(e, change)]
    if not pairs:
        return changes
    rows = transaction.run("play/archive_totals", pairs=pairs)
    archives = {(row["app_id"], row["user_id"]): (row["times"], row["points"]) for row in rows}
    settled, gaps = [], {}
    for edge, change in changes:
        if (pair := (edge.app_id, edge.user_id)) in archives:
            recounted, gap = _settle(edge, change, archives[pair], notes.get(pair))
            settled.append((edge, recounted))
            if gap or edge.gap:
                gaps[edge.id] = gap
        else:
            settled.append((edge, change))
    store(transaction, gaps)
    return settled


def store(transaction: Transaction, by_edge_id: Mapping[str, Gap | None]) -> None:
    if by_edge_id:
        gaps = [(id, gap and list(gap)) for id, gap in by_edge_id.items()]
        transaction.run("play/set_gaps", gaps=gaps)


def _may_touch_a_gap(edge: StoredPlays, change: EdgeChange) -> bool:
    """Whether the archive must be counted, which is slow when it is long."""
    if change.times == edge.times:
        return False
    if edge.gap:
        return True
    if edge.milestones_in_arrays < CAP:
        return edge.times > edge.milestones_in_arrays
    return any((edge.first_ms or 0) <= e[0] <= edge.at_ms[0] for e in _added(edge, change))


def _added(edge: StoredPlays, change: EdgeChange) -> list[MilestoneEntry]:
    known = {*edge.transaction_ids, *change.unarchived, INSTALL_ID}
    return [entry for entry in (*change.overflow, *(change.entries or ())) if entry[1] not in known]


def _settle(
    edge: StoredPlays, change: EdgeChange, archive: tuple[int, int], notes: Annotations | None
) -> tuple[EdgeChange, Gap | None]:
    times = max(0, edge.times - edge.milestones_in_arrays - archive[0])
    points = max(0, edge.total_points - sum(edge.points_earned) - archive[1])
    if not (times or (points and edge.gap)):
        return change, None
    last_ms = max([edge.last_ms or 0, *edge.at_ms])
    gap = Gap(edge.first_ms or 0, last_ms, times, points).or_as_noted(edge.gap)
    counted = ((entry[0], _as_counted(entry, notes)) for entry in _added(edge, change))
    back = [earned for at_ms, earned in counted if gap.fits(at_ms, earned)]
    change = change._replace(
        times=change.times - min(times, len(back)),
        total_points=change.total_points - min(points, sum(back)),
    )
    return change, gap if len(back) < times or sum(back) < points else None


def _as_counted(entry: MilestoneEntry, notes: Annotations | None) -> int:
    """A reversal that came while its milestone was lost has not yet left the total."""
    _, id, points = entry
    if not notes or (id in notes.stored and notes.stored[id].points is not None):
        return points
    return (id in notes.current and notes.current[id].points) or points
