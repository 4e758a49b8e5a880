"""`playgraph dev`: the pipeline with the Dagster UI, until interrupted."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import local_stack, open_graph, open_queues
from playgraph_dagster.cli.local import Extras, print_addresses
from playgraph_dagster.cli.output import say
from playgraph_dagster.cli.signals import ending_like_ctrl_c
from playgraph_dagster.errors import PlayGraphError

if TYPE_CHECKING:
    from playgraph_dagster.local.server import Server
    from playgraph_dagster.local.stack import LocalStack

USUAL_PORT = 3000
# With a warehouse, the backfills can be launched from the UI too.
OPTIONAL_SERVERS = ("warehouse",)


@app.command()
def dev(
    traffic: Annotated[
        bool | None,
        typer.Option(
            "--traffic/--no-traffic",
            help="Send made-up events. By default only if this command starts the servers "
            "and they hold no data of yours.",
            show_default=False,
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help=f"The UI's port. By default {USUAL_PORT}, if free."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the UI in a browser.")] = True,
    extras: Extras = None,
) -> None:
    """Run the pipeline and the Dagster UI on the local servers, until Ctrl-C."""
    from playgraph_dagster.local.isolation import isolated
    from playgraph_dagster.local.server import is_free

    stack = local_stack()
    rules = _users_rules()
    with suppress(KeyboardInterrupt), ending_like_ctrl_c(), ExitStack() as started:
        started.enter_context(_only_session(stack))
        if port and not is_free(port):
            raise PlayGraphError(f"Port {port} is not free. Choose another with --port.")
        was_running = stack["neo4j"].is_running() or stack["queue"].is_running()
        say(f"{'Using' if was_running else 'Starting'} the local servers in {stack.home}")
        started.enter_context(stack.borrowed([*OPTIONAL_SERVERS, *(extras or ())]))
        variables = stack.environment() | rules
        started.enter_context(isolated(variables))
        if traffic is None and (was_running or _holds_own_data()):
            say("They may hold data of yours, so no made-up events are sent. --traffic sends some.")
            traffic = False
        say("Starting Dagster")
        processes = started.enter_context(_dagster(stack, variables, port or USUAL_PORT))
        started.callback(say, "Stopping what this command started. The data stays.")
        print_addresses(stack)
        if browser and _has_screen():
            typer.launch(processes[0].address)
        say("Ready. Ctrl-C stops it.", style="bold green")
        watched = [*stack.running(), *processes]
        if traffic is not False:
            _send_traffic(watched, was_asked_for=bool(traffic))
        _watch(watched, float("inf"))
    say("Stopped.")


def _users_rules() -> dict[str, str]:
    """The settings that say how to work rather than where, and so apply here as well."""
    from playgraph_dagster.play.settings import ParsingSettings
    from playgraph_dagster.play.stream_settings import StreamSettings

    names = set()
    for settings in (ParsingSettings, StreamSettings):
        settings.load()  # A mistake shows now, and not in the first run.
        names |= {settings.variable(field) for field in settings.model_fields}
    return {name: value for name, value in os.environ.items() if name.upper() in names}


@contextmanager
def _only_session(stack: "LocalStack") -> Iterator[None]:
    from filelock import FileLock, Timeout

    stack.folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(stack.folder / "dev.lock").acquire(blocking=False)
    except Timeout:
        raise PlayGraphError(
            f"`playgraph dev` is already running on {stack.home}. "
            "`playgraph local up` prints its address."
        ) from None
    with held:
        yield


@contextmanager
def _dagster(stack: "LocalStack", variables: dict[str, str], port: int) -> Iterator[list["Server"]]:
    from playgraph_dagster.defs.run_history import open_run_history
    from playgraph_dagster.local import dagster_processes

    ui = dagster_processes.Webserver(stack.home, variables)
    daemon = dagster_processes.Daemon(stack.home, variables)
    for left_by_a_crash in (ui, daemon):
        left_by_a_crash.kill()
    with open_run_history(dagster_processes.prepare_dagster_home(stack.home)) as history:
        history.cancel_abandoned_runs()
    ui.use_ports([port])
    with dagster_processes.running(ui, daemon):
        yield [ui, daemon]


def _holds_own_data() -> bool:
    from playgraph_dagster.local import trickle

    with open_graph() as graph:
        return trickle.holds_own_data(graph, open_queues().main)


def _send_traffic(watched: Sequence["Server"], *, was_asked_for: bool) -> None:
    from playgraph_dagster.local import traffic, trickle

    say(
        f"Sending made-up events for {trickle.MINUTES} minutes (--no-traffic sends none).\n"
        "In the UI, see Lineage, then the play_stream asset's plots. In another terminal, try:\n"
        f"  playgraph query play-graph --user {traffic.FEATURED_USER}"
    )
    queue = open_queues().main
    with open_graph() as graph:
        for wave in trickle.waves():
            if not was_asked_for and trickle.has_own_users(graph):
                say("The graph now holds users of yours.")
                break
            traffic.publish(queue, wave)
            _watch(watched, trickle.WAVE_SECONDS)
    say("No more made-up events are sent. The pipeline keeps running.")


def _watch(servers: Sequence["Server"], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        time.sleep(0.5)
        for server in servers:
            if not server.is_running():
                raise server.failure("has stopped")


def _has_screen() -> bool:
    # Without one, Linux would open a text browser in this terminal.
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return sys.stdout.isatty() and bool(has_display)
