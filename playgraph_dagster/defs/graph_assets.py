"""`play_graph` and `purchase_graph`: each subject's whole graph, measured and checked."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import dagster as dg
from pydantic import Field

from playgraph_dagster.checks.check import Check
from playgraph_dagster.checks.passes import ScheduledPass
from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.defs.failures import explained
from playgraph_dagster.defs.jobs import asset_job
from playgraph_dagster.defs.placement import Placement
from playgraph_dagster.defs.reports import check_specs, note, results_or_stop
from playgraph_dagster.defs.resources import (
    Neo4jResource,
)
from playgraph_dagster.defs.upkeep import upkeep_schedule, upkeep_tags
from playgraph_dagster.play import pages as play_pages
from playgraph_dagster.play.checks import whole_graph as play
from playgraph_dagster.play.checks.rules import CHECKS as PLAY_CHECKS
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases import pages as purchase_pages
from playgraph_dagster.purchases.checks import whole_graph as purchases
from playgraph_dagster.purchases.checks.rules import CHECKS as PURCHASE_CHECKS
from playgraph_dagster.purchases.settings import PurchaseSettings

Results = Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]

_HOURS_PER_LAP = 7 * 24


class ChecksConfig(dg.Config):
    full: bool = Field(False, description="Check everything, however long that takes.")


@explained
def play_graph(config: ChecksConfig, playgraph_neo4j: Neo4jResource) -> Results:
    """Who plays which game, as the stream and the backfills have written it.

    A run changes no data. It reports the graph's size, and checks what has changed and a share of
    the rest. A check that finds corruption stops the assets downstream.
    """
    reading = ScheduledPass("play_graph", _HOURS_PER_LAP, config.full)
    checks = play.check_graph(playgraph_neo4j.client, reading=reading)
    yield from _results(asdict(play_pages.size_of(playgraph_neo4j.client)), checks, reading)


@explained
def purchase_graph(config: ChecksConfig, playgraph_neo4j: Neo4jResource) -> Results:
    """Who buys which product, and where, whether PlayGraph or another service has written it.

    A run changes no data. It reports the size of the purchase data, and checks what has changed
    and a share of the rest, or all that another service has written. Until
    PLAYGRAPH_OWNS_PURCHASES hands purchases over, the checks only warn.
    """
    settings = PurchaseSettings.load()
    reading = ScheduledPass("purchase_graph", _HOURS_PER_LAP // 6, config.full)
    is_logged = ownership.may_write(playgraph_neo4j.client, settings)
    checks = purchases.check_graph(
        playgraph_neo4j.client, settings, utc_now(), reading if is_logged else None
    )
    yield from _results(purchase_pages.size_of(playgraph_neo4j.client), checks, reading)


def _results(size: Mapping[str, int], checks: list[Check], reading: ScheduledPass) -> Results:
    notes = list(reading.notes)
    if not any(count for name, count in size.items() if name.endswith("edges")):
        notes.append("It has no edges, so the checks had nothing to read.")
    age: dict[str, Any] = {"oldest_reading": "Some nodes have not been read yet."}
    if since := reading.oldest_reading:
        hours = round((utc_now() - since) / timedelta(hours=1), 1)
        age = {"oldest_reading": iso(since), "oldest_reading_hours": hours}
    else:
        notes.append("Part of the graph is still unchecked. The next runs go on with it.")
    counts = reading.counts if any(reading.counts.values()) else {}
    yield dg.MaterializeResult(metadata={**size, **counts, **age, **note(*notes)})
    yield from results_or_stop(checks, age)


def definitions(place: Placement) -> dg.Definitions:
    backfills = ["play_installs_backfill", "play_transactions_backfill"]
    parts = {
        "play": (play_graph, ["play_stream", *backfills], PLAY_CHECKS, "17 * * * *", "Every hour."),
        "purchases": (
            purchase_graph,
            ["purchase_stream", "purchase_full_load"],
            PURCHASE_CHECKS,
            "47 */6 * * *",
            "Every 6 hours.",
        ),
    }
    return dg.Definitions.merge(
        *(_scheduled(place, subject, *parts[subject]) for subject in place.subjects)
    )


def _scheduled(
    place: Placement,
    subject: str,
    compute: Callable[..., Results],
    feeds: list[str],
    checks: Mapping[str, Check],
    cron: str,
    when: str,
) -> dg.Definitions:
    name = compute.__name__
    asset = dg.asset(
        key=place.key(name),
        deps=list(map(place.key, feeds)),
        check_specs=check_specs(place.key(name), checks.values()),
        group_name=subject,
        kinds={"neo4j"},
    )(compute)
    job = asset_job(
        f"{name}_job",
        [asset],
        description=f"Measures {name} and checks it.",
        run_tags=upkeep_tags(timedelta(hours=6)),
    )
    schedule = upkeep_schedule(place, f"{name}_schedule", job, cron, when)
    return dg.Definitions(assets=[asset], jobs=[job], schedules=[schedule])
