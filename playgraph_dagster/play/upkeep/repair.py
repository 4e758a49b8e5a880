"""Rebuilds a damaged edge from the events that it and its archive hold. No event is removed.

A counter that says more than those events may be the only sign of a lost one, so it stays.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from more_itertools import chunked

from playgraph_dagster.checks.gap import Gap
from playgraph_dagster.checks.repairs import Repairs
from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.graph import losses, schema
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph, Row, Transaction
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.play import offers, pages, writer
from playgraph_dagster.play.checks.edge import EARLIEST, LATEST, WHOLE_ARCHIVE
from playgraph_dagster.play.checks.edges import inspect
from playgraph_dagster.play.checks.rules import CHECKS, LOAD_AGAIN
from playgraph_dagster.play.checks.whole_graph import blame_orphans, blame_strays
from playgraph_dagster.play.events import INSTALL_ID, PlayEvent
from playgraph_dagster.play.storing import annotations, gaps
from playgraph_dagster.play.storing.annotations import Annotations, merge_annotated
from playgraph_dagster.play.storing.edge import EdgeChange, StoredPlays, merge
from playgraph_dagster.play.writer import Pair, lock_pairs

BY_HAND = (
    "These cannot be derived, because the events themselves are damaged. For each, either set the "
    'damaged property right by hand, as "What repair cannot derive" in docs/checks.md shows, and '
    "repair again. Or, if you still have all events of that user and game, remove that one edge "
    "with the reset command's --user and --game, and load them again. Then run "
    "`playgraph dlq redrive`, for the events that the damage turned away."
)

# A rebuild reads a whole archive while it holds the lock.
_REBUILT_AT_ONCE = 20


def repair(
    graph: Graph,
    user_ids: Sequence[str] | None = None,
    dry_run: bool = False,
    clock: Callable[[], datetime] = utc_now,
    accept_loss: bool = False,
) -> Repairs:
    """Safe beside the writers. A dry run only finds."""
    repairs = Repairs(CHECKS.values(), BY_HAND, LOAD_AGAIN)

    def rebuild(damaged: list[Pair]) -> None:
        if dry_run:
            return
        for some in chunked(damaged, _REBUILT_AT_ONCE):
            work = partial(_rebuild, pairs=some, now=clock(), accept_loss=accept_loss)
            repairs.users_with_losses |= graph.write_with(work)
        inspect(graph, damaged, clock(), WHOLE_ARCHIVE, repairs.left)

    if not dry_run:
        schema.ensure(graph)
    for edges in _edges(graph, user_ids):
        pairs = sorted({edge.pair for edge in edges})
        sound, damaged = inspect(graph, pairs, clock(), WHOLE_ARCHIVE, repairs.found)
        rebuild(damaged)
        if not dry_run:  # A wrong score can pass for an old one.
            writer.recompute(graph, [edge.id for edge in sound], clock())
    for some in chunked(user_ids, BATCH_SIZE) if user_ids else pages.archived_users(graph):
        if orphans := blame_orphans(graph, some, repairs.found):
            rebuild(orphans)
            if not dry_run:
                blame_orphans(graph, some, repairs.left)
    for inspection in () if user_ids else (repairs.found, repairs.left):
        blame_strays(graph, inspection)
    return repairs


def _edges(graph: Graph, user_ids: Sequence[str] | None) -> Iterator[list[pages.EdgeKey]]:
    return (
        chunked(pages.edges_of(graph, user_ids), BATCH_SIZE) if user_ids else pages.all_edges(graph)
    )


class _Loss(NamedTuple):
    """How much more the counters say than the events, and what is known of the missing ones."""

    times: int
    points: int
    gap: Gap


def _rebuild(
    transaction: Transaction, pairs: list[Pair], now: datetime, accept_loss: bool
) -> set[str]:
    """Returns the users whose loss it has left to be seen."""
    lock_pairs(transaction, pairs)
    transaction.note(Changed.WHOLE_PLAYERS, {user_id for _, user_id in pairs})
    notes, _ = annotations.read(transaction, pairs)
    lost: list[losses.Holding] = []
    for row in transaction.run("play/repair/read", pairs=pairs, earliest=EARLIEST, latest=LATEST):
        if (events := _events(row)) is None:
            continue
        loss = _loss(row, events, now)
        if events:
            of_pair = notes.get((row["app_id"], row["user_id"]))
            if not _store_afresh(
                transaction, row, events, of_pair, None if accept_loss else loss, now
            ):
                continue
        elif accept_loss or not loss:
            transaction.run("play/drop_empty", edge_ids=[e[0] for e in row["edges"]], now=now)
        if loss:
            lost.append((row["user_id"], row["app_id"]))
    # The lock made any game that a reset had just removed.
    transaction.run("play/reset/delete_games", app_ids=sorted({app_id for app_id, _ in pairs}))
    if accept_loss:
        losses.accept(transaction, lost)
        return set()
    return {user_id for user_id, _ in lost}


def _events(row: Row) -> list[PlayEvent] | None:
    """None where they cannot be told for certain."""
    entries: list[Any] = list(row["archived"])
    for _, is_typed, *held in row["edges"]:
        if not is_typed or len({len(array) for array in held[:3]}) > 1:
            return None
        at_ms, ids, points, (install_ms, *_), _ = held
        entries += zip(at_ms, ids, points, strict=True)
        if install_ms is not None and INSTALL_ID not in ids:
            entries.append((install_ms, INSTALL_ID, 0))
    if any(None in entry for entry in entries):
        return None
    return [PlayEvent(row["user_id"], row["app_id"], *entry) for entry in entries]


def _loss(row: Row, events: list[PlayEvent], now: datetime) -> _Loss | None:
    """The greatest, if the pair has several edges."""
    archived = {id: points for _, id, points in row["archived"]}
    moments = [event.at_ms for event in events]
    if archived and not row["edges"]:
        return _Loss(CAP, 0, Gap(min(moments), to_ms(now), CAP))
    found = []
    for *_, ids, earned, _, (counted, total, first_ms, last_ms, noted) in row["edges"]:
        in_arrays = {id: n for id, n in zip(ids, earned, strict=True) if id != INSTALL_ID}
        held = archived | in_arrays
        # Nothing is archived before the arrays are full.
        least = len(held) + (max(0, CAP - len(in_arrays)) if held.keys() - in_arrays else 0)
        times = max(counted or 0, least) - len(held)
        points = max(0, (total or 0) - sum(held.values()))
        known = [ms for ms in (*moments, first_ms, last_ms) if ms is not None] or [0, to_ms(now)]
        if times or points or (moments and min(known) < min(moments)):
            gap = Gap(min(known), max(known), times, points).or_as_noted(noted)
            found.append(_Loss(times, points, gap))
    return max(found, default=None)


def _store_afresh(
    transaction: Transaction,
    row: Row,
    events: list[PlayEvent],
    notes: Annotations | None,
    loss: _Loss | None,
    now: datetime,
) -> bool:
    """The writer's own rules make the edge, as if these events arrived for the first time."""
    pair, dates = (row["app_id"], row["user_id"]), [edge[-2] for edge in row["edges"]]
    held = (offers.stored(at_ms, until_ms, ms) for _, ms, _, at_ms, until_ms in dates)
    given = offers.joined((), chain(*held))
    completed = min((ms for _, _, ms, *_ in dates if ms is not None), default=None)
    expires, lists = offers.latest_expiry(given), offers.as_lists(given)
    blank = StoredPlays(
        *pair, "", False, [], [], [], 0, 0, None, None, expires, completed, None, None, *lists
    )
    if loss:
        blank = blank._replace(
            times=loss.times, total_points=loss.points, first_ms=loss.gap.first_ms
        )
    outcomes = Outcomes()
    if notes:
        change = _merge_annotated(blank, events, notes, outcomes)
    else:
        change = merge(blank, (), events, outcomes)
    if outcomes.conflicts:  # One id with two values: choosing would remove an event.
        return False
    archived = {entry[1]: tuple(entry) for entry in row["archived"]}
    edge_id = transaction.value(
        "play/repair/clear",
        app_id=pair[0],
        user_id=pair[1],
        surplus=[edge[0] for edge in row["edges"][1:]],
        now=now,
    )
    change = change._replace(
        overflow=[entry for entry in change.overflow if entry[1] not in archived],
        dates=change.dates or blank.dates,
        restated=[entry for entry in change.overflow if archived.get(entry[1], entry) != entry],
        unarchived=sorted(archived.keys() - {entry[1] for entry in change.overflow}),
    )
    writer.store(transaction, [(blank._replace(id=edge_id), change)], now)
    gaps.store(transaction, {edge_id: loss.gap if loss and loss.gap.events else None})
    annotations.store(transaction, {pair: notes} if notes else {})
    writer.recompute_in(transaction, [edge_id], now)
    return True


def _merge_annotated(
    blank: StoredPlays, events: list[PlayEvent], notes: Annotations, outcomes: Outcomes
) -> EdgeChange:
    entries = [notes.original((e.at_ms, e.transaction_id, e.points)) for e in events]
    stored, standing = blank.completed_ms, notes.completed_ms
    if stored is not None and not notes.explains(stored) and stored < (standing or math.inf):
        notes.attribute(stored, entries)
    originals = [PlayEvent(blank.user_id, blank.app_id, *entry) for entry in entries]
    return merge_annotated(blank, (), originals, notes, outcomes)
