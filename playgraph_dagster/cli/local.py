"""`playgraph local`, `demo` and `dev`: the servers on this machine, and the pipeline on them."""

import os
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from playgraph_dagster.cli import output
from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import local_stack
from playgraph_dagster.cli.output import AsJson, print_rows, say
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.local import dev, elsewhere
from playgraph_dagster.local.demo import tell
from playgraph_dagster.play.feeds.settings import StreamSettings
from playgraph_dagster.play.settings import ParsingSettings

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
    print_rows(stack.addresses(), as_json=as_json)
    local_values = stack.environment()
    others = [
        name
        for name in ("NEO4J_URI", "PLAYGRAPH_QUEUE_URL", "PLAYGRAPH_PURCHASE_QUEUE_URL")
        if os.environ.get(name) not in (None, "", local_values[name])
    ]
    if others:
        say(
            f"Commands still use the other service named in {' and '.join(others)}. "
            'To switch this shell over: eval "$(playgraph local env)"',
            style="yellow",
        )
    elif away := elsewhere.leading_away(elsewhere.given_with({})):
        say(
            f"To use the local graph, unset what points off this machine: {', '.join(away)}",
            "yellow",
        )
    else:
        say("Commands run in this folder now use them. Stop them with `playgraph local down`.")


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
        # Commands find it anyway. Exported, it could become the journal of the shell's next graph.
        if name != "PLAYGRAPH_STAGING_URL":
            print(f"export {name}={shlex.quote(value)}")


@app.command()
def demo() -> None:
    """Send made-up events through the real pipeline, show the result and check it.

    It starts servers of its own in a temporary folder, and touches no graph or queue of yours.
    """
    from playgraph_dagster.defs.run_history import open_run_history

    with ending_like_ctrl_c():
        totals = tell(output, open_run_history)
    rows = [
        {"total": t.name, "expected": t.expected, "found": t.found, "right": t.is_right}
        for t in totals
    ]
    output.show("The totals, against what was sent", rows)
    if wrong := [total.name for total in totals if not total.is_right]:
        say(f"\nThese totals are wrong: {'; '.join(wrong)}.", "bold red")
    output.fail_if(wrong)
    say("\nAll totals are right. The servers are stopped and their data deleted.", "bold green")
    say("Next: `playgraph dev` (or `make dev`) shows the same pipeline in the Dagster UI.")


@app.command("dev")
def run_dev(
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
        typer.Option(
            min=1, max=65535, help=f"The UI's port. By default {dev.USUAL_PORT}, if free."
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the UI in a browser.")] = True,
    extras: Extras = None,
) -> None:
    """Run the pipeline and the Dagster UI on the local servers, until Ctrl-C."""
    from playgraph_dagster.defs.run_history import open_run_history

    for settings in (ParsingSettings, StreamSettings):
        settings.load()  # A mistake shows now, and not in the first run.
    with suppress(KeyboardInterrupt), ending_like_ctrl_c():
        dev.run(
            local_stack(),
            output,
            open_run_history,
            extras=extras or (),
            port=port,
            sends_traffic=traffic,
            on_ready=lambda address: browser and _has_screen() and typer.launch(address),
        )
    say("Stopped.")


def _has_screen() -> bool:
    # Without one, Linux would open a text browser in this terminal.
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    return sys.stdout.isatty() and bool(has_display)


@contextmanager
def ending_like_ctrl_c() -> Iterator[None]:
    """SIGTERM and a closed terminal raise KeyboardInterrupt too."""
    # SIGINT is named because a shell script's background jobs start out deaf to it.
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup asks for just that.
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
