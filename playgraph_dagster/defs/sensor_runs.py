"""Makes sensors, and checks Neo4j before they receive, since SQS limits a message's receives."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.graph.client import Graph

_UNFINISHED = (
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
)
_FINISHED = (dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE)


def sensor(
    tick: Callable[..., Any],
    is_configured: object,
    despite_near_misses: bool = False,
    **options: Any,
) -> dg.SensorDefinition:
    """It starts out running once what it needs is configured."""
    status = dg.DefaultSensorStatus.RUNNING if is_configured else dg.DefaultSensorStatus.STOPPED
    return dg.sensor(default_status=status, **options)(explained(tick, despite_near_misses))


def runs_at_work(
    instance: dg.DagsterInstance, job_name: str, given_up_after: timedelta = timedelta.max
) -> list[dg.DagsterRun]:
    """The job's unfinished runs, less those that started so long ago that they must have died."""
    now = utc_now().timestamp()
    return [
        record.dagster_run
        for record in instance.get_run_records(
            dg.RunsFilter(job_name=job_name, statuses=_UNFINISHED)
        )
        if now - (record.start_time or now) < given_up_after.total_seconds()
    ]


def require_graph(instance: dg.DagsterInstance, job_name: str, graph: Graph) -> None:
    """Raise unless the graph answers and, if the job's last run failed, takes a test write."""
    graph.verify_connection()
    if last_run_failed(instance, job_name):
        graph.probe()


def last_run_failed(instance: dg.DagsterInstance, job_name: str) -> bool:
    last = instance.get_run_records(
        dg.RunsFilter(job_name=job_name, statuses=_FINISHED), limit=1, order_by="update_timestamp"
    )
    return any(not record.dagster_run.is_success for record in last)
