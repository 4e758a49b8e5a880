"""The job that builds the daily records, and its schedule."""

import dagster as dg

from playgraph_dagster.defs.jobs import LANE_TAG, asset_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.records.assets import checked_graphs, record_assets
from playgraph_dagster.defs.records.audiences import audience_assets
from playgraph_dagster.defs.upkeep import plain_schedule
from playgraph_dagster.records.settings import RecordsSettings


def definitions(place: Placement) -> dg.Definitions:
    assets = [*record_assets(place), *audience_assets(place)]
    job = asset_job(
        "build_daily_records",
        selection=dg.AssetSelection.assets(*checked_graphs(place), *assets),
        description="Check both subjects, take a snapshot, compute the records and publish them.",
        tags={LANE_TAG: "records"},
    )
    description = "Daily at 03:00 UTC. Stopped until PLAYGRAPH_RECORDS_OUT is set."
    is_configured = RecordsSettings.peek("records_out")
    schedule = plain_schedule(
        "daily_records_schedule", job, "0 3 * * *", description, is_configured
    )
    return dg.Definitions(assets=assets, jobs=[job], schedules=[schedule])
