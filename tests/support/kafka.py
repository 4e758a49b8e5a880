"""New topics for both feeds on the local Kafka."""

import uuid

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from playgraph_dagster.purchases.feeds.settings import Feed
from tests.support.purchase_feeds import as_receipts, receipt_bytes


class Kafka:
    def __init__(self, address):
        self.options = {"bootstrap.servers": address}
        self.admin = AdminClient(self.options)
        self.topics = {feed: f"{feed}-{uuid.uuid4().hex}" for feed in Feed}
        self.variables = {
            "PLAYGRAPH_KAFKA_FACTOID_TOPIC": self.topics[Feed.FACTOIDS],
            "PLAYGRAPH_KAFKA_RECEIPT_TOPIC": self.topics[Feed.RECEIPTS],
        }
        self._create(*self.topics.values())

    def recreate(self, feed):
        name = self.topics[feed]
        self.admin.delete_topics([name])[name].result()
        self._create(name)

    def _create(self, *names):
        for made in self.admin.create_topics([NewTopic(name, 2) for name in names]).values():
            made.result()

    def send(self, feed, values, **where):
        producer = Producer(self.options)
        for number, value in enumerate(values):
            producer.produce(self.topics[feed], value, **({"partition": number % 2} | where))
        assert producer.flush(60) == 0

    def send_receipts(self, items, **where):
        self.send(Feed.RECEIPTS, map(receipt_bytes, as_receipts(items)), **where)
