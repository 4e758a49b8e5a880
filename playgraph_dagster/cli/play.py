"""`playgraph sweep` and `reset`: the upkeep of Play."""

from dataclasses import asdict
from functools import partial
from typing import Annotated

from playgraph_dagster.checks.check import OFFENDERS_SHOWN
from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet, open_graph
from playgraph_dagster.cli.options import Yes, flag, name_option
from playgraph_dagster.cli.output import (
    AsJson,
    confirm,
    fail_if,
    print_counts,
    print_json,
    print_rows,
    say,
)
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.play.upkeep import reset, scores, sweep


@app.command("sweep")
def sweep_offers(
    refresh_scores: Annotated[
        bool, flag("--refresh-scores", "Then recompute every edge's stored score.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Expire the offers that have lapsed, and heal edges that a crash left stale."""
    with open_graph() as graph:
        counts = asdict(sweep.sweep(graph, utc_now()))
        damaged = counts.pop("damaged")
        if refresh_scores:
            result = scores.refresh_scores(graph, everyone=True)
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
        say("Damaged edges were left as they are. Run `playgraph repair`.", "red")
    fail_if(damaged)


@app.command("reset")
def remove_play_data(
    users: Annotated[
        list[str] | None, name_option("--user", "A user whose Play data goes. Repeatable.")
    ] = None,
    game: Annotated[
        str | None, name_option("--game", "With --user, only the game with this id.")
    ] = None,
    everything: Annotated[bool, flag("--all", "Remove all Play data.")] = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Remove the Play data of some users, or all of it. User nodes and purchases stay.

    A replay brings it back. For a user who must be forgotten, use erase.
    """
    if bool(users) == everything or (game and everything):
        raise PlayGraphError("Say whose Play data to remove: either --user ID or --all.")
    with LocalUnlessSet() as connections:
        graph = connections.graph

        def ask(what: str) -> None:
            if not yes:
                say(f"This removes {what} from the database {graph.name}.")
                confirm("It cannot be undone. Go on?", "nothing was removed")

        removed = reset.reset(graph, users, game, partial(say, style="yellow"), ask)
    print_counts(removed, as_json, title="Removed")
