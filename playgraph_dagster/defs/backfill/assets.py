"""The warehouse's tables, and the two daily assets that load them."""

from collections.abc import Iterator
from datetime import date

import dagster as dg
from pydantic import Field

from playgraph_dagster.defs.backfill import metadata
from playgraph_dagster.defs.backfill.resource import WarehouseResource
from playgraph_dagster.defs.resources import Neo4jResource
from playgraph_dagster.graph import schema
from playgraph_dagster.play.backfill.loading import load_day, preview_day
from playgraph_dagster.play.backfill.settings import BackfillSettings, LineageSettings
from playgraph_dagster.play.backfill.tables import Kind, find_events

GROUP = "backfill"
LANE = {"playgraph/lane": "backfill"}
# A run takes some ten seconds to start, and marks its days only when the last is done.
DAYS_PER_RUN = 31

ASSETS = {kind: dg.AssetKey(f"play_{kind}_backfill") for kind in Kind}
# These keys hold whatever the tables are really called, so that a rename keeps the history.
TABLES = {
    Kind.INSTALLS: dg.AssetKey("GAMEPLAY_INSTALL_STAGE"),
    Kind.TRANSACTIONS: dg.AssetKey("GAMEPLAY_TRANSACTION_STAGE"),
}
USERS_TABLE = dg.AssetKey("GAMEPLAY_USER_STAGE")

_CONTENTS = {Kind.INSTALLS: "game installs", Kind.TRANSACTIONS: "milestones and their points"}


class BackfillConfig(dg.Config):
    dry_run: bool = Field(
        False, description="Show each day's counts and parsed samples, and write nothing."
    )
    rows_per_second: int | None = Field(
        None,
        gt=0,
        description="A cap for this run, in place of PLAYGRAPH_BACKFILL_ROWS_PER_SECOND.",
    )


def definitions() -> dg.Definitions:
    settings = LineageSettings.load()
    return dg.Definitions(
        assets=[*_tables(settings), _backfill(settings.first_day)],
        jobs=[
            dg.define_asset_job(
                "play_backfill",
                dg.AssetSelection.assets(*ASSETS.values()),
                description="Loads days of installs and milestones from Snowflake.",
                tags=LANE,
            )
        ],
        resources={"warehouse": WarehouseResource()},
    )


def _tables(settings: LineageSettings) -> list[dg.AssetSpec]:
    tables = [
        (TABLES[Kind.INSTALLS], settings.installs_table, _CONTENTS[Kind.INSTALLS]),
        (TABLES[Kind.TRANSACTIONS], settings.transactions_table, _CONTENTS[Kind.TRANSACTIONS]),
        (USERS_TABLE, settings.users_table, "each user's lifetime points, to check the graph by"),
    ]
    return [
        dg.AssetSpec(
            key,
            description=f"The warehouse's record of {contents}.",
            group_name=GROUP,
            kinds={"snowflake"},
            metadata={"dagster/table_name": name},
        )
        for key, name, contents in tables
    ]


def _backfill(first_day: date) -> dg.AssetsDefinition:
    days = dg.DailyPartitionsDefinition(start_date=str(first_day), timezone="UTC")

    # One op for both, so that one `dry_run` covers both and no column is found missing halfway.
    @dg.multi_asset(
        specs=[
            dg.AssetSpec(
                ASSETS[kind],
                deps=[TABLES[kind]],
                description=f"Past {_CONTENTS[kind]}, written to the graph a UTC day at a time. "
                "Any day can be run again.",
                group_name=GROUP,
                kinds={"pandas", "neo4j"},
                partitions_def=days,
                skippable=True,
            )
            for kind in Kind
        ],
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.multi_run(DAYS_PER_RUN),
        # A run launched with Materialize has no tag that the run queue could limit.
        pool="backfill",
    )
    def load_history(
        context: dg.AssetExecutionContext,
        config: BackfillConfig,
        graph: Neo4jResource,
        warehouse: WarehouseResource,
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetObservation]:
        settings = BackfillSettings.load()
        cap = config.rows_per_second or settings.rows_per_second
        with warehouse.connect() as source:
            kinds = [kind for kind in Kind if ASSETS[kind] in context.selected_asset_keys]
            tables = {ASSETS[kind]: find_events(source, kind, settings) for kind in kinds}
            if config.dry_run:
                # An observation shows the figures and leaves the partition missing.
                for key, table in tables.items():
                    for day in context.partition_keys:
                        report = preview_day(source, table, date.fromisoformat(day))
                        shown = metadata.of_preview(table, report)
                        yield dg.AssetObservation(key, "Dry run", metadata=shown, partition=day)
                return
            schema.ensure(graph.client)
            for key, table in tables.items():
                for day in context.partition_keys:
                    report = load_day(source, table, date.fromisoformat(day), graph.client, cap)
                    context.log.info(metadata.summary(table, report))
                    context.add_asset_metadata(metadata.of_load(table, report), key, day)
                yield dg.MaterializeResult(asset_key=key)

    return load_history
