"""The demo's chapter on Play events: from the queue, through Dagster's daemon, into the graph."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from playgraph_dagster.cli.connections import open_queues
from playgraph_dagster.cli.output import print_rows, say
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError

if TYPE_CHECKING:
    from playgraph_dagster.defs.run_history import RunHistory
    from playgraph_dagster.graph.client import Graph
    from playgraph_dagster.local.server import Server
    from playgraph_dagster.local.stack import LocalStack
    from playgraph_dagster.local.totals import Total
    from playgraph_dagster.local.traffic import Traffic
    from playgraph_dagster.sources.sqs import Queue

SEED = 1
PLAYERS = 60

_EVENTS_PER_SECOND = 100
_PATIENCE_SECONDS = 300
_COUNTS = ("received", "written", "known", "ignored", "dead_lettered")
_LAGS = ("p50", "p95", "p99")

Reports = list[dict[str, float]]


def chapter(stack: "LocalStack", graph: "Graph") -> list["Total"]:
    from playgraph_dagster.defs.run_history import open_run_history
    from playgraph_dagster.ingestion import dead_letters
    from playgraph_dagster.local import dagster_processes, totals, traffic

    sent = traffic.generate(SEED, utc_now(), PLAYERS)
    queues = open_queues()
    say("Starting Dagster's daemon, whose sensor takes batches from the queue")
    with (
        open_run_history(dagster_processes.prepare_dagster_home(stack.home)) as history,
        dagster_processes.running_daemon(stack.home, stack.environment()) as daemon,
    ):
        _wait_for(history.sensor_has_polled, history, daemon)
        _send(sent, queues.main)
        say("Waiting for the runs: parse, append, recompute, delete from the queue")
        _wait_for(
            lambda: not queues.main.depth().total and history.stream_is_idle(), history, daemon
        )
        reports = history.stream_reports()

    letters = dead_letters.peek(queues.dead_letters).letters
    _show_runs(reports)
    print()
    print_rows(
        [{"reason": letter.reason} for letter in letters], title="What was set aside, and why"
    )
    say("These wait in the dead-letter queue. Their neighbours were written all the same.", "dim")
    _show_games(graph, traffic.FEATURED_USER)
    reported = {name: int(sum(report[name] for report in reports)) for name in _COUNTS}
    return totals.compare(sent, graph, reported, len(letters))


def _send(sent: "Traffic", queue: "Queue") -> None:
    from playgraph_dagster.local.traffic import publish

    kinds = sent.outcomes
    say(
        f"Sending {len(sent.posts):,} messages from {PLAYERS} players, "
        f"{_EVENTS_PER_SECOND} a second:\n"
        f"{kinds.written:>7,} installs and milestones, {sent.late} of them late\n"
        f"{kinds.known:>7,} duplicates\n"
        f"{kinds.ignored:>7,} events of another type\n"
        f"{kinds.rejected:>7,} bad messages"
    )
    for start in range(0, len(sent.posts), _EVENTS_PER_SECOND):
        next_second = time.monotonic() + 1
        publish(queue, sent.posts[start : start + _EVENTS_PER_SECOND])
        time.sleep(max(0, next_second - time.monotonic()))


def _wait_for(condition: Callable[[], bool], history: "RunHistory", daemon: "Server") -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        is_met = condition()
        if cause := history.stream_failure():
            raise PlayGraphError(f"A run failed: {cause}")
        if is_met:
            return
        if not daemon.is_running():
            raise daemon.failure("has stopped")
        if time.monotonic() > deadline:
            raise daemon.failure(f"did not get through its work in {_PATIENCE_SECONDS} seconds")
        time.sleep(0.5)


def _show_runs(reports: Reports) -> None:
    runs = list(enumerate(reports, 1))
    print()
    print_rows(
        [{"run": run, **{name: int(report[name]) for name in _COUNTS}} for run, report in runs],
        title="What arrived",
    )
    say("Every message is counted once. A duplicate is known, and changes nothing.", "dim")
    print()
    print_rows(
        [
            {
                "run": run,
                "write_ms": round(report["write_ms"]),
                **{f"lag_{p}_ms": round(report[f"lag_{p}_ms"]) for p in _LAGS},
            }
            for run, report in runs
            if "lag_p50_ms" in report
        ],
        title="How long it took",
    )
    say("Lag runs from publishing to the commit in Neo4j. These servers have just started.", "dim")


def _show_games(graph: "Graph", user_id: str) -> None:
    from playgraph_dagster.graph.reading import ReadOptions
    from playgraph_dagster.play.reads import play_graph

    print()
    print_rows(
        [
            {
                "game": game.app_name,
                "status": game.status,
                "milestones": game.times,
                "points": game.total_points,
                "engagement": game.play_engagement,
                "last played": game.last.date(),
            }
            for game in play_graph(graph, user_id, ReadOptions()).rows
        ],
        title=f"The games of player {user_id}",
    )
    say("Each row is one (:User)-[:PLAYS]->(:Game) edge, whatever order its events came in.", "dim")
