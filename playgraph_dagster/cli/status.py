"""`playgraph status`."""

import os
from contextlib import ExitStack, suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import fall_back_on_local, open_graph, open_queues
from playgraph_dagster.cli.doctor import expects_a_queue
from playgraph_dagster.cli.output import SOME_FAILED, AsJson, print_json, print_rows, say
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import HomeSettings

if TYPE_CHECKING:
    from playgraph_dagster.operations.health import Health
    from playgraph_dagster.operations.readings import History


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show the pipeline's health on one screen. Exits with 1 if a check is red."""
    from playgraph_dagster.operations.health import measure
    from playgraph_dagster.operations.settings import HealthLimits
    from playgraph_dagster.purchases.feeds.settings import PurchaseQueueSettings

    fall_back_on_local("neo4j", "NEO4J_URI")
    connect_queues = cache(open_queues) if expects_a_queue() else None
    if connect_queues:
        # This makes the local purchase queues known. A queue that is away turns its checks red.
        with suppress(PlayGraphError):
            connect_queues()
    history = _history()
    has_purchase_queues = PurchaseQueueSettings.load().dlq_url is not None
    with ExitStack() as connections:
        health = measure(
            lambda: connections.enter_context(open_graph()),
            connect_queues,
            history,
            HealthLimits.load(),
            utc_now(),
            partial(open_queues, of_purchases=True) if has_purchase_queues else None,
        )
    if as_json:
        checks = [
            {"name": v.check.name, "passed": v.passed, "value": v.value, "limit": v.limit}
            | {"error": v.error}
            for v in health.verdicts
        ]
        print_json({"checks": checks, "figures": health.figures})
    else:
        _print_screen(health)
    if history is None:
        say("Lag, write time, failed runs and growth come from Dagster. Set DAGSTER_HOME.")
    if not all(verdict.passed for verdict in health.verdicts):
        raise typer.Exit(SOME_FAILED)


def _history() -> "History | None":
    from playgraph_dagster.local.dagster_processes import dagster_home

    home = Path(os.environ.get("DAGSTER_HOME") or dagster_home(HomeSettings.load().home))
    if not (home.expanduser() / "dagster.yaml").exists():
        return None

    from playgraph_dagster.defs.operations.history import read_history_at

    return read_history_at(home.expanduser(), utc_now())


def _print_screen(health: "Health") -> None:
    print_rows(
        [
            {
                "check": v.check.name,
                "state": "RED" if not v.passed else "no data" if v.value is None else "green",
                "figure": v.check.figure,
                "value": "" if v.value is None else f"{v.value:,}",
                "limit": f"{v.limit:,}",
            }
            for v in health.verdicts
        ]
    )
    checked = {verdict.check.figure for verdict in health.verdicts}
    if others := [{"figure": n, "value": v} for n, v in health.figures.items() if n not in checked]:
        print()
        print_rows(others)
    for error in dict.fromkeys(verdict.error for verdict in health.verdicts if verdict.error):
        say(error, "red")
