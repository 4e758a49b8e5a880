"""A game's nearest games, and a user's next ones."""

import heapq
import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from playgraph_dagster.graph.client import Row

LIVE_DAYS = 30
"""A game is live if somebody played it within this many days."""
MIN_SUPPORT = 3
MOST_GAMES = 200
"""A user with more games than this counts as sharing none."""
# NPMI puts the most popular games last, so a short list would never recommend them.
NEAREST_GAMES = 50


class Overlap(NamedTuple):
    """Another game, seen from the one whose neighbours are sought."""

    app_id: str
    app_name: str | None
    players: int
    shared_players: int


class LiveGame(NamedTuple):
    app_id: str
    app_name: str | None
    recent_players: int
    last_played_ms: int


@dataclass(frozen=True)
class Recommendation:
    app_id: str
    app_name: str | None
    score: float
    because_of: str | None
    """The played game that cast the largest vote. None for a game that is only much played."""
    recent_players: int


def nearest(players: int, population: int, overlaps: Iterable[Overlap]) -> list[Row]:
    scored = (
        (_npmi(other.shared_players, players, other.players, population), other)
        for other in overlaps
    )
    best = heapq.nsmallest(
        NEAREST_GAMES, scored, key=lambda pair: (-pair[0], -pair[1].shared_players, pair[1].app_id)
    )
    return [
        {
            "app_id": other.app_id,
            "app_name": other.app_name,
            "npmi": npmi,
            "shared_players": other.shared_players,
        }
        for npmi, other in best
    ]


def rank(
    related: Iterable[Row], live: Iterable[LiveGame], played: Collection[str]
) -> Iterator[Recommendation]:
    """The live games not yet played: by the sum of their votes, and the rest by recent players.

    A vote is the share of a played game's players who also play the neighbour. NPMI chooses the
    neighbours but does not rank them here: it rewards rarity, and few people go on to a rare game.
    """
    votes: dict[str, list[tuple[float, str]]] = {}
    for game in related:
        if game["app_id"] in played:
            for other in game["nearest"]:
                vote = (other["shared_players"] / game["players"], game["app_id"])
                votes.setdefault(other["app_id"], []).append(vote)
    scores = {id: round(math.fsum(share for share, _ in cast), 6) for id, cast in votes.items()}
    for app_id, app_name, recent_players, _ in sorted(
        (game for game in live if game.app_id not in played),
        key=lambda game: (-scores.get(game.app_id, 0), -game.recent_players, game.app_id),
    ):
        because_of = max(votes[app_id])[1] if app_id in votes else None
        yield Recommendation(app_id, app_name, scores.get(app_id, 0.0), because_of, recent_players)


def _npmi(shared: int, these: int, those: int, population: int) -> float:
    if shared >= population:
        return 1.0  # The limit of 0/0: the two are never apart.
    # Rounded, so that neither the bytes nor the order hang on a platform's last bit.
    pmi = math.log(shared * population / (these * those))
    return round(pmi / math.log(population / shared), 6)
