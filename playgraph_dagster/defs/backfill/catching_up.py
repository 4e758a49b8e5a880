"""After a restore, backfills the days since the snapshot, so that nobody has to remember to."""

import dagster as dg

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.corrections.restore import gap
from playgraph_dagster.defs.backfill.assets import DAYS_PER_RUN
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.resources import (
    Neo4jResource,
)
from playgraph_dagster.defs.sensor_runs import runs_at_work, sensor
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings

JOB = "play_backfill"


def _tick(
    context: dg.SensorEvaluationContext, playgraph_neo4j: Neo4jResource
) -> dg.RunRequest | dg.SkipReason:
    if not (found := gap.remaining(playgraph_neo4j.client, BackfillSettings.load().first_day)):
        return dg.SkipReason("No restore has left days to be loaded.")
    now, first = utc_now(), found.days[0]
    if first >= now.date():
        return dg.SkipReason(f"{first} can be loaded once it is over.")
    if runs := runs_at_work(context.instance, JOB):
        return dg.SkipReason(f"Run {runs[0].run_id} of {JOB} has not finished.")
    last = max(day for day in found.days if day < now.date() and (day - first).days < DAYS_PER_RUN)
    # A key is used only once, so a run that fails is tried again in the next hour.
    key = f"{to_ms(found.noted_at)}/{first}/{now:%Y-%m-%dT%H}"
    days = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
    return dg.RunRequest(key, tags={name: str(day) for name, day in days.items()})


def definitions(place: Placement) -> dg.Definitions:
    catching_up = sensor(
        _tick,
        place.is_set(SnowflakeSettings, "account"),
        name="restore_catch_up_sensor",
        job_name=JOB,
        minimum_interval_seconds=60,
        description="After a restore, launches the backfill for each day since the snapshot.",
    )
    return dg.Definitions(sensors=[catching_up])
