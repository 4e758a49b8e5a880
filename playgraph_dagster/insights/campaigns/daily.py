"""The campaigns that a setting names, which are built with the daily records."""

from more_itertools import always_iterable

from playgraph_dagster.clock import to_ms
from playgraph_dagster.insights.audiences import building, definitions, withdrawing
from playgraph_dagster.insights.audiences.building import AudienceRequest
from playgraph_dagster.insights.campaigns import earlier_lists, record
from playgraph_dagster.insights.campaigns.dividing import Division, divide
from playgraph_dagster.insights.campaigns.lists import ListFiles
from playgraph_dagster.insights.settings import AudienceSettings, ExclusionSettings, SqlSettings
from playgraph_dagster.snapshots.asking import OpenSnapshot
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.snapshots.views import Views
from playgraph_dagster.storage.store import Store


def save(
    opened: OpenSnapshot,
    outputs: Store,
    name: str,
    settings: AudienceSettings,
    exclusions: ExclusionSettings,
    limits: SqlSettings,
) -> Division:
    wanted = settings.audiences[name]
    audience = definitions.find(wanted.audience, settings.audiences_folder)
    request = AudienceRequest(
        audience,
        {key: [*always_iterable(value)] for key, value in wanted.params.items()},
        exclusions.excluded_categories,
        wanted.exclude,
        audience.time_limit(limits.sql_timeout_seconds),
        reading=wanted,
    )
    built, files = building.build(opened, request), ListFiles.daily(outputs, name, wanted.format)
    division = divide(built, outputs, files, name, wanted.holdout)
    withdrawing.drop_copies(outputs, name)
    return division


def forget_erased(views: Views, snapshot: Snapshot, lists_too: bool) -> None:
    """Take the snapshot's erased users out of every record. The caller holds the lock.

    With `lists_too`, the files from before this snapshot go, since they may name such a user.
    """
    outputs, erased = views.outputs, views.erased_in(snapshot)
    if lists_too:
        try:
            earlier_lists.take_in_daily(views.database, outputs, erased)
        finally:
            _remove_older(outputs, snapshot)
    record.forget(outputs, erased)


def _remove_older(outputs: Store, snapshot: Snapshot) -> None:
    started_ms = snapshot.progress.started_ms or 0
    files = withdrawing.files(outputs, withdrawn=False)
    outputs.delete([file.path for file in files if to_ms(file.written_at) <= started_ms])
    withdrawing.drop_copies(outputs)
