"""`purchase_full_load`: users' whole histories, as requests on a queue ask for them."""

from collections.abc import Iterator
from datetime import timedelta

import dagster as dg
from pydantic import Field

from playgraph_dagster.clock import utc_now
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
from playgraph_dagster.defs.reports import check_result, check_specs, tables
from playgraph_dagster.defs.sensor_runs import last_run_failed, require_graph, runs_at_work
from playgraph_dagster.defs.services import Services
from playgraph_dagster.ingestion import staged_batches
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.checks.batch import UNDERSTOOD, BatchFindings
from playgraph_dagster.purchases.feeds.settings import (
    KafkaSettings,
    PurchaseQueueSettings,
    ServiceSettings,
)
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.sources.sqs_hiding import kept_hidden

_ASSET = "purchase_full_load"
_JOB = "purchase_full_load_job"
_REQUESTS_PER_RUN = 200
_RECEIVE_SECONDS = 2
# Also the requests' visibility timeout, and so how soon a failed one is tried again.
_TIME_LIMIT = timedelta(minutes=15)


class StagedRequests(GapConfig):
    pointer: str = Field(
        "", description="Requests that `purchase_load_sensor` staged. Empty takes what is waiting."
    )


@explained
def purchase_full_load(
    config: StagedRequests,
    playgraph: Services,
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """Whole purchase histories, which `playgraph purchases enqueue users.txt` asks for.

    `purchase_load_sensor` launches the runs, and a run by hand takes the requests that are waiting.
    """
    from playgraph_dagster.purchases.feeds import full_load

    client, services = handed_over(playgraph.graph), ServiceSettings.load()
    queues = playgraph.queues(PurchaseQueueSettings)
    findings = BatchFindings(client, _ASSET)
    if config.gap_is_filled:
        findings.forget_gaps()
    messages = (
        staged_batches.load(playgraph.staging, config.pointer)
        if config.pointer
        else queues.main.receive(_REQUESTS_PER_RUN, _RECEIVE_SECONDS, _TIME_LIMIT.seconds)
    )
    with kept_hidden(queues.main, messages, _TIME_LIMIT.seconds):
        report = full_load.load(
            client,
            queues,
            playgraph.staging.store,
            messages,
            services,
            lambda: playgraph.settings(KafkaSettings),
        )
    metadata = {
        "requests": len(messages),
        **batch_metadata(report, report.remark() if messages else _why_no_request(queues.main)),
        **tables(
            failed_users=report.failed_users,
            empty_histories=[{"user_id": user_id} for user_id in report.empty_users],
        ),
    }
    # A materialization would show the asset as green.
    if report.answered or not report.failure:
        yield dg.MaterializeResult(metadata=metadata)
    findings.remember("full loads", report, utc_now())
    yield check_result(
        findings.understood(
            report, lambda: playgraph.queues(PurchaseQueueSettings).dead_letters.depth().total
        )
    )
    if report.failure:
        raise dg.Failure(str(report.failure), metadata)
    if config.pointer:
        playgraph.staging.discard(config.pointer)


def _why_no_request(queue: Queue) -> str:
    if not (hidden := queue.depth().in_flight):
        return "No request was waiting."
    return (
        f"Requests that wait for a retry, or that another run has: {hidden:,}. One that failed "
        f"is tried again within {_TIME_LIMIT.seconds // 60} minutes, and its run says why."
    )


def _tick(
    context: dg.SensorEvaluationContext,
    playgraph: Services,
) -> dg.RunRequest | dg.SkipReason:
    ownership.require_handed_over(PurchaseSettings.load())
    ServiceSettings.load()  # A mistake there would fail every run, and use up receives.
    if runs_at_work(context.instance, _JOB, _TIME_LIMIT):
        return dg.SkipReason("A run is at work, so no other is started.")
    require_graph(context.instance, _JOB, playgraph.graph)
    playgraph.staging.probe()
    queue = playgraph.queues(PurchaseQueueSettings).main
    # The history service has no test call, so after a failure one request serves as that.
    limit = 1 if last_run_failed(context.instance, _JOB) else _REQUESTS_PER_RUN
    if not (messages := queue.receive(limit, _RECEIVE_SECONDS, _TIME_LIMIT.seconds)):
        return dg.SkipReason(_why_no_request(queue))
    pointer = staged_batches.stage(playgraph.staging, messages)
    config = {"ops": {playgraph.place.op_name(_ASSET): {"config": {"pointer": pointer}}}}
    return dg.RunRequest(pointer, config)


def definitions(place: Placement) -> dg.Definitions:
    history_service = dg.AssetSpec(
        place.key("purchase_history_api"),
        group_name="purchases",
        description="The service that has each user's past receipts.",
    )
    asset = dg.asset(
        key=place.key(_ASSET),
        deps=[history_service],
        group_name="purchases",
        kinds={"sqs", "neo4j"},
        check_specs=check_specs(place.key(_ASSET), [UNDERSTOOD]),
    )(purchase_full_load)
    job = asset_job(
        _JOB,
        [asset],
        description="Loads the histories that one batch of requests asks for.",
        run_tags={**PURCHASE_TAGS, "dagster/max_runtime": str(_TIME_LIMIT.seconds)},
    )
    sensor = feed_sensor(
        "purchase_load_sensor",
        job,
        _tick,
        is_configured=place.is_set(PurchaseQueueSettings, "queue_url"),
        description="Takes full-load requests from their queue and launches a run for them.",
    )
    return dg.Definitions(assets=[history_service, asset], jobs=[job], sensors=[sensor])
