"""`playgraph purchases`: the group that the purchase commands hang on."""

import typer

from playgraph_dagster.cli.app import app

purchases = typer.Typer(no_args_is_help=True, help="Write and look after purchases.")
app.add_typer(purchases, name="purchases")
