import re
import signal
from contextlib import suppress

import httpx
import psutil

from playgraph_dagster.local.stack import LocalStack
from tests.support.decoy import Decoy
from tests.support.programs import PLAYGRAPH, running_program
from tests.support.waiting import wait_for

MATERIALIZATIONS = """{
  assetNodeOrError(assetKey: {path: ["play_stream"]}) {
    ... on AssetNode { assetMaterializations { runId } }
  }
}"""


def ui_address(dev):
    return re.search(r"dagster-ui +(http://\S+)", dev.output)[1]


def stream_runs_shown(dev):
    answer = httpx.post(f"{ui_address(dev)}/graphql", json={"query": MATERIALIZATIONS}, timeout=60)
    return answer.json()["data"]["assetNodeOrError"]["assetMaterializations"]


def test_dev_shows_traffic_in_the_ui_and_stops_all_it_started(tmp_path, cli):
    with Decoy() as decoy:
        decoy.write_env_file(tmp_path)
        with running_program([*PLAYGRAPH, "dev"], tmp_path, **decoy.variables) as dev:
            dev.wait_for_text("Sending made-up events")
            wait_for(lambda: stream_runs_shown(dev))
            assert ui_address(dev) in cli("local", "up").stdout
            assert "already running" in cli("dev").stderr
            listening = [
                c for p in dev.descendants() for c in connections(p) if c.status == "LISTEN"
            ]
            assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

            dev.process.send_signal(signal.SIGINT)

            assert dev.wait_for_exit() == 0, dev.output
        assert decoy.connections() == 0
    assert dev.descendants() == []
    assert LocalStack(tmp_path / ".playgraph").running() == []


def test_dev_sends_nothing_to_a_running_stack_and_leaves_it_running(tmp_path, session_stack):
    stack = session_stack
    stack.up()
    before = {server.name: server.pid for server in stack.running()}
    with running_program([*PLAYGRAPH, "dev"], tmp_path, PLAYGRAPH_HOME=str(stack.home)) as dev:
        dev.wait_for_text("Ready")
        assert stream_runs_shown(dev) == []

        dev.process.terminate()

        assert dev.wait_for_exit() == 0, dev.output
        assert "no made-up events are sent" in dev.output
        assert "Sending" not in dev.output
        assert {server.name: server.pid for server in stack.running()} == before
        assert dev.descendants() == []


def connections(process):
    with suppress(psutil.Error):
        return process.net_connections()
    return []
