"""Latency of every read on a large, skewed graph: `python -m benchmarks.reads`."""

import argparse
import random
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import fields
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from benchmarks import large_graph
from playgraph_dagster.clock import iso, iso_of_ms, utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import LIMIT, ReadOptions
from playgraph_dagster.insights import reads as insights
from playgraph_dagster.insights.affinity import storing
from playgraph_dagster.insights.rows import Affinity
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.local.settings import LocalSettings
from playgraph_dagster.local.stack import LocalStack, idle_stack
from playgraph_dagster.play import reads as play
from playgraph_dagster.play.recommending import counts
from playgraph_dagster.play.recommending.ranking import MIN_SUPPORT
from playgraph_dagster.settings import Neo4jSettings

SETTINGS = {"neo4j_heap_mb": 2048, "neo4j_page_cache_mb": 3072}
FINDINGS_PER_GAME = 250
PAST_DAYS = 30
AT_ONCE = 50
# From the largest down, through the sizes at which the reads change route.
RANKS = (0, 1, 2, 3, 4, 5, 6, 8, 12, 40)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=1_000_000, help="Of each kind.")
    parser.add_argument("--users", type=int, default=500, help="Calls of each per-user read.")
    parser.add_argument("--rounds", type=int, default=3, help="Rounds of calls of each other read.")
    parser.add_argument("--keep", type=Path, help="Build the graph in this folder, or reuse it.")
    arguments = parser.parse_args()
    with built_graph(arguments.edges, arguments.keep) as (graph, built_at):
        print("| read | calls | p50 ms | p95 ms | slowest ms |\n|---|--:|--:|--:|--:|")
        past = built_at - timedelta(days=PAST_DAYS)
        time_per_user_reads(graph, past, arguments.users)
        time_affinity(graph, arguments.users)
        time_recommend(graph, arguments.users)
        time_other_reads(graph, past, arguments.rounds)
        check_totals(graph, arguments.edges)


@contextmanager
def built_graph(edges, keep):
    with isolated(), idle_stack(settings := LocalSettings(**SETTINGS)) as throwaway:
        stack = LocalStack(keep, settings) if keep else throwaway
        server, built_at = stack["neo4j"], stack.home / "built_at"
        server.start()
        try:
            with Graph(Neo4jSettings.load(server.environment())) as graph:
                if not built_at.exists():
                    now = utc_now()
                    large_graph.build(graph, edges, now)
                    built_at.write_text(now.isoformat())
                # Community Edition does not warm its page cache.
                graph.driver.execute_query(
                    "MATCH ()-[r]->() RETURN sum(size(properties(r).timestamps))"
                )
                yield graph, datetime.fromisoformat(built_at.read_text())
        finally:
            server.stop()


def ask(read, graph, *question, at=None):
    """The options are made for each call, since a minute later they would ask about the past."""
    return read(graph, *question, ReadOptions(at or utc_now(), timeout_seconds=600))


def time_per_user_reads(graph, past, count):
    """Random players, and one in ten from those who have an archive."""

    def some(query, wanted):
        return random.Random(2).choices(graph.driver.execute_query(query).records[0][0], k=wanted)

    users = some("MATCH (u:User) WHERE (u)-[:PLAYS]->() RETURN collect(u.user_id)", 2 * count)
    users[::10] = some("MATCH (a:ArchivedMilestone) RETURN collect(a.user_id)", len(users[::10]))
    for read, at in (
        (play.play_graph, None),
        (play.play_graph, past),
        (play.active_games, None),
        (play.as_of, past),
        (insights.profile, None),
    ):
        calls = [partial(ask, read, graph, user, at=at) for user in users]
        report(read, warm_up=calls[:count], timed=calls[count:], at=at)


