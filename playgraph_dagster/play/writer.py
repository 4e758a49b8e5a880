"""Writes Play events, from any source, in two phases. Call `schema.ensure` once beforehand."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import partial
from operator import attrgetter

from more_itertools import duplicates_everseen, map_reduce

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import DataError, Graph, Row, Transaction
from playgraph_dagster.ingestion import two_phase, writer_slots
from playgraph_dagster.ingestion.bulk import BulkWriter
from playgraph_dagster.ingestion.splitting import BATCH_SIZE, Culprit
from playgraph_dagster.ingestion.two_phase import Appended
from playgraph_dagster.play import offers
from playgraph_dagster.play.events import Correction, PlayEvent
from playgraph_dagster.play.storing import annotations, game, gaps
from playgraph_dagster.play.storing.annotations import Annotations, Erasing, merge_annotated
from playgraph_dagster.play.storing.edge import (
    EdgeChange,
    MilestoneEntry,
    StoredPlays,
    entries_of,
    gives_way_since,
    merge,
)

Pair = tuple[str, str]
"""A game's id and a user's."""


def write(
    graph: Graph, events: Sequence[PlayEvent], now: datetime, size: int = BATCH_SIZE
) -> Appended:
    """Both phases in one transaction per batch, which halves the commits."""
    game.date_popular(graph, events)
    return two_phase.append(graph, events, partial(_write_in, now=now), size)


def in_bulk(graph: Graph) -> BulkWriter[PlayEvent]:
    def write_whole(events: Sequence[PlayEvent]) -> Appended:
        return write(graph, events, utc_now(), len(events))

    return BulkWriter(PlayEvent, attrgetter("app_id"), write_whole, edges_at_once=BATCH_SIZE)


def _write_in(transaction: Transaction, events: Sequence[PlayEvent], now: datetime) -> Appended:
    appended = append_in(transaction, events, now, marks_stale=False)
    recompute_in(transaction, appended.stale_ids, now)
    return appended


def append(graph: Graph, events: Sequence[PlayEvent], now: datetime) -> Appended:
    """Phase 1: add the events that the graph has not seen."""
    game.date_popular(graph, events)
    return two_phase.append(graph, events, partial(append_in, now=now))


def recompute(graph: Graph, edge_ids: Sequence[str], now: datetime) -> list[Culprit[str]]:
    """Phase 2: derive the edges' aggregates and status. Returns the edges too damaged for it."""

    def phase_2(transaction: Transaction, batch: Sequence[str]) -> None:
        lock_ends_of(transaction, batch)
        recompute_in(transaction, batch, now)

    return two_phase.recompute(graph, edge_ids, phase_2)


def lock_ends_of(transaction: Transaction, edge_ids: Sequence[str]) -> None:
    """Call this before locking edges to change them, or it may deadlock with a writer."""
    transaction.run("play/lock_games_of", edge_ids=edge_ids)


def lock_pairs(transaction: Transaction, pairs: Collection[Pair]) -> list[str]:
    """Lock games, users and edges as a writer does, and return the edges' ids.

    The user's lock also covers an edge that does not exist yet. A missing game is created, so roll
    back or delete that game again.
    """
    game.open_games(transaction, {app_id: () for app_id, _ in pairs})
    edge_ids: list[str] = transaction.value("play/lock_pairs", pairs=sorted(pairs))
    return edge_ids


def recompute_in(transaction: Transaction, edge_ids: Sequence[str], now: datetime) -> None:
    transaction.run("play/recompute", edge_ids=edge_ids, now=now)


def append_in(
    transaction: Transaction, events: Sequence[PlayEvent], now: datetime, marks_stale: bool = True
) -> Appended:
    """Lock, read, merge, store. The locks hold until the transaction ends.

    The mark is of no use where phase 2 follows in the same transaction.
    """
    writer_slots.take(transaction)
    by_pair = _by_pair(events)
    edges: list[StoredPlays] = []
    games: dict[str, Row] = {}
    # A second round is for a popular game that a reset has removed just now.
    while pairs := by_pair.keys() - {(edge.app_id, edge.user_id) for edge in edges}:
        games |= game.lock_games(transaction, game.by_game(events))
        edges += _lock_edges(transaction, sorted(pairs), now)

    appended = Appended()
    notes, erasing = annotations.read(transaction, by_pair)
    if erased := _erased(transaction, edges, erasing):
        by_pair = _by_pair(events := appended.ignore_erased(events, erased))
    _refuse_doubled(edges, erased)
    game.describe(transaction, games, game.by_game(events) if games else {})
    for event in events:
        if event.completed or isinstance(event, Correction):
            notes.setdefault((event.app_id, event.user_id), Annotations())
    archived = _find_archived(transaction, edges, by_pair)

    changes, empty = [], [edge.id for edge in edges if edge.user_id in erased and edge.is_new]
    for edge in (edge for edge in edges if edge.user_id not in erased):
        pair = (edge.app_id, edge.user_id)
        arguments = (edge, archived.get(pair, ()), by_pair[pair])
        if pair in notes or edge.completed_ms is not None:  # Format 1 annotated no completion.
            notes.setdefault(pair, Annotations())
            entries = entries_of(edge, ())
            annotations.explain(transaction, pair, entries, edge.completed_ms, notes[pair])
            change = merge_annotated(*arguments, notes[pair], appended.outcomes)
        else:
            change = merge(*arguments, appended.outcomes)
        changes.append((edge, change))
        if edge.is_stale or change.entries or change.dates:
            appended.stale_ids.append(edge.id)
        elif edge.is_new:
            empty.append(edge.id)
    store(transaction, gaps.settle(transaction, changes, notes), now if marks_stale else None)
    annotations.store(transaction, notes)
    if empty:
        transaction.run("play/drop_empty", edge_ids=empty, now=now)
    return appended


