"""Sends the made-up players' purchases, by each of the ways that real ones take."""

from collections.abc import Sequence
from datetime import datetime

from playgraph_dagster.errors import OutageError
from playgraph_dagster.local import players
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings
from playgraph_dagster.sources.sqs import Queue

# A zero byte, schema 1, and the first message of its file.
_REGISTRY_FRAMING = b"\x00\x00\x00\x00\x01\x00"
_REQUESTS_PER_SECOND = 1000
_DELIVERY_SECONDS = 10


def request_histories(queue: Queue, user_ids: Sequence[str]) -> None:
    from playgraph_dagster.purchases.feeds import full_load, load_requests

    days = load_requests.DEFAULT_LOOKBACK_DAYS
    if refusals := full_load.enqueue(queue, user_ids, days, _REQUESTS_PER_SECOND):
        raise OutageError(f"The queue refused a request for a full load: {refusals[0].reason}")


def produce(kafka: KafkaSettings, feed: Feed, user_ids: Sequence[str], now: datetime) -> None:
    from confluent_kafka import Producer
    from google.protobuf.json_format import ParseDict

    from playgraph_dagster.purchases.feeds.receipts import decoder_for

    topic, message_class = kafka.topic(feed), decoder_for(feed, kafka).message_class
    producer = Producer({"bootstrap.servers": topic.brokers, "log_level": 0})
    for user_id in user_ids:
        for receipt in players.receipts_of(user_id, now):
            framing, fields = (
                (_REGISTRY_FRAMING, _as_factoid(receipt))
                if feed is Feed.FACTOIDS
                else (b"", receipt)
            )
            value = framing + ParseDict(fields, message_class()).SerializeToString()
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
