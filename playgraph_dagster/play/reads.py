"""Questions about Play. Each but `recommend` is a file in `cypher/play/reads/`."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, islice
from typing import Any, Literal

from playgraph_dagster.clock import iso
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.reading import Answer, ReadOptions, ask, ask_about_user, fetch
from playgraph_dagster.play.recommending import counts
from playgraph_dagster.play.recommending.ranking import LIVE_DAYS, MIN_SUPPORT, Recommendation, rank

Status = Literal["active", "completed", "expired"]

_OLD_BUILD = timedelta(days=2)


@dataclass(frozen=True)
class PlayedGame:
    user_id: str
    app_id: str
    app_name: str | None
    platform: str | None
    app_category: str | None
    status: Status
    is_active: bool
    times: int
    total_points: int
    play_engagement: float
    avg_interval_days: float
    first: datetime
    last: datetime
    install_date: datetime | None
    expires_at: datetime | None
    completed_at: datetime | None
    invalid_at: datetime | None


@dataclass(frozen=True)
class ActiveGame:
    user_id: str
    app_id: str
    app_name: str | None
    platform: str | None
    times: int
    total_points: int
    play_engagement: float
    last: datetime
    expires_at: datetime | None
    days_remaining: int | None
    expiry_unknown: bool


@dataclass(frozen=True)
class PastGame:
    user_id: str
    app_id: str
    app_name: str | None
    platform: str | None
    status: Status
    times: int
    total_points: int
    valid_at: datetime
    expires_at: datetime | None


@dataclass(frozen=True)
class Game:
    app_id: str
    app_name: str | None
    platform: str | None
    app_category: str | None
    players: int


@dataclass(frozen=True)
class Player:
    user_id: str
    app_id: str
    app_name: str | None
    total_points: int
    times: int
    last: datetime


@dataclass(frozen=True)
class LedgerLine:
    user_id: str
    app_id: str
    app_name: str | None
    transaction_id: str
    timestamp: datetime
    original_points: int
    points: int
    reversed_at: datetime | None
    reversed_by: Literal["event", "hand"] | None
    reason: str | None
    balance: int
    """The points of this line and of all before it."""
    is_waiting: bool = False
    """A reversal whose milestone has not arrived. It has its own time, and no points."""


def play_graph(graph: Graph, user_id: str, options: ReadOptions) -> Answer[PlayedGame]:
    """The games in which the user was active within the lookback."""
    return ask_about_user(graph, "play/reads/play_graph", PlayedGame, options, user_id)


def active_games(graph: Graph, user_id: str, options: ReadOptions) -> Answer[ActiveGame]:
    """The user's open offers."""
    return ask_about_user(graph, "play/reads/active_games", ActiveGame, options, user_id)


def as_of(graph: Graph, user_id: str, options: ReadOptions) -> Answer[PastGame]:
    """The games that the user had active at `options.now`, with the counters of that moment."""
    return ask_about_user(graph, "play/reads/as_of", PastGame, options, user_id)


def ledger(
    graph: Graph, user_id: str, game: str | None, options: ReadOptions
) -> Answer[LedgerLine]:
    """The user's milestones, and the reversals that wait for one, oldest first.

    Unless it is cut, the last balance is their total.
    """
    known = None if game is None else find_games(graph, game, options)
    # A reversal can wait in a game that nobody has played yet.
    app_ids = None if game is None else known or [game]
    found: Answer[dict[str, Any]] = ask_about_user(
        graph, "play/reads/ledger", dict, options, user_id, app_ids=app_ids
    )
    if game is not None and not (known or found.rows):
        return unknown_game(game)
    balances = accumulate(row["points"] for row in found.rows)
    lines = [LedgerLine(**row, balance=b) for row, b in zip(found.rows, balances, strict=True)]
    waiting = sum(line.is_waiting for line in lines)
    note = f"Reversals that wait for their milestone, and count in no total: {waiting:,}."
    return Answer(lines, found.is_cut, found.unknown, note if waiting else None)


def games(graph: Graph, game: str | None, options: ReadOptions) -> Answer[Game]:
    """All games, or those that an id or a name stands for."""
    app_ids = None if game is None else find_games(graph, game, options)
    if game is not None and not app_ids:
        return unknown_game(game)
    return ask(graph, "play/reads/games", Game, options, app_ids=app_ids)


def top_players(graph: Graph, game: str, options: ReadOptions) -> Answer[Player]:
    """Those who played the game within the lookback, by their points in it."""
    if not (app_ids := find_games(graph, game, options)):
        return unknown_game(game)
    return ask(graph, "play/reads/top_players", Player, options, app_ids=app_ids)


def recommend(
    graph: Graph,
    user_id: str,
    options: ReadOptions,
    *,
    min_support: int = MIN_SUPPORT,
    related: Iterable[Row] | None = None,
) -> Answer[Recommendation]:
    """Live games that the user has not played: those near their own, and then the most played.

    It ranks by what the daily build stored in the graph. Without that it counts, which is slow on a
    large graph, and games are near if they share `min_support` players. `related` takes the place
    of the nearest games: it is the `games` of a `cooccur.json`.
    """
    found = counts.read(graph, user_id, options, min_support, related)
    rows = list(islice(rank(found.related, found.live, found.played), options.limit + 1))
    note = " ".join(_about_recommendations(found, user_id, bool(rows), options.now))
    return Answer(rows[: options.limit], len(rows) > options.limit, note=note or None)


def _about_recommendations(
    found: counts.GameCounts, user_id: str, has_rows: bool, now: datetime
) -> Iterable[str]:
    if not found.played:
        who = (
            "The user {!r} has played no game" if found.is_known_user else "No user has the id {!r}"
        )
        yield who.format(user_id) + (", so these are the most played games." if has_rows else ".")
    if not found.live:
        yield f"No game is live: none was played in the {LIVE_DAYS} days before {iso(now)}."
    elif not has_rows:
        yield "The user has played every live game."
    if found.built_at and now - found.built_at > _OLD_BUILD:
        yield (
            f"Other users' play counts only up to the last daily build, of {iso(found.built_at)}. "
            "Run `playgraph records build`."
        )


def find_games(graph: Graph, game: str, options: ReadOptions) -> list[str]:
    """The ids that `game` stands for: itself, or those of all platforms with that name."""
    return [row["app_id"] for row in fetch(graph, "play/reads/find_games", options, game=game)]


def unknown_game(game: str) -> Answer[Any]:
    return Answer([], unknown=f"No game has the id or name {game!r}.")
