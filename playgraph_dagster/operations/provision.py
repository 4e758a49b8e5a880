"""Brings AWS in line with a plan. It changes only what differs, and deletes no resource."""

import json
import time
from dataclasses import dataclass, replace
from typing import Any, Literal

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import delivery, policies
from playgraph_dagster.operations.event_filter import EventFilter
from playgraph_dagster.operations.provision_plan import Parameters, Plan
from playgraph_dagster.sources import aws

Effect = Literal["created", "updated", "unchanged"]

_NEW_QUEUE_SECONDS = 1  # What SQS asks for between creating a queue and using it.


@dataclass(frozen=True)
class Provisioned:
    queue_url: str
    dlq_url: str
    changes: dict[str, Effect]
    """By resource."""
    purchase_urls: tuple[str, ...] = ()
    """The purchase queue's and its dead-letter queue's, if the plan has them."""


def apply(plan: Plan) -> Provisioned:
    """The queues go in the account of the credentials, whichever the plan names."""
    sns = aws.client("sns", plan.topic.region)
    cloudwatch = aws.client("cloudwatch", plan.region)
    changes: dict[str, Effect] = {}
    # First, so that a mistyped topic leaves nothing behind.
    with aws.translated_errors(f"The topic {plan.topic.name}"):
        subscriptions = delivery.subscriptions_of(plan.topic)
    clients = {name: aws.client("sqs", plan.region_of(name)) for name in plan.queues()}
    urls, new = {}, set()
    for name, sqs in clients.items():
        with aws.translated_errors(f"The queue {name}"):
            urls[name], is_new = _find_or_create_queue(sqs, name)
        new |= {name} if is_new else set()
    if new:
        time.sleep(_NEW_QUEUE_SECONDS)
    for name, sqs in clients.items():
        with aws.translated_errors(f"The queue {name}"):
            answer = sqs.get_queue_attributes(QueueUrl=urls[name], AttributeNames=["All"])
            plan = replace(plan, account=answer["Attributes"]["QueueArn"].split(":")[4])
            change = _configure_queue(sqs, urls[name], answer["Attributes"], plan.queues()[name])
        changes[f"queue {name}"] = "created" if name in new else change
    with aws.translated_errors(f"The topic {plan.topic.name}"):
        changes[f"subscription to {plan.topic.name}"] = _subscribe(sns, subscriptions, plan)
    with aws.translated_errors("CloudWatch"):
        for alarm in plan.alarms():
            changes[f"alarm {alarm['AlarmName']}"] = _put_alarm(cloudwatch, alarm)
    of_purchases = tuple(urls[name] for name in plan.purchase_queues or ())
    return Provisioned(urls[plan.queue_name], urls[plan.dlq_name], changes, of_purchases)


def _find_or_create_queue(sqs: Any, name: str) -> tuple[str, bool]:
    try:
        return sqs.get_queue_url(QueueName=name)["QueueUrl"], False
    except sqs.exceptions.QueueDoesNotExist:
        return sqs.create_queue(QueueName=name)["QueueUrl"], True


def _configure_queue(sqs: Any, url: str, current: dict[str, str], wanted: Parameters) -> Effect:
    if current.get("Policy") and "Policy" in wanted:
        wanted = {**wanted, "Policy": _merged(current["Policy"], wanted["Policy"])}
    if different := _differences(current, wanted):
        sqs.set_queue_attributes(QueueUrl=url, Attributes=different)
    return "updated" if different else "unchanged"


def _merged(current: str, ours: Parameters) -> Parameters:
    """A queue has one policy, so other people's statements must be carried over."""
    [statement] = ours["Statement"]
    existing: Parameters = json.loads(current)
    statements = list(policies.statements(current))
    if statement in statements:
        return existing
    others = [other for other in statements if other.get("Sid") != statement["Sid"]]
    return {**ours, **existing, "Statement": [*others, statement]}


def _subscribe(sns: Any, subscriptions: dict[str, str], plan: Plan) -> Effect:
    wanted = plan.subscription()
    if not (arn := subscriptions.get(wanted["Endpoint"])):
        sns.subscribe(**{**wanted, "Attributes": _differences({}, wanted["Attributes"])})
        return "created"
    if not arn.startswith("arn:"):
        raise PlayGraphError(
            "Another account subscribed the queue, and nothing flows until that is confirmed. "
            "Open the SubscribeURL of the confirmation message in the queue, then run this again."
        )
    current = sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]
    different = _differences(current, {"RedrivePolicy": wanted["Attributes"]["RedrivePolicy"]})
    if (mended := (found := EventFilter.of(current)).mended(plan.filters_by_attribute)) != found:
        different["FilterPolicy"] = json.dumps(mended.policy)  # An empty one removes the filter.
    for name, value in different.items():
        sns.set_subscription_attributes(
            SubscriptionArn=arn, AttributeName=name, AttributeValue=value
        )
    return "updated" if different else "unchanged"


def _put_alarm(cloudwatch: Any, wanted: Parameters) -> Effect:
    found = cloudwatch.describe_alarms(AlarmNames=[wanted["AlarmName"]])["MetricAlarms"]
    current = found[0] if found else {}
    # Repeating the command without a topic must not silence an alarm.
    for kind in ("AlarmActions", "OKActions", "InsufficientDataActions"):
        actions = dict.fromkeys([*current.get(kind, []), *wanted.get(kind, [])])
        wanted = {**wanted, kind: list(actions)}
    if all(current.get(name, []) == value for name, value in wanted.items()):
        return "unchanged"
    cloudwatch.put_metric_alarm(**wanted)
    return "updated" if found else "created"


def _differences(current: dict[str, str], wanted: Parameters) -> dict[str, str]:
    """The attributes to set, as text. AWS respells JSON, so that is compared by value."""
    different = {}
    for name, value in wanted.items():
        if isinstance(value, str):
            if current.get(name) != value:
                different[name] = value
        elif json.loads(current.get(name) or "null") != value:
            different[name] = json.dumps(value)
    return different
