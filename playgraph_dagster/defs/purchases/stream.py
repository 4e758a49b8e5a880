"""`purchase_stream`: records from a Kafka topic to the graph, and the sensor that launches it.

The ops import their steps, so that Kafka and protobuf stay out of every other run.
"""

from datetime import timedelta
from typing import Any

import dagster as dg
from pydantic import Field

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.batches import batch_out
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import asset_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.purchases.feeds import (
    PURCHASE_TAGS,
    GapConfig,
    batch_metadata,
    feed_sensor,
    handed_over,
)
from playgraph_dagster.defs.reports import check_result, check_specs
from playgraph_dagster.defs.resources import (
    Neo4jResource,
    PurchaseQueuesResource,
)
from playgraph_dagster.defs.sensor_runs import require_graph, runs_at_work
from playgraph_dagster.defs.services import Services
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.checks.batch import NOTHING_EXPIRED, UNDERSTOOD, BatchFindings
from playgraph_dagster.purchases.feeds import offsets
from playgraph_dagster.purchases.feeds.settings import (
    Feed,
    KafkaSettings,
    PurchaseQueueSettings,
    ServiceSettings,
)
from playgraph_dagster.purchases.settings import PurchaseSettings

_ASSET = "purchase_stream"
_JOB = "purchase_stream_job"
_FEED_TAG = "playgraph/feed"
_TIME_LIMIT = timedelta(minutes=30)


class FeedConfig(GapConfig):
    feed: str = Field("receipts", description="`factoids` or `receipts`.")


@dg.op(ins={"factoids": dg.In(dg.Nothing), "receipts": dg.In(dg.Nothing)}, out=batch_out())
@explained
def read_from_kafka(config: FeedConfig, playgraph: Services) -> Any:
    """Read the next records from the committed offsets, and parse them into line items."""
    from playgraph_dagster.purchases.feeds import stream

    if config.feed not in list(Feed):
        raise PlayGraphError(f"`feed` must be {' or '.join(Feed)}.")
    client, feed, settings = (
        handed_over(playgraph.graph),
        Feed(config.feed),
        playgraph.settings(KafkaSettings),
    )
    if config.gap_is_filled:
        BatchFindings(client, _ASSET).forget_gaps()
    if feed not in settings.feeds:
        return stream.KafkaBatch(feed=feed)
    return stream.read(client, feed, settings)


@dg.op(out=batch_out())
@explained
def enrich_line_items(playgraph_neo4j: Neo4jResource, batch: Any) -> Any:
    """Ask the product and retailer services. One that is down leaves fallbacks to repair."""
    from playgraph_dagster.purchases.feeds import stream

    return stream.enrich(playgraph_neo4j.client, batch, ServiceSettings.load())


@dg.op(out=batch_out())
@explained
def phase_1_append_purchases(playgraph_neo4j: Neo4jResource, batch: Any) -> Any:
    """Add the purchases and visits that the graph has not seen."""
    from playgraph_dagster.purchases.feeds import stream

    return stream.append(playgraph_neo4j.client, batch)


@dg.op(out=batch_out())
@explained
def drain_the_backlog(playgraph: Services, batch: Any) -> Any:
    """If more records were waiting, read, enrich and append further batches for a while."""
    from playgraph_dagster.purchases.feeds import stream

    settings = playgraph.settings(KafkaSettings)
    return stream.drain(playgraph.graph, batch, settings, ServiceSettings.load())


@dg.op(out=batch_out())
@explained
def phase_2_recount_shoppers(playgraph_neo4j: Neo4jResource, batch: Any) -> Any:
    """Recount the categories and communities of the users who changed."""
    from playgraph_dagster.purchases.feeds import stream

    return stream.recompute(playgraph_neo4j.client, batch)


@dg.op(out=batch_out())
@explained
def commit_offsets(playgraph: Services, batch: Any) -> dg.Output[Any]:
    """Send the dead letters, then move the offsets. Until here, a failure loses nothing."""
    from playgraph_dagster.purchases.feeds import stream

    settings, reading = playgraph.settings(KafkaSettings), batch.reading
    if batch.feed in settings.feeds:
        # Once the offsets have moved, no later run could find the same again.
        findings = BatchFindings(playgraph.graph, _ASSET)
        findings.remember(batch.feed, batch.suspect or batch, utc_now(), reading.expired_unread)
        if reading.is_replacement:  # Nobody can tell any more what the old topic still held.
            lost = f"{batch.feed}: whatever the replaced topic still held"
            findings.remember(lost, Report(), utc_now(), expired=True)
        dead_letters = playgraph.queues(PurchaseQueueSettings).dead_letters
        stream.commit(playgraph.graph, dead_letters, batch, settings)
        remark = "" if reading.records else f"No {batch.feed} were waiting in Kafka."
        if reading.ahead_of_graph:
            remark = (
                f"The consumer group was {reading.ahead_of_graph:,} offsets ahead of the graph, as "
                "after a restore. Reading has gone back to where the graph ends."
            )
        if reading.is_replacement:
            remark = (
                "The topic was recreated, or is on another cluster than before, so it was read "
                "from its start. What the old one still held needs full loads."
            )
    else:
        remark = _no_brokers(batch.feed, settings)
    source = {"feed": str(batch.feed), "records": batch.records_read, "records_left": reading.left}
    return dg.Output(batch, metadata={**source, **batch_metadata(batch, remark)})


