"""A game's nearest games, and a user's next ones. What the user has played comes from the graph."""

import heapq
import json
import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.reading import Answer, ReadOptions, fetch
from playgraph_dagster.records.layout import COOCCURRENCE, open_records
from playgraph_dagster.snapshots import shelf
from playgraph_dagster.storage.store import Store

# NPMI puts the most popular games last, so a short list would never recommend them.
NEAREST_GAMES = 50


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


def recommend(games: Iterable[Row], played: Collection[str]) -> list[Recommendation]:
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


def next_games(
    graph: Graph, user_id: str, location: str | None, min_support: int, options: ReadOptions
) -> Answer[Recommendation]:
    """By the records at `location` or, without any, by what they would hold now."""
    if location is None:
        related = related_in_graph(graph, user_id, min_support, options)
    else:
        outputs = open_records(location)
        shelf.require_own(graph, outputs, *shelf.read(outputs).readable)
        related = related_in_records(outputs)
    played = {edge["app_id"] for edge in fetch(graph, "records/edges", options, user_ids=[user_id])}
    if not played:
        return Answer([], unknown=f"No user with the id {user_id!r} has played a game.")
    rows = recommend(related, played)
    return Answer(rows[: options.limit], len(rows) > options.limit)


def related_in_records(outputs: Store) -> list[Row]:
    where = f"{COOCCURRENCE} in {outputs.location}"
    content = outputs.read(COOCCURRENCE)
    if content is None:
        raise PlayGraphError(f"There is no {where}. Run `playgraph records build` first.")
    try:
        return list(json.loads(content)["games"])
    except (ValueError, LookupError, TypeError):
        raise PlayGraphError(f"{where} is damaged. Run `playgraph records build` again.") from None


def related_in_graph(
    graph: Graph, user_id: str, min_support: int, options: ReadOptions
) -> list[Row]:
    """What a build would now write for this user's games."""
    rows = fetch(graph, "records/overlaps", options, user_id=user_id, min_support=min_support)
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
