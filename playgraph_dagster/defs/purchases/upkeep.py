"""The refresh of repurchase scores, and the healing of work that a crash left half done."""

from datetime import timedelta

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.reports import table
from playgraph_dagster.defs.resources import Neo4jResource
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.ingestion.checks import OFFENDERS_SHOWN
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.settings import PurchaseSettings


@dg.op
def refresh_repurchase_scores(graph: Neo4jResource) -> dg.Output[None]:
    """Recompute every edge's stored `repurchase_likelihood`, which ages."""
    from playgraph_dagster.purchases import scores, writer

    ownership.require_handed_over()
    writer.prepare(graph.client)
    return dg.Output(None, metadata={"refreshed": scores.refresh(graph.client, utc_now())})


@dg.op
def heal_purchases(graph: Neo4jResource) -> dg.Output[None]:
    """Recount the users and products that a writer marked and did not get to."""
    from playgraph_dagster.purchases import checks, writer

    ownership.require_handed_over()
    writer.prepare(graph.client)
    size = checks.size_of(graph.client)
    found = {name: size[name] for name in ("stale_users", "stale_products")}
    if damaged := writer.recompute(graph.client, utc_now()):
        rows = [{"user_id": user.item, "problem": user.reason} for user in damaged]
        raise dg.Failure(
            f"Users with damaged edges were left as they are: {len(rows):,}. All others are done.",
            metadata={**found, "damaged": table(rows[:OFFENDERS_SHOWN])},
            allow_retries=False,
        )
    return dg.Output(None, metadata=found)


@dg.job(run_tags=upkeep_tags(timedelta(hours=6)))
def purchase_scores_job() -> None:
    """Refreshes the stored repurchase likelihoods."""
    refresh_repurchase_scores()


@dg.job(run_tags=upkeep_tags(timedelta(hours=6)))
def purchase_heal_job() -> None:
    """Finishes the recounts that a crash interrupted. It is safe beside the writers."""
    heal_purchases()


def definitions() -> dg.Definitions:
    held_back = "" if PurchaseSettings.load().owns_purchases else ownership.NOT_HANDED_OVER
    schedules = [
        ("purchase_scores_schedule", purchase_scores_job, "0 2 * * *", "Daily at 02:00 UTC."),
        ("purchase_heal_schedule", purchase_heal_job, "3-59/15 * * * *", "Every 15 minutes."),
    ]
    return dg.Definitions(
        jobs=[purchase_scores_job, purchase_heal_job],
        schedules=[upkeep_schedule(*schedule, held_back) for schedule in schedules],
    )