def _no_brokers(feed: Feed, settings: KafkaSettings) -> str:
    instead = (
        f"To read the other topic, put `feed: {settings.feeds[0]}` in the launchpad."
        if settings.feeds
        else "`playgraph dev` starts a local Kafka."
    )
    return f"Nothing was read: {settings.brokers_variable(feed)} is not set. {instead}"


@dg.op(out=dg.Out(dg.Nothing))
@explained
def check_for_a_gap(playgraph_neo4j: Neo4jResource, batch: Any) -> dg.AssetCheckResult:
    """Fail if records expired unread, or their topic was replaced. A full load fills the gap."""
    findings = BatchFindings(playgraph_neo4j.client, _ASSET)
    return check_result(findings.nothing_expired(batch.reading.expired_unread))


@dg.op(out=dg.Out(dg.Nothing))
@explained
def check_the_counts(
    playgraph_neo4j: Neo4jResource, playgraph_purchase_queues: PurchaseQueuesResource, batch: Any
) -> dg.AssetCheckResult:
    """Fail if a batch looked as if its schema were wrong."""
    findings = BatchFindings(playgraph_neo4j.client, _ASSET)
    return check_result(
        findings.understood(
            batch, lambda: playgraph_purchase_queues.client.dead_letters.depth().total
        )
    )


def _stream(place: Placement) -> dg.AssetsDefinition:
    counts, gap = specs = check_specs(place.key(_ASSET), [UNDERSTOOD, NOTHING_EXPIRED])

    @dg.graph_asset(
        key=place.key(_ASSET),
        ins={
            str(feed): dg.AssetIn(place.key(f"kafka_{feed}"), dagster_type=dg.Nothing)
            for feed in Feed
        },
        config=dg.ConfigMapping(
            lambda config: {read_from_kafka.name: {"config": config}}, FeedConfig.to_fields_dict()
        ),
        check_specs=specs,
        group_name="purchases",
        kinds={"neo4j"},
    )
    def purchase_stream(factoids: None, receipts: None) -> dict[str, Any]:
        """Live purchases from Kafka, one topic to a run. The counts are of line items."""
        batch = enrich_line_items(read_from_kafka(factoids=factoids, receipts=receipts))
        batch = drain_the_backlog(phase_1_append_purchases(batch))
        batch = commit_offsets(phase_2_recount_shoppers(batch))
        return {
            "result": batch,
            gap.get_python_identifier(): check_for_a_gap(batch),
            counts.get_python_identifier(): check_the_counts(batch),
        }

    return purchase_stream


def _tick(
    context: dg.SensorEvaluationContext,
    playgraph: Services,
) -> list[dg.RunRequest] | dg.SkipReason:
    ownership.require_handed_over(PurchaseSettings.load())
    settings = playgraph.settings(KafkaSettings)
    runs = runs_at_work(context.instance, _JOB, _TIME_LIMIT)
    requests, outage = [], None
    for feed in set(settings.feeds) - {run.tags.get(_FEED_TAG) for run in runs}:
        kept = offsets.kept(playgraph.graph, feed, settings)
        try:
            if settings.topic(feed).backlog(kept):
                config = {"ops": {playgraph.place.op_name(_ASSET): {"config": {"feed": str(feed)}}}}
                requests.append(dg.RunRequest(run_config=config, tags={_FEED_TAG: str(feed)}))
        except PlayGraphError as error:  # One cluster's fault does not hold up the other's topic.
            context.log.error(str(error))
            outage = error
    if not requests:
        if outage:
            raise outage
        return dg.SkipReason("No topic has records that are not being read already.")
    require_graph(context.instance, _JOB, playgraph.graph)
    playgraph.queues(PurchaseQueueSettings).dead_letters.depth()  # A run needs it to finish.
    return requests


def definitions(place: Placement) -> dg.Definitions:
    topics = [
        dg.AssetSpec(
            place.key(f"kafka_{feed}"),
            group_name="purchases",
            kinds={"kafka"},
            description=f"The Kafka topic of {feed}, in protobuf.",
        )
        for feed in Feed
    ]
    asset = _stream(place)
    job = asset_job(
        _JOB,
        [asset],
        description="Writes what is waiting in a Kafka topic to the graph.",
        run_tags={**PURCHASE_TAGS, "dagster/max_runtime": str(_TIME_LIMIT.seconds)},
    )
    brokers = ("factoid_brokers", "receipt_brokers")
    sensor = feed_sensor(
        "purchase_kafka_sensor",
        job,
        _tick,
        is_configured=any(place.is_set(KafkaSettings, name) for name in brokers),
        description="Launches a run for each Kafka topic that has unread records.",
    )
    return dg.Definitions(assets=[*topics, asset], jobs=[job], sensors=[sensor])
