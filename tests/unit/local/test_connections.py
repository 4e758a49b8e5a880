import os
from pathlib import Path

import pytest

from playgraph_dagster.cli.connections import LocalUnlessSet, local_stack, open_graph, open_queues
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.local.server import Server
from playgraph_dagster.storage.staging import StagingSettings
from tests.support.decoy import Decoy


@pytest.fixture
def everything_runs(monkeypatch):
    """A stack that looks up. Nothing here gets as far as connecting to it."""
    monkeypatch.setattr(Server, "is_running", lambda _: True)
    for number, server in enumerate(local_stack().servers.values()):
        server.use_ports([20_000 + number])
    return local_stack()


def test_without_a_graph_the_message_says_how_to_start_one():
    with pytest.raises(PlayGraphError, match="playgraph local up"), open_graph():
        pass


def test_a_configured_graph_is_never_paired_with_the_local_queue(everything_runs):
    with Decoy() as decoy:
        os.environ["NEO4J_URI"] = decoy.variables["NEO4J_URI"]
        with pytest.raises(PlayGraphError, match="PLAYGRAPH_QUEUE_URL is not"):
            open_queues()


def test_the_local_graph_named_by_its_address_is_paired_with_the_local_queue(everything_runs):
    os.environ["NEO4J_URI"] = everything_runs["neo4j"].address
    before = dict(os.environ)

    assert open_queues().main.url.startswith(everything_runs["queue"].address)
    assert os.environ == before


def test_a_configured_queue_keeps_the_users_credentials(everything_runs):
    with Decoy() as decoy:
        os.environ.update({k: v for k, v in decoy.variables.items() if k.startswith("PLAYGRAPH")})
        os.environ["AWS_ACCESS_KEY_ID"] = "theirs"

        assert open_queues().main.name == "theirs"

    assert os.environ["AWS_ACCESS_KEY_ID"] == "theirs"
    assert "AWS_ENDPOINT_URL" not in os.environ


def staging_url():
    return LocalUnlessSet().settings(StagingSettings).staging_url


def test_only_the_local_graph_has_a_journal_that_nobody_named(everything_runs):
    beside_it = str(Path(".playgraph/staging").resolve())
    assert staging_url() == beside_it

    os.environ["NEO4J_URI"] = everything_runs["neo4j"].address
    assert staging_url() == beside_it

    os.environ["NEO4J_URI"] = "bolt://127.0.0.1:1"
    assert staging_url() is None


def test_without_any_graph_there_is_no_journal():
    assert staging_url() is None


def test_the_local_graph_takes_the_journal_that_somebody_named(everything_runs):
    os.environ["PLAYGRAPH_STAGING_URL"] = "mine"

    assert staging_url() == "mine"


def test_a_stack_hands_its_journal_on_to_dagster():
    stack = local_stack()

    assert StagingSettings.load(stack.environment()).staging_url == str(stack.home / "staging")


def test_an_older_neo4j_is_not_let_loose_on_newer_data(cli, monkeypatch):
    monkeypatch.setattr("playgraph_dagster.local.servers.neo4j.java_command", lambda *_, **__: [])
    os.environ["PLAYGRAPH_LOCAL_NEO4J_VERSION"] = "5.26"
    folder = local_stack()["neo4j"].folder
    folder.mkdir(parents=True)
    (folder / "version").write_text("2026.08.1")

    result = cli("local", "up")

    assert result.exit_code == 2
    assert "PLAYGRAPH_LOCAL_NEO4J_VERSION=2026.08.1" in result.stderr
