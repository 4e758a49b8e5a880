import os
from dataclasses import replace
from datetime import timedelta

import dagster as dg
import pytest

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.defs.run_history import RunHistory
from playgraph_dagster.errors import OutageError
from playgraph_dagster.operations import health, readings
from playgraph_dagster.operations.recent_runs import RecentRuns
from playgraph_dagster.operations.settings import HealthLimits
from playgraph_dagster.play import writer
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import Queue, QueueDepth
from tests.support.aws import mocked_aws
from tests.support.play_model import query
from tests.support.played import NOW, milestone

GOOD_BATCH = {"received": 1000, "written": 1000, "lag_p95_ms": 4000, "write_ms": 300}


@pytest.fixture(autouse=True)
def _a_busy_machine_is_not_slow_reads():
    os.environ["PLAYGRAPH_MAX_READ_MS"] = "60000"


def run_health(instance):
    result = defs.resolve_job_def("health_job").execute_in_process(instance=instance)
    [materialization] = result.asset_materializations_for_node("pipeline_health")
    verdicts = result.get_asset_check_evaluations()
    assert len(verdicts) == len(health.CHECKS)
    figures = {name: entry.value for name, entry in materialization.metadata.items()}
    return figures, {v.check_name for v in verdicts if not v.passed}


def red(history):
    with LocalUnlessSet() as connections:
        result = health.measure(connections, history, NOW)
    return {check.name for check in result.checks if not check.passed}


def test_an_idle_pipeline_stays_green_however_long(graph, queues, instance):
    figures, failed = run_health(instance)

    assert failed == set()
    assert "lag_p95_ms" not in figures
    assert red(RunHistory(instance).recent(utc_now() + timedelta(days=30))) == set()


def test_the_asset_and_the_command_show_the_same_trouble(
    graph, queues, instance, dagster_home, cli
):
    os.environ.update(DAGSTER_HOME=str(dagster_home), PLAYGRAPH_MAX_QUEUE_DEPTH="2")
    writer.write(graph, [milestone(f"u{n}", "g", -1) for n in range(3)], NOW)
    queues.main.send([Message("waiting")] * 3)
    queues.dead_letters.send([Message("dead")])
    slow = {**GOOD_BATCH, "lag_p95_ms": 31_000}
    instance.report_runless_asset_event(dg.AssetMaterialization("play_stream", metadata=slow))
    for _ in range(2):
        tags = {"playgraph/lane": "stream"}
        instance.add_run(dg.DagsterRun("job", status=dg.DagsterRunStatus.FAILURE, tags=tags))

    figures, failed = run_health(instance)
    writer.write(graph, [milestone("another", "g", -1)], NOW)
    status = cli("status", "--json")

    assert failed == {"queue_is_short", "no_dead_letters", "lag_is_low", "runs_succeed"}
    assert (figures["users"], figures["games"], figures["plays_edges"]) == (3, 1, 3)
    assert "read_p95_ms" in figures
    assert status.exit_code == 1
    assert {check["name"] for check in status.json["checks"] if not check["passed"]} == failed
    assert status.json["figures"]["plays_edges_per_hour"] > 0
    assert cli("status").stdout.count("RED") == 4
    assert queues.main.depth() == QueueDepth(waiting=3, in_flight=0)


def test_a_dead_letter_of_purchases_is_red(graph, queues, instance, cli):
    sqs = queues.main.client
    dead_letters = Queue(sqs.create_queue(QueueName=f"{queues.main.name}-purchases")["QueueUrl"])
    os.environ["PLAYGRAPH_PURCHASE_QUEUE_URL"] = queues.main.url
    os.environ["PLAYGRAPH_PURCHASE_DLQ_URL"] = dead_letters.url
    assert run_health(instance)[1] == set()

    dead_letters.send([Message("dead")])

    assert run_health(instance)[1] == {"no_purchase_dead_letters"}
    assert cli("status", "--json").json["figures"]["purchase_dead_letters"] == 1


def test_status_works_without_dagster_and_says_what_it_lacks(graph, queues, cli):
    result = cli("status")

    assert result.exit_code == 0
    assert "DAGSTER_HOME" in result.stderr


