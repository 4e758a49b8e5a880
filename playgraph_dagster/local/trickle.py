"""Sends the made-up players of `dev`, a few at a time, by each of the ways that real ones take."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from more_itertools import divide, map_reduce

from playgraph_dagster.errors import OutageError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local import players, traffic
from playgraph_dagster.local.servers.stand_ins import STREAMED_FILE
from playgraph_dagster.local.stack import LocalStack
from playgraph_dagster.play.feeds import stream
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.purchases.feeds import load_requests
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
# A zero byte, schema 1, and the first message of its file.
_REGISTRY_FRAMING = b"\x00\x00\x00\x00\x01\x00"
_DELIVERY_SECONDS = 10


@dataclass(frozen=True)
class Wave:
    posts: list[traffic.Post]
    shoppers: list[str]


def has_own_users(graph: Graph) -> bool:
    return bool(graph.read("local/user_kinds", prefix=traffic.USER_PREFIX)[0]["has_other_users"])


def has_made_up_users(graph: Graph) -> bool:
    return bool(graph.read("local/user_kinds", prefix=traffic.USER_PREFIX)[0]["has_demo_users"])


def holds_own_data(graph: Graph, queue: Queue) -> bool:
    """Whether someone has put their own users in the graph, or their own events in the queue."""
    return has_own_users(graph) or (not has_made_up_users(graph) and queue.depth().total > 0)


def forget_if_reset(stack: LocalStack, graph: Graph) -> None:
    """In a graph that has been emptied, the players start afresh, with today's dates."""
    if not has_made_up_users(graph) and not stack.queues().main.depth().total:
        (stack["warehouse"].folder / STREAMED_FILE).write_text("")
        (stack["services"].folder / players.INVENTED_FILE).unlink(missing_ok=True)


def waves(stack: LocalStack) -> list[Wave]:
    """Each brings all the events of a few more players, and no dead letter."""
    played = players.played(players.invented_at(stack["services"].folder))
    good = (post for post in played.posts if post not in played.bad_posts)
    posts = map_reduce(good, lambda post: post.event["userId"])
    first = players.USER_IDS[:_PLAYERS_OF_FIRST_WAVE]
    later = divide(MINUTES * 60 // WAVE_SECONDS, players.USER_IDS[len(first) :])
    made: list[Wave] = []
    waiting: list[str] = []
    for count, group in enumerate([first, *map(list, later)]):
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
    _tell_warehouse(stack, wave.posts)


def send(stack: LocalStack, wave: Wave) -> None:
    """Call it in `dev`'s environment. Sending a wave again changes nothing."""
    traffic.publish(stack.queues().main, wave.posts)
    _tell_warehouse(stack, wave.posts)
    if not (wave.shoppers and PurchaseSettings.peek("owns_purchases")):
        return
    factoids, receipts, histories = (wave.shoppers[start::3] for start in range(3))
    until = players.invented_at(stack["services"].folder)
    _produce(Feed.FACTOIDS, factoids, until)
    _produce(Feed.RECEIPTS, receipts, until)
    # The user's own service would not know these players.
    if ServiceSettings.peek("history_service_url") in stack["services"].environment().values():
        days = load_requests.DEFAULT_LOOKBACK_DAYS
        requests = [load_requests.request(user_id, days) for user_id in histories]
        if refusals := stack.queues(PurchaseQueueSettings).main.send(requests):
            raise OutageError(f"The queue refused a request for a full load: {refusals[0].reason}")


def _produce(feed: Feed, user_ids: Sequence[str], until: datetime) -> None:
    from confluent_kafka import Producer
    from google.protobuf.json_format import ParseDict

    from playgraph_dagster.purchases.feeds.receipts import decoder_for

    kafka = KafkaSettings.load()
    topic, message_class = kafka.topic(feed), decoder_for(feed, kafka).message_class
    framing, convert = (_REGISTRY_FRAMING, _as_factoid) if feed is Feed.FACTOIDS else (b"", dict)
    producer = Producer({"bootstrap.servers": topic.brokers, "log_level": 0})
    for user_id in user_ids:
        for receipt in players.receipts_of(user_id, until):
            value = framing + ParseDict(convert(receipt), message_class()).SerializeToString()
            producer.produce(topic.name, value, user_id)
    if producer.flush(_DELIVERY_SECONDS):
        raise OutageError(f"Kafka did not take the made-up {feed}.")


def _as_factoid(receipt: players.ReceiptBody) -> players.ReceiptBody:
    return {
        "user_id": receipt["user_id"],
        "summary_id": receipt["id"],
        "occurred_at": receipt["purchase_date"],
        "data": {
            "fidos": [{"id": item["fido"]} for item in receipt["items"]],
            "retailer_info": {"name": receipt["store_name"]},
        },
    }


def _tell_warehouse(stack: LocalStack, posts: Sequence[traffic.Post]) -> None:
    """Like a real one, it counts streamed milestones in its users' lifetime points."""
    with (stack["warehouse"].folder / STREAMED_FILE).open("a") as lines:
        lines.write("".join(f"{p.body}\n" for p in posts if p.event_type == "POINTS_AWARDED"))
