"""Demo traffic for `playgraph dev`: a wave at a time, and only where it is welcome."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from more_itertools import divide

from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local import players, purchase_traffic, traffic
from playgraph_dagster.local.servers.warehouse import STREAMED_FILE
from playgraph_dagster.local.stack import LocalStack
from playgraph_dagster.play.feeds import stream
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.purchases.feeds.settings import (
    Feed,
    KafkaSettings,
    PurchaseQueueSettings,
    ServiceSettings,
)
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.sources.sqs import Queue

WAVE_SECONDS = 10
# It ends by itself, because every run leaves history on the disk.
MINUTES = 10

# Enough for the reads that compare players to have something to say from the start.
_PLAYERS_OF_FIRST_WAVE = 60
# Purchases take three more runs, so they come less often, and not while all is still cold.
_WAVES_PER_PURCHASES = 3
# The second is that of the local warehouse's players, whom a backfill brings in.
_MADE_UP_PREFIXES = [traffic.USER_PREFIX, "history-"]


@dataclass(frozen=True)
class Wave:
    posts: list[traffic.Post]
    shoppers: list[str]


def holds_own_data(graph: Graph, queue: Queue) -> bool:
    """Whether someone has put their own users in the graph, or their own events in the queue."""
    [kinds] = graph.read("local/user_kinds", prefixes=_MADE_UP_PREFIXES)
    return kinds["has_other_users"] or (not kinds["has_demo_users"] and queue.depth().total > 0)


def has_own_users(graph: Graph) -> bool:
    return bool(graph.read("local/user_kinds", prefixes=_MADE_UP_PREFIXES)[0]["has_other_users"])


def waves(now: datetime) -> list[Wave]:
    """Each brings all the events of a few more players. The first is for `write`."""
    first = players.USER_IDS[:_PLAYERS_OF_FIRST_WAVE]
    later = divide(MINUTES * 60 // WAVE_SECONDS, players.USER_IDS[len(first) :])
    posts, groups = players.posts_by_user(now), [first, *map(list, later)]
    made: list[Wave] = []
    waiting: list[str] = []
    for count, group in enumerate(groups):
        waiting += group
        is_due = count > 0 and count % _WAVES_PER_PURCHASES == 0
        shoppers, waiting = (waiting, []) if is_due else ([], waiting)
        made.append(Wave([post for user_id in group for post in posts[user_id]], shoppers))
    return made


def write(stack: LocalStack, graph: Graph, wave: Wave) -> None:
    """Straight into the graph. In the queue, the user's events would wait behind a large wave."""
    batch = stream.parse(traffic.as_messages(wave.posts), ParsingSettings.load())
    schema.ensure(graph)
    stream.recompute(graph, stream.append(graph, batch))
    _tell_warehouse(_streamed_file(stack), wave.posts)


def send(stack: LocalStack, wave: Wave, now: datetime) -> None:
    """Call it in `dev`'s environment. Sending a wave again changes nothing."""
    traffic.publish(stack.queues().main, wave.posts)
    _tell_warehouse(_streamed_file(stack), wave.posts)
    if not (wave.shoppers and PurchaseSettings.peek("owns_purchases")):
        return
    factoids, receipts, histories = (wave.shoppers[start::3] for start in range(3))
    purchase_traffic.produce(KafkaSettings.load(), Feed.FACTOIDS, factoids, now)
    purchase_traffic.produce(KafkaSettings.load(), Feed.RECEIPTS, receipts, now)
    # The user's own service would not know these players.
    if ServiceSettings.peek("history_service_url") in stack["services"].environment().values():
        purchase_traffic.request_histories(stack.queues(PurchaseQueueSettings).main, histories)


def forget_if_reset(stack: LocalStack, graph: Graph) -> None:
    """No backfill could bring back what was streamed into a graph that has been emptied since."""
    [kinds] = graph.read("local/user_kinds", prefixes=_MADE_UP_PREFIXES)
    if not kinds["has_demo_users"] and not stack.queues().main.depth().total:
        _streamed_file(stack).write_text("")


def _streamed_file(stack: LocalStack) -> Path:
    return stack["warehouse"].folder / STREAMED_FILE


def _tell_warehouse(file: Path, posts: Sequence[traffic.Post]) -> None:
    """Like a real one, it counts streamed milestones in its users' lifetime points."""
    milestones = (post.event for post in posts if post.event_type == "POINTS_AWARDED")
    with file.open("a") as lines:
        lines.write("".join(f"{json.dumps(event)}\n" for event in milestones))