def time_affinity(graph, count):
    """The findings are made up, so that every game has far more than a read returns."""
    finding = dict.fromkeys((field.name for field in fields(Affinity)), 1)
    finding |= {"kind": "product", "product_id": "1", "name": "1"}
    findings = [{**finding, "lift": 1000.0 - rank} for rank in range(FINDINGS_PER_GAME)]
    sizes = {"app_name": None, "players": 1, "other_shoppers": 1}
    app_ids = [f"game-{number}" for number in range(large_graph.GAMES)]
    for each in findings:
        del each["app_id"], each["games"]
    storing.store(
        graph, utc_now(), ({"app_id": id, **sizes, "findings": findings} for id in app_ids)
    )
    names = [f"Game {number % 200}" for number in range(count)]
    calls = [partial(ask, insights.affinity, graph, name) for name in names]
    assert len(calls[0]().rows) == LIMIT
    report(insights.affinity, warm_up=calls, timed=calls)


def time_recommend(graph, count):
    """First counting in the graph, and then from counts that are stored as a build stores them."""

    def column(query):
        return graph.driver.execute_query(query).records[0][0]

    users = column("MATCH (u:User) WHERE (u)-[:PLAYS]->() RETURN collect(u.user_id)")
    calls = [partial(ask, play.recommend, graph, u) for u in random.Random(3).sample(users, count)]
    column("OPTIONAL MATCH (m:PlayGraphMeta {name: 'recommendations'}) DELETE m RETURN 1")
    report(play.recommend, warm_up=[], timed=calls[:3], how=", before any build")
    store_recommendations(graph)
    report(play.recommend, warm_up=calls, timed=calls)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(seconds_of, calls))
        print_row(f"`recommend`, {AT_ONCE} at once", pool.map(seconds_of, calls))


def store_recommendations(graph):
    options = ReadOptions(timeout_seconds=600)
    live = {game.app_id: game for game in counts.read(graph, "", options, MIN_SUPPORT, []).live}
    games = [
        game
        | {"app_name": own.app_name, "recent_players": own.recent_players}
        | {"last_played": iso_of_ms(own.last_played_ms)}
        for game in counts.count_related(graph, live, options, MIN_SUPPORT, None)
        for own in [live[game["app_id"]]]
    ]
    counts.store(graph, {"at": iso(options.now), "games": games})


def time_other_reads(graph, past, rounds):
    names = [f"Game {rank}" for rank in RANKS]
    pairs = [(name, f"Store {rank}") for name in names for rank in (0, 1, 2, 3, 6, 40)]
    for read, questions, at in (
        (play.games, [(None,)] * 10 * rounds, None),
        (play.top_players, [(name,) for name in names] * rounds, None),
        (play.top_players, [(name,) for name in names] * rounds, past),
        (insights.overlap, pairs, None),
        (insights.high_engagement, [()] * 3 * rounds, None),
        (insights.repurchase_candidates, [()] * 3 * rounds, None),
    ):
        calls = [partial(ask, read, graph, *question, at=at) for question in questions]
        report(read, warm_up=calls[:10], timed=calls, at=at)


def report(read, warm_up, timed, at=None, how=""):
    for call in warm_up:
        call()
    name = read.__name__.replace("_", "-")
    when = f", {PAST_DAYS} days ago" if at else ""
    print_row(f"`{name}`{when}{how}", map(seconds_of, timed))


def print_row(title, seconds):
    times = [1000 * each for each in seconds]
    cuts = statistics.quantiles(times, n=20, method="inclusive")
    print(f"| {title} | {len(times)} | {cuts[9]:.1f} | {cuts[18]:.1f} | {max(times):.1f} |")


def seconds_of(call):
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def check_totals(graph, edges):
    games = play.games(graph, None, ReadOptions(limit=large_graph.GAMES)).rows
    (purchased,) = graph.driver.execute_query("MATCH ()-[r:PURCHASED]->() RETURN count(r)").records[
        0
    ]
    assert sum(game.players for game in games) == purchased == edges
    top_five = sum(game.players for game in games[:5]) / edges
    print(f"{edges:,} edges of each kind; five games hold {top_five:.0%} of PLAYS")


if __name__ == "__main__":
    main()
