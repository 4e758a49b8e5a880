"""The backfill's part of `playgraph check`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from playgraph_dagster.cli.check import checks_of
from playgraph_dagster.cli.connections import fall_back_on_local
from playgraph_dagster.errors import PlayGraphError

if TYPE_CHECKING:
    from playgraph_dagster.graph.client import Graph
    from playgraph_dagster.ingestion.checks import CheckReport


@checks_of("backfill")
def backfill_checks(graph: "Graph", now: datetime) -> Iterator["CheckReport"]:
    from playgraph_dagster.play.backfill import checks, ledger, lifetime_points
    from playgraph_dagster.play.backfill.settings import BackfillSettings
    from playgraph_dagster.play.backfill.tables import Kind

    has_warehouse = _find_warehouse()
    for kind in Kind:
        if has_warehouse or ledger.loaded_days(graph, kind):
            yield from checks.check_loads(graph, kind)
    if not has_warehouse:
        return

    from playgraph_dagster.defs.backfill.resource import WarehouseResource

    settings = BackfillSettings.load()
    with WarehouseResource().connect() as warehouse:
        for kind in Kind:
            yield from checks.check_table(graph, warehouse, kind, settings, now)
        yield lifetime_points.check(graph, warehouse, settings)


def _find_warehouse() -> bool:
    from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings

    # It refuses where the local one is not running, or the graph is a real one.
    with suppress(PlayGraphError):
        fall_back_on_local("warehouse", SnowflakeSettings.variable("account"))
    return SnowflakeSettings.load().account is not None
