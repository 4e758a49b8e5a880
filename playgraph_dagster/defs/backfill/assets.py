"""The warehouse's tables, and the two daily assets that load them."""

from collections.abc import Iterator
from datetime import date

import dagster as dg
from pydantic import Field

from playgraph_dagster.defs.backfill import metadata
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import LANE_TAG, asset_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.resources import (
    Neo4jResource,
    StagingResource,
    WarehouseResource,
)
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.play.feeds.backfill.loading import Backfill
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import TableKind, find_events
from playgraph_dagster.play.settings import ParsingSettings

GROUP = "backfill"
LANE = {LANE_TAG: "backfill"}
# A run takes some ten seconds to start, and marks its days only when the last is done.
DAYS_PER_RUN = 31

ASSETS = {kind: f"play_{kind}_backfill" for kind in TableKind}
# These keys hold whatever the tables are really called, so that a rename keeps the history.
TABLES = {
    TableKind.INSTALLS: "GAMEPLAY_INSTALL_STAGE",
    TableKind.TRANSACTIONS: "GAMEPLAY_TRANSACTION_STAGE",
}
USERS_TABLE = "GAMEPLAY_USER_STAGE"

_CONTENTS = {
    TableKind.INSTALLS: "game installs",
    TableKind.TRANSACTIONS: "milestones and their points",
}


class BackfillConfig(dg.Config):
    dry_run: bool = Field(
        False, description="Show each day's counts and parsed samples, and write nothing."
    )
    rows_per_second: int | None = Field(
        None,
        gt=0,
        description="A cap for this run, in place of PLAYGRAPH_BACKFILL_ROWS_PER_SECOND.",
    )


def definitions(place: Placement) -> dg.Definitions:
    return dg.Definitions(
        assets=[*_tables(place), _backfill(place, BackfillSettings.peek("first_day"))],
        jobs=[
            asset_job(
                "play_backfill",
                dg.AssetSelection.assets(*map(place.key, ASSETS.values())),
                description="Loads days of installs and milestones from Snowflake.",
                tags=LANE,
            )
        ],
    )


def _tables(place: Placement) -> list[dg.AssetSpec]:
    tables = [
        (TABLES[TableKind.INSTALLS], "installs_table", _CONTENTS[TableKind.INSTALLS]),
        (
            TABLES[TableKind.TRANSACTIONS],
            "transactions_table",
            _CONTENTS[TableKind.TRANSACTIONS],
        ),
        (USERS_TABLE, "users_table", "each user's lifetime points, to check the graph by"),
    ]
    return [
        dg.AssetSpec(
            place.key(name),
            description=f"The warehouse's record of {contents}.",
            group_name=GROUP,
            kinds={"snowflake"},
            metadata={"dagster/table_name": BackfillSettings.peek(setting)},
        )
        for name, setting, contents in tables
    ]


def _backfill(place: Placement, first_day: date) -> dg.AssetsDefinition:
    days = dg.DailyPartitionsDefinition(start_date=str(first_day), timezone="UTC")
    keys = {kind: place.key(name) for kind, name in ASSETS.items()}

    # One op for both, so that one `dry_run` covers both and no column is found missing halfway.
    @dg.multi_asset(
        specs=[
            dg.AssetSpec(
                keys[kind],
                deps=[place.key(TABLES[kind])],
                description=f"Past {_CONTENTS[kind]}, written to the graph a UTC day at a time. "
                "Any day can be run again.",
                group_name=GROUP,
                kinds={"pandas", "neo4j"},
                partitions_def=days,
                skippable=True,
            )
            for kind in TableKind
        ],
        can_subset=True,
        backfill_policy=dg.BackfillPolicy.multi_run(DAYS_PER_RUN),
        # A run launched with Materialize has no tag that the run queue could limit.
        pool="playgraph_backfill" if place.is_guest else "backfill",
    )
    @explained
    def load_history(
        context: dg.AssetExecutionContext,
        config: BackfillConfig,
        playgraph_neo4j: Neo4jResource,
        playgraph_staging: StagingResource,
        playgraph_snowflake: WarehouseResource,
    ) -> Iterator[dg.MaterializeResult[None] | dg.AssetObservation]:
        if not (context.has_partition_key or context.has_partition_key_range):
            raise PlayGraphError("No day was chosen. Pick one or more partitions, then launch.")
        settings, parsing = BackfillSettings.load(), ParsingSettings.load()
        cap = config.rows_per_second or settings.rows_per_second
        with playgraph_snowflake.connect() as source:
            kinds = [kind for kind in TableKind if keys[kind] in context.selected_asset_keys]
            backfills = {
                keys[kind]: Backfill(
                    source, find_events(source, kind, settings), parsing, cap, context.log.info
                )
                for kind in kinds
            }
            if config.dry_run:
                # An observation shows the figures and leaves the partition missing.
                for key, backfill in backfills.items():
                    for day in context.partition_keys:
                        report = backfill.preview_day(date.fromisoformat(day))
                        shown = metadata.of_preview(backfill.table, report)
                        yield dg.AssetObservation(key, "Dry run", metadata=shown, partition=day)
                return
            schema.ensure(playgraph_neo4j.client)
            for key, backfill in backfills.items():
                for day in context.partition_keys:
                    report = backfill.load_day(
                        date.fromisoformat(day),
                        playgraph_neo4j.client,
                        playgraph_staging.client.store,
                    )
                    context.log.info(metadata.summary(backfill.table, report))
                    context.add_asset_metadata(metadata.of_load(backfill.table, report), key, day)
                yield dg.MaterializeResult(asset_key=key)

    return load_history
