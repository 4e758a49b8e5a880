"""The client against a Neo4j that is away, frozen, slow or set up otherwise."""

import os
import signal
import threading
from contextlib import contextmanager

import pytest
from neo4j.exceptions import Neo4jError

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph import client, failures
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.reading import ReadOptions, fetch
from playgraph_dagster.settings import Neo4jSettings
from tests.support.freezing import freezable, refusing_port
from tests.support.play_model import query
from tests.support.racing import is_blocked
from tests.support.waiting import wait_for

PROBES = "MATCH (m:PlayGraphMeta {name: 'probe'}) RETURN m._writes AS writes"
OTHERS = "SHOW TRANSACTIONS YIELD currentQuery WHERE NOT currentQuery STARTS WITH 'SHOW' RETURN 1"


@pytest.fixture
def proxy(graph, neo4j_settings):
    with freezable(neo4j_settings.uri) as freezer:
        os.environ["NEO4J_URI"] = freezer.address
        yield freezer


def impatient(seconds=0.2):
    return Graph(Neo4jSettings.load({"NEO4J_SILENCE_SECONDS": str(seconds)}))


def become_impatient(graph):
    """Only once Neo4j is frozen, so that a busy machine cannot fail the steps before."""
    graph._watchdog._silence_seconds = 0.2


@contextmanager
def locked_probe(graph):
    graph.probe()
    with graph.driver.session() as session, session.begin_transaction() as holder:
        holder.run("MATCH (m:PlayGraphMeta {name: 'probe'}) SET m._held = true").consume()
        yield


def writes(graph):
    return query(graph, PROBES)[0]["writes"]


@pytest.mark.parametrize(
    "use",
    [
        Graph.verify_connection,
        lambda graph: graph.scan("schema/ping"),
        lambda graph: graph.write_briefly("schema/ping"),
    ],
)
def test_a_frozen_handshake_is_given_up_on(proxy, use):
    proxy.freeze()

    with (
        impatient() as frozen,
        pytest.raises(OutageError, match=r"Neo4j did not answer for 0\.2 s"),
    ):
        use(frozen)


def test_a_write_that_was_given_up_on_does_not_commit_when_neo4j_thaws(graph, proxy):
    graph.probe()

    def work(transaction):
        transaction.run("schema/probe")
        proxy.freeze()
        become_impatient(frozen)
        transaction.run("schema/ping")

    with impatient(5) as frozen:
        with pytest.raises(OutageError, match="Neo4j did not answer"):
            frozen.write_with(work)
        proxy.thaw()
        graph.probe()  # It waits for the other's lock.

    assert writes(graph) == 2


@pytest.mark.long
def test_a_statement_outlasts_the_silence_while_neo4j_answers(graph, monkeypatch):
    pings, answers = [], Graph._answers
    monkeypatch.setattr(Graph, "_answers", lambda *given: not pings.append(answers(*given)))

    with impatient(5) as waiting:
        with locked_probe(graph):
            (writer := threading.Thread(target=waiting.probe)).start()
            wait_for(lambda: len(pings) > 11 or not writer.is_alive())
        writer.join()

    assert writes(graph) == 2


def test_an_interrupt_ends_the_wait_and_nothing_more_is_written(graph, neo4j_settings):
    went_on = []

    def work(transaction):
        transaction.run("schema/probe")
        went_on.append(transaction.run("schema/ping"))

    def interrupt():
        wait_for(lambda: is_blocked(graph))
        os.kill(os.getpid(), signal.SIGINT)

    with Graph(neo4j_settings) as interrupted:
        with locked_probe(graph):
            threading.Thread(target=interrupt).start()
            with pytest.raises(KeyboardInterrupt):
                interrupted.write_with(work)
        wait_for(lambda: not query(graph, OTHERS))

    assert (writes(graph), went_on) == (1, [])


def test_a_reads_timeout_ends_its_retries(monkeypatch):
    attempts, is_transient = [], failures.is_transient
    monkeypatch.setattr(failures, "is_transient", lambda e: attempts.append(e) or is_transient(e))

    with (
        refusing_port() as port,
        Graph(Neo4jSettings(uri=f"bolt://127.0.0.1:{port}")) as away,
        pytest.raises(OutageError, match=r"Neo4j did not answer\. Check"),
    ):
        fetch(away, "schema/ping", ReadOptions(timeout_seconds=0.05))

    assert len(attempts) <= 2


def test_a_query_waits_for_a_frozen_neo4j_no_longer_than_its_timeout(proxy, cli, monkeypatch):
    monkeypatch.setattr(client, "_GRACE_SECONDS", 0.1)
    proxy.freeze()

    result = cli("query", "games", "--timeout", 0.2)

    assert result.exit_code == 2
    assert "Neo4j did not" in result.stderr
    assert "for 20 s" not in result.stderr


def test_a_deadlock_is_retried_just_after_an_outage(graph):
    deadlock = neo4j_error("Neo.TransientError.Transaction.DeadlockDetected")
    outcomes = [None, deadlock]

    def work(transaction):
        if error := outcomes.pop():
            raise error

    graph._watchdog.give_up()
    graph.write_with(work)

    assert outcomes == []


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_without_a_database_named_neo4j_the_home_database_is_used(graph, scheme):
    del os.environ["NEO4J_DATABASE"]
    os.environ["NEO4J_URI"] = os.environ["NEO4J_URI"].replace("bolt", scheme)

    with Graph(Neo4jSettings.load()) as aura:
        aura.database = "absent"  # Community Edition has one database, and it is `neo4j`.
        aura.verify_connection()
        aura.probe()

        assert (aura.database, writes(graph)) == ("neo4j", 1)


def test_a_database_that_was_asked_for_is_never_swapped(graph):
    with (
        Graph(Neo4jSettings.load({"NEO4J_DATABASE": "absent"})) as wrong,
        pytest.raises(OutageError, match=r"no database named 'absent'.*NEO4J_DATABASE"),
    ):
        wrong.verify_connection()


def test_a_missing_privilege_names_the_role(graph):
    def forbidden(transaction):
        raise neo4j_error("Neo.ClientError.Security.Forbidden")  # Community Edition has no roles.

    with pytest.raises(PlayGraphError, match=r"lacks a privilege.*`architect`"):
        graph.write_with(forbidden)


def neo4j_error(code):
    return Neo4jError._hydrate_neo4j(code=code, message="Refused.")
