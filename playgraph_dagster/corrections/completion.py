"""Marks a game completed where no event says so, or takes that back."""

import shlex
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from playgraph_dagster.clock import from_ms, iso, iso_of_ms, to_ms
from playgraph_dagster.corrections import by_hand
from playgraph_dagster.corrections.journal import HandLine, Journal
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph, Transaction
from playgraph_dagster.ingestion.times import FIRST_YEAR
from playgraph_dagster.play import writer
from playgraph_dagster.play.annotation import Annotation
from playgraph_dagster.play.checks.edge import read_edges
from playgraph_dagster.play.checks.invariants import lines_up
from playgraph_dagster.play.events import WHOLE_GAME
from playgraph_dagster.play.storing import annotations
from playgraph_dagster.play.storing.annotations import Annotations


@dataclass(frozen=True)
class Completion:
    user_id: str
    app_id: str
    completed_at: datetime | None
    """The earlier of the completion by event and the one by hand."""
    changed: bool

    def remark(self, wanted: datetime | None) -> str:
        """Why the result is not what was asked for, if so."""
        if self.completed_at is None:
            return "" if self.changed else "Nothing was changed: it was not completed."
        if wanted and to_ms(self.completed_at) == to_ms(wanted):
            return "" if self.changed else "Nothing was changed: it was completed at that time."
        return (
            f"An event completed it at {iso(self.completed_at)}, and that stands. To take that "
            "back, reverse its milestone."
        )


def complete(
    graph: Graph, journal: Journal, user_id: str, game: str, at: datetime | None, now: datetime
) -> Completion:
    """It replaces any completion by hand, and without `at` removes that.

    `game` is an id, or a name that only one of the user's games has.
    """
    if at and to_ms(at) > to_ms(now):
        raise PlayGraphError(f"{iso(at)} is in the future. A time without a zone is taken as UTC.")
    if at and at.year < FIRST_YEAR:
        raise PlayGraphError(f"{iso(at)} is before {FIRST_YEAR}. Write a time as {iso(now)}.")
    schema.ensure(graph)
    app_id = graph.read_with(partial(_find_game, user_id=user_id, game=game))
    read = partial(_read, pair=(app_id, user_id))
    first_ms, before, notes = graph.read_with(read)
    if at and to_ms(at) < first_ms:
        raise PlayGraphError(
            f"{iso(at)} is before user {user_id!r} first played {game!r}, at "
            f"{iso_of_ms(first_ms)}, so nothing was changed. Check the year."
        )
    stored = notes.current.get(WHOLE_GAME, Annotation())
    # One that format 1 stored is in no journal.
    is_new = stored.by_hand_ms != (to_ms(at) if at else None) or (at and not stored.made_ms)
    if is_new or journal.is_ahead(graph, "complete"):
        made_at = by_hand.moment_after(stored, now)
        line = HandLine(
            user_id=user_id, app_id=app_id, transaction_id=WHOLE_GAME, made_at=made_at, at=at
        )
        by_hand.make(graph, journal, "complete", [line], now)
    _, after, _ = graph.read_with(read)
    return Completion(user_id, app_id, None if after is None else from_ms(after), after != before)


def _read(transaction: Transaction, pair: writer.Pair) -> tuple[int, int | None, Annotations]:
    """The edge's first entry, its completion and its annotations."""
    app_id, user_id = pair
    if not (edges := read_edges(transaction, [pair], archive_limit=0).get(pair)):
        raise _unknown_pair(user_id, app_id)
    edge, notes = edges[0], annotations.read(transaction, [pair])[0].get(pair, Annotations())
    if edge.mistyped or not lines_up(edge) or edge.first_ms is None:
        raise PlayGraphError(
            f"The edge of user {user_id!r} and game {app_id!r} is damaged, so nothing was "
            "changed. Run `playgraph repair`."
        )
    entries = list(zip(edge.at_ms, edge.transaction_ids, edge.points_earned, strict=True))
    annotations.explain(transaction, pair, entries, edge.completed_ms, notes)
    return edge.first_ms, edge.completed_ms, notes


def _find_game(transaction: Transaction, user_id: str, game: str) -> str:
    played = transaction.run("play/lifecycle/find_played", user_id=user_id, game=game)
    app_ids: list[str] = [edge["app_id"] for edge in played]
    if not app_ids:
        raise _unknown_pair(user_id, game)
    if game not in app_ids and len(app_ids) > 1:
        listed = ", ".join(map(repr, app_ids))
        raise PlayGraphError(f"User {user_id!r} plays {game!r} as {listed}. Name one by its id.")
    return game if game in app_ids else app_ids[0]


def _unknown_pair(user_id: str, game: str) -> PlayGraphError:
    return PlayGraphError(
        f"User {user_id!r} has not played {game!r}, so nothing was changed. "
        f"`playgraph query play-graph --user={shlex.quote(user_id)}` lists their games."
    )
