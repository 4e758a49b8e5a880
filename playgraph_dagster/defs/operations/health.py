"""`pipeline_health`: the pipeline's vital signs, read every five minutes."""

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.operations.history import PIPELINE_HEALTH, read_history
from playgraph_dagster.defs.play.stream_reports import PLAY_STREAM
from playgraph_dagster.defs.purchases.feeds import PurchaseQueuesResource
from playgraph_dagster.defs.resources import Neo4jResource, SqsResource
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.operations import health
from playgraph_dagster.operations.readings import WINDOW
from playgraph_dagster.operations.settings import HealthLimits
from playgraph_dagster.purchases.feeds.settings import PurchaseQueueSettings
from playgraph_dagster.settings import QueueSettings


@dg.asset(
    key=PIPELINE_HEALTH,
    deps=[PLAY_STREAM],
    group_name="operations",
    kinds={"sqs", "neo4j"},
    check_specs=[
        dg.AssetCheckSpec(check.name, asset=PIPELINE_HEALTH, description=check.rule)
        for check in health.CHECKS
    ],
)
def pipeline_health(
    context: dg.AssetExecutionContext,
    graph: Neo4jResource,
    queues: SqsResource,
    purchase_queues: PurchaseQueuesResource,
) -> dg.MaterializeResult:  # type: ignore[type-arg]  # With checks, Dagster takes only this.
    """Queue depth and age, dead letters, lag, write and read times, and the graph's size.

    A check turns red past its limit, or when its service is away. An idle queue stays green.
    """
    now = utc_now()
    result = health.measure(
        lambda: graph.client,
        (lambda: queues.client) if QueueSettings.load().queue_url else None,
        read_history(context.instance, now),
        HealthLimits.load(),
        now,
        (lambda: purchase_queues.client) if PurchaseQueueSettings.load().dlq_url else None,
    )
    return dg.MaterializeResult(
        metadata=result.figures, check_results=list(map(_check_result, result.verdicts))
    )


def _check_result(verdict: health.Verdict) -> dg.AssetCheckResult:
    measured = {} if verdict.value is None else {verdict.check.figure: verdict.value}
    return dg.AssetCheckResult(
        check_name=verdict.check.name,
        passed=verdict.passed,
        description=verdict.summary,
        metadata={**measured, "limit": verdict.limit},
    )


health_job = dg.define_asset_job(
    "health_job",
    selection=[pipeline_health],
    description="Reads the pipeline's health.",
    run_tags={**upkeep_tags(WINDOW), "dagster/priority": "5"},
)


def definitions() -> dg.Definitions:
    minutes = WINDOW.seconds // 60
    schedule = upkeep_schedule(
        "health_schedule", health_job, f"*/{minutes} * * * *", "Reads the health."
    )
    return dg.Definitions(assets=[pipeline_health], jobs=[health_job], schedules=[schedule])
