"""The expiry sweep, and the refresh of scores."""

from datetime import timedelta

import dagster as dg

from playgraph_dagster.checks.check import OFFENDERS_SHOWN
from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import op_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.reports import counted, table
from playgraph_dagster.defs.resources import (
    Neo4jResource,
)
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.play.upkeep import scores, sweep


@dg.op
@explained
def sweep_offers(playgraph_neo4j: Neo4jResource) -> dg.Output[None]:
    """Expire the offers that have lapsed, and heal edges that a crash left stale."""
    swept = sweep.sweep(playgraph_neo4j.client, utc_now())
    return _report(
        swept.damaged,
        "No offer had lapsed, and no edge was stale.",
        expired=swept.expired,
        healed=swept.healed,
    )


@dg.op
@explained
def refresh_scores(playgraph_neo4j: Neo4jResource) -> dg.Output[None]:
    """Recompute the stored `play_engagement`, which ages. A large graph takes several runs."""
    result = scores.refresh_scores(playgraph_neo4j.client)
    return _report(result.damaged, "The graph has no edges to refresh.", refreshed=result.refreshed)


@op_job(run_tags=upkeep_tags(timedelta(hours=1)))
def play_sweep_job() -> None:
    """Expires lapsed offers. It is safe beside the stream."""
    sweep_offers()


@op_job(run_tags=upkeep_tags(timedelta(hours=6)))
def play_scores_job() -> None:
    """Refreshes the stored engagement scores."""
    refresh_scores()


def _report(damaged: sweep.Damaged, if_none: str, **counts: int) -> dg.Output[None]:
    if damaged:
        raise dg.Failure(
            f"Damaged edges were left as they are: {len(damaged):,}. All others are done. "
            "`playgraph check` says what is wrong, and how to mend it.",
            metadata={**counts, "damaged": table(list(damaged.values())[:OFFENDERS_SHOWN])},
            allow_retries=False,
        )
    return counted(if_none, **counts)


def definitions(place: Placement) -> dg.Definitions:
    return dg.Definitions(
        jobs=[play_sweep_job, play_scores_job],
        schedules=[
            upkeep_schedule(
                place, "play_sweep_schedule", play_sweep_job, "*/5 * * * *", "Every 5 minutes."
            ),
            upkeep_schedule(
                place, "play_scores_schedule", play_scores_job, "30 1 * * *", "Daily at 01:30 UTC."
            ),
        ],
    )
