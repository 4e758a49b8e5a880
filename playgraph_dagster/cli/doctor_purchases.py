"""The services of purchases, for `playgraph doctor`."""

from functools import partial
from uuid import UUID

from playgraph_dagster.cli.doctor import tries
from playgraph_dagster.operations.findings import Finding, not_set
from playgraph_dagster.purchases.feeds.settings import (
    Feed,
    KafkaSettings,
    PurchaseQueueSettings,
    ServiceKind,
    ServiceSettings,
)

_NOBODY = "playgraph-doctor"


def _topic(feed: Feed) -> Finding:
    settings = KafkaSettings.load()
    if feed not in settings.feeds:
        return not_set(settings.brokers_variable(feed))
    from playgraph_dagster.purchases.feeds.receipts import decoder_for

    decoder_for(feed, settings)
    topic = settings.topic(feed)
    return Finding("ok", f"{topic.name} answers. Records unread: {topic.backlog():,}.")


def _service(kind: ServiceKind) -> Finding:
    settings = ServiceSettings.load()
    if not settings.url_of(kind):
        return not_set(settings.variable(f"{kind}_service_url"))
    from playgraph_dagster.sources.json_service import RefusedError

    with settings.service(kind) as service:
        if kind == "product":
            service.post({"ids": [str(UUID(int=0))]})
            return Finding("ok", "It answers.")
        try:
            service.get(**{"store_name" if kind == "retailer" else "user_id": _NOBODY})
        except RefusedError as error:
            return Finding("ok", f"{error} That is right for a name that it does not know.")
    return Finding("ok", "It answers.")


@tries("purchase queues")
def _queues() -> Finding:
    settings = PurchaseQueueSettings.load()
    if not (settings.queue_url or settings.dlq_url or KafkaSettings.load().feeds):
        return not_set(settings.variable("queue_url"))
    from playgraph_dagster.sources.sqs import Queues

    queues = Queues.from_settings(settings)
    waiting, dead = queues.main.depth().waiting, queues.dead_letters.depth().total
    return Finding("ok", f"Requests waiting: {waiting:,}. Dead letters: {dead:,}.")


for _feed in Feed:
    tries(f"Kafka {_feed}")(partial(_topic, _feed))
tries("product service")(partial(_service, "product"))
tries("retailer service")(partial(_service, "retailer"))
tries("history service")(partial(_service, "history"))
