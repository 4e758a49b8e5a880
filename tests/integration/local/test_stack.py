import os
import shlex
import stat

import psutil
import pytest

from playgraph_dagster.cli.connections import open_graph, open_queues
from playgraph_dagster.errors import OutageError
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.local.process import tethered
from playgraph_dagster.local.stack import LocalStack, idle_stack
from playgraph_dagster.sources.messages import Message


def exports(result):
    return dict(shlex.split(line)[1].split("=", 1) for line in result.stdout.splitlines())


def run(query):
    with open_graph() as graph:
        return [record.value() for record in graph.driver.execute_query(query).records]


@pytest.mark.long
def test_data_survives_down_and_a_crash_and_the_addresses_stay(cli, tmp_path):
    home = tmp_path / "Zoë's home; #1"
    os.environ["PLAYGRAPH_HOME"] = str(home)
    stack = LocalStack(home, light=True)
    with tethered([home], discard=True):
        assert [row["server"] for row in cli("local", "up", "--json").json] == ["neo4j", "queue"]
        variables = exports(cli("local", "env"))
        assert variables["PLAYGRAPH_QUEUE_URL"].startswith(variables["AWS_ENDPOINT_URL"])
        assert stat.S_IMODE((stack["neo4j"].folder / "password").stat().st_mode) == 0o600
        for server in stack.running():
            sockets = psutil.Process(server.pid).net_connections()
            listening = {tuple(s.laddr) for s in sockets if s.status == "LISTEN"}
            assert listening == {("127.0.0.1", server.port)}
        with isolated({**variables, "NEO4J_PASSWORD": "neo4j"}), pytest.raises(OutageError):
            run("RETURN 1")
        with isolated({"PLAYGRAPH_HOME": str(home)}):
            run("CREATE (:Kept {name: 'node'})")
            open_queues().main.send([Message("waiting")])
            open_queues().dead_letters.send([Message("set aside")])
        with isolated({"PLAYGRAPH_HOME": str(home)}):
            figures = cli("status", "--json").json["figures"]
        assert (figures["dead_letters"], figures["purchase_dead_letters"]) == (1, 0)

        stack["neo4j"].kill()
        assert cli("local", "down").exit_code == 0
        assert stack.running() == []
        assert "playgraph local up" in cli("local", "env").stderr
        assert cli("local", "up").exit_code == 0

        assert exports(cli("local", "env")) == variables
        with isolated(variables):
            assert run("MATCH (n:Kept) RETURN n.name") == ["node"]
            queues = open_queues()
            assert [m.body for m in queues.main.receive(1, 5, 30)] == ["waiting"]
            assert [m.body for m in queues.dead_letters.receive(1, 5, 30)] == ["set aside"]


@pytest.mark.long
def test_neo4j_starts_with_its_password_after_its_data_is_deleted():
    with idle_stack(light=True) as stack:
        neo4j = stack["neo4j"]
        neo4j.folder.mkdir(parents=True)
        (neo4j.folder / "password").write_text("of-the-deleted-graph")

        neo4j.start()

        assert neo4j.environment()["NEO4J_PASSWORD"] == "of-the-deleted-graph"
        assert neo4j.is_ready()
