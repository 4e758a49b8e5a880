"""How often `recommend` names the game that a Junethack player took up last."""

import argparse
import csv
import gzip
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

from playgraph_dagster.graph.client import Row
from playgraph_dagster.play.recommending.counts import live_games
from playgraph_dagster.play.recommending.ranking import rank
from playgraph_dagster.records.analytics import cooccurrence
from playgraph_dagster.records.history import History
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots.database import open_database
from playgraph_dagster.snapshots.tables import EDGES, GAMES, MILESTONES

TOP = 5
JUNETHACK = Path("../shared/data/junethack_2020_2024.csv.gz")


def games_in_order_of_first_play(path: Path) -> dict[str, list[str]]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        results = sorted((r["time_utc"], r["game"], r["user"]) for r in csv.DictReader(file))
    games: defaultdict[str, list[str]] = defaultdict(list)
    for _, game, user in results:
        if game not in games[user]:
            games[user].append(game)
    return games


def related_games(played: dict[str, list[str]], min_support: int) -> list[Row]:
    edges = [(user, game, 0, 0, 0, *[None] * 5) for user in played for game in played[user]]
    games = [(game, *[None] * 6) for game in {edge[1] for edge in edges}]
    with open_database(512) as database:
        for table, rows in ((EDGES, edges), (MILESTONES, []), (GAMES, games)):
            database.create(table.name, table.schema, rows)
        related: list[Row] = cooccurrence(History(database, 0), min_support)["games"]
    assert sum(game["players"] for game in related) == len(edges)
    return related


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=JUNETHACK)
    default_support = RecordsSettings.model_fields["records_min_support"].default
    parser.add_argument("--min-support", type=int, default=default_support)
    options = parser.parse_args()
    if not options.data.is_file():
        parser.error(f"There is no {options.data}. Name the Junethack file with --data.")

    games = games_in_order_of_first_play(options.data)
    held_out = {user: own[-1] for user, own in games.items() if len(own) > 1}
    known = {user: own[:-1] if user in held_out else own for user, own in games.items()}
    related = related_games(known, options.min_support)

    live = live_games(related)  # The history has no dates, so every game is.

    def best(scores: Counter[str], played: list[str]) -> list[str]:
        return sorted(scores.keys() - played, key=lambda game: (-scores[game], game))

    def by_npmi(played: list[str]) -> list[str]:
        scores: Counter[str] = Counter()
        for game in related:
            if game["app_id"] in played:
                scores.update({other["app_id"]: other["npmi"] for other in game["nearest"]})
        return best(scores, played)

    popularity = Counter({game["app_id"]: game["players"] for game in related})
    methods: dict[str, Callable[[list[str]], list[str]]] = {
        "recommend": lambda played: [row.app_id for row in rank(related, live, played)],
        "most popular": lambda played: best(popularity, played),
        "summed NPMI": by_npmi,
    }
    hits = {
        name: {user for user, game in held_out.items() if game in method(known[user])[:TOP]}
        for name, method in methods.items()
    }
    print(f"{len(held_out)} of {len(games)} players have a game to hold out.")
    for name, users in hits.items():
        print(f"{name:14} hit rate at {TOP}: {len(users) / len(held_out):.1%} ({len(users)})")
    ours, popular = hits["recommend"], hits["most popular"]
    print(f"Only recommend: {len(ours - popular)}. Only most popular: {len(popular - ours)}.")


if __name__ == "__main__":
    main()
