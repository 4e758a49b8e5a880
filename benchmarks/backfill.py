"""A backfill's memory and rate: one day of each size, each loaded by a process of its own."""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from multiprocessing import get_context

from playgraph_dagster.cli.output import print_rows, say
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.settings import LocalSettings
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.settings import Neo4jSettings
from tests.support.warehouse import TRANSACTIONS, Tables, backfill, by_day, failures, new_tables

SETTINGS = LocalSettings(neo4j_heap_mb=2048, neo4j_page_cache_mb=1024)
USERS = 20_000
GAMES = 50
POINTS = 10
TOTALS = """
MATCH (u:User)-[r:PLAYS]->() WHERE (u.user_id STARTS WITH 'past-') = $past
RETURN sum(r.times) AS times, sum(r.total_points) AS points
"""


def fill(tables: Tables, first_day: date, days: int, rows_a_day: int) -> None:
    """Milestones spread evenly over the days, of users with two games each."""
    tables.run(f"""
        INSERT INTO {TRANSACTIONS}
        SELECT 'past-' || player, 'com.example.game' || game,
               DATEADD(millisecond, FLOOR(n * {86_400_000 / rows_a_day})::BIGINT,
                       '{first_day}'::TIMESTAMP_NTZ),
               MD5('{first_day}' || n), {POINTS}, FALSE, 'Game ' || game
        FROM (SELECT n, player, MOD(player + MOD(FLOOR(n / {USERS})::INT, 2), {GAMES}) AS game
              FROM (SELECT n, MOD(n * 7919, {USERS}) AS player
                    FROM (SELECT ROW_NUMBER() OVER (ORDER BY 1) - 1 AS n
                          FROM TABLE(GENERATOR(ROWCOUNT => {days * rows_a_day})))))
    """)


def totals(graph: Graph, *, past: bool) -> dict[str, int]:
    return graph.driver.execute_query(TOTALS, past=past).records[0].data()


def load(day: date) -> dict[str, object]:
    started = time.monotonic()
    result = backfill(str(day), only="transactions")
    seconds = time.monotonic() - started
    if failed := failures(result):
        raise SystemExit(f"Checks failed: {failed}")
    rows = by_day(result)[str(day)]["written"]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "rows": rows,
        "seconds": round(seconds),
        "rows_per_s": round(rows / seconds),
        "peak_mb": round(peak * (1 if sys.platform == "darwin" else 1024) / 1e6),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    sizes = parser.parse_args().rows
    results = []
    with (
        throwaway_stack(["warehouse"], SETTINGS) as stack,
        new_tables(stack["warehouse"]) as tables,
    ):
        for number, size in enumerate(sizes):
            day = date(2026, 1, 1) + timedelta(days=number)
            fill(tables, day, 1, size)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                results.append(pool.submit(load, day).result())
            say(f"Loaded {size:,} rows.")
        with Graph(Neo4jSettings.load()) as graph:
            stored = totals(graph, past=True)
    print_rows(results)
    if stored != {"times": sum(sizes), "points": sum(sizes) * POINTS}:
        raise SystemExit(f"{sum(sizes)} rows were loaded, and the graph has {stored}.")


if __name__ == "__main__":
    main()
