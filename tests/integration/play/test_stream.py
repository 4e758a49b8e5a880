"""The real sensor and job, on a real queue and a real Neo4j."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import dagster as dg
import pytest

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.defs.play.stream_continuous import UNTIL_TAG
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.schema import SchemaError
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.play import writer
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from tests.support.existing_graph import create_plain_indexes
from tests.support.play_model import NOW, assert_graph_is, day, install, milestone, query
from tests.support.streaming import as_fields, execute, publish, reported, tick, totals
from tests.support.waiting import wait_for

EVENTS = [milestone(n, day(n), n, user=f"u{n % 5}") for n in range(100)]


def drain(instance, queues):
    results = []
    while queues.main.depth().waiting:
        results += [execute(instance, request) for request in tick(instance)]
    return results


def bad_messages():
    good = as_fields(milestone("bad", day(0)))
    bodies = [
        '{"eventType": "POINTS_AWARDED", "userId": ',
        json.dumps({name: value for name, value in good.items() if name != "userId"}),
        json.dumps({**good, "appId": "x" * 9000}),
        json.dumps({**good, "points": 2**63}),
    ]
    return [sns.wrap(body, "POINTS_AWARDED", utc_now()) for body in bodies]


def test_four_bad_messages_among_a_hundred_good_ones(graph, queues, instance):
    publish(queues, EVENTS[:50])
    queues.main.send(bad_messages())
    publish(queues, EVENTS[50:])

    drain(instance, queues)

    assert totals(instance) == {
        "received": 104,
        "written": 100,
        "known": 0,
        "ignored": 0,
        "dead_lettered": 4,
    }
    assert_graph_is(graph, EVENTS)
    assert queues.main.depth().total == 0
    reasons = [letter.reason for letter in dead_letters.peek(queues.dead_letters).letters]
    assert len(reasons) == 4
    for cause in ("JSON", "userId", "appId", "points"):
        assert any(cause in reason for reason in reasons)


def test_a_run_reports_counts_lag_and_signs_of_a_wrong_mapping(graph, queues, instance):
    body = json.dumps({**as_fields(install(day(0))), "offerEnd": "2026-03-01"})
    late = sns.wrap(body, "APP_INSTALL", utc_now() - timedelta(hours=1))
    queues.main.send([late, late, Message('{"eventType": "LEVEL_UP"}')])

    (result,) = drain(instance, queues)

    (report,) = reported(instance)
    assert [report[name] for name in ("received", "written", "known", "ignored")] == [3, 1, 1, 1]
    assert 3_600_000 <= report["lag_p50_ms"] <= report["lag_p95_ms"] <= report["lag_p99_ms"]
    assert report["write_ms"] > 0
    assert report["installs_without_expiry"] == 2
    assert [row.data["field"] for row in report["unknown_fields"].records] == ["offerEnd"]
    evaluations = result.get_asset_check_evaluations()
    assert {check.check_name: check.passed for check in evaluations}["idempotency"]
    assert all(check.passed for check in evaluations)
    assert list(Path(".playgraph/staging").iterdir()) == []


def test_the_run_config_holds_a_pointer_and_no_event(graph, queues, instance):
    publish(queues, EVENTS)

    (request,) = tick(instance)

    assert list(request.run_config["ops"]["play_stream"]["config"]) == ["pointer"]
    assert len(json.dumps(request.run_config)) < 100


def test_an_event_that_neo4j_refuses_becomes_a_dead_letter(graph, queues, instance):
    writer.write(graph, [milestone("t", day(0), user="damaged")], NOW)
    query(graph, "MATCH ()-[r:PLAYS]->() SET r.points_earned = []")
    publish(queues, [*EVENTS[:5], milestone("t2", day(1), user="damaged")])

    drain(instance, queues)

    assert (totals(instance)["written"], totals(instance)["dead_lettered"]) == (5, 1)
    assert "damaged" in dead_letters.peek(queues.dead_letters).letters[0].reason


def test_nothing_is_received_while_runs_pile_up(graph, queues, instance):
    job = defs.resolve_job_def("play_stream_job")
    config = {"ops": {"play_stream": {"config": {"pointer": "p"}}}}
    for _ in range(2):
        instance.create_run_for_job(job, run_config=config, status=dg.DagsterRunStatus.STARTING)
    publish(queues, EVENTS)

    assert tick(instance) == []
    assert queues.main.depth().waiting == 100


def test_an_outage_deletes_nothing_and_stops_receiving(graph, queues, instance, monkeypatch):
    publish(queues, EVENTS[:10])
    (request,) = tick(instance)
    publish(queues, EVENTS[10:])
    monkeypatch.setenv("NEO4J_DATABASE", "away")

    assert not execute(instance, request, raise_on_error=False).success
    with pytest.raises(OutageError):
        tick(instance)

    depth = queues.main.depth()
    assert (depth.waiting, depth.in_flight, queues.dead_letters.depth().total) == (90, 10, 0)


def test_after_a_failure_nothing_is_received_until_a_test_write_succeeds(
    graph, queues, instance, monkeypatch
):
    def full_disk(self):
        raise OutageError("No space left on device")

    publish(queues, EVENTS[:1])
    (request,) = tick(instance)
    execute(instance, request)
    assert not execute(instance, request, raise_on_error=False).success
    publish(queues, EVENTS[1:])

    with monkeypatch.context() as patch:
        patch.setattr(Graph, "probe", full_disk)
        with pytest.raises(OutageError):
            tick(instance)
    assert queues.main.depth().waiting == 99

    drain(instance, queues)
    assert_graph_is(graph, EVENTS)


def test_the_stream_runs_beside_the_service_that_made_the_plain_indexes(
    bare_graph, queues, instance, cli
):
    create_plain_indexes(bare_graph)
    events = [milestone("t", day(1), user=f"u{n}") for n in range(300)]
    publish(queues, events)
    with pytest.raises(SchemaError, match="--replace-indexes"):
        tick(instance)
    assert queues.main.depth().waiting == 300

    assert cli("schema", "apply", "--replace-indexes").exit_code == 0
    os.environ["PLAYGRAPH_STREAM_BATCH_SIZE"] = "100"
    streamed = threading.Event()

    def other_service():
        for n in range(0, 10**9, 10):
            if n % 100 == 0:
                create_plain_indexes(bare_graph)
            query(
                bare_graph,
                "UNWIND $ids AS id MERGE (u:User {user_id: id}) SET u.timezone = 'UTC'",
                ids=[f"u{(n + offset) % 300}" for offset in range(10)],
            )
            if n >= 300 and streamed.wait(0.02):
                return

    with ThreadPoolExecutor(1) as pool:
        neighbour = pool.submit(other_service)
        try:
            drain(instance, queues)
        finally:
            streamed.set()
        neighbour.result()

    assert_graph_is(bare_graph, events)
    assert query(bare_graph, "MATCH (u:User {timezone: 'UTC'}) RETURN count(u) AS n")[0]["n"] == 300


def test_continuous_mode_writes_and_reports_until_its_time_is_up(graph, queues, instance):
    os.environ["PLAYGRAPH_STREAM_MODE"] = "continuous"
    publish(queues, EVENTS + EVENTS[:10])
    queues.main.send(bad_messages())

    first, _second = tick(instance)
    with ThreadPoolExecutor(1) as pool, pytest.MonkeyPatch.context() as patch:
        run = pool.submit(execute, instance, first)
        wait_for(lambda: run.done() or queues.main.depth().total == 0)
        tomorrow = utc_now() + timedelta(days=1)
        patch.setattr("playgraph_dagster.defs.play.stream_continuous.utc_now", lambda: tomorrow)
        result = run.result()

    assert totals(instance) == {
        "received": 114,
        "written": 100,
        "known": 10,
        "ignored": 0,
        "dead_lettered": 4,
    }
    assert [check.passed for check in result.get_asset_check_evaluations()].count(True) > 3
    assert_graph_is(graph, EVENTS)


def test_continuous_mode_reports_what_it_deleted_before_an_outage(graph, queues, instance):
    def away(*arguments):
        raise OutageError("Neo4j did not answer.")

    os.environ["PLAYGRAPH_STREAM_MODE"] = "continuous"
    publish(queues, EVENTS)
    with ThreadPoolExecutor(1) as pool, pytest.MonkeyPatch.context() as patch:
        run = pool.submit(execute, instance, tick(instance)[0], raise_on_error=False)
        wait_for(lambda: run.done() or queues.main.depth().total == 0)
        patch.setattr(writer, "append", away)
        assert not run.result().success

    assert totals(instance)["written"] == 100


def test_a_terminated_continuous_run_reports_and_checks_all_its_batches(
    graph, queues, instance, monkeypatch
):
    def append_until_terminated(graph, events, now, append=writer.append):
        if not events:
            raise dg.DagsterExecutionInterruptedError
        if events[0].user_id == "damaged":
            publish(queues, EVENTS[:1])
        return append(graph, events, now)

    writer.write(graph, [milestone("t", day(0), user="damaged")], NOW)
    query(graph, "MATCH ()-[r:PLAYS]->() SET r.total_points = 99")
    publish(queues, [milestone("t2", day(1), user="damaged")])
    monkeypatch.setattr(writer, "append", append_until_terminated)
    monkeypatch.setenv("PLAYGRAPH_STREAM_BATCH_SIZE", "1")
    job = defs.resolve_job_def("play_stream_continuous_job")

    result = job.execute_in_process(instance=instance, raise_on_error=False)

    assert not result.success
    assert totals(instance)["written"] == 2
    assert "counters" in {
        c.check_name for c in result.get_asset_check_evaluations() if not c.passed
    }


def test_an_idle_continuous_run_leaves_the_last_report_standing(graph, queues, instance):
    job = defs.resolve_job_def("play_stream_continuous_job")
    until = {UNTIL_TAG: str(to_ms(utc_now()) + 2000)}

    assert job.execute_in_process(instance=instance, tags=until).success
    assert reported(instance) == []


def test_nothing_is_received_while_the_field_map_is_invalid(graph, queues, instance):
    os.environ["PLAYGRAPH_FIELD_MAP"] = '{"amount": "pointz"}'
    publish(queues, EVENTS[:1])

    with pytest.raises(PlayGraphError, match="PLAYGRAPH_FIELD_MAP"):
        tick(instance)
    assert queues.main.depth().waiting == 1


def test_by_hand_it_takes_what_is_waiting(graph, queues, instance):
    publish(queues, EVENTS[:1])
    job = defs.resolve_job_def("play_stream_job")

    results = [job.execute_in_process(instance=instance) for _ in range(2)]

    first, second = reported(instance)
    assert (first["written"], second["note"]) == (1, "Nothing was waiting in the queue.")
    assert results[1].get_asset_check_evaluations()
    assert queues.main.depth().total == 0
