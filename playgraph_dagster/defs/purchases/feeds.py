"""What the two feeds of purchases, Kafka and full loads, share in Dagster."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import dagster as dg

from playgraph_dagster.defs.reports import stream_metadata, tables
from playgraph_dagster.defs.resources import shared_queues
from playgraph_dagster.purchases.feeds.settings import PurchaseQueueSettings
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.sources.sqs import Queues

if TYPE_CHECKING:
    from playgraph_dagster.purchases.feeds.batch import PurchaseBatch

PURCHASE_TAGS = {"playgraph/lane": "purchases"}
UNDERSTOOD = "records_understood"
_ENOUGH_TO_JUDGE = 10


class PurchaseQueuesResource(dg.ConfigurableResource[Queues]):
    """Full-load requests and dead letters: PLAYGRAPH_PURCHASE_QUEUE_URL and _DLQ_URL."""

    @property
    def client(self) -> Queues:
        return shared_queues(PurchaseQueueSettings.load())


def batch_metadata(batch: "PurchaseBatch") -> dict[str, int | dg.TableMetadataValue]:
    problems = [{"problem": problem} for problem in batch.service_problems.values()]
    return {
        **stream_metadata(batch.report()),
        "services_down": len(problems),
        **tables(service_problems=problems),
    }


def understood_spec(asset: str) -> dg.AssetCheckSpec:
    rule = "A batch is neither mostly rejected nor all ignored, as with a wrong schema or URL."
    return dg.AssetCheckSpec(UNDERSTOOD, asset=asset, description=rule)


def understood(batch: "PurchaseBatch") -> dg.AssetCheckResult:
    counts = batch.report().outcomes
    is_mostly_rejected = counts.rejected * 2 > counts.received
    is_all_ignored = counts.ignored == counts.received
    return dg.AssetCheckResult(
        check_name=UNDERSTOOD,
        passed=counts.received < _ENOUGH_TO_JUDGE or not (is_mostly_rejected or is_all_ignored),
        metadata=counts.counts(),
    )


def feed_sensor(
    name: str, job: Any, tick: Callable[..., Any], is_configured: bool, description: str
) -> dg.SensorDefinition:
    """Starts out running once its source is configured and purchases are handed over."""
    is_ready = is_configured and PurchaseSettings.load().owns_purchases
    statuses = dg.DefaultSensorStatus
    return dg.sensor(
        name=name,
        job=job,
        minimum_interval_seconds=10,
        default_status=statuses.RUNNING if is_ready else statuses.STOPPED,
        description=description,
    )(tick)


def definitions() -> dg.Definitions:
    return dg.Definitions(resources={"purchase_queues": PurchaseQueuesResource()})
