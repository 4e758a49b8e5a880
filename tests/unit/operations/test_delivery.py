"""The faults on AWS that lose events without any error. The doctor and health both see them."""

import json
import os
from datetime import timedelta

import pytest
from botocore.client import BaseClient

from playgraph_dagster.checks.check import Verdict
from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.clock import utc_now
from playgraph_dagster.operations import doctor, health, provision
from playgraph_dagster.operations.recent_runs import RecentRuns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.sqs import Queue
from tests.support.aws import client_error

HOUR = 3600


@pytest.fixture
def topic(aws, cli, monkeypatch):
    monkeypatch.setattr(provision, "_NEW_QUEUE_SECONDS", 0)
    arn = aws.client("sns").create_topic(Name="play")["TopicArn"]
    done = cli("provision", "--topic-arn", arn, "--json").json
    os.environ.update(PLAYGRAPH_QUEUE_URL=done["queue_url"], PLAYGRAPH_DLQ_URL=done["dlq_url"])
    return arn


def read_health(recent=None):
    result = health.measure(LocalUnlessSet(), recent, utc_now())
    return {check.name: check for check in result.checks}, result.figures


def both():
    return doctor.examine(LocalUnlessSet(), "subscription"), read_health()[0]["events_can_arrive"]


def key_for(aws, principal, actions=("kms:GenerateDataKey*", "kms:Decrypt")):
    owner = {"Effect": "Allow", "Principal": {"AWS": "arn:aws:iam::123456789012:root"}}
    guest = {"Effect": "Allow", "Principal": {"Service": principal}, "Action": list(actions)}
    statements = [owner | {"Action": "kms:*", "Resource": "*"}, guest | {"Resource": "*"}]
    policy = json.dumps({"Version": "2012-10-17", "Statement": statements})
    return aws.client("kms").create_key(Policy=policy)["KeyMetadata"]["KeyId"]


def encrypt(aws, key, variable="PLAYGRAPH_QUEUE_URL"):
    # moto forgets a policy that is not given again.
    attributes = {"KmsMasterKeyId": key, **Queue(os.environ[variable]).attributes("Policy")}
    aws.client("sqs").set_queue_attributes(QueueUrl=os.environ[variable], Attributes=attributes)


def answer(monkeypatch, operation, respond):
    call = BaseClient._make_api_call

    def replaced(client, name, parameters):
        return (
            respond(call(client, name, parameters))
            if name == operation
            else call(client, name, parameters)
        )

    monkeypatch.setattr(BaseClient, "_make_api_call", replaced)


def test_a_removed_subscription_is_red_until_the_printed_command_is_run(aws, cli, topic):
    assert [found.verdict for found in both()] == ["passed", "passed"]
    [subscription] = aws.client("sns").list_subscriptions()["Subscriptions"]
    aws.client("sns").unsubscribe(SubscriptionArn=subscription["SubscriptionArn"])

    for found in both():
        assert (found.verdict, found.detail) == (
            "failed",
            "playgraph-events is not subscribed to play.",
        )

    cli(*both()[0].cure.split("`")[1].split()[1:])
    assert [found.verdict for found in both()] == ["passed", "passed"]


def test_an_unconfirmed_subscription_is_red(topic, monkeypatch):
    def pending(listing):
        listing["Subscriptions"][0]["SubscriptionArn"] = "PendingConfirmation"
        return listing

    answer(monkeypatch, "ListSubscriptionsByTopic", pending)

    assert all(not found.passed and "not confirmed" in found.detail for found in both())


def test_a_deleted_topic_is_red(aws, topic):
    aws.client("sns").delete_topic(TopicArn=topic)

    assert all(not found.passed and "The topic play" in found.detail for found in both())