def _by_pair(events: Sequence[PlayEvent]) -> dict[Pair, list[PlayEvent]]:
    return map_reduce(events, attrgetter("app_id", "user_id"))


def _refuse_doubled(edges: list[StoredPlays], erased: set[str]) -> None:
    """An event would be added to both edges of its pair, and so count twice."""
    pairs = ((edge.app_id, edge.user_id) for edge in edges if edge.user_id not in erased)
    if doubled := next(duplicates_everseen(pairs), None):
        raise DataError(
            f"User {doubled[1]!r} has more than one PLAYS edge to game {doubled[0]!r}. "
            f"{two_phase.REPAIR_THEN_RESEND}"
        )


def _erased(transaction: Transaction, edges: list[StoredPlays], erasing: Erasing) -> set[str]:
    """An erasure takes its users' locks, so it has either committed by now, or waits for us.

    Once it has finished, such a user has no edge but those that we have just made.
    """
    suspects = [edge.user_id for edge in edges if edge.is_new or erasing.is_under_way]
    return erasures.find(transaction, suspects) if suspects and erasing.has_any else set()


def _lock_edges(transaction: Transaction, pairs: list[Pair], now: datetime) -> list[StoredPlays]:
    players: defaultdict[str, list[str]] = defaultdict(list)
    for app_id, user_id in pairs:
        players[app_id].append(user_id)
    games = [{"app_id": app_id, "user_ids": user_ids} for app_id, user_ids in players.items()]
    return list(map(StoredPlays._make, transaction.value("play/lock_edges", games=games, now=now)))


def _find_archived(
    transaction: Transaction, edges: list[StoredPlays], by_pair: dict[Pair, list[PlayEvent]]
) -> dict[Pair, list[MilestoneEntry]]:
    pairs = [
        {
            "app_id": edge.app_id,
            "user_id": edge.user_id,
            "transaction_ids": [event.transaction_id for event in events],
            "since_ms": gives_way_since(edge, events),
        }
        for edge in edges
        if edge.may_have_archive and (events := by_pair.get((edge.app_id, edge.user_id)))
    ]
    rows = transaction.run("play/find_archived", pairs=pairs) if pairs else []
    return {(row["app_id"], row["user_id"]): list(map(tuple, row["entries"])) for row in rows}


def store(
    transaction: Transaction,
    changes: list[tuple[StoredPlays, EdgeChange]],
    stale_since: datetime | None,
) -> None:
    arrays: list[Row] = []
    dates: list[list[object]] = []
    overflows: list[Row] = []
    for edge, change in changes:
        if change.entries:
            at_ms, transaction_ids, points_earned = map(list, zip(*change.entries, strict=True))
            arrays.append(
                {
                    "id": edge.id,
                    "at_ms": at_ms,
                    "transaction_ids": transaction_ids,
                    "points_earned": points_earned,
                    "times": change.times,
                    "total_points": change.total_points,
                }
            )
        if change.dates:
            first, install, given, completed = change.dates
            expires = offers.latest_expiry(given)
            dates.append([edge.id, [first, install, expires, completed], *offers.as_lists(given)])
        if change.overflow:
            overflows.append(
                {
                    "app_id": edge.app_id,
                    "user_id": edge.user_id,
                    "entries": list(map(list, change.overflow)),
                }
            )
    transaction.note(
        Changed.PLAYS, ((e.user_id, e.app_id) for e, new in changes if new.entries or new.dates)
    )
    transaction.note(
        Changed.ARCHIVED_MILESTONES,
        (
            (edge.user_id, edge.app_id, transaction_id, at_ms, points)
            for edge, change in changes
            for at_ms, transaction_id, points in change.overflow
        ),
    )
    _rearrange_archives(transaction, changes)
    if arrays:
        transaction.run("play/append", edges=arrays, now=stale_since)
    if dates:
        transaction.run("play/set_dates", edges=dates, now=stale_since)
    if overflows:
        transaction.run("play/archive", pairs=overflows)


def _rearrange_archives(
    transaction: Transaction, changes: list[tuple[StoredPlays, EdgeChange]]
) -> None:
    pairs = [
        (edge.user_id, edge.app_id, change.restated, change.unarchived)
        for edge, change in changes
        if change.restated or change.unarchived
    ]
    if pairs:
        transaction.note(Changed.WHOLE_PLAYERS, {pair[0] for pair in pairs})
        transaction.run("play/rearrange_archive", pairs=pairs)
