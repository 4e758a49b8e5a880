"""The scheduled upkeep of purchases: scores, work that a crash left half done, and fallbacks."""

from datetime import timedelta

import dagster as dg

from playgraph_dagster.checks.check import OFFENDERS_SHOWN
from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import op_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.purchases.feeds import handed_over, not_handed_over
from playgraph_dagster.defs.reports import counted, note, table
from playgraph_dagster.defs.resources import (
    Neo4jResource,
)
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.feeds.settings import ServiceSettings
from playgraph_dagster.purchases.pages import size_of
from playgraph_dagster.purchases.upkeep import scores

_TAGS = upkeep_tags(timedelta(hours=6))


@dg.op
@explained
def refresh_repurchase_scores(playgraph_neo4j: Neo4jResource) -> dg.Output[None]:
    """Refresh `repurchase_likelihood`, which ages. A large graph takes many runs."""
    refreshed = scores.refresh_scores(handed_over(playgraph_neo4j.client), utc_now())
    return counted("No stored score needed a change.", refreshed=refreshed)


@dg.op
@explained
def heal_purchases(playgraph_neo4j: Neo4jResource) -> dg.Output[None]:
    """Recount the users and products that a writer marked and did not get to."""
    size = size_of(handed_over(playgraph_neo4j.client))
    found = {name: size[name] for name in ("stale_users", "stale_products")}
    if damaged := writer.recompute(playgraph_neo4j.client, utc_now()):
        rows = [{"user_id": user.item, "problem": user.reason} for user in damaged]
        raise dg.Failure(
            f"Users with damaged edges were left as they are: {len(rows):,}. All others are done. "
            "`playgraph check` says what is wrong, and how to mend it.",
            metadata={**found, "damaged": table(rows[:OFFENDERS_SHOWN])},
            allow_retries=False,
        )
    return counted("No recount was left half done.", **found)


@dg.op
@explained
def repair_fallbacks(playgraph_neo4j: Neo4jResource) -> dg.Output[None]:
    """Ask the services again, and let the counts follow a product's real category."""
    from playgraph_dagster.purchases.feeds.enrichment import Enricher

    if reason := _nobody_to_ask():
        raise dg.Failure(reason)
    services = ServiceSettings.load()
    enricher = Enricher(handed_over(playgraph_neo4j.client), services, utc_now())
    repaired = enricher.repair()
    if enricher.problems:
        raise dg.Failure(" ".join(enricher.problems.values()), repaired, allow_retries=False)
    idle = "" if any(repaired.values()) else "No fallback was replaced."
    return dg.Output(None, metadata={**repaired, **note(idle, services.left_unasked())})


@op_job(run_tags=_TAGS)
def purchase_scores_job() -> None:
    """Refreshes the stored repurchase likelihoods."""
    refresh_repurchase_scores()


@op_job(run_tags=_TAGS)
def purchase_heal_job() -> None:
    """Finishes the recounts that a crash interrupted. It is safe beside the writers."""
    heal_purchases()


@op_job(run_tags=_TAGS)
def purchase_repair_job() -> None:
    """Replaces fallback names, brands, categories and venue types."""
    repair_fallbacks()


def _nobody_to_ask() -> str:
    if reason := not_handed_over():
        return reason
    services = ServiceSettings.load()
    if services.product_service_url or services.retailer_service_url:
        return ""
    return f"There is no service to ask, so nothing was changed. {services.left_unasked()}"


def definitions(place: Placement) -> dg.Definitions:
    schedules = [
        ("scores", purchase_scores_job, "0 2 * * *", "Daily at 02:00 UTC.", not_handed_over),
        ("heal", purchase_heal_job, "3-59/15 * * * *", "Every 15 minutes.", not_handed_over),
        ("repair", purchase_repair_job, "27 * * * *", "Hourly.", _nobody_to_ask),
    ]
    return dg.Definitions(
        jobs=[purchase_scores_job, purchase_heal_job, purchase_repair_job],
        schedules=[
            upkeep_schedule(place, f"purchase_{name}_schedule", job, cron, description, held_back)
            for name, job, cron, description, held_back in schedules
        ],
    )
