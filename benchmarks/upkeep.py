"""The sweep, the refresh, the checks and a reset on a large graph, beside a busy writer."""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

import psutil

from playgraph_dagster.checks.passes import ScheduledPass
from playgraph_dagster.cli.output import print_rows, say
from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.local.settings import LocalSettings
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.play import pages, writer
from playgraph_dagster.play.checks.batch import check_batch
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.play.upkeep import reset, sweep
from playgraph_dagster.play.upkeep.scores import BUDGET, Refreshed, refresh_scores
from playgraph_dagster.settings import Neo4jSettings

GAMES, GAMES_PER_USER = 400, 5
RUNS_PER_LAP = 7 * 24

_ids = count()

# Five milestones an edge, in the stored format. One offer in 50 lapsed yesterday.
_USERS = """
    MATCH (g:Game) WITH collect(g) AS games
    UNWIND range($first, $last) AS n
    CREATE (u:User {user_id: 'user-' + n})
    WITH games, n, u, [days IN range(9, 5, -1) | $now - duration({days: days})] AS at
    UNWIND range(0, $games_per_user - 1) AS k
    WITH n, u, at, k, games[(n * n + k) % size(games)] AS g
    CREATE (u)-[:PLAYS {
      timestamps: at, transaction_ids: [i IN range(1, 5) | 't' + i + '-' + n + '-' + k],
      points_earned: [10, 10, 10, 10, 10], times: 5, total_points: 50, first: at[0],
      valid_at: at[0], last: at[4], avg_interval_days: 1.0, play_engagement: 1.0,
      expires_at: $now + duration({days: CASE n % 50 WHEN 0 THEN -1 ELSE 20 END}),
      status: 'active', is_active: true}]->(g)"""


def build(graph, users):
    schema.ensure(graph)
    run, now = graph.driver.execute_query, utc_now()
    run("UNWIND range(1, $games) AS n CREATE (:Game {app_id: 'game-' + n})", games=GAMES)
    for first in range(0, users, 2_000):
        last = min(first + 2_000, users) - 1
        run(_USERS, first=first, last=last, now=now, games_per_user=GAMES_PER_USER)


def new_events(pairs, size):
    at_ms = to_ms(utc_now())
    return [
        PlayEvent(user_id, app_id, at_ms, f"live-{next(_ids)}", 10)
        for app_id, user_id in random.choices(pairs, k=size)
    ]


def beside_a_writer(graph, pairs, step, work):
    """Run `work` while 500 events a second land on `pairs`. Returns its result and a row."""
    stop, waits, process = Event(), [0.0], psutil.Process()
    resident = [process.memory_info().rss]

    def stream():
        while not stop.wait(max(0, 1 - waits[-1])):
            started = time.perf_counter()
            assert writer.write(graph, new_events(pairs, 500), utc_now()).outcomes.written == 500
            waits.append(time.perf_counter() - started)
            resident.append(process.memory_info().rss)

    with ThreadPoolExecutor(1) as pool:
        streaming, started = pool.submit(stream), time.perf_counter()
        try:
            result = work()
            seconds = time.perf_counter() - started
        finally:
            stop.set()
    streaming.result()
    row = {
        "step": step,
        "seconds": seconds,
        "python_growth_mb": (max(resident) - resident[0]) // 2**20,
        "batches_written": len(waits) - 1,
        "slowest_batch_seconds": max(waits),
    }
    say(str(row))
    return result, row


def batch_check_seconds(graph, pairs):
    times = []
    for _ in range(5):
        events = new_events(pairs, 5_000)
        writer.write(graph, events, utc_now())
        started = time.perf_counter()
        reports = check_batch(graph, Batch(events=events), utc_now())
        times.append(time.perf_counter() - started)
        assert all(report.passed for report in reports), reports
    return sorted(times)[2]


def scheduled_against_full(graph, pairs):
    """With no writer at work, after a milestone on each of `pairs`."""

    def seconds(reading):
        started = time.perf_counter()
        reports = check_graph(graph, reading=reading)
        assert all(report.passed for report in reports), reports
        return time.perf_counter() - started

    full = seconds(ScheduledPass("play_graph", RUNS_PER_LAP))  # The first run reads everything.
    writer.write(graph, [event for pair in pairs for event in new_events([pair], 1)], utc_now())
    scheduled = seconds(reading := ScheduledPass("play_graph", RUNS_PER_LAP))
    assert reading.counts["changes_read"] == len(pairs)
    say(f"Checks: a full pass {full:.1f} s; after 1% changed {scheduled:.1f} s")
    say(f"That is {scheduled / full:.1%}. {reading.counts}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edges", type=int, default=1_000_000)
    users = parser.parse_args().edges // GAMES_PER_USER
    edges = users * GAMES_PER_USER

    settings = LocalSettings(neo4j_heap_mb=1024, neo4j_page_cache_mb=3072)
    with throwaway_stack(settings=settings), Graph(Neo4jSettings.load()) as graph:
        build(graph, users)
        pairs = [edge.pair for page in pages.all_edges(graph) for edge in page[::50]]
        writer.write(graph, new_events(pairs[:1], edges // 10), utc_now())
        say(f"Built {size_of(graph)}")
        say(f"A batch's checks: {batch_check_seconds(graph, pairs):.2f} s")
        veteran = batch_check_seconds(graph, pairs[:1])
        say(f"The same, on one pair with over {edges // 10:,} milestones: {veteran:.2f} s")

        chosen = [f"user-{n}" for n in range(users - users // 100, users)]
        steps = {
            "sweep": lambda: sweep.sweep(graph, utc_now()),
            "sweep again": lambda: sweep.sweep(graph, utc_now()),
            "check": lambda: check_graph(graph),
            "refresh": lambda: refresh_scores(graph),
            "reset 1% of users": lambda: reset.remove_pairs(graph, reset.pairs_of(graph, chosen)),
        }
        results = {}
        for step, work in steps.items():
            if step == "check":  # Only now, because the checks object to unswept offers.
                scheduled_against_full(graph, pairs[::2])
            results[step] = beside_a_writer(graph, pairs, step, work)
        (swept, _), _, (reports, _), (refreshed, _), (removed, _) = results.values()
        say(f"{swept}, {removed}")
        assert swept.expired > 0
        assert all(report.passed for report in reports), reports
        assert refreshed == Refreshed(min(users, BUDGET.nodes) * GAMES_PER_USER)
        assert removed["edges"] == len(chosen) * GAMES_PER_USER
    print_rows([row for _, row in results.values()])


if __name__ == "__main__":
    main()
