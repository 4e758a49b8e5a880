"""A restore's rate and memory beside those of `ingest`, and the erasure of a long list."""

import argparse
import json
import os
import sys
from pathlib import Path

from benchmarks.process_use import run
from playgraph_dagster.cli.output import print_rows, say
from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.settings import LocalSettings
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.settings import Neo4jSettings

POINTS = 10
MILESTONES_EACH, PURCHASES_EACH = 5, 2
START_MS = to_ms(utc_now()) - 60 * 86_400_000

_TOTALS = """
RETURN [COUNT { (:User) }, COUNT { (:Visit) },
  COLLECT { MATCH ()-[r:PLAYS]->() RETURN sum(r.total_points) }[0],
  COLLECT { MATCH ()-[r:PURCHASED]->() RETURN sum(r.times) }[0]]
"""
_EMPTY = "MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 2000 ROWS"


def write_files(folder: Path, users: int) -> None:
    """In the order of time, as events come."""
    with (folder / "events.jsonl").open("w") as events:
        for n in range(users * MILESTONES_EACH):
            event = {"eventType": "POINTS_AWARDED", "userId": f"user-{n % users}"}
            event |= {"appId": f"game-{n % users % 200}", "transactionId": f"{n:032x}"}
            print(json.dumps(event | {"points": POINTS, "timestamp": START_MS + n}), file=events)
    with (folder / "lines.csv").open("w") as lines:
        print("user_id,receipt_id,product_id,timestamp,store_name,zip,category", file=lines)
        for n in range(users * PURCHASES_EACH):
            user, product = n % users, n * n % 4_999
            cells = (f"user-{user}", f"r{user}", f"{product:032x}", START_MS + user)
            print(
                *cells, f"Store {user % 50}", user % 90 + 10_000, product % 40, sep=",", file=lines
            )
    (folder / "users.txt").write_text("\n".join(f"user-{n}" for n in range(users)))


def timed(step: str, records: int, *arguments: object) -> dict[str, object]:
    say(step)
    seconds, peak_mb, _ = run(sys.executable, "-m", "playgraph_dagster.cli", *arguments)
    return {
        "step": step,
        "records": records,
        "seconds": round(seconds, 1),
        "per_second": round(records / seconds),
        "peak_mb": peak_mb,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--users", type=int, default=100_000)
    users = parser.parse_args().users
    events, lines = users * MILESTONES_EACH, users * PURCHASES_EACH
    settings = LocalSettings(neo4j_heap_mb=2048, neo4j_page_cache_mb=2048)
    with throwaway_stack(settings=settings) as stack, Graph(Neo4jSettings.load()) as graph:
        home = stack.home
        os.environ.update(
            PLAYGRAPH_HOME=str(home),
            PLAYGRAPH_RECORDS_OUT=str(home / "records"),
            PLAYGRAPH_RECORDS_PLAYER_FILES="false",
        )

        def totals() -> list[int]:
            return graph.driver.execute_query(_TOTALS).records[0][0]

        write_files(home, users)
        rows = [
            timed("ingest", events, "ingest", home / "events.jsonl"),
            timed("purchases ingest", lines, "purchases", "ingest", home / "lines.csv"),
        ]
        loaded = totals()
        assert loaded[:3] == [users, users, events * POINTS], loaded
        timed("build", events + lines, "records", "build")
        rows.append(timed("erase", users, "erase", "--file", home / "users.txt", "--yes"))
        assert totals() == [0] * 4, totals()
        with graph.driver.session() as session:  # Now the erasures go too, as with the database.
            session.run(_EMPTY).consume()
        os.environ["PLAYGRAPH_STAGING_URL"] = str(home / "without the journal")
        rows.append(
            timed("restore", events + lines, "records", "restore", "--yes", "--accept-loss")
        )
        assert totals() == loaded, totals()
    print_rows(rows)


if __name__ == "__main__":
    main()
