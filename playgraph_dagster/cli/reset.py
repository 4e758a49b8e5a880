"""`playgraph reset`: undoes a wrong load."""

from contextlib import suppress
from typing import Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.output import AsJson, print_json, print_rows, say
from playgraph_dagster.cli.reading import name_option
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import Neo4jSettings


@app.command()
def reset(
    users: Annotated[
        list[str] | None, name_option("--user", "A user whose Play data goes. Repeatable.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Remove all Play data.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    as_json: AsJson = False,
) -> None:
    """Remove the Play data of some users, or all of it. User nodes and purchases stay."""
    from playgraph_dagster.play.reset import pairs_of, remove_all, remove_pairs
    from playgraph_dagster.play.size import size_of

    if bool(users) == everything:
        raise PlayGraphError("Say whose Play data to remove: either --user ID or --all.")
    with open_graph() as graph:
        if users:
            pairs = pairs_of(graph, users)
            players = {user_id for _, user_id in pairs}
            for user_id in sorted(set(users) - players):
                say(f"User {user_id!r} has no Play data.", style="yellow")
            if pairs and not yes:
                _confirm(f"Play data (users: {len(players):,}, edges: {len(pairs):,})")
            removed = remove_pairs(graph, pairs)
        else:
            if not yes:
                size = size_of(graph)
                _confirm(f"ALL Play data (games: {size.games:,}, edges: {size.edges:,})")
            removed = remove_all(graph)
    if as_json:
        print_json(removed)
    else:
        print_rows([removed], title="Removed")


def _confirm(what: str) -> None:
    settings = Neo4jSettings.load()
    say(f"This removes {what} from the database {settings.database} at {settings.uri}.")
    with suppress(typer.Abort):
        if typer.confirm("It cannot be undone. Go on?", err=True):
            return
    raise PlayGraphError("Not confirmed, so nothing was removed. In a script, add --yes.")
