"""One build: a snapshot, each step staged beside it, and then everything published together."""

import errno
import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import islice

from playgraph_dagster.checks.check import Check
from playgraph_dagster.clock import iso, to_ms, utc_now
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.insights.affinity import storing
from playgraph_dagster.insights.campaigns import daily
from playgraph_dagster.play.recommending import counts
from playgraph_dagster.records import bundles, forecasts, layout, publishing
from playgraph_dagster.records.analytics import activity, cooccurrence, funnel
from playgraph_dagster.records.bundles import Bundle
from playgraph_dagster.records.campaigns import campaigns
from playgraph_dagster.records.documents import Document, json_file
from playgraph_dagster.records.history import History
from playgraph_dagster.records.manifest import FORMAT, Manifest, published_snapshot, read_manifest
from playgraph_dagster.records.plan import STEPS, TOTALS
from playgraph_dagster.records.players import (
    interval_files,
    record_files,
    standings_files,
    summary_files,
)
from playgraph_dagster.records.publishing import Published
from playgraph_dagster.records.report.page import report_page
from playgraph_dagster.records.report.plots import activity_plots, forecast_plots, funnel_plots
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.records.tallies import Tally
from playgraph_dagster.snapshots import pruning, shelf, taking
from playgraph_dagster.snapshots.database import open_database
from playgraph_dagster.snapshots.layout import bundles_of, staging_folder
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.snapshots.tables import TABLES
from playgraph_dagster.snapshots.taking import Effort, SnapshotOptions
from playgraph_dagster.snapshots.views import Views
from playgraph_dagster.storage.store import File, Store


@dataclass(frozen=True)
class Staged:
    files: int
    size: int
    check: Check


def build_records(
    outputs: Store,
    snapshot: Snapshot,
    settings: RecordsSettings,
    over_newer: bool,
    progress: Callable[[str], None],
    graph: Graph | None = None,
) -> Published:
    """Every step in one process. Dagster runs the same parts as assets. `graph` serves reads."""
    with open_build(outputs, snapshot, settings) as build:
        for step in STEPS:
            progress(step.name)
            require_passed(step.name, build.stage(step.name).check)
        if graph:
            build.store_recommendations(graph)
            build.store_affinity(graph)
        progress("manifest")
        return build.publish(over_newer=over_newer)


def take_snapshot(
    graph: Graph, outputs: Store, at: datetime, settings: RecordsSettings, options: SnapshotOptions
) -> tuple[Snapshot, Effort]:
    with outputs.lock(), open_database(settings.records_memory_mb) as database:
        views, published = Views(database, outputs), published_snapshot(outputs)
        return taking.take(graph, views, published, at, options, settings.records_snapshot_tables)


@contextmanager
def open_build(outputs: Store, snapshot: Snapshot, settings: RecordsSettings) -> Iterator["Build"]:
    try:
        with open_database(settings.records_memory_mb) as database:
            yield Build(Views(database, outputs), snapshot, settings)
    except OutageError as error:
        # Otherwise each attempt on a full disk would leave it fuller.
        if os.strerror(errno.ENOSPC) in str(error):
            with suppress(PlayGraphError), outputs.lock():
                if published_snapshot(outputs) != snapshot.id:
                    pruning.remove_copies(outputs, snapshot)
        raise


def require_passed(step: str, check: Check) -> None:
    if check.blocks and not check.passed:
        differences = "; ".join(
            "{files} hold {in_files} {total}, not {expected}".format_map(row)
            for row in check.offenders
        )
        raise PlayGraphError(
            f"The {step} step disagrees with its snapshot, so nothing is published: {differences}. "
            f"{check.advice}"
        )


class _DisagreementError(Exception):
    """Leaves the block that writes a bundle, so that the bundle is not kept."""


