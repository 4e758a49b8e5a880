"""Real servers for the tests. Each starts when first needed, once per pytest process."""

import os
import signal
import sys
import uuid
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from dagster._core.storage.defs_state.base import set_defs_state_storage

from playgraph_dagster import clock
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.local.stack import idle_stack
from playgraph_dagster.settings import Neo4jSettings
from tests.support.command_line import run_command

SHARED_DATA = Path(
    os.environ.get("PLAYGRAPH_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data"
).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Definitions that a test module imports would otherwise name the shell's variables."""
    with isolated():
        return (yield)


@pytest.fixture(scope="session", autouse=True)
def _isolated_session(tmp_path_factory):
    """Fixtures wider than a test see no real service and no `.env` either."""
    # A background job starts out ignoring SIGINT. Dagster would copy that to SIGTERM, and every
    # process that the tests start afterwards would inherit it.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with isolated(), pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("session"))
        yield


@pytest.fixture(autouse=True)
def _isolated_test(tmp_path):
    # An instance that a test leaves open would stay Dagster's current one for the next.
    with isolated(), set_defs_state_storage(None), pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        yield


@pytest.fixture(autouse=True)
def _close_duckdb():
    yield
    if records := sys.modules.get("tests.support.records"):
        records.OPEN.close()


@pytest.fixture(scope="session")
def session_stack():
    """`session_stack[name].start()` starts a local server once, for all tests to share."""
    with idle_stack(light=True) as stack:
        yield stack


@pytest.fixture(scope="session")
def neo4j_environment(session_stack):
    from tests.support.database import docker_answers, neo4j_container

    server = session_stack["neo4j"]
    if docker_answers():
        with neo4j_container(server.version) as variables:
            yield variables
    else:
        server.start()
        yield server.environment()


@pytest.fixture(scope="session")
def neo4j_settings(neo4j_environment):
    with isolated(neo4j_environment):
        return Neo4jSettings.load()


@pytest.fixture(scope="session")
def database(neo4j_settings):
    """`database.reset_with_schema()` empties the graph within a test, or for a wider fixture."""
    from tests.support.database import SharedDatabase

    with Graph(neo4j_settings) as client:
        yield SharedDatabase(client)


@pytest.fixture
def _client(neo4j_environment, neo4j_settings, tmp_path):
    os.environ.update(neo4j_environment, PLAYGRAPH_STAGING_URL=str(tmp_path / ".playgraph/staging"))
    with Graph(neo4j_settings) as client:
        yield client


@pytest.fixture
def graph(database, _client):
    """An empty graph with our schema."""
    database.reset_with_schema()
    return _client


@pytest.fixture
def bare_graph(database, _client):
    """An empty graph without constraints or indexes."""
    database.reset_bare()
    return _client


@pytest.fixture(scope="session")
def queue_server(session_stack):
    session_stack["queue"].start()
    return session_stack["queue"]


@pytest.fixture(scope="session")
def _sqs(queue_server):
    import boto3

    return boto3.Session().client("sqs", endpoint_url=queue_server.address)


@pytest.fixture
def queues(queue_server, _sqs):
    """A new queue and a new dead-letter queue."""
    from playgraph_dagster.sources.sqs import Queue, Queues

    name = uuid.uuid4().hex
    main, dead_letters = (_sqs.create_queue(QueueName=n)["QueueUrl"] for n in (name, f"{name}-dlq"))
    os.environ.update(
        queue_server.environment(), PLAYGRAPH_QUEUE_URL=main, PLAYGRAPH_DLQ_URL=dead_letters
    )
    del os.environ["PLAYGRAPH_PURCHASE_QUEUE_URL"], os.environ["PLAYGRAPH_PURCHASE_DLQ_URL"]
    return Queues(Queue(main), Queue(dead_letters))


@pytest.fixture
def cli():
    """`cli("ingest", path)` gives `exit_code`, `stdout`, `stderr` and `json`."""
    return run_command


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip(f"The sample data is not in {SHARED_DATA}. PLAYGRAPH_TEST_DATA can name it.")
    return SHARED_DATA


@pytest.fixture
def instance():
    """An empty Dagster instance."""
    import dagster as dg

    with dg.instance_for_test() as temporary:
        yield temporary


@pytest.fixture
def wait_days(monkeypatch):
    """`wait_days(8)` puts our clock forward."""
    ahead = timedelta(0)

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + ahead

    def wait(days):
        nonlocal ahead
        ahead += timedelta(days=days)

    monkeypatch.setattr(clock, "datetime", Later)
    return wait
