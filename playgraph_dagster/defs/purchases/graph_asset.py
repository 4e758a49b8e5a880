"""`purchase_graph`: all the purchase data, measured and checked."""

from collections.abc import Iterator
from datetime import timedelta

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.reports import check_result
from playgraph_dagster.defs.resources import Neo4jResource
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.purchases.check_rules import ADVISORY, RULES


@dg.asset(
    deps=["purchase_stream", "purchase_full_load"],
    check_specs=[
        dg.AssetCheckSpec(
            name, asset="purchase_graph", description=rule, blocking=name not in ADVISORY
        )
        for name, rule in RULES.items()
    ],
    group_name="purchases",
    kinds={"neo4j"},
)
def purchase_graph(
    graph: Neo4jResource,
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """Who buys which product, and where, whether PlayGraph or another service has written it.

    A run writes nothing: it reports the size of the purchase data and checks all of it. Until
    PLAYGRAPH_OWNS_PURCHASES hands purchases over, the checks only warn.
    """
    from playgraph_dagster.purchases import checks

    yield dg.MaterializeResult(metadata=checks.size_of(graph.client))
    for report in checks.check_graph(graph.client, utc_now()):
        yield check_result(report)


purchase_graph_job = dg.define_asset_job(
    "purchase_graph_job",
    selection=[purchase_graph],
    description="Measures the purchase data and checks all of it.",
    run_tags=upkeep_tags(timedelta(hours=6)),
)


def definitions() -> dg.Definitions:
    schedule = upkeep_schedule(
        "purchase_graph_schedule", purchase_graph_job, "47 */6 * * *", "Every 6 hours."
    )
    return dg.Definitions(assets=[purchase_graph], jobs=[purchase_graph_job], schedules=[schedule])
