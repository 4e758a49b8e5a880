"""A command works on the services that were meant, and says which those are."""

import json
import os
from pathlib import Path

import dagster as dg
import pytest
import typer
from moto import mock_aws

from playgraph_dagster.cli import targets
from playgraph_dagster.cli.app import app
from playgraph_dagster.definitions import defs
from playgraph_dagster.local.server import Server
from playgraph_dagster.local.stack import LocalStack
from tests.support.played import milestone
from tests.support.streaming import as_fields

GRAPH, QUEUE, JOURNAL, RECORDS = "Graph: neo4j at ", "Queue: http", "Journal: /", "Records: out"
# Each command that writes, with arguments that take it as far as its targets.
WRITERS = {
    "ingest": ("events.json", [GRAPH]),
    "publish": ("events.json", [QUEUE]),
    "sweep": ("", [GRAPH]),
    "repair": ("", [GRAPH]),
    "reset": ("--all", [GRAPH]),
    "schema apply": ("--dry-run", [GRAPH]),
    "reverse": ("--user nobody --game g1 --transaction t", [GRAPH, JOURNAL]),
    "complete": ("--user nobody --game g1", [GRAPH, JOURNAL]),
    "erase": ("--user nobody", [GRAPH, JOURNAL]),
    "corrections apply": ("", [GRAPH, JOURNAL]),
    "records build": ("--out out --at 2020-01-01", [GRAPH, RECORDS]),
    "records restore": ("--out out", [GRAPH, JOURNAL, RECORDS]),
    "dlq redrive": ("--id none", [QUEUE]),
    "dlq discard": ("--id none", [QUEUE]),
    "purchases enqueue": ("users.txt", [QUEUE]),
    "purchases ingest": ("lines.csv", [GRAPH]),
    "purchases adopt": ("--dry-run", [GRAPH]),
    "purchases migrate-ids": ("--dry-run", [GRAPH]),
    "purchases merge-duplicates": ("--dry-run", [GRAPH]),
    "backfill": ("--from 2001-01-01 --to 2001-01-01", [GRAPH]),
}
# These make their servers, and print them as their result.
MAKERS = {"provision", "demo", "dev", "local up", "local down", "local env"}


def commands(command, words=""):
    children = getattr(command, "commands", {}).items()
    return [name for w, c in children for name in commands(c, f"{words} {w}")] or [words.strip()]


def test_every_command_that_writes_names_its_targets_and_no_secret(graph, queues, cli):
    Path("events.json").write_text(json.dumps([as_fields(milestone("u1", "g1", -1))]))
    Path("lines.csv").write_text(
        "user_id,receipt_id,product_id,timestamp\n"
        "u1,r1,0000fbff-0000-0000-0000-000000000001,2020-01-01T00:00:00Z\n"
    )
    Path("users.txt").write_text("u1\n")
    Path("out").write_text("A file, so that no build takes place.")
    os.environ.update(
        PLAYGRAPH_STAGING_URL="staging",
        PLAYGRAPH_PURCHASE_QUEUE_URL=queues.main.url,
        PLAYGRAPH_PURCHASE_DLQ_URL=queues.dead_letters.url,
        PLAYGRAPH_SNOWFLAKE_ACCOUNT="local",
        PLAYGRAPH_SNOWFLAKE_URL="http://127.0.0.1:1",
    )

    for words, (arguments, expected) in WRITERS.items():
        result = cli(*words.split(), *arguments.split(), "--json")
        assert [result.stderr.count(line) for line in expected] == [1] * len(expected), words
        assert not any(line in result.stdout for line in expected), words
        assert os.environ["NEO4J_PASSWORD"] not in result.stderr

    every = commands(typer.main.get_command(app))
    assert set(filter(targets.is_writing, every)) == WRITERS.keys() | MAKERS
    assert GRAPH not in cli("corrections", "list").stderr


@pytest.fixture
def local_graph(monkeypatch):
    """One that looks up. A command that got as far as connecting would find nobody there."""
    monkeypatch.setattr(Server, "is_running", lambda server: server.name == "neo4j")
    server = LocalStack(Path(".playgraph"))["neo4j"]
    server.use_ports([1])
    (server.folder / "password").write_text("local")
    with mock_aws():
        yield server


@pytest.mark.parametrize("uri", ["", "bolt://127.0.0.1:1", "neo4j://localhost:1/"])
def test_the_local_graph_is_not_published_off_this_machine(local_graph, cli, uri):
    os.environ["NEO4J_URI"] = uri

    by_flag = cli("records", "build", "--out", "s3://production/records")
    os.environ["PLAYGRAPH_STAGING_URL"] = "s3://production/staging"
    by_setting = [cli("erase", "--user", "u1", "--yes"), cli("sweep"), cli("status")]

    assert (by_flag.exit_code, "this machine: --out." in by_flag.stderr) == (2, True)
    for result in by_setting:
        assert (result.exit_code, "machine: PLAYGRAPH_STAGING_URL." in result.stderr) == (2, True)


def test_nor_does_a_dagster_run_use_it_so(local_graph):
    os.environ.update(local_graph.environment(), PLAYGRAPH_RECORDS_OUT="s3://production/records")

    with pytest.raises(dg.Failure, match="off this machine: PLAYGRAPH_RECORDS_OUT"):
        defs.resolve_job_def("repair_job").execute_in_process({})


@pytest.mark.parametrize(
    ("variables", "arguments"),
    [
        ({}, "records build --out s3:/bucket"),
        ({"PLAYGRAPH_RECORDS_OUT": "s3:/bucket"}, "records build"),
        ({"PLAYGRAPH_HOME": "s3://bucket"}, "local env"),
        ({}, "audience top-earners --save s3:list.csv"),
        ({}, "ingest --dry-run s3:/bucket/events.csv"),
        ({}, "ingest --dry-run events.csv --rejects s3://bucket/rejects.csv"),
    ],
)
def test_a_mistyped_address_makes_no_folder(cli, variables, arguments):
    os.environ.update(variables)

    result = cli(*arguments.split())

    assert (result.exit_code, list(Path().iterdir())) == (2, [])
    assert "neither a folder" in result.stderr or "on this machine" in result.stderr