def test_a_stalled_queue_ages_from_reading_to_reading(graph, queues):
    queues.main.send([Message("waiting")])
    earlier = {"queue_depth": 1, "oldest_message_seconds": 200}
    stalled = RecentRuns(earlier=earlier, seconds_since_earlier=200)

    assert red(stalled) == {"messages_are_fresh"}
    assert red(replace(stalled, stream_moved_since_earlier=True)) == set()


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        (RecentRuns([{**GOOD_BATCH, "write_ms": 10_001}]), {"writes_are_fast"}),
        (RecentRuns([GOOD_BATCH, {"received": 1, "lag_p95_ms": 500_000, "write_ms": 90}]), set()),
        (
            RecentRuns(earlier={"plays_edges": 1}, seconds_since_earlier=300),
            {"graph_keeps_its_edges"},
        ),
    ],
    ids=["slow writes", "one straggler", "lost edges"],
)
def test_history_is_held_against_the_limits(graph, queues, history, expected):
    assert red(history) == expected


def test_slow_reads_are_red(graph, queues, monkeypatch):
    writer.write(graph, [milestone("u", "g", -1)], NOW)
    monkeypatch.setattr(readings, "percentile", lambda times, _: max(times) + 60_000 + 1)

    assert red(None) == {"reads_are_fast"}


def test_a_service_that_is_away_turns_only_its_own_checks_red(graph, queues):
    queues.main.client.delete_queue(QueueUrl=queues.main.url)

    assert red(None) == {"queue_is_short", "messages_are_fresh"}


def test_on_aws_the_age_comes_from_cloudwatch(monkeypatch):
    with mocked_aws(monkeypatch) as aws:
        queue = Queue(aws.client("sqs").create_queue(QueueName="events")["QueueUrl"])
        for minutes_ago, age in ((4, 900), (2, 420)):
            point = {
                "MetricName": "ApproximateAgeOfOldestMessage",
                "Dimensions": [{"Name": "QueueName", "Value": "events"}],
                "Timestamp": utc_now() - timedelta(minutes=minutes_ago),
                "Value": age,
            }
            aws.client("cloudwatch").put_metric_data(Namespace="AWS/SQS", MetricData=[point])

        os.environ.update(PLAYGRAPH_QUEUE_URL=queue.url, PLAYGRAPH_DLQ_URL=queue.url + "-dlq")

        def age():
            found = health.measure(LocalUnlessSet(), None, utc_now(), only=["messages_are_fresh"])
            return found.figures["oldest_message_seconds"]

        assert age() == 0
        queue.send([Message("waiting")])
        assert age() == 420


def test_lost_edges_stay_red_through_an_outage_until_mended_or_accepted(
    graph, instance, monkeypatch
):
    def away(graph):
        raise OutageError("Neo4j did not answer.")

    events, lost = [milestone(f"u{n}", "g", -1) for n in range(2)], {"graph_keeps_its_edges"}
    lose_one = "MATCH (:User {user_id: 'u0'})-[r:PLAYS]->() DELETE r"
    writer.write(graph, events, NOW)
    run_health(instance)
    with monkeypatch.context() as outage:
        outage.setattr(readings, "size_of", away)
        for _ in range(2):
            assert lost <= run_health(instance)[1]
    query(graph, lose_one)

    assert [run_health(instance)[1] for _ in range(2)] == [lost, lost]
    writer.write(graph, events, NOW)
    assert run_health(instance)[1] == set()

    query(graph, lose_one)
    accept = {"ops": {"pipeline_health": {"config": {"accept_graph_size": True}}}}
    defs.resolve_job_def("health_job").execute_in_process(accept, instance)
    assert run_health(instance)[1] == set()


def test_a_stall_keeps_ageing_while_the_queue_cannot_be_read(graph, queues):
    queues.main.send([Message("waiting")])
    before = RecentRuns(earlier={"queue_depth": 1}, seconds_since_earlier=200)

    during = before.carried_over({})

    assert red(replace(before, earlier=during)) == {"messages_are_fresh"}


def test_a_figure_that_cannot_be_read_has_the_cure_for_that():
    for check in health.CHECKS:
        assert "`playgraph doctor` tries" in check.measured({}, HealthLimits(), "It is away.").cure
