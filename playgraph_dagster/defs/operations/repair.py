"""`repair_job`: `playgraph repair` in the launchpad."""

from datetime import timedelta
from typing import Any

import dagster as dg
from pydantic import Field

from playgraph_dagster.defs import forms
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import op_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.reports import note, tables
from playgraph_dagster.defs.resources import (
    Neo4jResource,
)
from playgraph_dagster.defs.upkeep import upkeep_tags
from playgraph_dagster.operations import repair
from playgraph_dagster.purchases.settings import PurchaseSettings


class RepairForm(dg.Config):
    users: list[str] = Field([], description="Only these users' ids. Empty means the whole graph.")
    dry_run: bool = Field(False, description="List the damage, and change nothing.")
    accept_loss: bool = Field(
        False, description="Lower the counters that say more than the stored events."
    )


@dg.op
@explained
def repair_graph(config: RepairForm, playgraph_neo4j: Neo4jResource) -> dg.Output[None]:
    """Recompute every derived value from the stored events. No event is removed."""
    result = repair.repair(
        playgraph_neo4j.client,
        PurchaseSettings.load(),
        config.users,
        config.dry_run,
        config.accept_loss,
    )
    metadata: dict[str, Any] = {"purchases_skipped": result.skipped} if result.skipped else {}
    for subject, repairs in result.subjects.items():
        counts = repairs.counts()
        if config.dry_run:  # It has mended nothing, so all that it found is left.
            counts["left"] = counts["found"]
        metadata |= {f"{subject}_{name}": count for name, count in counts.items()}
        rows = {
            f"{subject}_damage": repairs.found.rows(),
            f"{subject}_not_derived": repairs.left.rows(),
        }
        metadata |= tables(**rows)
    steps = [step for repairs in result.subjects.values() for step in repairs.steps()]
    if steps and not config.dry_run:
        cause = "Some damage is left, and is listed in this failure's tables. All else is repaired."
        raise dg.Failure(" ".join([cause, *steps]), metadata, allow_retries=False)
    return dg.Output(None, metadata=metadata | note(result.summary(config.dry_run), *steps))


@op_job(
    config=forms.flat("repair_graph", RepairForm),
    run_tags=upkeep_tags(timedelta(hours=24)),
)
def repair_job() -> None:
    """Repairs what the checks of both graphs blame. It is safe beside the stream."""
    repair_graph()


def definitions(place: Placement) -> dg.Definitions:
    return dg.Definitions(jobs=[repair_job])
