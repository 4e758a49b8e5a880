"""The assets of the daily records. DuckDB and matplotlib load only when one of them runs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import dagster as dg
from pydantic import Field

from playgraph_dagster.checks.check import OFFENDERS_SHOWN
from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.records.report_link import report_metadata
from playgraph_dagster.defs.reports import check_result, check_specs, note, tables
from playgraph_dagster.defs.resources import (
    Neo4jResource,
)
from playgraph_dagster.defs.services import Services
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.plan import STEPS, Step
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.snapshots import marker
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.storage.store import Store

if TYPE_CHECKING:
    from playgraph_dagster.records.build import Build

GROUP = "daily_records"

_FINDING_SHOWN = ("kind", "name", "lift", "lift_at_least", "lift_at_most", "q_value")


def step_key(place: Placement, name: str) -> dg.AssetKey:
    return place.key(f"daily_{name}")


def checked_graphs(place: Placement) -> list[dg.AssetKey]:
    """The assets whose blocking checks keep a corrupt graph out of the files."""
    names = {"play": "play_graph", "purchases": "purchase_graph"}
    return [place.key(names[subject]) for subject in place.subjects]


class SnapshotConfig(dg.Config):
    full: bool = Field(False, description="Read the whole graph, not only what has changed.")
    accept_loss: bool = Field(
        False, description="What the last snapshot holds and the graph lacks is to stay gone."
    )


@explained
def snapshot(config: SnapshotConfig, playgraph: Services) -> dg.MaterializeResult[None]:
    """Play and purchases as Parquet in `snapshots/`. It reads from the graph what has changed."""
    from playgraph_dagster.corrections.backing_up import take_snapshot
    from playgraph_dagster.snapshots.taking import SnapshotOptions

    settings = RecordsSettings.load()
    outputs = open_records(settings.location())
    options = SnapshotOptions(PurchaseSettings.load(), config.full, accept_loss=config.accept_loss)
    taken, effort = take_snapshot(
        playgraph.graph, playgraph.unchecked_journal, outputs, utc_now(), settings, options
    )
    return dg.MaterializeResult(
        metadata={
            "snapshot": taken.id,
            "at": iso(taken.at),
            **taken.totals.model_dump(),
            "later_milestones": taken.later_milestones,
            "rows_read": effort.rows_read,
            "rows_written": effort.rows_written,
            **note(*effort.notes),
        }
    )


def _step_asset(place: Placement, step: Step) -> dg.AssetsDefinition:
    key = step_key(place, step.name)

    @dg.asset(
        key=key,
        deps=[step_key(place, name) for name in step.needs or ["snapshot"]],
        description=f"{step.description} Readers see it once the manifest is built.",
        group_name=GROUP,
        kinds={"matplotlib" if step.needs else "duckdb"},
        check_specs=check_specs(key, [step.check] if step.check else []),
    )
    @explained
    def stage(
        context: dg.AssetExecutionContext, playgraph_neo4j: Neo4jResource
    ) -> Iterator[dg.AssetCheckResult | dg.MaterializeResult[None]]:
        from playgraph_dagster.records.build import require_passed

        with _build_of(context, place) as build:
            staged = build.stage(step.name)
            if step.check:
                yield check_result(staged.check)
            require_passed(step.name, staged.check)
            plots = {
                name: dg.MetadataValue.md(f"![{name}]({uri})")
                for name, uri in build.plots(step.name).items()
            }
            counts = {"files": staged.files, "bytes": staged.size}
            shown: dict[str, Any] = {"snapshot": build.snapshot.id, **counts, **plots}
            if step.name == "cooccurrence":
                build.store_recommendations(playgraph_neo4j.client)
            if step.name == "affinity":
                shown |= _affinity_metadata(build, playgraph_neo4j.client)
            if step.name == "forecasts":
                shown |= _forecast_metadata(build)
            if step.name == "report":
                outputs = open_records(RecordsSettings.load().location())
                page = build.bundle(step.name).first_file()
                shown = {**report_metadata(context, outputs, page), **shown}
        yield dg.MaterializeResult(metadata=shown)

    return stage


@explained
def manifest(context: dg.AssetExecutionContext, playgraph: Services) -> dg.MaterializeResult[None]:
    """Publishes every step's files, then `_manifest.json` with their sizes and checksums."""
    with _build_of(context, playgraph.place) as build:
        published = build.publish()
    if published.problems:
        raise PlayGraphError("\n".join([*published.problems, "The records were published."]))
    return dg.MaterializeResult(
        metadata={
            "snapshot": build.snapshot.id,
            "output": RecordsSettings.load().location(),
            "files": published.files,
            "files_written": published.written,
            "bytes": published.size,
        }
    )


def record_assets(place: Placement) -> list[dg.AssetsDefinition]:
    steps = [_step_asset(place, step) for step in STEPS]
    first = dg.asset(
        key=step_key(place, "snapshot"),
        deps=checked_graphs(place),
        group_name=GROUP,
        kinds={"parquet"},
    )
    last = dg.asset(key=step_key(place, "manifest"), deps=steps, group_name=GROUP, kinds={"json"})
    return [first(snapshot), *steps, last(manifest)]


def _affinity_metadata(build: "Build", graph: Graph) -> dict[str, Any]:
    is_newest, games = build.store_affinity(graph), build.document("affinity")["games"]
    strongest = [
        {"game": game["app_name"] or game["app_id"]}
        | {name: game["findings"][0][name] for name in _FINDING_SHOWN}
        for game in sorted(games, key=lambda game: -game["players"])
        if game["findings"]
    ]
    return {
        "findings": sum(game["finding_count"] for game in games),
        "games_with_findings": len(strongest),
        "games_too_small_to_tell": sum(
            not (game["has_enough_shoppers"] or game["findings"]) for game in games
        ),
        **tables(strongest_of_each_game=strongest[:OFFENDERS_SHOWN]),
        **note("" if is_newest else "Neo4j keeps the findings of a later snapshot."),
    }


def _forecast_metadata(build: "Build") -> dict[str, Any]:
    from playgraph_dagster.records.forecasts import figures

    scorecard = build.document("forecasts")
    in_words = {name: card["in_words"] for name, card in scorecard["forecasts"].items()}
    return {**in_words, **figures(scorecard)}


def _build_of(
    context: dg.AssetExecutionContext, place: Placement
) -> AbstractContextManager["Build"]:
    from playgraph_dagster.records.build import open_build

    settings = RecordsSettings.load()
    outputs = open_records(settings.location())
    return open_build(outputs, snapshot_for(context, place, outputs), settings)


def snapshot_for(context: dg.AssetExecutionContext, place: Placement, outputs: Store) -> Snapshot:
    from playgraph_dagster.snapshots.asking import newest

    snapshot_id = _snapshot_of_run(context, place)
    return marker.describe(outputs, snapshot_id) if snapshot_id else newest(outputs, utc_now())


def _snapshot_of_run(context: dg.AssetExecutionContext, place: Placement) -> str | None:
    """A run, and a retry of it, stays with one snapshot even if another run takes a newer one."""
    keys = {step_key(place, name) for name in ("snapshot", *(step.name for step in STEPS))}
    run: dg.DagsterRun | None = context.run
    while run:
        events = context.instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
        for event in reversed(events):
            made = event.asset_materialization
            if made and made.asset_key in keys:
                return str(made.metadata["snapshot"].value)
        run = context.instance.get_run_by_id(run.parent_run_id) if run.parent_run_id else None
    return None
