"""Whether SNS can deliver each of our event types to the queue. Where it cannot, nothing errs."""

import json
import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from more_itertools import always_iterable

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import policies
from playgraph_dagster.operations.event_filter import EventFilter
from playgraph_dagster.operations.topics import Topic
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.sqs import Queue, Queues

FAULTS = "delivery_faults"


@dataclass
class Delivery:
    topics: list[Topic]
    """Those that the queue's policy names."""
    faults: dict[str, str] = field(default_factory=dict)
    """Each with its cure."""
    risks: dict[str, str] = field(default_factory=dict)
    """What drops only those events that a publisher may or may not send, each with its cure."""
    unknown: list[str] = field(default_factory=list)
    """What cannot be judged. A topic or key that the role may not read may be another team's."""

    @contextmanager
    def where_allowed(self) -> Iterator[None]:
        try:
            yield
        except aws.DeniedError as error:
            self.unknown.append(f"Not all could be checked. {error}")


def check(queues: Queues) -> Check:
    """It has the figure `FAULTS` only if there are some, or it is certain that there are none."""
    found = _examine(queues)
    is_certain = found.faults or (found.topics and not found.unknown)
    result = Check("subscription", figures={FAULTS: len(found.faults)} if is_certain else {})
    if problems := found.faults or found.risks | dict.fromkeys(found.unknown, ""):
        verdict = Verdict.FAILED if found.faults else Verdict.WARNING
        cure = " ".join(filter(None, dict.fromkeys(problems.values())))
        return replace(result, verdict=verdict, detail=" ".join(problems), cure=cure)
    if names := ", ".join(topic.name for topic in found.topics):
        detail = f"Every event type of ours can arrive from {names}."
        return replace(result, verdict=Verdict.PASSED, detail=detail)
    if not queues.main.is_on_aws:
        return replace(result, detail="The queue's policy names no topic.")
    return replace(
        result,
        verdict=Verdict.WARNING,
        detail="The queue's policy names no topic, so perhaps none can send to it.",
        cure="`playgraph provision --topic-arn ARN` subscribes it to one.",
    )


def subscriptions_of(topic: Topic) -> dict[str, str]:
    """By endpoint, each one's ARN, or the word that SNS gives for one that is not confirmed."""
    paginator = aws.client("sns", topic.region).get_paginator("list_subscriptions_by_topic")
    entries = paginator.paginate(TopicArn=topic.arn).search("Subscriptions[]")
    return {
        e["Endpoint"]: e["SubscriptionArn"] for e in entries if e["SubscriptionArn"] != "Deleted"
    }


def _examine(queues: Queues) -> Delivery:
    main = queues.main.attributes("All")
    found = Delivery(list(dict.fromkeys(_topics(main.get("Policy")))))
    if not main.get("Policy"):
        return found
    dead = queues.dead_letters.attributes("All")
    for topic in found.topics:
        with found.where_allowed(), aws.translated_errors(f"The topic {topic.name}"):
            _examine_topic(found, topic, main, dead["QueueArn"])
    for queue, attributes in ((queues.main, main), (queues.dead_letters, dead)):
        with found.where_allowed():
            key = attributes.get("KmsMasterKeyId")
            if why := policies.why_key_refuses("sns", key, queue.region):
                found.faults[f"SNS cannot send to {queue.name}: {why}."] = policies.key_cure("sns")
    return found


def _examine_topic(found: Delivery, topic: Topic, queue: dict[str, str], dlq_arn: str) -> None:
    sns, queue_arn = aws.client("sns", topic.region), queue["QueueArn"]
    _, _, _, region, _, name = queue_arn.split(":")
    provision = (
        f"Run `playgraph provision --topic-arn {shlex.quote(topic.arn)} "
        f"--name {shlex.quote(name)} --region {shlex.quote(region)}`."
    )
    if not policies.admits(queue["Policy"], "sns", "sqs:SendMessage", topic.arn):
        found.faults[f"The policy of {name} does not let {topic.name} send."] = (
            f"{provision} Remove any statement that denies it."
        )
    if not (arn := subscriptions_of(topic).get(queue_arn)):
        found.faults[f"{name} is not subscribed to {topic.name}."] = (
            f"{provision} If that topic is retired, remove it from the queue's policy."
        )
        return
    if not arn.startswith("arn:"):
        found.faults[f"The subscription to {topic.name} is not confirmed."] = (
            "Open the SubscribeURL of the confirmation message, which `playgraph dlq list` shows."
        )
        return
    attributes = sns.get_subscription_attributes(SubscriptionArn=arn)["Attributes"]
    _examine_filter(found, f"The filter on {topic.name}", EventFilter.of(attributes), provision)
    target = json.loads(attributes.get("RedrivePolicy") or "{}").get("deadLetterTargetArn", dlq_arn)
    if target != dlq_arn and (count := (undelivered := _queue_at(target)).depth().total):
        found.faults[f"{count:,} events that SNS could not deliver wait in {undelivered.name}."] = (
            f"Run `PLAYGRAPH_DLQ_URL={shlex.quote(undelivered.url)} playgraph dlq redrive`."
        )


def _examine_filter(found: Delivery, title: str, current: EventFilter, provision: str) -> None:
    mended = current.mended(by_attribute=False)
    is_beyond_us = mended.dropped_types() or mended.needs_type_key()
    cure = "Take the event's type out of the filter's `$or`." if is_beyond_us else provision
    if types := current.dropped_types():
        found.faults[f"{title} drops {', '.join(types)}."] = cure
    elif current.needs_type_key():
        place = "in its body" if current.is_on_body else "attribute"
        found.risks[f"{title} can drop an event without the {current.type_key} {place}."] = cure
    if keys := current.other_keys():
        found.unknown.append(f"{title} also needs {', '.join(keys)} to match in every event.")


def _queue_at(arn: str) -> Queue:
    _, _, _, region, account, name = arn.split(":")
    with aws.translated_errors(f"The queue {name}"):
        sqs = aws.client("sqs", region)
        return Queue(sqs.get_queue_url(QueueName=name, QueueOwnerAWSAccountId=account)["QueueUrl"])


def _topics(policy: str | None) -> Iterator[Topic]:
    for statement in policies.statements(policy):
        for condition in statement.get("Condition", {}).values():
            named = (arns for key, arns in condition.items() if key.lower() == "aws:sourcearn")
            for arn in always_iterable(next(named, None)):
                with suppress(PlayGraphError):  # Another service's, or a pattern.
                    yield Topic.parse(arn, "")