class Build:
    def __init__(self, views: Views, snapshot: Snapshot, settings: RecordsSettings) -> None:
        self.snapshot = snapshot
        self._views, self._outputs, self._database = views, views.outputs, views.database
        self._settings = settings

    def stage(self, step: str) -> Staged:
        """Compute a step's files. They are kept only if their totals are the snapshot's."""
        tally, files = Tally(step), self._files(step)
        with suppress(_DisagreementError), self._outputs.writing(self._bundle_path(step)) as sink:
            count, size = bundles.pack(tally.watching(files), sink)
            if wrong := tally.disagreements(
                self.snapshot.totals, player_files=self._settings.records_player_files
            ):
                raise _DisagreementError
        if step == "forecasts":
            return Staged(count, size, forecasts.calibration(self.document(step)))
        return Staged(count, size, TOTALS.blaming(wrong))

    def store_recommendations(self, graph: Graph) -> None:
        shelf.require_own(graph, self._outputs, self.snapshot)
        counts.store(graph, self.document("cooccurrence"))

    def store_affinity(self, graph: Graph) -> bool:
        """The staged findings, unless the graph has those of a later moment."""
        shelf.require_own(graph, self._outputs, self.snapshot)
        files = islice(self.bundle("affinity").files(), 1, None)  # The first is the overview.
        games = (json.loads(b"".join(file.chunks())) for file in files)
        return storing.store(graph, self.snapshot.at, games)

    def plots(self, step: str) -> dict[str, str]:
        """The main plots of a staged step, by name, as data URIs."""
        match step:
            case "activity":
                return activity_plots(self.document(step))
            case "funnel":
                return funnel_plots(self.document(step))
            case "forecasts":
                return forecast_plots(self.document(step))
            case "report":
                return self.plots("activity") | self.plots("funnel")
        return {}

    def publish(self, *, over_newer: bool = False) -> Published:
        with self._outputs.lock():
            previous = read_manifest(self._outputs)
            at = iso(self.snapshot.at)
            # Of two overlapping builds the older must not land last.
            if previous and not over_newer and at < previous.at <= iso(utc_now()):
                raise PlayGraphError(
                    f"Snapshot {self.snapshot.id} was not published, because the output already "
                    f"holds the newer {previous.snapshot}."
                )
            staged = [self.bundle(step.name) for step in STEPS]
            manifest = Manifest(format=FORMAT, snapshot=self.snapshot.id, at=at)
            published = publishing.publish(self._outputs, self._database, manifest, staged)
            if previous:
                self._drop_bundles_of(previous.snapshot)
            had_erased_users = pruning.forget_erased(self._views, self.snapshot)
            # Older audience lists can name those users. Before the first publish, there may be such
            # a list even though its snapshot is gone.
            if self.snapshot.erased_users:
                lists_too = had_erased_users or not previous
                published.problems = daily.forget_erased(self._views, self.snapshot, lists_too)
        return published

    @cached_property
    def _opened(self) -> Views:
        self._views.open(self.snapshot, TABLES)
        self._views.add_twins()
        return self._views

    @cached_property
    def _history(self) -> History:
        return History(self._opened.database, to_ms(self.snapshot.at))

    def _files(self, step: str) -> Iterable[File]:
        player_files = self._settings.records_player_files
        match step:
            case "records":
                return record_files(self._history, player_files=player_files)
            case "intervals":
                return interval_files(self._history) if player_files else ()
            case "activity":
                return [json_file(layout.ACTIVITY, activity(self._history))]
            case "cooccurrence":
                related = cooccurrence(self._history, self._settings.records_min_support)
                return [json_file(layout.COOCCURRENCE, related)]
            case "affinity":
                # SciPy is slow to import, and no other step needs it.
                from playgraph_dagster.records.affinity import affinity_files

                return affinity_files(self._history)
            case "forecasts":
                scorecard = forecasts.scorecard(self._opened, self.snapshot)
                return [json_file(layout.SCORECARD, scorecard)]
            case "campaigns":
                return [json_file(layout.CAMPAIGNS, campaigns(self._opened, self.snapshot))]
            case "funnel":
                return [json_file(layout.FUNNEL, funnel(self._history))]
            case "standings":
                return standings_files(self._history)
            case "summary":
                return summary_files(self._history, player_files=player_files)
        (needs,) = (known.needs for known in STEPS if known.name == step)
        page = report_page(self.snapshot.id, **{name: self.document(name) for name in needs})
        return [File(layout.REPORT, page.encode())]

    def document(self, step: str) -> Document:
        """The first file that a step staged."""
        document: Document = json.loads(self.bundle(step).first_file())
        return document

    def bundle(self, step: str) -> Bundle:
        if not self._outputs.existing([path := self._bundle_path(step)]):
            raise PlayGraphError(
                f"The {step} step has not been built from snapshot {self.snapshot.id} with "
                "the present settings. Build it first."
            )
        return Bundle(self._outputs, path, self._database.folder)

    def _bundle_path(self, step: str) -> str:
        # With the settings in the name, files staged under other settings are never published.
        options = f"{self._settings.records_player_files} {self._settings.records_min_support}"
        digest = hashlib.sha256(options.encode()).hexdigest()[:8]
        return f"{staging_folder(self.snapshot.id)}/{step}-{digest}.parquet"

    def _drop_bundles_of(self, snapshot_id: str) -> None:
        current = {self._bundle_path(step.name) for step in STEPS}
        self._outputs.delete(set(bundles_of(self._outputs, snapshot_id)) - current)
