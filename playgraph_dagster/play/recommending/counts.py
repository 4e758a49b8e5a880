"""The counts behind a recommendation: as a daily build leaves them in Neo4j, or made on the spot.

They are stored as JSON text, which the driver hands over many times faster than lists of maps.
"""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from operator import itemgetter

from playgraph_dagster.clock import DAY_MS, from_ms, to_ms, utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.reading import PRESENT, ReadOptions, fetch
from playgraph_dagster.graph.rules import BOOKKEEPING
from playgraph_dagster.play.recommending.ranking import (
    LIVE_DAYS,
    MOST_GAMES,
    LiveGame,
    Overlap,
    nearest,
)


@dataclass(frozen=True)
class GameCounts:
    is_known_user: bool
    played: set[str]
    related: Iterable[Row]
    """The user's games at least, each with its `players` and `nearest`."""
    live: list[LiveGame]
    built_at: datetime | None
    """None if they were counted just now."""


def store(graph: Graph, cooccurrence: Row) -> None:
    """Keep what a build wrote to `cooccur.json`, unless a later build has been here."""
    at_ms, games = _ms(cooccurrence["at"]), cooccurrence["games"]
    live = [game for game in live_games(games) if game.recent_players]
    schema.ensure(graph, BOOKKEEPING)
    graph.write(
        "play/recommending/store",
        at_ms=at_ms,
        live=json.dumps(live),
        live_ids=[game.app_id for game in live],
        games=[[game["app_id"], json.dumps(_for_voting(game))] for game in games],
    )


def live_games(games: Iterable[Row]) -> list[LiveGame]:
    """From the `games` of `cooccur.json`."""
    return [
        LiveGame(game["app_id"], game["app_name"], game["recent_players"], _ms(game["last_played"]))
        for game in games
    ]


def read(
    graph: Graph,
    user_id: str,
    options: ReadOptions,
    min_support: int,
    related: Iterable[Row] | None,
) -> GameCounts:
    """One look-up if the stored build is no later than the moment and has a game still live."""
    now_ms = to_ms(options.now)
    since_ms = now_ms - LIVE_DAYS * DAY_MS
    until_ms = None if abs(utc_now() - options.now) < PRESENT else now_ms
    (row,) = fetch(graph, "play/recommending/stored", options, user_id=user_id, until_ms=until_ms)
    played, gone = set(row["played"]), set(row["gone"])
    is_built = row["at_ms"] is not None and row["at_ms"] <= now_ms
    stored = map(LiveGame._make, json.loads(row["live"]) if is_built else [])
    if live := [g for g in stored if g.last_played_ms >= since_ms and g.app_id not in gone]:
        related = map(json.loads, row["related"]) if related is None else related
        return GameCounts(row["is_known"], played, related, live, from_ms(row["at_ms"]))
    rows = fetch(graph, "play/recommending/live", options, since_ms=since_ms, until_ms=now_ms)
    if related is None:
        related = count_related(graph, played, options, min_support, until_ms) if played else []
    return GameCounts(row["is_known"], played, related, [LiveGame(**game) for game in rows], None)


def count_related(
    graph: Graph,
    app_ids: Collection[str],
    options: ReadOptions,
    min_support: int,
    until_ms: int | None,
) -> list[Row]:
    """What a build would write for these games."""
    rows = fetch(
        graph,
        "play/recommending/overlaps",
        options,
        app_ids=[*app_ids],
        min_support=min_support,
        most_games=MOST_GAMES,
        until_ms=until_ms,
    )
    return [
        {
            "app_id": app_id,
            "players": players,
            "nearest": nearest(players, population, (Overlap(**row["other"]) for row in group)),
        }
        for (app_id, players, population), group in groupby(
            rows, itemgetter("app_id", "players", "population")
        )
    ]


def _for_voting(game: Row) -> Row:
    near = [{name: each[name] for name in ("app_id", "shared_players")} for each in game["nearest"]]
    return {"app_id": game["app_id"], "players": game["players"], "nearest": near}


def _ms(time: str) -> int:
    return to_ms(datetime.fromisoformat(time))
