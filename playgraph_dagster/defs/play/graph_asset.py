"""`play_graph`: the whole Play graph, measured and checked."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta

import dagster as dg

from playgraph_dagster.defs.reports import check_result
from playgraph_dagster.defs.resources import Neo4jResource
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.play import checks
from playgraph_dagster.play.size import size_of


@dg.asset(
    deps=["play_stream", "play_installs_backfill", "play_transactions_backfill"],
    check_specs=[
        dg.AssetCheckSpec(
            name, asset="play_graph", description=rule, blocking=name in checks.EDGE_CHECKS
        )
        for name, rule in checks.RULES.items()
    ],
    group_name="play",
    kinds={"neo4j"},
)
def play_graph(graph: Neo4jResource) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    """Who plays which game, as the stream and the backfills have written it.

    A run writes nothing: it reports the graph's size and checks every edge. A check that finds
    corruption stops the assets downstream.
    """
    yield dg.MaterializeResult(metadata=asdict(size_of(graph.client)))
    for report in checks.check_graph(graph.client):
        yield check_result(report)


play_graph_job = dg.define_asset_job(
    "play_graph_job",
    selection=[play_graph],
    description="Measures the Play graph and checks all of it.",
    run_tags=upkeep_tags(timedelta(hours=6)),
)


def definitions() -> dg.Definitions:
    schedule = upkeep_schedule("play_graph_schedule", play_graph_job, "17 * * * *", "Every hour.")
    return dg.Definitions(assets=[play_graph], jobs=[play_graph_job], schedules=[schedule])
