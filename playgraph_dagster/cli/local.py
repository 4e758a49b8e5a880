"""`playgraph local`: the servers on this machine."""

import os
import shlex
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import local_stack
from playgraph_dagster.cli.output import AsJson, print_rows, say
from playgraph_dagster.errors import PlayGraphError

if TYPE_CHECKING:
    from playgraph_dagster.local.stack import LocalStack

local = typer.Typer(no_args_is_help=True, help="Run Neo4j and an SQS queue on this machine.")
app.add_typer(local, name="local")

Extras = Annotated[
    list[str] | None,
    typer.Option("--with", metavar="SERVER", help="Also start this optional server. Repeatable."),
]


@local.command()
def up(extras: Extras = None, as_json: AsJson = False) -> None:
    """Start the local servers in the background. The first start downloads them."""
    stack = local_stack()
    say(f"Starting the local servers in {stack.home}")
    stack.up(extras or ())
    print_addresses(stack, as_json=as_json)
    local_values = stack.environment()
    elsewhere = [
        name
        for name in ("NEO4J_URI", "PLAYGRAPH_QUEUE_URL", "PLAYGRAPH_PURCHASE_QUEUE_URL")
        if os.environ.get(name) not in (None, "", local_values[name])
    ]
    if not elsewhere:
        say("Commands run in this folder now use them. Stop them with `playgraph local down`.")
    else:
        say(
            f"Commands still use the other service named in {' and '.join(elsewhere)}. "
            'To switch this shell over: eval "$(playgraph local env)"',
            style="yellow",
        )


@local.command()
def down() -> None:
    """Stop the local servers. Their data stays."""
    stack = local_stack()
    if not stack.running():
        say(f"No local server is running in {stack.home}")
        return
    stack.down()
    say(f"Stopped. The data stays in {stack.folder}")


@local.command()
def env() -> None:
    """Print the running servers' settings, for: eval "$(playgraph local env)"."""
    stack = local_stack()
    if not stack.running():
        raise PlayGraphError("No local server is running. Start them with `playgraph local up`.")
    for name, value in stack.environment().items():
        print(f"export {name}={shlex.quote(value)}")


def print_addresses(stack: "LocalStack", *, as_json: bool = False) -> None:
    from playgraph_dagster.local.dagster_processes import Webserver

    servers = [Webserver(stack.home), *stack.servers.values()]
    rows = [{"server": s.name, "address": s.address} for s in servers if s.is_running()]
    print_rows(rows, as_json=as_json)
    sys.stdout.flush()
