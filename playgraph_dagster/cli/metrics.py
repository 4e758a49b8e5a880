"""`playgraph metrics`: health for Prometheus, printed once or served."""

import time
import traceback
from typing import TYPE_CHECKING, Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.cli.output import say
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations.settings import HealthLimits

if TYPE_CHECKING:
    from playgraph_dagster.operations.metrics import Metrics

_SECONDS_BETWEEN_READINGS = 30


@app.command()
def metrics(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="Serve them on this port until stopped.")
    ] = None,
    host: Annotated[
        str | None,
        typer.Option(help="With --port, the address to listen on.", show_default="127.0.0.1"),
    ] = None,
    max_edges: Annotated[
        int, typer.Option(min=0, help="Count milestones only up to this many PLAYS edges.")
    ] = 1_000_000,
) -> None:
    """Print the pipeline's figures and checks for Prometheus, or serve them."""
    from prometheus_client import CollectorRegistry, generate_latest, start_http_server

    from playgraph_dagster.operations.metrics import Metrics

    if host and not port:
        raise typer.BadParameter("--host goes with --port.")
    HealthLimits.load()  # A wrong limit would fail every reading.
    registry, collector = CollectorRegistry(), Metrics(max_edges)
    registry.register(collector)
    if not port:
        _read(collector, [])
        print(generate_latest(registry).decode(), end="")
        return
    host = host or "127.0.0.1"
    try:
        start_http_server(port, host, registry)
    except OSError as error:
        raise PlayGraphError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    say(f"Serving http://{host}:{port}/metrics. Ctrl-C stops it.")
    problems: list[str] = []
    while True:
        try:
            problems = _read(collector, problems)
        except Exception:  # The next reading may work. Until then, the last one grows stale.
            traceback.print_exc()
        time.sleep(_SECONDS_BETWEEN_READINGS)


def _read(collector: "Metrics", already_said: list[str]) -> list[str]:
    with LocalUnlessSet() as connections:
        problems = collector.read(connections, utc_now())
    for problem in problems:
        if problem not in already_said:
            say(problem, "yellow")
    return problems