@pytest.mark.parametrize("variable", ["PLAYGRAPH_QUEUE_URL", "PLAYGRAPH_DLQ_URL"])
def test_a_key_must_be_ours_and_enabled_and_admit_sns(aws, topic, variable):
    right, disabled = (key_for(aws, "sns.amazonaws.com") for _ in range(2))
    aws.client("kms").disable_key(KeyId=disabled)

    for key, cause in [
        ("alias/aws/sqs", "managed by AWS"),
        (disabled, "is disabled"),
        (key_for(aws, "cloudwatch.amazonaws.com"), "does not admit sns.amazonaws.com"),
        (key_for(aws, "sns.amazonaws.com", ["kms:Decrypt"]), "does not admit sns.amazonaws.com"),
    ]:
        encrypt(aws, key, variable)
        assert all(not found.passed and cause in found.detail for found in both()), cause

    encrypt(aws, right, variable)
    assert [found.verdict for found in both()] == ["passed", "passed"]


def test_a_role_that_may_not_look_is_told_so_and_still_sees_the_rest(aws, topic, monkeypatch):
    def deny(_):
        raise client_error("AuthorizationError", "ListSubscriptionsByTopic")

    answer(monkeypatch, "ListSubscriptionsByTopic", deny)
    assert [found.verdict for found in both()] == ["warning", Verdict.NOT_RUN]
    assert all("denied ListSubscriptionsByTopic" in found.detail for found in both())

    encrypt(aws, "alias/aws/sqs")
    assert [found.verdict for found in both()] == ["failed", "failed"]


def test_the_alert_topics_key_must_admit_cloudwatch(aws):
    def examined(name, key):
        made = aws.client("sns").create_topic(Name=name, Attributes={"KmsMasterKeyId": key})
        os.environ["PLAYGRAPH_ALERT_TOPIC_ARN"] = made["TopicArn"]
        return doctor.examine(LocalUnlessSet(), "alert topic").detail

    assert examined("managed", "alias/aws/sns").startswith("No alarm can reach managed")
    assert "has no subscribers" in examined("ours", key_for(aws, "cloudwatch.amazonaws.com"))


def set_filter(aws, scope, policy):
    sns = aws.client("sns")
    [subscription] = sns.list_subscriptions()["Subscriptions"]
    for name, value in (("FilterPolicyScope", scope), ("FilterPolicy", json.dumps(policy))):
        sns.set_subscription_attributes(
            SubscriptionArn=subscription["SubscriptionArn"],
            AttributeName=name,
            AttributeValue=value,
        )


def test_a_filter_is_judged_as_sns_applies_it_and_mended_in_its_own_scope(aws, cli, topic):
    ours = ["POINTS_AWARDED", "APP_INSTALL", "POINTS_REVERSED"]
    points = [{"prefix": "POINTS_"}]
    for scope, policy, before, words, after in [
        ("MessageAttributes", {"eventType": ours}, "failed", "drops POINTS_AWARDED", "passed"),
        ("MessageAttributes", {"EventType": points}, "failed", "drops APP_INSTALL.", "passed"),
        ("MessageAttributes", {"EventType": ours}, "warning", "without the EventType", "passed"),
        ("MessageAttributes", {"env": ["prod"]}, "warning", "env", "warning"),
        ("MessageBody", {"EventType": ours}, "failed", "drops POINTS_AWARDED", "passed"),
        ("MessageBody", {"eventType": [{"anything-but": "SURVEY"}]}, "warning", "body", "passed"),
        ("MessageBody", {"eventType": [*ours, {"exists": False}]}, "passed", "", "passed"),
    ]:
        set_filter(aws, scope, policy)
        found = doctor.examine(LocalUnlessSet(), "subscription")
        assert (found.verdict, words in found.detail) == (before, True), policy

        cli("provision", "--topic-arn", topic, "--no-purchases")

        assert doctor.examine(LocalUnlessSet(), "subscription").verdict == after, policy
        [made] = (sns := aws.client("sns")).list_subscriptions()["Subscriptions"]
        kept = sns.get_subscription_attributes(SubscriptionArn=made["SubscriptionArn"])
        assert kept["Attributes"].get("FilterPolicyScope", "MessageAttributes") == scope


def test_a_queue_whose_policy_names_the_topic_must_also_let_it_send(aws, topic):
    url = os.environ["PLAYGRAPH_QUEUE_URL"]
    policy = Queue(url).attributes("Policy")["Policy"].replace("SendMessage", "ReceiveMessage")
    aws.client("sqs").set_queue_attributes(QueueUrl=url, Attributes={"Policy": policy})

    assert all(not found.passed and "does not let play send" in found.detail for found in both())


