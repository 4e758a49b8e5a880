"""`playgraph mcp`: the assistant's tools, over stdio or HTTP."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.cli.options import Timeout, name_option
from playgraph_dagster.cli.output import say
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.insights.exclusions import Exclusions
from playgraph_dagster.insights.settings import ExclusionSettings
from playgraph_dagster.settings import Neo4jSettings

if TYPE_CHECKING:
    from playgraph_dagster.assistant.tools import UserTools

# Somebody is waiting in a chat.
_TIMEOUT_SECONDS = 10.0


@app.command()
def mcp(
    user: Annotated[str | None, name_option("--user", "Serve this one user, over stdio.")] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="Serve the user of each bearer token, over HTTP."),
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(help="With --port, the address to listen on.", show_default="127.0.0.1"),
    ] = None,
    timeout: Timeout = _TIMEOUT_SECONDS,
) -> None:
    """Give an assistant read-only MCP tools for a user's own games, points and purchases."""
    if (user is None) == (port is None):
        raise typer.BadParameter("Choose one of --user and --port.")
    if host and not port:
        raise typer.BadParameter("--host goes with --port.")
    if port:
        _serve_http(host or "127.0.0.1", port, timeout)
    elif user:
        with _tools(lambda: user, timeout) as tools:
            tools.server().run("stdio")


def _serve_http(host: str, port: int, timeout: float) -> None:
    from playgraph_dagster.assistant import over_http, tokens
    from playgraph_dagster.assistant.settings import AssistantSettings

    verifier = tokens.JwtVerifier(settings := AssistantSettings.load())
    with _tools(tokens.user_of_request, timeout) as tools, over_http.listen(host, port) as listener:
        served = over_http.http_app(tools, verifier, settings, host)
        shown = f"[{host}]" if ":" in host else host
        say(f"Serving http://{shown}:{port}{over_http.PATH}. Ctrl-C stops it.")
        over_http.serve(served, listener)


@contextmanager
def _tools(who_asks: Callable[[], str], timeout: float) -> Iterator["UserTools"]:
    """Neo4j is not asked yet, so the server also starts during an outage."""
    from playgraph_dagster.assistant.tools import UserTools

    exclusions = Exclusions(ExclusionSettings.load().excluded_categories)
    (connections := LocalUnlessSet()).require(Neo4jSettings)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
    # Retries end before the deadline does, so that the log gets their cause.
    with Graph(connections.settings(Neo4jSettings), retry_seconds=timeout / 2) as graph:
        yield UserTools(graph, who_asks, exclusions, timeout)
