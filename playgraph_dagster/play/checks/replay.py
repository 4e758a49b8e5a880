"""The idempotency check: the real writer gets events again, in a transaction that rolls back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial

from playgraph_dagster.checks.check import Check
from playgraph_dagster.graph.client import DataError, Graph, Row, Transaction
from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.edge import read_edges
from playgraph_dagster.play.checks.edges import sample
from playgraph_dagster.play.checks.rules import CHECKS, IDEMPOTENCY, offender
from playgraph_dagster.play.events import Correction, PlayEvent
from playgraph_dagster.play.storing.game import open_games
from playgraph_dagster.play.writer import Pair, lock_pairs

# A replay holds its users' locks, and so holds up the stream, until it is rolled back.
SAMPLED_EVENTS = 50

EventsByPair = dict[Pair, list[PlayEvent]]


def check_replay(graph: Graph, events: Sequence[PlayEvent], now: datetime) -> Check:
    """Replay a sample of events that have been written. Leave out any that were rejected."""
    return replay_all(graph, sample(events, SAMPLED_EVENTS), now)


def replay_all(graph: Graph, events: Sequence[PlayEvent], now: datetime) -> Check:
    by_pair: EventsByPair = defaultdict(list)
    for event in events:
        by_pair[event.app_id, event.user_id].append(event)
    problems = _problems(graph, by_pair, now) if events else ()
    return CHECKS[IDEMPOTENCY].blaming([offender(*pair, problem) for pair, problem in problems])


def _problems(graph: Graph, by_pair: EventsByPair, now: datetime) -> Iterator[tuple[Pair, str]]:
    try:
        yield from graph.rehearse(partial(replay_in, by_pair=by_pair, now=now))
    except DataError as error:
        for pair, events in by_pair.items():
            if len(by_pair) == 1:
                yield pair, f"the replay failed: {error}"
            else:
                yield from _problems(graph, {pair: events}, now)


def replay_in(
    transaction: Transaction, by_pair: EventsByPair, now: datetime
) -> list[tuple[Pair, str]]:
    # From here on, only the replay can change what is read.
    locked_games = open_games(transaction, {app_id: () for app_id, _ in by_pair})
    lock_pairs(transaction, by_pair)
    stored = read_edges(transaction, sorted(by_pair), archive_limit=0)
    # Another check reports a mistyped edge, which no writer can work on.
    mistyped = {pair for pair, edges in stored.items() if any(edge.mistyped for edge in edges)}
    by_pair = {
        pair: events
        for pair, events in by_pair.items()
        if pair not in mistyped
        # Corrections alone make no edge.
        and (pair in stored or not all(isinstance(event, Correction) for event in events))
    }
    edge_ids = [edge.id for pair in by_pair for edge in stored.get(pair, ())]

    # This settles what reads the clock, and edges between the phases, so nothing is exempt.
    writer.recompute_in(transaction, edge_ids, now)
    before = _read_state(transaction, by_pair, locked_games)
    writer.append_in(transaction, [event for events in by_pair.values() for event in events], now)
    writer.recompute_in(transaction, edge_ids, now)
    after = _read_state(transaction, by_pair, locked_games)
    return [
        (pair, _describe_change(before[pair], after[pair]))
        for pair in by_pair
        if before[pair] != after[pair]
    ]


def _read_state(
    transaction: Transaction, by_pair: EventsByPair, locked_games: list[str]
) -> dict[Pair, Row]:
    pairs = [
        {
            "app_id": app_id,
            "user_id": user_id,
            "transaction_ids": [event.transaction_id for event in events],
        }
        for (app_id, user_id), events in by_pair.items()
    ]
    return {
        (row["app_id"], row["user_id"]): {
            "the number of edges": row["edges"],
            "the archive": row["archived"],
            **{
                name: value
                for name, value in row["properties"]
                if row["app_id"] in locked_games or not name.startswith("Game.")
            },
        }
        for row in transaction.run("play/checks/read_state", pairs=pairs)
    }


def _describe_change(before: Row, after: Row) -> str:
    changes = (
        name if isinstance(old, list) or isinstance(new, list) else f"{name} from {old} to {new}"
        for name in sorted(before.keys() | after.keys())
        if (old := before.get(name)) != (new := after.get(name))
    )
    return f"a replay changes {', '.join(changes)}"
