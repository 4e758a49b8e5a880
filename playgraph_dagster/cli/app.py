"""The command tree that the other modules hang their commands on."""

from importlib.metadata import version
from typing import Annotated

import typer

from playgraph_dagster.cli.connections import follow_dev
from playgraph_dagster.settings import load_env_file

# Typer's own tracebacks would print local variables, passwords among them.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
query = typer.Typer(no_args_is_help=True, help="Ask the graph a question.")
app.add_typer(query, name="query")
purchases = typer.Typer(no_args_is_help=True, help="Write and look after purchases.")
app.add_typer(purchases, name="purchases")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"playgraph {version('playgraph-dagster')}")
        raise typer.Exit


@app.callback()
def playgraph(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Keep a Neo4j graph of what a rewards app's users play and buy.

    Exit status: 0 done; 1 records rejected or a check failed, the rest done; 2 could not run.
    """
    load_env_file()
    follow_dev()
