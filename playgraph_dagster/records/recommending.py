"""From counts of shared players to a game's nearest games, and from those to a player's next."""

import heapq
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

# NPMI puts the most popular games last, so a short list would never recommend them.
NEAREST_GAMES = 50

_Document = dict[str, Any]


class Overlap(NamedTuple):
    """Another game, seen from the one whose neighbours are sought."""

    app_id: str
    app_name: str | None
    players: int
    shared_players: int


@dataclass(frozen=True)
class Recommendation:
    app_id: str
    app_name: str | None
    score: float
    because_of: str
    """The played game that cast the largest vote."""


def nearest(players: int, population: int, overlaps: Iterable[Overlap]) -> list[_Document]:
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


def recommend(games: Iterable[_Document], played: Collection[str]) -> list[Recommendation]:
    """Rank the played games' neighbours by the sum of their votes.

    A vote is the share of a played game's players who also play the neighbour. NPMI chooses the
    neighbours but does not rank them here: it rewards rarity, and few people go on to a rare game.
    """
    votes: dict[tuple[str, str | None], list[tuple[float, str]]] = {}
    for game in games:
        if game["app_id"] in played:
            for other in game["nearest"]:
                if other["app_id"] not in played:
                    vote = (other["shared_players"] / game["players"], game["app_id"])
                    votes.setdefault((other["app_id"], other["app_name"]), []).append(vote)
    rows = (
        Recommendation(*game, round(math.fsum(share for share, _ in cast), 6), max(cast)[1])
        for game, cast in votes.items()
    )
    return sorted(rows, key=lambda row: (-row.score, row.app_id))


def _npmi(shared: int, these: int, those: int, population: int) -> float:
    if shared >= population:
        return 1.0  # The limit of 0/0: the two are never apart.
    # Rounded, so that neither the bytes nor the order hang on a platform's last bit.
    pmi = math.log(shared * population / (these * those))
    return round(pmi / math.log(population / shared), 6)
