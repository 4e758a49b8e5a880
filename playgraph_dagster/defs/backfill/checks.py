"""Checks of the loads, which follow each run, and of the tables, which run daily.

The second kind scans whole tables. It sits on the tables' assets, where no backfill selects it.
"""

from collections.abc import Iterator, Mapping
from datetime import timedelta

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.backfill.assets import ASSETS, TABLES, USERS_TABLE
from playgraph_dagster.defs.backfill.resource import WarehouseResource
from playgraph_dagster.defs.reports import check_result
from playgraph_dagster.defs.resources import Neo4jResource
from playgraph_dagster.defs.upkeep import upkeep_tags
from playgraph_dagster.ingestion.checks import CheckReport
from playgraph_dagster.play.backfill import checks, lifetime_points
from playgraph_dagster.play.backfill.settings import BackfillSettings
from playgraph_dagster.play.backfill.tables import Kind
from playgraph_dagster.sources.warehouse_settings import AccountSettings


@dg.asset_check(asset=USERS_TABLE, name=lifetime_points.NAME, description=lifetime_points.RULE)
def lifetime_points_agree(
    graph: Neo4jResource, warehouse: WarehouseResource
) -> dg.AssetCheckResult:
    with warehouse.connect() as source:
        return check_result(lifetime_points.check(graph.client, source, BackfillSettings.load()))


def definitions() -> dg.Definitions:
    of_tables = [*map(_of_table, Kind), lifetime_points_agree]
    job = dg.define_asset_job(
        "warehouse_checks",
        dg.AssetSelection.checks(*of_tables),
        description="Looks in Snowflake for rows that the graph lacks, and compares points.",
        tags=upkeep_tags(timedelta(hours=6)),
    )
    is_configured = AccountSettings.load().account is not None
    status = dg.DefaultScheduleStatus
    daily = dg.ScheduleDefinition(
        name="warehouse_checks_daily",
        job=job,
        cron_schedule="20 6 * * *",
        execution_timezone="UTC",
        default_status=status.RUNNING if is_configured else status.STOPPED,
    )
    return dg.Definitions(
        asset_checks=[*map(_of_loads, Kind), *of_tables], jobs=[job], schedules=[daily]
    )


def _of_loads(kind: Kind) -> dg.AssetChecksDefinition:
    @dg.multi_asset_check(
        name=f"check_{kind}_loads",
        specs=_specs(kind, ASSETS[kind], checks.OF_LOADS),
        can_subset=True,
    )
    def check_loads(
        context: dg.AssetCheckExecutionContext, graph: Neo4jResource
    ) -> Iterator[dg.AssetCheckResult]:
        yield from _selected(context, checks.check_loads(graph.client, kind))

    return check_loads


def _of_table(kind: Kind) -> dg.AssetChecksDefinition:
    @dg.multi_asset_check(
        name=f"check_{kind}_table",
        specs=_specs(kind, TABLES[kind], checks.OF_TABLES),
        can_subset=True,
    )
    def check_table(
        context: dg.AssetCheckExecutionContext, graph: Neo4jResource, warehouse: WarehouseResource
    ) -> Iterator[dg.AssetCheckResult]:
        settings = BackfillSettings.load()
        with warehouse.connect() as source:
            reports = checks.check_table(graph.client, source, kind, settings, utc_now())
        yield from _selected(context, reports)

    return check_table


def _specs(kind: Kind, asset: dg.AssetKey, rules: Mapping[str, str]) -> list[dg.AssetCheckSpec]:
    return [
        dg.AssetCheckSpec(checks.name_of(kind, check), asset=asset, description=rule)
        for check, rule in rules.items()
    ]


def _selected(
    context: dg.AssetCheckExecutionContext, reports: list[CheckReport]
) -> list[dg.AssetCheckResult]:
    names = {key.name for key in context.selected_asset_check_keys}
    return [check_result(report) for report in reports if report.name in names]
