import json
import os
from types import SimpleNamespace

import pytest
from botocore.client import BaseClient

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.operations import doctor
from playgraph_dagster.operations import provision as provisioning
from playgraph_dagster.sources.messages import text_attribute
from playgraph_dagster.sources.sqs import Queue
from tests.support.aws import drain

TOPIC = "arn:aws:sns:us-east-1:123456789012:play"
DLQ_ARN = "arn:aws:sqs:us-east-1:123456789012:playgraph-events-dlq"


@pytest.fixture
def provision(aws, cli, monkeypatch):
    monkeypatch.setattr(provisioning, "_NEW_QUEUE_SECONDS", 0)
    aws.client("sns").create_topic(Name="play")
    return lambda *flags: cli("provision", "--topic-arn", TOPIC, "--json", *flags).json


def subscription(aws):
    sns = aws.client("sns")
    [found] = sns.list_subscriptions_by_topic(TopicArn=TOPIC)["Subscriptions"]
    return sns.get_subscription_attributes(SubscriptionArn=found["SubscriptionArn"])["Attributes"]


def test_no_event_is_filtered_out_by_default(aws, provision):
    queue = Queue(provision()["queue_url"])

    aws.client("sns").publish(TopicArn=TOPIC, Message="without attributes")

    assert len(drain(queue)) == 1
    # Unlike moto, SNS lets no filter on attributes match a message that has none.
    assert not subscription(aws).get("FilterPolicy")


def test_the_filter_on_request_drops_other_types(aws, provision):
    queue = Queue(provision("--filter-by-attribute")["queue_url"])

    for kind in ("POINTS_AWARDED", "SURVEY_DONE", "APP_INSTALL", "POINTS_REVERSED"):
        aws.client("sns").publish(
            TopicArn=TOPIC, Message=kind, MessageAttributes={"EventType": text_attribute(kind)}
        )

    arrived = {json.loads(message.body)["Message"] for message in drain(queue)}
    assert arrived == {"POINTS_AWARDED", "APP_INSTALL", "POINTS_REVERSED"}


def test_the_doctor_notices_a_filter_that_drops_reversals_and_provision_mends_it(aws, provision):
    done = provision()
    os.environ.update(PLAYGRAPH_QUEUE_URL=done["queue_url"], PLAYGRAPH_DLQ_URL=done["dlq_url"])
    aws.client("sns").set_subscription_attributes(
        SubscriptionArn=subscription(aws)["SubscriptionArn"],
        AttributeName="FilterPolicy",
        AttributeValue=json.dumps({"EventType": ["POINTS_AWARDED", "APP_INSTALL"]}),
    )

    found = doctor.examine(LocalUnlessSet(), "subscription")

    assert (found.verdict, found.detail) == ("failed", "The filter on play drops POINTS_REVERSED.")
    assert f"provision --topic-arn {TOPIC}" in found.cure
    provision()
    assert doctor.examine(LocalUnlessSet(), "subscription").verdict == "passed"


def test_nothing_expires_early_or_goes_undelivered_in_silence(aws, provision):
    done = provision()
    main, dead = (Queue(done[url]).attributes("All") for url in ("queue_url", "dlq_url"))

    assert json.loads(main["RedrivePolicy"]) == {
        "deadLetterTargetArn": DLQ_ARN,
        "maxReceiveCount": 1000,
    }
    assert json.loads(subscription(aws)["RedrivePolicy"]) == {"deadLetterTargetArn": DLQ_ARN}
    for queue in (main, dead):
        assert queue["MessageRetentionPeriod"] == "1209600"
        [statement] = json.loads(queue["Policy"])["Statement"]
        assert statement["Resource"] == queue["QueueArn"]
        assert statement["Condition"] == {"ArnEquals": {"aws:SourceArn": TOPIC}}


def test_repeating_changes_nothing_and_keeps_the_alarms_ringing(aws, provision):
    alerts = aws.client("sns").create_topic(Name="alerts")["TopicArn"]

    assert set(provision("--alert-topic-arn", alerts)["changes"].values()) == {"created"}
    assert set(provision()["changes"].values()) == {"unchanged"}

    alarms = aws.client("cloudwatch").describe_alarms()["MetricAlarms"]
    assert all(alarm["AlarmActions"] == [alerts] for alarm in alarms)
    plain = [alarm for alarm in alarms if alarm.get("MetricName")]
    assert {(a["MetricName"], a["Dimensions"][0]["Value"], *a["AlarmActions"]) for a in plain} == {
        ("ApproximateAgeOfOldestMessage", "playgraph-events", alerts),
        ("ApproximateNumberOfMessagesVisible", "playgraph-events-dlq", alerts),
        ("ApproximateAgeOfOldestMessage", "playgraph-events-purchases", alerts),
        ("ApproximateNumberOfMessagesVisible", "playgraph-events-purchases-dlq", alerts),
    }


def test_purchase_queues_made_by_hand_are_mended_and_no_topic_may_send_to_them(aws, provision):
    sqs = aws.client("sqs")
    urls = [sqs.create_queue(QueueName=name)["QueueUrl"] for name in ("loads", "failed")]
    os.environ.update(PLAYGRAPH_PURCHASE_QUEUE_URL=urls[0], PLAYGRAPH_PURCHASE_DLQ_URL=urls[1])
    assert "loads expire in less" in doctor.examine(LocalUnlessSet(), "purchase queues").detail

    done = provision("--purchase-queue", "loads", "--purchase-dlq", "failed")

    assert [done["purchase_queue_url"], done["purchase_dlq_url"]] == urls
    assert doctor.examine(LocalUnlessSet(), "purchase queues").verdict == "passed"
    attributes = Queue(urls[0]).attributes("All")
    assert json.loads(attributes["RedrivePolicy"])["deadLetterTargetArn"].endswith(":failed")
    assert not attributes.get("Policy")


