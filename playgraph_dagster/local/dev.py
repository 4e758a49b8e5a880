"""The pipeline with the Dagster UI on the local servers, until it is interrupted."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress

from filelock import FileLock, Timeout

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local import dev_settings, shopping, traffic, trickle
from playgraph_dagster.local.dagster_processes import (
    CodeServer,
    Daemon,
    Webserver,
    prepare_dagster_home,
    running,
    serving_code,
)
from playgraph_dagster.local.doors import OpenRuns, Screen
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.local.server import HOST, Server, free_port, is_free
from playgraph_dagster.local.stack import LocalStack
from playgraph_dagster.local.watch import Watch

USUAL_PORT = 3000


def run(
    stack: LocalStack,
    screen: Screen,
    open_runs: OpenRuns,
    *,
    extras: Collection[str],
    port: int | None,
    sends_traffic: bool | None,
    on_ready: Callable[[str], object],
) -> None:
    """With the optional servers too, every job works. `on_ready` is given the UI's address."""
    with ExitStack() as started:
        started.enter_context(_only_session(stack))
        if port and not is_free(port):
            raise PlayGraphError(f"Port {port} is not free. Choose another with --port.")
        was_running = stack["neo4j"].is_running() or stack["queue"].is_running()
        screen.say(f"{'Using' if was_running else 'Starting'} the local servers in {stack.home}")
        stack["neo4j"].for_dev = True
        started.enter_context(stack.borrowed([*stack.servers, *extras]))
        variables = _variables(stack, screen)
        started.enter_context(isolated(variables))
        # Retries would keep an outage from being reported.
        graph = started.enter_context(stack.graph(retry_seconds=0))
        if sends_traffic is None and (
            was_running or trickle.holds_own_data(graph, stack.queues().main)
        ):
            screen.say(
                "They may hold data of yours, so no made-up events are sent. --traffic sends some."
            )
            sends_traffic = False
        trickle.forget_if_reset(stack, graph)
        waves = deque([] if sends_traffic is False else trickle.waves(stack))
        if waves:
            with suppress(PlayGraphError):  # Then it goes through the queue, like the others.
                trickle.write(stack, graph, waves[0])
                waves.popleft()
        screen.say("Starting Dagster")
        ui, processes = started.enter_context(_dagster(stack, variables, port, open_runs))
        started.callback(screen.say, "Stopping what this command started. The data stays.")
        watch = Watch(
            [*stack.servers.values()], processes, screen, lambda: _read_health(ui, screen)
        )
        screen.show("", stack.addresses())
        on_ready(ui.address)
        screen.say("Ready. Ctrl-C stops it.", "bold green")
        if waves:
            _send_traffic(stack, graph, screen, watch, waves, is_asked_for=bool(sends_traffic))
        watch.keep(float("inf"))


@contextmanager
def _only_session(stack: LocalStack) -> Iterator[None]:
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


def _variables(stack: LocalStack, screen: Screen) -> dict[str, str]:
    chosen = dev_settings.choose(os.environ, stack.environment(), stack.home)
    if chosen.dropped:
        screen.say(
            "`dev` uses its own servers and stays on this machine, so it dropped these settings: "
            f"{', '.join(chosen.dropped)}",
            "yellow",
        )
    screen.say(f"The daily records go to {chosen.variables['PLAYGRAPH_RECORDS_OUT']}")
    screen.say(f"Alerts go to {CodeServer(stack.home).process.log}")
    return chosen.variables


@contextmanager
def _dagster(
    stack: LocalStack, variables: dict[str, str], port: int | None, open_runs: OpenRuns
) -> Iterator[tuple[Webserver, list[Server]]]:
    for left_by_a_crash in (Webserver, Daemon, CodeServer):
        left_by_a_crash(stack.home).kill()
    with open_runs(prepare_dagster_home(stack.home)) as runs:
        runs.cancel_abandoned_runs()
    dev_settings.share(variables, stack.home)
    port = port or (USUAL_PORT if is_free(USUAL_PORT) else free_port())
    variables = {"PLAYGRAPH_UI_URL": f"http://{HOST}:{port}", **variables}
    with serving_code(stack.home, variables) as code:
        ui, daemon = Webserver(stack.home, variables), Daemon(stack.home, variables)
        ui.workspace = daemon.workspace = code.workspace
        ui.use_ports([port])
        with running(ui, daemon):
            yield ui, [ui, daemon, code]


def _read_health(ui: Webserver, screen: Screen) -> None:
    """Its schedule would take up to five minutes to show the change."""
    try:
        ui.launch_job("health_job")
    except PlayGraphError as error:
        screen.say(str(error), "yellow")


def _send_traffic(
    stack: LocalStack,
    graph: Graph,
    screen: Screen,
    watch: Watch,
    waves: deque[trickle.Wave],
    *,
    is_asked_for: bool,
) -> None:
    screen.say(
        f"Sending made-up events for {trickle.MINUTES} minutes (--no-traffic sends none).\n"
        "In the UI, see Lineage, then the play_stream asset's plots. In another terminal, try:\n"
        f"  playgraph query play-graph --user {traffic.FEATURED_USER}\n"
        "Purchases follow in about a minute. Then launch the job build_daily_records, and try:\n"
        f'  playgraph query affinity --game "{shopping.FANS_APP_NAME}"'
    )
    while waves:
        if not watch.stopped:
            try:
                if not is_asked_for and trickle.has_own_users(graph):
                    screen.say("The graph now holds users of yours.")
                    break
                trickle.send(stack, waves[0])
                waves.popleft()
            except PlayGraphError as error:
                screen.say(f"{error} The made-up events are sent later.", "yellow")
        watch.keep(trickle.WAVE_SECONDS)
    screen.say("No more made-up events are sent. The pipeline keeps running.")
