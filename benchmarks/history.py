"""Loading a history: `ingest` and a restore, beside a plain loop and Neo4j's offline import."""

import argparse
import csv
import json
import os
import random
import shutil
import sys
from pathlib import Path
from statistics import median

from benchmarks.process_use import run
from playgraph_dagster.cli.output import print_rows, say
from playgraph_dagster.clock import DAY_MS, iso_of_ms, to_ms, utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.java import java_command
from playgraph_dagster.local.settings import LocalSettings
from playgraph_dagster.local.stack import LocalStack, throwaway_stack
from playgraph_dagster.settings import Neo4jSettings

POINTS, GAMES, GAMES_EACH = 10, 50, 2
SETTINGS = LocalSettings(neo4j_heap_mb=2048, neo4j_page_cache_mb=2048)

# It checks nothing, and keeps no arrays, counters, status or change log.
PLAIN_LOOP = """
import itertools, json, os, sys, neo4j
login = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
with neo4j.GraphDatabase.driver(os.environ["NEO4J_URI"], auth=login) as driver:
    lines = open(sys.argv[1])
    while events := [json.loads(line) for line in itertools.islice(lines, 5000)]:
        driver.execute_query(
            "UNWIND $events AS e MERGE (u:User {user_id: e.userId}) "
            "MERGE (g:Game {app_id: e.appId}) "
            "MERGE (u)-[r:EARNED {transaction_id: e.transactionId}]->(g) "
            "SET r.points = e.points, r.timestamp = datetime(e.timestamp)",
            events=events, database_="neo4j")
"""
_EMPTY = (
    "MATCH ()-[r]->() CALL (r) { DELETE r } IN TRANSACTIONS OF 20000 ROWS",
    "MATCH (n) CALL (n) { DELETE n } IN TRANSACTIONS OF 20000 ROWS",
)
_POINTS = "MATCH ()-[r]->() RETURN sum(coalesce(r.total_points, r.points))"
_EDGES = "MATCH (u:User)-[r:PLAYS]->(g) RETURN u.user_id, g.app_id, properties(r)"
_TYPES = {
    "bool": "boolean",
    "int": "long",
    "float": "double",
    "str": "string",
    "DateTime": "datetime",
}


