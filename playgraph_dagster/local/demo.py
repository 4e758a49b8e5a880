"""The whole pipeline on servers of its own, told step by step and then checked."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.graph.rules import PURCHASES
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.ingestion.splitting import paced
from playgraph_dagster.insights.reads import affinity
from playgraph_dagster.local import dagster_processes, shopping, traffic
from playgraph_dagster.local.doors import OpenRuns, Runs, Screen
from playgraph_dagster.local.process import wait_until
from playgraph_dagster.local.server import Server
from playgraph_dagster.local.shopping import FANS_APP_ID, FANS_APP_NAME
from playgraph_dagster.local.stack import LocalStack, throwaway_stack
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.play.reads import play_graph
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.layout import SCORECARD, open_records
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.storage.store import Store

SEED = 1
PLAYERS = 60
SHOPPERS = 5 * PLAYERS
_EVENTS_PER_SECOND = 100
_PATIENCE_SECONDS = 300
_COUNTS = ("received", "written", "known", "ignored", "dead_lettered")
_TIMES = ("write_ms", "lag_p50_ms", "lag_p95_ms", "lag_p99_ms")


class Total(NamedTuple):
    name: str
    expected: int
    found: int

    @property
    def is_right(self) -> bool:
        return self.expected == self.found


def tell(screen: Screen, open_runs: OpenRuns) -> list[Total]:
    """Show each step, and return the totals that prove it right."""
    screen.say("PlayGraph answers one question: what do the players of this game buy?", "bold")
    screen.say("This demo runs the real pipeline on made-up events, in about a minute.\n")
    screen.say("Starting Neo4j and an SQS queue in a temporary folder")
    with throwaway_stack(light=True) as stack, stack.graph() as graph:
        sent = traffic.generate(SEED, utc_now(), PLAYERS)
        played = _play(sent, stack, graph, screen, open_runs)
        return played + _purchases(sent, graph, screen, stack.home)


def compare(
    sent: traffic.Traffic, graph: Graph, reported: Mapping[str, int], letters: int
) -> list[Total]:
    """What the traffic should have produced, against what it did."""
    found = {
        (user_id, game.app_id): traffic.ExpectedEdge(game.times, game.total_points, game.status)
        for user_id in {user_id for user_id, _ in sent.edges}
        for game in play_graph(graph, user_id, ReadOptions()).rows
    }
    right = len(sent.edges.items() & found.items())
    points = [sum(edge.total_points for edge in edges.values()) for edges in (sent.edges, found)]
    return [
        Total("messages received", len(sent.posts), reported["received"]),
        Total("events written", sent.outcomes.written, reported["written"]),
        Total("duplicates recognised", sent.outcomes.known, reported["known"]),
        Total("other event types ignored", sent.outcomes.ignored, reported["ignored"]),
        Total("bad messages in the dead-letter queue", sent.outcomes.rejected, letters),
        Total("PLAYS edges", len(sent.edges), size_of(graph).edges),
        Total("edges with the right count, points and status", len(sent.edges), right),
        Total("points in the graph", *points),
    ]


def _play(
    sent: traffic.Traffic, stack: LocalStack, graph: Graph, screen: Screen, open_runs: OpenRuns
) -> list[Total]:
    """From the queue, through Dagster's daemon, into the graph."""
    queues = stack.queues()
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
    return compare(sent, graph, reported, len(letters))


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


def _purchases(sent: traffic.Traffic, graph: Graph, screen: Screen, home: Path) -> list[Total]:
    """What do the players of one game buy?"""
    now, (favourite, _) = utc_now(), shopping.FAVOURITE
    fans = {user_id for user_id, app_id in sent.edges if app_id == FANS_APP_ID}
    shoppers = [traffic.user_id_of(number) for number in range(1, SHOPPERS + 1)]
    items = shopping.generate(SEED, now, shoppers, sent.edges)
    screen.say(
        f"\nWriting {len(items):,} receipt lines of {SHOPPERS} shoppers, a fifth of whom play. "
        f"Planted in them: players of {FANS_APP_NAME} favour one product, and shoppers have habits."
    )
    schema.ensure(graph, PURCHASES)
    written = writer.write(graph, items, now).outcomes.written

    screen.say("Taking a snapshot, and building the daily records from it")
    outputs = open_records(str(home / "records"))
    snapshot = _build_records(graph, outputs)
    rows = affinity(graph, FANS_APP_NAME, ReadOptions(), kinds=["product"]).rows
    screen.show(
        f"What players of {FANS_APP_NAME} buy more than comparable shoppers",
        [
            {
                "product": row.name,
                "players": f"{row.player_buyers} of {row.players}",
                "other shoppers": f"{row.other_buyers} of {row.other_shoppers}",
                "lift": f"{row.lift:.1f}, from {row.lift_at_least:.1f} to {row.lift_at_most:.1f}",
                "q_value": row.q_value,
            }
            for row in rows
        ],
        f"The planted product is {favourite}. What could be chance is not listed.\n"
        f'On your own graph: playgraph query affinity --game "{FANS_APP_NAME}"',
    )
    _show_forecast(outputs, snapshot, screen)
    buyers = {item.user_id for item in items if item.name == favourite}
    planted = [row.player_buyers for row in rows if row.name == favourite]
    return [
        Total("receipt lines written", len(items), written),
        Total("products that stand out", 1, len(rows)),
        Total("players who bought the planted one", len(buyers & fans), sum(planted)),
    ]


def _show_forecast(outputs: Store, snapshot: Snapshot, screen: Screen) -> None:
    from playgraph_dagster.insights.audiences import building, definitions
    from playgraph_dagster.insights.campaigns import dividing
    from playgraph_dagster.insights.forecasts import chances
    from playgraph_dagster.snapshots.asking import open_snapshot

    memory_mb = RecordsSettings.model_construct().records_memory_mb
    audience = definitions.find("likely-repurchasers", None)
    request = building.AudienceRequest(audience, {"count": ["5"]}, None)
    late = chances.views(outputs, memory_mb)
    with open_snapshot(outputs, snapshot, memory_mb, (), late=late) as opened:
        dividing.divide(building.build(opened, request), outputs, None)
        rows = [row for batch in dividing.rows(opened) for row in batch.to_pylist()]
    scorecard = json.loads(outputs.read(SCORECARD) or b"")
    screen.show(
        "Who is likeliest to buy again within a week",
        [
            {
                "user": row["user_id"],
                "product": row["name"],
                "times": row["times"],
                "chance": f"{row['chance']:.0%}",
                "best hour, UTC": row["send_hour_utc"],
            }
            for row in rows
        ],
        f"{scorecard['forecasts']['purchases']['in_words']}\n"
        "On your own graph: playgraph audience likely-repurchasers",
    )


def _build_records(graph: Graph, outputs: Store) -> Snapshot:
    from playgraph_dagster.records.build import build_records, take_snapshot
    from playgraph_dagster.snapshots.taking import SnapshotOptions

    settings, purchases = RecordsSettings.model_construct(), PurchaseSettings.model_construct()
    snapshot, _ = take_snapshot(graph, outputs, utc_now(), settings, SnapshotOptions(purchases))
    build_records(outputs, snapshot, settings, False, lambda _: None, graph)
    return snapshot
