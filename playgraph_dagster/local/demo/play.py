"""The demo's chapter on Play events: from the queue, through Dagster's daemon, into the graph."""

from collections.abc import Callable

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.ingestion.splitting import paced
from playgraph_dagster.local import dagster_processes, traffic
from playgraph_dagster.local.demo import totals
from playgraph_dagster.local.doors import OpenRuns, Runs, Screen
from playgraph_dagster.local.process import wait_until
from playgraph_dagster.local.server import Server
from playgraph_dagster.local.stack import LocalStack
from playgraph_dagster.play.reads import play_graph
from playgraph_dagster.sources.sqs import Queue

SEED = 1
PLAYERS = 60
_EVENTS_PER_SECOND = 100
_PATIENCE_SECONDS = 300
_COUNTS = ("received", "written", "known", "ignored", "dead_lettered")
_TIMES = ("write_ms", "lag_p50_ms", "lag_p95_ms", "lag_p99_ms")


def chapter(
    stack: LocalStack, graph: Graph, screen: Screen, open_runs: OpenRuns
) -> list[totals.Total]:
    sent, queues = traffic.generate(SEED, utc_now(), PLAYERS), stack.queues()
    screen.say("Starting Dagster's daemon, whose sensor takes batches from the queue")
    with (
        open_runs(dagster_processes.prepare_dagster_home(stack.home)) as runs,
        dagster_processes.running_daemon(stack.home, stack.environment()) as daemon,
    ):
        _wait_for(runs.sensor_has_polled, runs, daemon)
        _send(sent, queues.main, screen)
        screen.say("Waiting for the runs: parse, append, recompute, delete from the queue")
        _wait_for(lambda: not queues.main.depth().total and runs.stream_is_idle(), runs, daemon)
        reports = runs.stream_reports()
    letters = dead_letters.peek(queues.dead_letters).letters
    _show_runs(reports, screen)
    screen.show(
        "What was set aside, and why",
        [{"reason": letter.reason} for letter in letters],
        "These wait in the dead-letter queue. Their neighbours were written all the same.",
    )
    _show_games(graph, traffic.FEATURED_USER, screen)
    reported = {name: sum(report[name] for report in reports) for name in _COUNTS}
    return totals.compare(sent, graph, reported, len(letters))


def _send(sent: traffic.Traffic, queue: Queue, screen: Screen) -> None:
    kinds = sent.outcomes
    screen.say(
        f"Sending {len(sent.posts):,} messages from {PLAYERS} players, "
        f"{_EVENTS_PER_SECOND} a second:\n"
        f"{kinds.written:>7,} installs and milestones, {sent.late} of them late\n"
        f"{kinds.known:>7,} duplicates\n"
        f"{kinds.ignored:>7,} events of another type\n"
        f"{kinds.rejected:>7,} bad messages"
    )
    for posts in paced(sent.posts, _EVENTS_PER_SECOND):
        traffic.publish(queue, posts)


def _wait_for(condition: Callable[[], bool], runs: Runs, daemon: Server) -> None:
    def is_met() -> bool:
        holds = condition()
        if cause := runs.stream_failure():
            raise PlayGraphError(cause)
        if not holds and not daemon.is_running():
            raise daemon.failure("has stopped")
        return holds

    if not wait_until(is_met, _PATIENCE_SECONDS):
        raise daemon.failure(f"did not get through its work in {_PATIENCE_SECONDS} seconds")


def _show_runs(reports: list[dict[str, int]], screen: Screen) -> None:
    def rows(names: tuple[str, ...]) -> list[dict[str, int]]:
        return [
            {"run": run, **{name: report[name] for name in names}}
            for run, report in enumerate(reports, 1)
            if names[-1] in report
        ]

    remark = "Every message is counted once. A duplicate is known, and changes nothing."
    screen.show("What arrived", rows(_COUNTS), remark)
    remark = "Lag runs from publishing to the commit in Neo4j. These servers have just started."
    screen.show("How long it took", rows(_TIMES), remark)


def _show_games(graph: Graph, user_id: str, screen: Screen) -> None:
    screen.show(
        f"The games of player {user_id}",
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
        "Each row is one (:User)-[:PLAYS]->(:Game) edge, whatever order its events came in.",
    )