def test_the_alert_topics_policy_must_admit_cloudwatch(aws, topic):
    sns = aws.client("sns")
    os.environ["PLAYGRAPH_ALERT_TOPIC_ARN"] = arn = sns.create_topic(Name="alerts")["TopicArn"]
    assert "has no subscribers" in doctor.examine(LocalUnlessSet(), "alert topic").detail
    allow = {
        "Effect": "Allow",
        "Principal": {"Service": "cloudwatch.amazonaws.com"},
        "Action": "SNS:Publish",
    }

    def only_if(operator, key, value):
        return allow | {"Principal": "*", "Condition": {operator: {key: value}}}

    for statements, is_admitted in [
        ([allow], True),
        ([only_if("ArnLike", "aws:SourceArn", "arn:aws:cloudwatch:*:alarm:playgraph-*")], True),
        ([allow, only_if("Bool", "aws:SecureTransport", "false") | {"Effect": "Deny"}], True),
        ([allow | {"Principal": {"AWS": "arn:aws:iam::123456789012:root"}}], False),
        ([allow | {"Action": "sns:Subscribe"}], False),
        ([allow, allow | {"Effect": "Deny"}], False),
        ([only_if("ArnLike", "aws:SourceArn", "arn:aws:s3:::*")], False),
        ([only_if("StringEquals", "AWS:SourceOwner", "999999999999")], False),
        ([only_if("StringEquals", "aws:PrincipalOrgID", "o-123")], False),
    ]:
        policy = json.dumps({"Statement": statements})
        sns.set_topic_attributes(TopicArn=arn, AttributeName="Policy", AttributeValue=policy)
        found = doctor.examine(LocalUnlessSet(), "alert topic")
        assert found.detail.startswith("No alarm can reach") != is_admitted, statements


def test_messages_age_while_runs_keep_failing_whatever_cloudwatch_says(aws, topic):
    queue = Queue(os.environ["PLAYGRAPH_QUEUE_URL"])
    queue.send([Message("received again and again")])
    queue.receive(1, 5, HOUR)
    point = {
        "MetricName": "ApproximateAgeOfOldestMessage",
        "Dimensions": [{"Name": "QueueName", "Value": queue.name}],
        "Timestamp": utc_now() - timedelta(minutes=2),
        "Value": 0,
    }
    aws.client("cloudwatch").put_metric_data(Namespace="AWS/SQS", MetricData=[point])

    figures, verdicts = {}, []
    for moved in (False, False, False, True):
        checks, figures = read_health(RecentRuns((), 0, figures, 200, moved))
        verdicts.append(checks["messages_are_fresh"].passed)

    assert verdicts == [True, True, False, True]


def test_a_topics_other_events_do_not_keep_the_feed_alive(topic):
    Queue(os.environ["PLAYGRAPH_QUEUE_URL"]).send([Message("a survey")])

    for ignored, is_alive in ((3, False), (2, True)):
        report = {"received": 3, "ignored": ignored, "write_ms": 1}
        recent = RecentRuns([report], 0, {"quiet_seconds": 6 * HOUR}, 300, True)
        assert read_health(recent)[0]["feed_is_alive"].passed == is_alive


def test_a_feed_that_never_starts_or_goes_quiet_turns_red_and_an_event_ends_that(
    topic, monkeypatch
):
    def later(hours, figures, **history):
        recent = RecentRuns(earlier=figures, seconds_since_earlier=hours * HOUR, **history)
        monkeypatch.setattr(LocalUnlessSet, "recent_runs", lambda _: recent)
        checks, figures = read_health(recent)
        return {
            checks["feed_is_alive"].passed,
            doctor.examine(LocalUnlessSet(), "feed").passed,
        }, figures

    verdicts, figures = later(0, {})
    for hours, history, is_green in [
        (5, {}, True),
        (2, {}, False),
        (1, {"stream_moved_since_earlier": True}, True),
        (7, {}, False),
    ]:
        verdicts, figures = later(hours, figures, **history)
        assert verdicts == {is_green}, figures

    os.environ["PLAYGRAPH_MAX_QUIET_SECONDS"] = "0"
    assert later(1, figures)[0] == {True}
