"""Takes all text out of our old runs, and with it every user's id, erased or not.

An id can stand anywhere in a form, a log or an error, so nothing is searched. The runs of assets
keep their figures, which are what plots, partitions and checks show.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache, partial
from itertools import starmap

import dagster as dg

from playgraph_dagster.defs import dagster_internals
from playgraph_dagster.defs.operations import pruning
from playgraph_dagster.defs.resources import RESOURCES
from playgraph_dagster.operations.settings import HousekeepingSettings

_DONE_UNTIL = "playgraph/runs_forgotten_until"
_BUNDLE = "playgraph"
_PAGE = 500
# Some databases round a run's time to the second.
_OVERLAP = timedelta(seconds=1)
_WITHOUT_USERS = (
    dg.IntMetadataValue,
    dg.FloatMetadataValue,
    dg.BoolMetadataValue,
    dg.PathMetadataValue,
)
_OUR_OWN_TEXT = ("snapshot", "cure", "again")


def forget_old_runs(
    instance: dg.DagsterInstance,
    ours: dg.Definitions,
    settings: HousekeepingSettings,
    now: datetime,
) -> int:
    """Each run is handled once, when it reaches the age up to which failed runs are kept."""
    hours = max(settings.keep_runs_hours, settings.keep_failed_runs_days * 24)
    until, done = now - timedelta(hours=hours), dagster_internals.recall(instance, _DONE_UNTIL)
    after = datetime.fromisoformat(done) - _OVERLAP if done else None
    runs = list(_ours(instance, ours, after, until))
    for run in runs:
        if _has_form(run):
            pruning.delete_runs(instance, [run.run_id])
        else:
            pruning.delete_logs_and_outputs(instance, run.run_id)
            dagster_internals.keep_only_asset_events(instance, run.run_id, _names_nobody)
    dagster_internals.remember(instance, _DONE_UNTIL, until.isoformat())
    return len(runs)


def _ours(
    instance: dg.DagsterInstance, ours: dg.Definitions, after: datetime | None, until: datetime
) -> Iterator[dg.DagsterRun]:
    """By their ops, because a correction or a run from the asset graph has no tag of ours."""
    names = {op.name for job in ours.resolve_all_job_defs() for op in job.graph.iterate_op_defs()}

    def is_ours(name: str, resources: Sequence[str]) -> bool:
        # A user's op may take a resource of ours, and a host's may have one of our names.
        return _BUNDLE in resources or (
            name in names and not RESOURCES.keys().isdisjoint(resources)
        )

    ops_of = cache(partial(dagster_internals.resources_of_ops, instance))
    ended = dg.RunsFilter(statuses=pruning.FINISHED, updated_after=after, updated_before=until)
    cursor = None
    while page := instance.get_runs(ended, cursor, _PAGE):
        cursor = page[-1].run_id
        for run in page:
            ops = ops_of(run.job_snapshot_id) if run.job_snapshot_id else {}
            if ops and all(starmap(is_ours, ops.items())):
                yield run


def _has_form(run: dg.DagsterRun) -> bool:
    """A form's fields are at the top of the config. Blanked, a dry run could be re-run for real."""
    return bool(run.run_config.keys() - {"ops", "resources", "loggers", "execution"})


def _names_nobody(name: str, value: object) -> bool:
    return isinstance(value, _WITHOUT_USERS) or name in _OUR_OWN_TEXT
