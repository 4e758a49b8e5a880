"""`playgraph sweep` and `playgraph complete`: the two ways in which an offer ends."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.output import SOME_FAILED, AsJson, print_json, print_rows, say
from playgraph_dagster.cli.reading import User, name_option, time_option
from playgraph_dagster.clock import utc_now


@app.command()
def sweep(
    refresh_scores: Annotated[
        bool, typer.Option("--refresh-scores", help="Then recompute every edge's stored score.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Expire the offers that have lapsed, and heal edges that a crash left stale."""
    from playgraph_dagster.ingestion.checks import OFFENDERS_SHOWN
    from playgraph_dagster.play import sweep as upkeep

    with open_graph() as graph:
        swept = upkeep.sweep(graph, utc_now())
        counts, damaged = {"expired": swept.expired, "healed": swept.healed}, swept.damaged
        if refresh_scores:
            result = upkeep.refresh_scores(graph)
            counts["refreshed"] = result.refreshed
            damaged |= result.damaged
    counts["damaged"] = len(damaged)
    shown = list(damaged.values())[:OFFENDERS_SHOWN]
    if as_json:
        print_json({**counts, "damaged_edges": shown})
    else:
        print_rows([counts])
        if shown:
            print_rows(shown, title="Damaged edges")
    if damaged:
        say("Damaged edges were left as they are. `playgraph check` says what is wrong.", "red")
        raise typer.Exit(SOME_FAILED)


@app.command()
def complete(
    user: User,
    game: Annotated[str, name_option("--game", "The game's id, or its name.")],
    at: Annotated[
        datetime | None, time_option("When it was completed, if not now. No zone means UTC.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Mark a user's game completed. The earliest completion stands."""
    from playgraph_dagster.play import completion

    with open_graph() as graph:
        now = utc_now()
        result = completion.complete(graph, user, game, at or now, now)
    if as_json:
        print_json(asdict(result))
    else:
        print_rows([asdict(result)])
    if not result.changed:
        say("It was completed already, and the earlier time stands.")
