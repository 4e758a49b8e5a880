"""Checks of the loads, which follow each run, and of the tables, which run daily.

The second kind scans whole tables. It sits on the tables' assets, where no backfill selects it.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from typing import Any

import dagster as dg

from playgraph_dagster.checks.check import Check
from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.backfill.assets import ASSETS, TABLES, USERS_TABLE
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import asset_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.reports import advice_of, check_result, check_specs
from playgraph_dagster.defs.resources import (
    Neo4jResource,
    WarehouseResource,
)
from playgraph_dagster.defs.upkeep import plain_schedule, upkeep_tags
from playgraph_dagster.play.feeds.backfill import checks, lifetime_points
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import TableKind
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings


@explained
def lifetime_points_agree(
    playgraph_neo4j: Neo4jResource, playgraph_snowflake: WarehouseResource
) -> dg.AssetCheckResult:
    with playgraph_snowflake.connect() as source:
        return check_result(
            lifetime_points.check(playgraph_neo4j.client, source, BackfillSettings.load())
        )


def definitions(place: Placement) -> dg.Definitions:
    of_points = dg.asset_check(
        asset=place.key(USERS_TABLE),
        name=lifetime_points.CHECK.name,
        description=lifetime_points.CHECK.rule,
        metadata=advice_of(lifetime_points.CHECK),
    )
    of_tables = [*(_of_table(place, kind) for kind in TableKind), of_points(lifetime_points_agree)]
    of_loads = [_of_loads(place, kind) for kind in TableKind]
    job = asset_job(
        "warehouse_checks",
        dg.AssetSelection.checks(*of_tables),
        description="Looks in Snowflake for rows that the graph lacks, and compares points.",
        tags=upkeep_tags(timedelta(hours=6)),
    )
    is_configured = place.is_set(SnowflakeSettings, "account")
    daily = plain_schedule(
        "warehouse_checks_daily", job, "20 6 * * *", "Daily at 06:20 UTC.", is_configured
    )
    return dg.Definitions(asset_checks=[*of_loads, *of_tables], jobs=[job], schedules=[daily])


def _of_loads(place: Placement, kind: TableKind) -> dg.AssetChecksDefinition:
    @_checking(kind, "loads", place.key(ASSETS[kind]), checks.OF_LOADS)
    @explained
    def check_loads(
        context: dg.AssetCheckExecutionContext, playgraph_neo4j: Neo4jResource
    ) -> Iterator[dg.AssetCheckResult]:
        yield from _selected(context, checks.check_loads(playgraph_neo4j.client, kind))

    return check_loads


def _of_table(place: Placement, kind: TableKind) -> dg.AssetChecksDefinition:
    @_checking(kind, "table", place.key(TABLES[kind]), checks.OF_TABLES)
    @explained
    def check_table(
        context: dg.AssetCheckExecutionContext,
        playgraph_neo4j: Neo4jResource,
        playgraph_snowflake: WarehouseResource,
    ) -> Iterator[dg.AssetCheckResult]:
        with playgraph_snowflake.connect() as source:
            found = checks.check_table(
                playgraph_neo4j.client, source, kind, BackfillSettings.load(), utc_now()
            )
        yield from _selected(context, found)

    return check_table


def _checking(
    kind: TableKind, what: str, asset: dg.AssetKey, names: Iterable[str]
) -> Callable[[Any], dg.AssetChecksDefinition]:
    specs = check_specs(asset, (checks.check_of(kind, name) for name in names))
    return dg.multi_asset_check(name=f"check_{kind}_{what}", specs=specs, can_subset=True)


def _selected(
    context: dg.AssetCheckExecutionContext, found: list[Check]
) -> Iterator[dg.AssetCheckResult]:
    names = {key.name for key in context.selected_asset_check_keys}
    return (check_result(check) for check in found if check.name in names)
