"""SQS and SNS."""

import json
from functools import partial

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import delivery, encryption, policies, readings
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.health import FEED_IS_ALIVE
from playgraph_dagster.operations.probes.verdicts import Probe, not_set, ok, seen
from playgraph_dagster.operations.provision_plan import RECEIVE_LIMIT, RETENTION_SECONDS
from playgraph_dagster.operations.settings import AlertSettings, HealthLimits
from playgraph_dagster.purchases.feeds.settings import (
    KafkaSettings,
    PurchaseQueueSettings,
)
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.sqs import Queue


def _queue(field: str, connections: Connections) -> Check:
    if not connections.has_queues():
        return not_set(QueueSettings.variable(field))
    queues = connections.queues()
    queue = queues.main if field == "queue_url" else queues.dead_letters
    return _risks(queue) or ok(
        f"{queue.name} answers. Messages waiting: {queue.depth().waiting:,}."
    )


def _risks(*queues: Queue) -> Check | None:
    risks = []
    for queue in queues:
        attributes = queue.attributes("All")
        if int(attributes.get("MessageRetentionPeriod", RETENTION_SECONDS)) < RETENTION_SECONDS:
            risks.append(f"Messages in {queue.name} expire in less than 14 days.")
        redrive = json.loads(attributes.get("RedrivePolicy") or "{}")
        if (receives := int(redrive.get("maxReceiveCount", RECEIVE_LIMIT))) < RECEIVE_LIMIT:
            risks.append(f"An outage can dead-letter good messages after {receives} receives.")
    cure = "`playgraph provision --topic-arn ARN`, given the queues' names, mends that."
    return seen(Verdict.WARNING, " ".join(risks), cure) if risks else None


def _subscription(connections: Connections) -> Check:
    if not connections.has_queues():
        return not_set(QueueSettings.variable("queue_url"))
    queues = connections.queues()
    found = delivery.examine(queues)
    if found.faults:
        cures = " ".join(dict.fromkeys(found.faults.values()))
        return seen(Verdict.FAILED, " ".join(found.faults), cures)
    if found.risks or found.unknown:
        unknown = ["Not all could be checked.", *found.unknown] if found.unknown else []
        cures = " ".join(dict.fromkeys(found.risks.values()))
        return seen(Verdict.WARNING, " ".join([*found.risks, *unknown]), cures)
    if found.topics:
        return ok(
            f"Every event type of ours can arrive from {', '.join(t.name for t in found.topics)}."
        )
    if not queues.main.is_on_aws:
        return seen(Verdict.NOT_RUN, "The queue's policy names no topic.")
    return seen(
        Verdict.WARNING,
        "The queue's policy names no topic, so perhaps none can send to it.",
        "`playgraph provision --topic-arn ARN` subscribes it to one.",
    )


def _feed(connections: Connections) -> Check:
    limit = connections.settings(HealthLimits).max_quiet_seconds
    if not limit:
        return not_set(HealthLimits.variable("max_quiet_seconds"))
    if not connections.has_queues():
        return not_set(QueueSettings.variable("queue_url"))
    try:
        recent = connections.recent_runs()
    except PlayGraphError as error:
        return seen(Verdict.WARNING, str(error))
    if recent is None or (quiet := readings.quiet_seconds(recent)) is None:
        return seen(Verdict.NOT_RUN, "It needs a reading of health in DAGSTER_HOME.")
    if quiet > limit and not connections.queues().main.depth().total:
        return seen(Verdict.FAILED, f"No event has come for {quiet:,} s.", FEED_IS_ALIVE.cure)
    return ok("Events have come within PLAYGRAPH_MAX_QUIET_SECONDS.")


def _alert_topic(connections: Connections) -> Check:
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
        if why := encryption.why_shut_out("cloudwatch", key, topic.region):
            detail = f"No alarm can reach {topic.name}: {why}."
            return seen(Verdict.FAILED, detail, encryption.cure("cloudwatch"))
    except aws.DeniedError as error:
        return seen(Verdict.WARNING, f"Not all could be checked. {error}")
    if not (listeners := int(answer["Attributes"].get("SubscriptionsConfirmed", 0))):
        return seen(
            Verdict.WARNING, f"Nobody hears {topic.name}.", "Subscribe to it, and confirm that."
        )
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


def _purchase_queues(connections: Connections) -> Check:
    kind = PurchaseQueueSettings
    if not (connections.has_queues(kind) or connections.settings(KafkaSettings).feeds):
        return not_set(kind.variable("queue_url"))
    queues = connections.queues(kind)
    waiting, dead = queues.main.depth().waiting, queues.dead_letters.depth().total
    counts = f"Requests waiting: {waiting:,}. Dead letters: {dead:,}."
    return _risks(queues.main, queues.dead_letters) or ok(counts)


PROBES: dict[str, Probe] = {
    "queue": partial(_queue, "queue_url"),
    "dead-letter queue": partial(_queue, "dlq_url"),
    "subscription": _subscription,
    "feed": _feed,
    "alert topic": _alert_topic,
    "purchase queues": _purchase_queues,
}
