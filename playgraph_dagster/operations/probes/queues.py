"""SQS and SNS: settings that would lose a message or an alarm."""

import json

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import delivery, policies
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.probes import not_set, ok, seen
from playgraph_dagster.operations.provision_plan import RECEIVE_LIMIT, RETENTION_SECONDS
from playgraph_dagster.operations.settings import AlertSettings
from playgraph_dagster.purchases.feeds.settings import KafkaSettings, PurchaseQueueSettings
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.sqs import Queue


def play_queue(field: str, connections: Connections) -> Check:
    if not connections.has_queues():
        return not_set(QueueSettings.variable(field))
    queues = connections.queues()
    return _try_queues(queues.main if field == "queue_url" else queues.dead_letters)


def purchase_queues(connections: Connections) -> Check:
    kind = PurchaseQueueSettings
    if not (connections.has_queues(kind) or connections.settings(KafkaSettings).feeds):
        return not_set(kind.variable("queue_url"))
    queues = connections.queues(kind)
    return _try_queues(queues.main, queues.dead_letters)


def subscription(connections: Connections) -> Check:
    if not connections.has_queues():
        return not_set(QueueSettings.variable("queue_url"))
    return delivery.check(connections.queues())


def alert_topic(connections: Connections) -> Check:
    if not (topic := connections.settings(AlertSettings).topic):
        return not_set(AlertSettings.variable("alert_topic_arn"))
    with aws.translated_errors(f"The alert topic {topic.name}"):
        answer = aws.client("sns", topic.region).get_topic_attributes(TopicArn=topic.arn)
    policy, key = (answer["Attributes"].get(name) for name in ("Policy", "KmsMasterKeyId"))
    if not policies.admits(policy, "cloudwatch", "sns:Publish", _an_alarm_of_ours(connections)):
        return seen(
            Verdict.FAILED,
            f"No alarm can reach {topic.name}: its access policy does not admit CloudWatch.",
            "In that policy, allow cloudwatch.amazonaws.com sns:Publish for the queues' alarms.",
        )
    try:
        if why := policies.why_key_refuses("cloudwatch", key, topic.region):
            detail = f"No alarm can reach {topic.name}: {why}."
            return seen(Verdict.FAILED, detail, policies.key_cure("cloudwatch"))
    except aws.DeniedError as error:
        return seen(Verdict.WARNING, f"Not all could be checked. {error}")
    if not (listeners := int(answer["Attributes"].get("SubscriptionsConfirmed", 0))):
        detail = f"The alert topic {topic.name} has no subscribers."
        return seen(Verdict.WARNING, detail, "Subscribe to it, and confirm the subscription.")
    return ok(f"{topic.name} answers. Confirmed subscriptions: {listeners}.")


def _an_alarm_of_ours(connections: Connections) -> str | None:
    try:
        if not (queue := connections.queues().main).is_on_aws:
            return None
        arn = queue.attributes("QueueArn")["QueueArn"]
    except PlayGraphError:  # The queue's own probe reports that.
        return None
    _, partition, _, region, account, name = arn.split(":")
    return f"arn:{partition}:cloudwatch:{region}:{account}:alarm:{name}-oldest-message"


def _try_queues(*queues: Queue) -> Check:
    risks = []
    for queue in queues:
        attributes = queue.attributes("All")
        if int(attributes.get("MessageRetentionPeriod", RETENTION_SECONDS)) < RETENTION_SECONDS:
            risks.append(f"Messages in {queue.name} expire in less than 14 days.")
        redrive = json.loads(attributes.get("RedrivePolicy") or "{}")
        if (receives := int(redrive.get("maxReceiveCount", RECEIVE_LIMIT))) < RECEIVE_LIMIT:
            risks.append(f"An outage can dead-letter good messages after {receives} receives.")
    if risks:
        cure = "`playgraph provision --topic-arn ARN`, given the queues' names, mends that."
        return seen(Verdict.WARNING, " ".join(risks), cure)
    return ok(
        " ".join(f"{q.name} answers. Messages waiting: {q.depth().waiting:,}." for q in queues)
    )
