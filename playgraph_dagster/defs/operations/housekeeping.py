"""Keeps disk use level, and users' ids from lingering in run history and the staging store."""

from datetime import timedelta

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs import batches, dagster_internals
from playgraph_dagster.defs.assembly import assemble
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import op_job
from playgraph_dagster.defs.operations import forgetting, pruning
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.reports import counted
from playgraph_dagster.defs.resources import (
    StagingResource,
)
from playgraph_dagster.defs.services import Services
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.graph import erasures
from playgraph_dagster.operations.settings import HousekeepingSettings
from playgraph_dagster.settings import Neo4jSettings

# SQS hides a message for twelve hours at most, so by now any batch has been delivered again.
_BATCH_ABANDONED_AFTER = timedelta(days=1)
_RUN_OVER_AFTER = timedelta(hours=1)


@dg.op
@explained
def prune_runs(context: dg.OpExecutionContext, playgraph: Services) -> dg.Output[None]:
    """Delete the frequent jobs' old runs, and the logs and text of our other old runs."""
    instance, settings, now = context.instance, HousekeepingSettings.load(), utc_now()
    ours = assemble(playgraph.place)
    try:
        counts = {"runs": pruning.prune_runs(instance, settings, now)}
        counts["runs_forgotten"] = forgetting.forget_old_runs(instance, ours, settings, now)
    except NotImplementedError:
        return counted("This Dagster instance does not let a run delete other runs.")
    if playgraph.place.is_guest:  # The files of a deleted run may well be the host's.
        counts["batch_files"] = batches.prune_files(instance, now - _RUN_OVER_AFTER)
    else:
        counts["orphaned_files"] = pruning.prune_orphans(instance, now)
    return counted("No run is old enough to remove.", **counts)


@dg.op
@explained
def prune_staged_batches(playgraph_staging: StagingResource) -> dg.Output[None]:
    """Remove the batches that failed runs left behind."""
    return counted(
        "No batch was left behind.", batches=playgraph_staging.client.prune(_BATCH_ABANDONED_AFTER)
    )


@dg.op
@explained
def remove_erased_users(playgraph: Services) -> dg.Output[None]:
    """Take erased users out of staged batches, rejected rows and discarded letters."""
    from playgraph_dagster.corrections import traces
    from playgraph_dagster.corrections.set_aside import OwnerReader

    if not playgraph.place.is_set(Neo4jSettings, "uri"):
        return counted("There is no graph to say who has been erased.")
    reader = OwnerReader(playgraph.settings)
    counts = traces.keep_up(playgraph.graph, playgraph.staging.store, utc_now(), reader)
    return counted("No record of an erased user was found.", **counts)


@dg.op
@explained
def remove_erased_letters(context: dg.OpExecutionContext, playgraph: Services) -> dg.Output[None]:
    """Delete erased users' dead letters. It reads the queue only after a new erasure."""
    from playgraph_dagster.corrections import stores, traces
    from playgraph_dagster.corrections.set_aside import OwnerReader
    from playgraph_dagster.corrections.stores.kinds import QueueStore

    place, instance = playgraph.place, context.instance
    ours = (store for store in stores.of_kind(QueueStore) if store.subject in place.subjects)
    kinds = [store.settings for store in ours if place.is_set(store.settings, "queue_url")]
    if not (kinds and place.is_set(Neo4jSettings, "uri")):
        return counted("There is no dead-letter queue, or no graph to say who has been erased.")
    key = "/".join(["playgraph/letters_done_for", *place.key_prefix, *place.subjects])
    erased = erasures.count(playgraph.graph)
    if not erased or dagster_internals.recall(instance, key) == str(erased):
        return counted("Nobody has been erased since the last run.")
    reader = OwnerReader(playgraph.settings)
    letters = sum(
        traces.remove_letters(playgraph.graph, playgraph.queues(kind).dead_letters, reader)
        for kind in kinds
    )
    dagster_internals.remember(instance, key, str(erased))
    return counted("No dead letter is an erased user's.", letters=letters)


@op_job(run_tags=upkeep_tags(timedelta(hours=1)))
def housekeeping_job() -> None:
    """Prunes old runs and staged batches, and what was set aside of erased users."""
    prune_runs()
    prune_staged_batches()
    remove_erased_users()
    remove_erased_letters()


def definitions(place: Placement) -> dg.Definitions:
    schedule = upkeep_schedule(
        place, "housekeeping_schedule", housekeeping_job, "7,37 * * * *", "Prunes twice an hour."
    )
    return dg.Definitions(jobs=[housekeeping_job], schedules=[schedule])
