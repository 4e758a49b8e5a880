"""The scheduled retry for products and retailers that are still on fallbacks."""

from datetime import timedelta

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.resources import Neo4jResource
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.feeds.settings import ServiceSettings
from playgraph_dagster.purchases.settings import PurchaseSettings


@dg.op
def repair_fallbacks(graph: Neo4jResource) -> dg.Output[None]:
    """Ask the services again, and let the counts follow a product's real category."""
    from playgraph_dagster.purchases import writer
    from playgraph_dagster.purchases.feeds.enrichment import Enricher

    ownership.require_handed_over()
    writer.prepare(graph.client)
    enricher = Enricher(graph.client, ServiceSettings.load(), utc_now())
    repaired = enricher.repair()
    if enricher.problems:
        raise dg.Failure(" ".join(enricher.problems.values()), repaired, allow_retries=False)
    return dg.Output(None, metadata=repaired)


@dg.job(run_tags=upkeep_tags(timedelta(hours=6)))
def purchase_repair_job() -> None:
    """Replaces fallback names, brands, categories and venue types."""
    repair_fallbacks()


def definitions() -> dg.Definitions:
    services, held_back = ServiceSettings.load(), ""
    if not PurchaseSettings.load().owns_purchases:
        held_back = ownership.NOT_HANDED_OVER
    elif not services.product_service_url and not services.retailer_service_url:
        held_back = "Neither the product service nor the retailer service is configured."
    schedule = upkeep_schedule(
        "purchase_repair_schedule", purchase_repair_job, "27 * * * *", "Hourly.", held_back
    )
    return dg.Definitions(jobs=[purchase_repair_job], schedules=[schedule])
