"""Time and memory of `playgraph records build`: first and after a change, at two sizes."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from more_itertools import chunked

from playgraph_dagster.cli.output import say
from playgraph_dagster.clock import iso, to_ms
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.settings import LocalSettings
from playgraph_dagster.local.stack import throwaway_stack
from playgraph_dagster.play import pages, writer
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.settings import Neo4jSettings

NOW = datetime(2026, 6, 1, tzinfo=UTC)
GAMES = 500
POINTS = 10
# Of every 100 players one has 218 milestones, enough to reach the archive, and the rest have 18.
MILESTONES_PER_PLAYER = 20

# In the stored format, as the writer would leave it in ten times the time. A player has three
# games, and game k has about 1/k of the first one's players.
_PLAYERS = """
MATCH (g:Game) WITH g ORDER BY toInteger(substring(g.app_id, 16)) WITH collect(g) AS games
UNWIND range($first, $last) AS n
CREATE (u:User {user_id: 'user-' + n, created_at: $now})
WITH games, n, u, toInteger(size(games) ^ rand()) - 1 AS favourite
UNWIND range(0, 2) AS k
WITH u, games[(favourite + k * (1 + n % 7)) % size(games)] AS g,
     CASE WHEN n % 100 = 0 AND k = 0 THEN 206 ELSE 6 END AS times,
     $now.epochMillis - toInteger((70 + rand() * 330) * 86400000) AS start
WITH *, [i IN range(0, times) | datetime.fromepochmillis(
          start + toInteger(sign(i) * (i + rand()) * 40 * 86400000.0 / (times + 1)))] AS at,
     ['install'] + [i IN range(1, times) | replace(randomUUID(), '-', '')] AS ids,
     datetime.fromepochmillis(start + 60 * 86400000) AS expiry
WITH *, (at[-1].epochMillis - at[-50..][0].epochMillis) / 86400000.0 / (size(at[-50..]) - 1) AS gap
CREATE (u)-[:PLAYS {
  timestamps: at[-50..], transaction_ids: ids[-50..],
  points_earned: [i IN range(0, times) | sign(i) * $points][-50..],
  times: times, total_points: times * $points, first: at[0], valid_at: at[0], install_date: at[0],
  last: at[-1], avg_interval_days: gap, play_engagement: 1.0, expires_at: expiry,
  invalid_at: expiry, status: 'expired', is_active: false}]->(g)
FOREACH (i IN range(1, times - 50) | CREATE (:ArchivedMilestone {user_id: u.user_id,
  app_id: g.app_id, transaction_id: ids[i], timestamp: at[i], points: $points}))
"""
_GAMES = """UNWIND range(1, $games) AS n
CREATE (:Game {app_id: 'com.example.game' + n, app_name: 'Game ' + n})"""
_TOTAL = "MATCH ()-[r:PLAYS]->() RETURN sum(r.times)"


@dataclass(frozen=True)
class Measured:
    seconds: float
    snapshot_seconds: float
    peak_mb: float


def load(graph: Graph, players: range) -> None:
    for some in chunked(players, 2_000):
        graph.driver.execute_query(_PLAYERS, first=some[0], last=some[-1], now=NOW, points=POINTS)


def change_one_per_cent(graph: Graph, players: int) -> None:
    """One player in a hundred reaches a milestone in each of their games."""
    edges = pages.edges_of(graph, [f"user-{n}" for n in range(0, players, 99)[: players // 100]])
    id = f"later-{time.time_ns()}"
    writer.write(
        graph, [PlayEvent(e.user_id, e.app_id, to_ms(NOW), id, POINTS) for e in edges], NOW
    )


def measure(label: str, graph: Graph, out: Path, *, player_files: bool = False) -> Measured:
    command = ["records", "build", "--out", str(out), "--at", iso(NOW)]
    started = time.monotonic()
    with subprocess.Popen(
        [sys.executable, "-m", "playgraph_dagster.cli", *command],
        env=os.environ | {"PLAYGRAPH_RECORDS_PLAYER_FILES": str(player_files)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as build:
        assert build.stderr
        steps = [(line.strip(), time.monotonic()) for line in build.stderr]
        _, status, usage = os.wait4(build.pid, 0)
    seconds = time.monotonic() - started
    assert status == 0, steps

    summary = json.loads((out / "_summary.json").read_bytes())
    milestones = graph.driver.execute_query(_TOTAL).records[0][0]
    found = (summary["milestones"], summary["total_points"])
    assert found == (milestones, milestones * POINTS), found
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    spans = {name.split()[-1]: end - at for (name, at), (_, end) in pairwise(steps)}
    print(f"{milestones:,} milestones, {label}: {seconds:.1f} s, {peak_mb:,.0f} MB")
    print("  " + ", ".join(f"{name} {span:.1f}" for name, span in spans.items()), flush=True)
    return Measured(seconds, spans["snapshot"], peak_mb)


def first_and_next(graph: Graph, out: Path, players: int) -> Measured:
    first = measure("first build", graph, out)
    snapshots = out / "snapshots"
    sizes = {
        "parts": megabytes(snapshots / "parts"),
        "documented tables": megabytes(snapshots, "2*/*.parquet"),
        "staged": megabytes(snapshots, "staged/*"),
        "published": megabytes(out) - megabytes(snapshots),
    }
    print("  MB: " + ", ".join(f"{name} {size:,.0f}" for name, size in sizes.items()))
    change_one_per_cent(graph, players)
    second = measure("after 1% changed", graph, out)
    print(
        f"  against the first: {second.seconds / first.seconds:.0%}; "
        f"the snapshot step {second.snapshot_seconds / first.snapshot_seconds:.1%}"
    )
    return first


def with_player_files(graph: Graph, out: Path, players: int) -> None:
    measure("player files on", graph, out, player_files=True)
    change_one_per_cent(graph, players)
    measure("player files on, after 1% changed", graph, out, player_files=True)


def megabytes(folder: Path, pattern: str = "*") -> float:
    return sum(path.stat().st_size for path in folder.rglob(pattern) if path.is_file()) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=500_000, help="Each has 20 milestones.")
    if (players := parser.parse_args().players) < 1000:
        parser.error("--players must be 1,000 or more.")
    settings = LocalSettings(neo4j_heap_mb=2048, neo4j_page_cache_mb=4096)
    with throwaway_stack(settings=settings) as stack, Graph(Neo4jSettings.load()) as graph:
        out = stack.home / "records"
        schema.ensure(graph)
        graph.driver.execute_query(_GAMES, games=GAMES)
        load(graph, range(players // 10))
        small = first_and_next(graph, out, players // 10)
        with_player_files(graph, out, players // 10)
        shutil.rmtree(out)
        say("Loading the rest")
        load(graph, range(players // 10, players))
        large = first_and_next(graph, out, players)
        print(f"Ten times the data took {large.peak_mb / small.peak_mb:.2f} times the memory.")
        stack["neo4j"].stop()
        print(f"Neo4j's store: {megabytes(stack['neo4j'].folder / 'data' / 'databases'):,.0f} MB")


if __name__ == "__main__":
    main()
