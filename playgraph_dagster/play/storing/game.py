"""What a batch of events makes of the Game nodes."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import attrgetter

from more_itertools import map_reduce

from playgraph_dagster.graph.client import DataError, Graph, Row, Transaction
from playgraph_dagster.ingestion.capped import text_order
from playgraph_dagster.play.events import PlayEvent

_DESCRIPTIONS = ("app_name", "platform", "app_category")


def date_popular(graph: Graph, events: Sequence[PlayEvent]) -> None:
    """Record when popular games' values were last repeated, so a batch need not lock them."""
    offered = [
        {"app_id": app_id, **described}
        for app_id, own in sorted(by_game(events).items())
        if (described := newer_descriptions({}, own))
    ]
    if offered:
        with suppress(DataError):  # The batch finds the event that is at fault.
            graph.write_briefly("play/date_games", games=offered)


def by_game(events: Sequence[PlayEvent]) -> dict[str, list[PlayEvent]]:
    return map_reduce(events, attrgetter("app_id"))


def open_games(transaction: Transaction, events: Mapping[str, Sequence[PlayEvent]]) -> list[str]:
    """Create and describe the games. Returns those that it locked."""
    describe(transaction, games := lock_games(transaction, events), events)
    return list(games)


def lock_games(
    transaction: Transaction, events: Mapping[str, Sequence[PlayEvent]]
) -> dict[str, Row]:
    """Create the games, and return those that it locked, as the first of all locks.

    A popular game is locked only to change it. Neo4j locks any other when a change to one of its
    edges commits, and by then that could be a deadlock.
    """
    settled = {
        game["app_id"]
        for game in transaction.value("play/popular_games", app_ids=list(events))
        if not newer_descriptions(game, events[game["app_id"]])
    }
    app_ids = sorted(events.keys() - settled)
    games: list[Row] = [{}] if app_ids else []
    while not all(games):  # A game is empty if a reset deleted it while we waited for its lock.
        games = [row["game"] for row in transaction.run("play/lock_games", app_ids=app_ids)]
    return {game["app_id"]: game for game in games}


def describe(
    transaction: Transaction, locked: Mapping[str, Row], events: Mapping[str, Sequence[PlayEvent]]
) -> None:
    changed = [
        {"app_id": app_id, "changes": changes}
        for app_id, game in locked.items()
        if (changes := newer_descriptions(game, events.get(app_id, ())))
    ]
    if changed:
        transaction.run("play/describe_games", games=changed)


def newer_descriptions(game: Row, events: Sequence[PlayEvent]) -> Row:
    """The properties to set. Each comes from the newest event that has it; ties go to the greater.

    The game keeps that event's time beside each, so an old event cannot bring an old name back.
    """
    changes: Row = {}
    for name in _DESCRIPTIONS:
        at_ms = game.get(f"_{name}_at_ms")
        stored = newest = (-1 if at_ms is None else at_ms, game.get(name, ""))
        for event in events:
            value = getattr(event, name)
            if value is None or event.at_ms < newest[0]:
                continue
            if event.at_ms > newest[0] or text_order(value) > text_order(newest[1]):
                newest = (event.at_ms, value)
        if newest != stored:
            changes[f"_{name}_at_ms"], changes[name] = newest
    return changes
