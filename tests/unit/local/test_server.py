import json
import os
import socket
import sys

import psutil
import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.local import stack as stacks
from playgraph_dagster.local.server import HOST, Server


class Listener(Server):
    name = "listener"
    title = "The listener"

    def prepare(self):
        listen = f"server = socket.create_server(('{HOST}', {self.port}))"
        return [sys.executable, "-c", f"import socket, time; {listen}; time.sleep(600)"]


class Extra(Listener):
    name = "extra"
    optional = True


class Broken(Listener):
    name = "broken"
    title = "The broken one"
    optional = True

    def prepare(self):
        return [sys.executable, "-c", "raise SystemExit('the disk is full')"]


@pytest.fixture
def stack(monkeypatch):
    monkeypatch.setattr(stacks, "SERVERS", [Listener, Extra, Broken])
    with stacks.idle_stack() as stack:
        yield stack


def names(stack):
    return [server.name for server in stack.running()]


def test_an_optional_server_starts_only_when_asked_for(stack):
    stack.up()
    first = stack["listener"].pid
    assert names(stack) == ["listener"]

    stack.up(["extra"])

    assert names(stack) == ["listener", "extra"]
    assert stack["listener"].pid == first


def test_an_unknown_server_is_refused_with_the_choices(stack):
    with pytest.raises(PlayGraphError, match="There are: listener, extra"):
        stack.up(["kafak"])
    assert names(stack) == []


def test_borrowing_stops_only_what_it_started(stack):
    stack.up()
    with stack.borrowed(["extra"]):
        assert names(stack) == ["listener", "extra"]
    assert names(stack) == ["listener"]


def test_a_failed_start_shows_the_log_and_leaves_nothing_running(stack):
    with pytest.raises(PlayGraphError, match=r"(?s)stopped while starting.*the disk is full"):
        stack.up(["broken"])
    assert names(stack) == []


def test_a_crashed_server_comes_back_on_its_port(stack):
    stack.up()
    server = stack["listener"]
    port, pid = server.port, server.pid
    server.kill()

    stacks.LocalStack(stack.home).up()

    assert server.port == port
    assert server.pid not in (None, pid)


def test_a_server_moves_when_its_port_was_taken_meanwhile(stack):
    stack.up()
    stack.down()
    port = stack["listener"].port
    with socket.create_server((HOST, port)):
        stack.up()
    assert stack["listener"].port != port


def test_a_stranger_with_a_dead_servers_number_is_left_alone(stack):
    stack.up()
    stranger = stack["listener"]
    record = json.loads((stranger.folder / "process.json").read_text())
    stack["extra"].folder.mkdir()
    (stack["extra"].folder / "process.json").write_text(json.dumps({**record, "started": 1.0}))

    assert not stack["extra"].is_running()
    stack["extra"].stop()

    assert stranger.is_running()


def test_half_written_records_heal(stack):
    server = stack["listener"]
    server.folder.mkdir(parents=True)
    (server.folder / "process.json").write_text('{"pi')
    (server.folder / "ports.json").write_text("")

    stack.up()

    assert server.is_ready()


def test_a_server_inherits_no_account(stack):
    os.environ.update(SNOWFLAKE_PASSWORD="theirs", aws_session_token="theirs", neo4j_uri="theirs")
    stack.up()
    assert "theirs" not in psutil.Process(stack["listener"].pid).environ().values()
