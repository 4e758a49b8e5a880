import json
import os
import time
from datetime import timedelta

import dagster as dg
import pytest
from dagster._core.remote_origin import (
    RegisteredCodeLocationOrigin,
    RemoteInstigatorOrigin,
    RemoteRepositoryOrigin,
)
from dagster._core.scheduler import instigation
from dagster._utils.error import SerializableErrorInfo

from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.defs.operations import alerts
from playgraph_dagster.errors import OutageError
from playgraph_dagster.sources.sqs import Queue
from tests.support.aws import drain, mocked_aws


class Pager:
    """The real sensor, and a queue subscribed to its topic."""

    def __init__(self, aws, instance, monkeypatch):
        self.instance, self.monkeypatch, self.cursor = instance, monkeypatch, None
        self.inbox = Queue(aws.client("sqs").create_queue(QueueName="inbox")["QueueUrl"])
        sns = aws.client("sns")
        self.topic = sns.create_topic(Name="alerts")["TopicArn"]
        arn = self.inbox.attributes("QueueArn")["QueueArn"]
        sns.subscribe(TopicArn=self.topic, Protocol="sqs", Endpoint=arn)
        os.environ.update(PLAYGRAPH_ALERT_TOPIC_ARN=self.topic, PLAYGRAPH_DEPLOYMENT="prod")

    def tick(self, minutes_on=0):
        self.monkeypatch.setattr(
            alerts, "utc_now", lambda: utc_now() + timedelta(minutes=minutes_on)
        )
        repository = defs.get_repository_def()
        with dg.build_sensor_context(self.instance, self.cursor, repository_def=repository) as c:
            self.cursor = repository.get_sensor_def("alert_sensor").evaluate_tick(c).cursor
        return [json.loads(message.body) for message in drain(self.inbox)]


@pytest.fixture
def pager(instance, monkeypatch):
    with mocked_aws(monkeypatch) as aws:
        yield Pager(aws, instance, monkeypatch)


def finish_run(instance, status):
    run = instance.add_run(dg.DagsterRun("play_stream_job"))
    instance.report_dagster_event(dg.DagsterEvent(f"PIPELINE_{status}", run.job_name), run.run_id)


def evaluate_check(instance, passed, severity="ERROR"):
    instance.report_runless_asset_event(
        dg.AssetCheckEvaluation(
            dg.AssetKey("pipeline_health"),
            "no_dead_letters",
            passed,
            severity=dg.AssetCheckSeverity(severity),
            description="dead_letters is 4",
        )
    )


def test_a_job_that_fails_on_and_off_is_one_incident(instance, pager):
    assert pager.tick() == []
    pointer = {"pointer": "20260301T120000-0123456789ab.batch"}
    defs.resolve_job_def("play_stream_job").execute_in_process(
        {"ops": {"play_stream": {"config": pointer}}}, instance, raise_on_error=False
    )

    [alert] = pager.tick()
    assert alert["Subject"] == "[prod] PlayGraph alert: job play_stream_job"
    assert "return from SQS by themselves" in alert["Message"]
    assert pager.tick(minutes_on=60) == []

    for status in ("SUCCESS", "FAILURE", "SUCCESS"):
        finish_run(instance, status)
        assert pager.tick() == []
    [recovery] = pager.tick(minutes_on=16)
    assert recovery["Subject"] == "[prod] PlayGraph recovered: job play_stream_job"

    finish_run(instance, "FAILURE")
    assert len(pager.tick()) == 1


def test_a_red_check_alerts_once_and_a_yellow_one_never(instance, pager):
    evaluate_check(instance, False, "WARN")
    assert pager.tick() == []

    evaluate_check(instance, False)
    [alert] = pager.tick()
    assert "pipeline_health:no_dead_letters\ndead_letters is 4" in alert["Message"]

    evaluate_check(instance, False)
    assert pager.tick(minutes_on=60) == []

    evaluate_check(instance, True)
    assert "recovered" in pager.tick(minutes_on=16)[0]["Subject"]


def test_a_sensor_that_keeps_failing_alerts(instance, pager):
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin("here"), "repository")
    kind = instigation.InstigatorType.SENSOR
    state = instance.add_instigator_state(
        instigation.InstigatorState(
            RemoteInstigatorOrigin(repository, "play_queue_sensor"),
            kind,
            instigation.InstigatorStatus.RUNNING,
        )
    )
    failed_tick = instigation.TickData(
        state.instigator_origin_id,
        state.instigator_name,
        kind,
        instigation.TickStatus.FAILURE,
        time.time(),
        error=SerializableErrorInfo("Neo4j did not answer.", [], "OutageError"),
        selector_id=state.selector_id,
    )
    heard = []
    for _ in range(4):
        instance.create_tick(failed_tick)
        heard.append([alert["Message"] for alert in pager.tick()])

    assert list(map(len, heard)) == [0, 0, 1, 0]
    assert "FAILING: sensor play_queue_sensor\nNeo4j did not answer." in heard[2][0]


def test_an_alert_names_its_deployment_and_links_to_the_run(instance, pager):
    os.environ.update(
        PLAYGRAPH_DEPLOYMENT="",
        NEO4J_URI="neo4j+s://me:hunter2@graph.example.com",
        PLAYGRAPH_UI_URL="https://me:hunter2@dagster.example.com/",
    )
    finish_run(instance, "FAILURE")

    [alert] = pager.tick()

    assert alert["Subject"] == "[graph.example.com] PlayGraph alert: job play_stream_job"
    assert alert["Message"].startswith("Deployment: graph.example.com\n")
    assert f"\nhttps://dagster.example.com/runs/{instance.get_run_ids()[0]}" in alert["Message"]


def test_an_alert_that_sns_refused_is_sent_again(instance, pager):
    finish_run(instance, "FAILURE")
    os.environ["PLAYGRAPH_ALERT_TOPIC_ARN"] = pager.topic + "-missing"
    with pytest.raises(Exception, match="alerts-missing") as raised:
        pager.tick()
    assert raised.errisinstance(OutageError)

    os.environ["PLAYGRAPH_ALERT_TOPIC_ARN"] = pager.topic
    assert len(pager.tick()) == 1


def test_without_a_topic_alerts_can_go_to_the_log(instance, pager, capfd):
    os.environ.update(PLAYGRAPH_ALERT_TOPIC_ARN="", PLAYGRAPH_ALERTS_TO_LOG="true")
    finish_run(instance, "FAILURE")

    assert pager.tick() == pager.tick() == []

    assert capfd.readouterr().err.count("PlayGraph alert: job play_stream_job") == 1


def test_an_instance_that_keeps_no_history_of_checks_does_not_silence_the_rest(
    instance, pager, monkeypatch
):
    def unsupported(*_, **__):
        raise NotImplementedError("Not callable from user cloud")

    storage = type(instance.event_log_storage)
    monkeypatch.setattr(storage, "get_asset_check_execution_history", unsupported)
    finish_run(instance, "FAILURE")

    [alert] = pager.tick()

    assert alert["Subject"] == "[prod] PlayGraph alert: job play_stream_job, watching checks"
    assert "their failures go unannounced" in alert["Message"]