def write_history(path: Path, events: int, pairs: int) -> Path:
    """In the order of time, over 60 days. Every pair has at least one milestone."""
    dice, start_ms = random.Random(events), to_ms(utc_now()) - 60 * DAY_MS
    with path.open("w") as file:
        for n in range(events):
            user, own = divmod(n if n < pairs else dice.randrange(pairs), GAMES_EACH)
            game = (user + own) % GAMES
            event = {
                "eventType": "POINTS_AWARDED",
                "userId": f"{user * 2654435761 % 2**32:08x}-user",
                "appId": f"com.example.game{game}",
                "transactionId": f"{dice.getrandbits(128):032x}",
                "points": POINTS,
                "timestamp": iso_of_ms(start_ms + n * 60 * DAY_MS // events),
            }
            print(json.dumps(event), file=file)
    return path


class Race:
    def __init__(self, graph: Graph, home: Path) -> None:
        self.graph, self.home = graph, home
        self.results: dict[tuple[str, int], list[tuple[float, int]]] = {}

    def time(self, name: str, events: int, *command: object, cwd: Path | None = None) -> None:
        """Into an empty graph, whose points are added up afterwards."""
        with self.graph.driver.session() as session:
            for statement in _EMPTY:
                session.run(statement).consume()
        shutil.rmtree(self.home / "staging", ignore_errors=True)
        self.note(name, events, run(sys.executable, *command, cwd=cwd))
        assert self.graph.driver.execute_query(_POINTS).records[0][0] == events * POINTS, name

    def note(self, name: str, events: int, result: tuple[float, int, str]) -> None:
        self.results.setdefault((name, events), []).append(result[:2])
        say(f"{name}, {events:,} events: {result[0]:.1f} s, {result[1]} MB")

    def show(self) -> None:
        print_rows(
            [
                {"loader": name, "events": events}
                | {"per_second": round(events / median(seconds for seconds, _ in runs))}
                | {"seconds": " ".join(f"{seconds:.1f}" for seconds, _ in runs)}
                | {"peak_mb": max(peak for _, peak in runs)}
                for (name, events), runs in self.results.items()
            ]
        )


def offline_import(graph: Graph, stack: LocalStack) -> tuple[float, int, str]:
    """Of the graph's users, games and edges as they are now, into a store of its own."""
    (folder := stack.home / "import" / "conf").mkdir(parents=True)
    (folder / "neo4j.conf").touch()
    edges = graph.driver.execute_query(_EDGES).records

    def typed(name: str, value: object) -> str:
        is_list = isinstance(value, list)
        return f"{name}:{_TYPES[type(value[0] if is_list else value).__name__]}{'[]' * is_list}"

    def cell(value: object) -> str:
        if isinstance(value, list):
            return ";".join(map(cell, value))
        return str(value).lower() if isinstance(value, bool) else str(value)

    first = edges[0][2]
    tables = {
        "User": [["user_id:ID(User)"], *([id] for id in {edge[0] for edge in edges})],
        "Game": [["app_id:ID(Game)"], *([id] for id in {edge[1] for edge in edges})],
        "PLAYS": [
            [":START_ID(User)", ":END_ID(Game)", *map(typed, first, first.values())],
            *([user, game, *(cell(own[name]) for name in first)] for user, game, own in edges),
        ],
    }
    for name, rows in tables.items():
        with (folder / name).open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    os.environ.update(NEO4J_HOME=str(folder.parent), NEO4J_CONF=str(folder))
    try:
        return run(
            *java_command(f"org.neo4j:neo4j:{stack['neo4j'].version}", heap_mb=1024, light=False),
            *(
                f"--add-opens=java.base/{name}=ALL-UNNAMED"
                for name in ("java.nio", "java.io", "sun.nio.ch")
            ),
            *("org.neo4j.cli.AdminTool", "database", "import", "full", "neo4j"),
            *("--nodes=User=User", "--nodes=Game=Game", "--relationships=PLAYS=PLAYS"),
            cwd=folder,
        )
    finally:
        del os.environ["NEO4J_HOME"], os.environ["NEO4J_CONF"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=300_000)
    parser.add_argument("--pairs", type=int, default=16_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--against", type=Path, help="Another checkout, to time its `ingest` too.")
    options = parser.parse_args()
    events, pairs, playgraph = options.events, options.pairs, ("-m", "playgraph_dagster.cli")
    with throwaway_stack(settings=SETTINGS) as stack, Graph(Neo4jSettings.load()) as graph:
        race, home = Race(graph, stack.home), stack.home
        os.environ["PLAYGRAPH_STAGING_URL"] = str(home / "staging")
        os.environ["PLAYGRAPH_RECORDS_PLAYER_FILES"] = "false"
        schema.ensure(graph)
        history = write_history(home / "history.jsonl", events, pairs)
        singles = write_history(home / "singles.jsonl", events // 5, events // 5)

        race.time("warming up", events, *playgraph, "ingest", history)
        run(sys.executable, *playgraph, "records", "build", "--out", home / "records")
        race.time("warming up", events, "-c", PLAIN_LOOP, history)
        del race.results["warming up", events]
        restore = ("records", "restore", "--out", home / "records", "--yes", "--accept-loss")
        for _ in range(options.rounds):
            race.time("the plain loop", events, "-c", PLAIN_LOOP, history)
            race.time("records restore", events, *playgraph, *restore)
            race.time("ingest", events, *playgraph, "ingest", history)
        race.note("neo4j-admin database import", events, offline_import(graph, stack))
        for _ in range(options.rounds):
            single = (events // 5, *playgraph, "ingest", singles)
            race.time("ingest, one event a pair", *single)
            if options.against:
                race.time("the other's ingest, one event a pair", *single, cwd=options.against)
        if other := options.against:
            race.time("the other's ingest", events, *playgraph, "ingest", history, cwd=other)
        larger = write_history(home / "larger.jsonl", 10 * events, 10 * pairs)
        race.time("ingest", 10 * events, *playgraph, "ingest", larger)
    race.show()


if __name__ == "__main__":
    main()
