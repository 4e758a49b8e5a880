"""The campaigns that a setting names, which are built with the daily records."""

from collections.abc import Callable
from functools import partial

from more_itertools import always_iterable

from playgraph_dagster.clock import to_ms
from playgraph_dagster.errors import PlayGraphError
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


def forget_erased(views: Views, snapshot: Snapshot, lists_too: bool) -> list[str]:
    """Take the snapshot's erased users out of every record. The caller holds the lock.

    With `lists_too`, the files from before this snapshot go, since they may name such a user.
    Returns what could not be done. One campaign's trouble stops no other.
    """
    outputs, erased = views.outputs, views.erased_in(snapshot)
    problems: dict[str, str] = {}

    def attempt(name: str, work: Callable[[str, set[str]], None]) -> None:
        try:
            work(name, erased)
        except PlayGraphError as error:
            problems[name] = f"The files of the campaign {name} may name an erased user. {error}"

    for name in withdrawing.names_with_holdouts(outputs):
        attempt(name, partial(earlier_lists.take_in_daily, views.database, outputs))
    # What could not be taken in is all that says who was held out.
    spared, started_ms = set(problems), snapshot.progress.started_ms or 0
    if lists_too:
        older = (
            file.path
            for is_withdrawn in (False, True)
            for file in withdrawing.files(outputs, withdrawn=is_withdrawn)
            if is_withdrawn or to_ms(file.written_at) <= started_ms
        )
        outputs.delete([path for path in older if withdrawing.name_of(path) not in spared])
    record.remove_unfinished(outputs)
    for name in record.names(outputs):
        attempt(name, partial(record.forget, outputs))
    return list(problems.values())
