"""The audiences that a setting names, which are built with the daily records."""

from more_itertools import always_iterable

from playgraph_dagster.clock import to_ms
from playgraph_dagster.insights.audiences import building, definitions, withdrawing
from playgraph_dagster.insights.audiences.building import AudienceRequest, BuiltAudience
from playgraph_dagster.insights.settings import AudienceSettings, ExclusionSettings, SqlSettings
from playgraph_dagster.snapshots.asking import OpenSnapshot
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.storage.store import Store


def save(
    opened: OpenSnapshot,
    outputs: Store,
    name: str,
    settings: AudienceSettings,
    exclusions: ExclusionSettings,
    limits: SqlSettings,
) -> tuple[BuiltAudience, dict[str, str]]:
    """With it come the addresses of its files."""
    wanted = settings.audiences[name]
    audience = definitions.find(wanted.audience, settings.audiences_folder)
    request = AudienceRequest(
        audience,
        {key: [*always_iterable(value)] for key, value in wanted.params.items()},
        exclusions.excluded_categories,
        wanted.holdout,
        wanted.exclude,
        audience.time_limit(limits.sql_timeout_seconds),
        reading=wanted,
    )
    built = building.build(opened, request)
    files = built.save(outputs, f"{withdrawing.FOLDER}/{name}.{wanted.format}")
    withdrawing.drop_copies(outputs, name)
    return built, files


def remove_older(outputs: Store, snapshot: Snapshot) -> None:
    """The files from before this snapshot, which may name a user who has since been erased."""
    started_ms = snapshot.progress.started_ms or 0
    files = withdrawing.files(outputs, withdrawn=False)
    outputs.delete([file.path for file in files if to_ms(file.written_at) <= started_ms])
    withdrawing.drop_copies(outputs)
