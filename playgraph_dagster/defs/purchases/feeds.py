"""What the feeds and the upkeep of purchases share in Dagster."""

from collections.abc import Callable
from typing import Any

import dagster as dg
from pydantic import Field

from playgraph_dagster.defs.jobs import LANE_TAG
from playgraph_dagster.defs.reports import note, stream_metadata, tables
from playgraph_dagster.defs.sensor_runs import sensor
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.rules import PURCHASES
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.feeds.settings import ServiceSettings
from playgraph_dagster.purchases.settings import PurchaseSettings

PURCHASE_TAGS = {LANE_TAG: "purchases"}


class GapConfig(dg.Config):
    gap_is_filled: bool = Field(
        False,
        description="Says that full loads have brought the records which this asset's checks "
        "found expired or ignored, and so turns those checks green.",
    )


def handed_over(graph: Graph) -> Graph:
    """The graph, once it is safe for scheduled work to write purchases to it."""
    ownership.require_handed_over(PurchaseSettings.load())
    schema.ensure(graph, PURCHASES)
    return graph


def not_handed_over() -> str:
    return "" if PurchaseSettings.load().owns_purchases else ownership.NOT_HANDED_OVER


def batch_metadata(report: Report, remark: str = "") -> dict[str, Any]:
    """The counts are of line items."""
    problems = [{"problem": problem} for problem in report.service_problems.values()]
    unasked = ServiceSettings.load().left_unasked() if report.valid else ""
    return {
        **note(remark, unasked),
        **stream_metadata(report),
        "services_down": len(problems),
        **tables(service_problems=problems),
    }


def feed_sensor(
    name: str, job: Any, tick: Callable[..., Any], is_configured: bool, description: str
) -> dg.SensorDefinition:
    """Starts out running once its source is configured and purchases are handed over."""
    is_ready = is_configured and PurchaseSettings.peek("owns_purchases", if_wrong=True)
    return sensor(
        tick, is_ready, name=name, job=job, minimum_interval_seconds=10, description=description
    )
