"""`pipeline_health`: the pipeline's vital signs, read every five minutes."""

import dagster as dg
from pydantic import Field

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import asset_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.reports import check_result, check_specs
from playgraph_dagster.defs.run_history import RunHistory
from playgraph_dagster.defs.services import Services
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.operations import health
from playgraph_dagster.operations.recent_runs import WINDOW


class HealthConfig(dg.Config):
    accept_graph_size: bool = Field(
        False, description="Take today's number of PLAYS edges as right, after edges were removed."
    )


@explained
def pipeline_health(
    context: dg.AssetExecutionContext,
    config: HealthConfig,
    playgraph: Services,
) -> dg.MaterializeResult:  # type: ignore[type-arg]  # With checks, Dagster takes only this.
    """Queue depth and age, dead letters, lag, write and read times, and the graph's size.

    A check turns red past its limit, or when its service is away. An idle queue stays green
    for PLAYGRAPH_MAX_QUIET_SECONDS.
    """
    now = utc_now()
    recent = RunHistory(context.instance, playgraph.place).recent(now)
    result = health.measure(playgraph, recent, now, config.accept_graph_size)
    return dg.MaterializeResult(
        metadata=result.figures, check_results=list(map(check_result, result.checks))
    )


def definitions(place: Placement) -> dg.Definitions:
    key = place.key("pipeline_health")
    asset = dg.asset(
        key=key,
        deps=[place.key("play_stream" if "play" in place.subjects else "purchase_stream")],
        group_name="operations",
        kinds={"sqs", "neo4j"},
        check_specs=check_specs(key, health.CHECKS),
    )(pipeline_health)
    job = asset_job(
        "health_job",
        selection=[asset],
        description="Reads the pipeline's health.",
        run_tags={**upkeep_tags(WINDOW), "dagster/priority": "5"},
    )
    cron = f"*/{WINDOW.seconds // 60} * * * *"
    schedule = upkeep_schedule(place, "health_schedule", job, cron, "Reads the health.")
    return dg.Definitions(assets=[asset], jobs=[job], schedules=[schedule])
