"""How health and housekeeping are scheduled."""

import dagster as dg

from playgraph_dagster.defs.sensor_runs import runs_at_work
from playgraph_dagster.settings import Neo4jSettings

UPKEEP_TAGS = {"playgraph/lane": "upkeep", "dagster/max_runtime": "1800"}


def one_at_a_time(job_name: str, cron_schedule: str, description: str) -> dg.ScheduleDefinition:
    """A schedule that skips its turn while its previous run is unfinished."""
    statuses = dg.DefaultScheduleStatus
    return dg.ScheduleDefinition(
        name=job_name.removesuffix("_job") + "_schedule",
        job_name=job_name,
        cron_schedule=cron_schedule,
        should_execute=lambda context: not runs_at_work(context.instance, job_name),
        default_status=statuses.RUNNING if Neo4jSettings.load().uri else statuses.STOPPED,
        description=description,
    )
