"""Servers that have just started take seconds over their first work, which would count as lag."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from operator import attrgetter

from more_itertools import map_reduce

from playgraph_dagster.checks.check import Inspection
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph, Transaction
from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.local import traffic
from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.batch import check_batch
from playgraph_dagster.play.checks.edges import inspect
from playgraph_dagster.play.checks.replay import replay_in
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.feeds import stream
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.play.storing import annotations, game
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.sqs import Queue

_PLAYERS = 20
_ROUNDS = 3


def warm_up_queue(queue: Queue) -> None:
    """Pass messages through another queue of the same server."""
    posts = traffic.generate(0, utc_now(), _PLAYERS).posts * _ROUNDS
    with suppress(PlayGraphError), aws.translated_errors("The local queue"):
        spare = Queue(queue.client.create_queue(QueueName="warm-up")["QueueUrl"], is_local=True)
        traffic.publish(spare, posts)
        spare.delete(spare.receive(len(posts), seconds=10, visibility_seconds=60))
        queue.client.delete_queue(QueueUrl=spare.url)


def warm_up_graph(graph: Graph) -> None:
    """Have Neo4j plan and run the statements of the stream and its checks, and roll them back.

    It plans a statement again once a property or label in it is first used, so this takes every
    kind of event, and more than one round.
    """
    now = utc_now()
    events = _made_up_events(now)
    # The stream's sensor meets the same fault, and shows it in the UI.
    with suppress(PlayGraphError):
        schema.ensure(graph)
        for _ in range(_ROUNDS):
            _rehearse_a_batch(graph, events, now)


def _made_up_events(now: datetime) -> list[PlayEvent]:
    """Under ids of their own, so that the stream never waits for their locks."""
    messages = traffic.as_messages(traffic.generate(0, now, _PLAYERS).posts)
    default_settings = ParsingSettings.model_construct()
    return [
        replace(event, user_id=f"{event.user_id}-warm-up", app_id=f"{event.app_id}.warm-up")
        for event in stream.parse(messages, default_settings).events
    ]


def _rehearse_a_batch(graph: Graph, events: Sequence[PlayEvent], now: datetime) -> None:
    by_pair = map_reduce(events, attrgetter("app_id", "user_id"))

    def write_and_replay(transaction: Transaction) -> list[str]:
        edge_ids = writer.append_in(transaction, events, now).stale_ids
        writer.recompute_in(transaction, edge_ids, now)
        replay_in(transaction, by_pair, now)
        transaction.store_notes()
        return edge_ids

    def change_nothing(transaction: Transaction, edge_ids: list[str]) -> None:
        """Before a transaction's first change, Neo4j uses other plans than after it."""
        transaction.run("play/popular_games", app_ids=[])
        transaction.run("play/lock_games", app_ids=[])
        transaction.run("play/lock_pairs", pairs=list(by_pair))
        annotations.read(transaction, by_pair)
        writer.lock_ends_of(transaction, edge_ids)
        writer.recompute_in(transaction, edge_ids, now)

    game.date_popular(graph, events)
    graph.rehearse(partial(change_nothing, edge_ids=graph.rehearse(write_and_replay)))
    inspect(graph, list(by_pair), now, 0, Inspection([]))
    check_batch(graph, Batch(), now)
