"""Checks a set of edges while others write to them."""

import random
from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple, TypeVar

from more_itertools import chunked

from playgraph_dagster.checks.check import Inspection
from playgraph_dagster.clock import to_ms
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import WRITE_TIMEOUT_SECONDS, Graph, Transaction
from playgraph_dagster.play.checks import invariants
from playgraph_dagster.play.checks.edge import CheckedEdge, read_edges
from playgraph_dagster.play.checks.rules import (
    ARRAY_CAPS,
    COUNTERS,
    NO_DUPLICATES,
    STATUS,
    UP_TO_DATE,
    WELL_FORMED,
    offender,
)
from playgraph_dagster.play.storing import annotations
from playgraph_dagster.play.storing.annotations import Annotations
from playgraph_dagster.play.writer import Pair, lock_pairs

Item = TypeVar("Item")

_LOCKED_AT_ONCE = 100
_ByPair = dict[Pair, tuple[list[CheckedEdge], Annotations | None]]


class Inspected(NamedTuple):
    sound: list[CheckedEdge]
    damaged: list[Pair]


def sample(items: Sequence[Item], size: int) -> list[Item]:
    """The same items give the same sample, so that a failure can be seen again."""
    return list(items) if len(items) <= size else random.Random(0).sample(items, size)


def inspect(
    graph: Graph, pairs: Sequence[Pair], now: datetime, archive_limit: int, inspection: Inspection
) -> Inspected:
    """Blame the pairs that have problems. A pair without an edge is passed over.

    Neo4j's reads are not isolated: one can see half of a commit. So a pair is blamed only
    after a second read under the lock that writers take. Sound edges are never locked.
    """
    now_ms = to_ms(now)
    sound: list[CheckedEdge] = []
    suspects: list[Pair] = []
    damaged: list[Pair] = []
    if not pairs:
        return Inspected(sound, damaged)
    unlocked = graph.read_with(
        lambda transaction: _read(transaction, pairs, archive_limit), WRITE_TIMEOUT_SECONDS
    )
    for pair, (edges, notes) in unlocked.items():
        if _problems(edges, notes, now_ms, archive_limit):
            suspects.append(pair)
        else:
            sound += edges
    for some in chunked(sorted(suspects), _LOCKED_AT_ONCE):
        for pair, (edges, notes) in _read_locked(graph, some, archive_limit).items():
            problems = _problems(edges, notes, now_ms, archive_limit)
            damaged += [pair] if problems else []
            for check, problem in problems.items():
                inspection.blame(check, offender(*pair, problem))
    return Inspected(sound, damaged)


def _read(transaction: Transaction, pairs: Sequence[Pair], archive_limit: int) -> _ByPair:
    found = read_edges(transaction, pairs, archive_limit)
    notes, _ = annotations.read(transaction, found)
    return {pair: (edges, notes.get(pair)) for pair, edges in found.items()}


def _read_locked(graph: Graph, pairs: list[Pair], archive_limit: int) -> _ByPair:
    def lock_then_read(transaction: Transaction) -> _ByPair:
        lock_pairs(transaction, pairs)
        # An erasure takes an archive apart over several transactions.
        erased = erasures.find(transaction, (user_id for _, user_id in pairs))
        return _read(transaction, [pair for pair in pairs if pair[1] not in erased], archive_limit)

    return graph.rehearse(lock_then_read)


def _problems(
    edges: list[CheckedEdge], notes: Annotations | None, now_ms: int, archive_limit: int
) -> dict[str, str]:
    """What is wrong with one pair, by check."""
    if len(edges) > 1:
        return {NO_DUPLICATES: f"{len(edges)} PLAYS edges join this user and game"}
    edge = edges[0]
    problems = {WELL_FORMED: invariants.type_problems(edge)}
    if not edge.mistyped:
        problems[ARRAY_CAPS] = invariants.array_problems(edge)
        problems[STATUS] = invariants.status_problems(edge, now_ms)
        problems[UP_TO_DATE] = invariants.delays(edge, now_ms)
        if invariants.lines_up(edge) and not edge.archived_mistyped:
            problems[COUNTERS] = invariants.counter_problems(edge, archive_limit, now_ms)
            if notes:
                problems[COUNTERS] = chain(problems[COUNTERS], invariants.unreversed(edge, notes))
                problems[STATUS] = chain(problems[STATUS], invariants.miscompleted(edge, notes))
    return {check: text for check, found in problems.items() if (text := "; ".join(found))}