def test_purchases_can_be_left_out(aws, provision):
    assert "purchase_queue_url" not in provision("--no-purchases")
    assert len(aws.client("sqs").list_queues()["QueueUrls"]) == 2


def test_a_new_queue_is_not_used_for_a_second(aws, cli, monkeypatch):
    aws.client("sns").create_topic(Name="play")
    steps, call = [], BaseClient._make_api_call
    monkeypatch.setattr(provisioning, "time", SimpleNamespace(sleep=steps.append))
    monkeypatch.setattr(
        BaseClient, "_make_api_call", lambda *given: steps.append(given[1]) or call(*given)
    )

    assert cli("provision", "--topic-arn", TOPIC).exit_code == 0

    assert set(steps[: steps.index(1)]) == {
        "ListSubscriptionsByTopic",
        "GetQueueUrl",
        "CreateQueue",
    }
    assert "CreateQueue" not in steps[steps.index(1) :]


def test_what_sns_cannot_deliver_to_another_region_stays_in_the_topics(aws, provision):
    done = provision("--region", "eu-west-1")
    os.environ.update(PLAYGRAPH_QUEUE_URL=done["queue_url"], PLAYGRAPH_DLQ_URL=done["dlq_url"])
    target = json.loads(subscription(aws)["RedrivePolicy"])["deadLetterTargetArn"]
    assert target == DLQ_ARN.replace("-dlq", "-undelivered")
    assert "eu-west-1" in done["dlq_url"]
    assert doctor.examine(LocalUnlessSet(), "subscription").verdict == "passed"

    [url] = aws.client("sqs").list_queues()["QueueUrls"]
    aws.client("sqs").send_message(QueueUrl=url, MessageBody="undelivered")

    found = doctor.examine(LocalUnlessSet(), "subscription")
    assert found.detail.startswith("1 events that SNS could not deliver wait")
    assert f"PLAYGRAPH_DLQ_URL={url} playgraph dlq redrive" in found.cure


def test_an_existing_setup_is_mended_and_other_peoples_statements_stay(aws, provision):
    theirs = {"Sid": "Audit", "Effect": "Deny", "Principal": "*", "Action": "sqs:PurgeQueue"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": theirs})
    aws.client("sqs").create_queue(QueueName="playgraph-events", Attributes={"Policy": policy})
    aws.client("sns").subscribe(
        TopicArn=TOPIC, Protocol="sqs", Endpoint=DLQ_ARN.removesuffix("-dlq")
    )

    done = provision()

    statements = json.loads(Queue(done["queue_url"]).attributes("All")["Policy"])["Statement"]
    assert len(statements) == 2
    assert theirs in statements
    assert done["changes"]["subscription to play"] == "updated"
    assert DLQ_ARN in subscription(aws)["RedrivePolicy"]


def test_a_mistyped_topic_leaves_nothing_behind(aws, cli):
    result = cli("provision", "--topic-arn", TOPIC)

    assert result.exit_code == 2
    assert "The topic play" in result.stderr
    assert not aws.client("sqs").list_queues().get("QueueUrls")


def test_print_makes_no_call(cli, monkeypatch):
    monkeypatch.setattr(BaseClient, "_make_api_call", lambda *_: pytest.fail("AWS was called"))

    printed = cli("provision", "--topic-arn", TOPIC, "--print", "--account", "999999999999").json

    assert printed["Subscription"]["Endpoint"].endswith(":999999999999:playgraph-events")
    assert "FilterPolicy" not in printed["Subscription"]["Attributes"]


@pytest.mark.parametrize(("queue", "seconds"), [("events", 300), ("events-purchases", 86_400)])
def test_an_alarm_sees_messages_that_are_received_and_never_deleted(cli, queue, seconds):
    alarms = cli("provision", "--topic-arn", TOPIC, "--print", "--name", "events").json["Alarms"]

    [alarm] = (alarm for alarm in alarms if alarm["AlarmName"] == f"{queue}-stalled")

    stats = [query["MetricStat"] for query in alarm["Metrics"] if "MetricStat" in query]
    assert {stat["Metric"]["MetricName"] for stat in stats} == {
        "ApproximateNumberOfMessagesVisible",
        "ApproximateNumberOfMessagesNotVisible",
        "NumberOfMessagesDeleted",
    }
    assert {stat["Metric"]["Dimensions"][0]["Value"] for stat in stats} == {queue}
    assert {stat["Period"] * alarm["EvaluationPeriods"] for stat in stats} == {seconds}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--topic-arn", "play"], "must be the ARN"),
        (["--topic-arn", TOPIC, "--name", "events.fifo"], "cannot end in .fifo"),
        (["--topic-arn", TOPIC, "--purchase-dlq", "playgraph-events-dlq"], "the same name"),
        (["--topic-arn", TOPIC, "--purchase-queue", "loads.fifo"], "cannot name a queue"),
        (["--topic-arn", TOPIC, "--alert-topic-arn", TOPIC], "Give alerts their own"),
        (["--topic-arn", TOPIC, "--alert-topic-arn", TOPIC.replace("east", "west")], "own region"),
    ],
)
def test_bad_flags_are_explained(cli, flags, cause):
    result = cli("provision", "--print", *flags)

    assert result.exit_code == 2
    assert cause in result.stderr
