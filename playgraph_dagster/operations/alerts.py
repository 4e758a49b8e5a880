"""One message when an incident opens, and one when it is over."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from playgraph_dagster.operations.topics import Topic
from playgraph_dagster.settings import without_secrets
from playgraph_dagster.sources import aws

_LONGEST_SUBJECT = 99  # SNS's limit.
_LONGEST_DEPLOYMENT = 40  # In the subject, which must also say what failed.
_LONGEST_DETAIL = 1_000


@dataclass(frozen=True)
class Incident:
    detail: str
    page: str
    """Where the Dagster UI shows it, such as `runs/ID`."""


@dataclass(frozen=True)
class Alert:
    subject: str
    message: str


def news(
    incidents: Mapping[str, Incident], announced: Collection[str], deployment: str, ui_url: str
) -> Alert | None:
    """What changed, if anything did. `incidents` are the open ones, by name.

    One outage opens several incidents at once, so they share a message.
    """
    opened = sorted(incidents.keys() - set(announced))
    over = sorted(set(announced) - incidents.keys())
    if not opened and not over:
        return None
    summary = f"PlayGraph {'alert' if opened else 'recovered'}: {', '.join(opened or over)}"
    # SNS refuses a subject that is not printable ASCII.
    subject = re.sub(r"[^ -~]", "?", f"[{deployment[:_LONGEST_DEPLOYMENT]}] {summary}")
    paragraphs = [f"Deployment: {deployment}"]
    for name in opened:
        link = f"{without_secrets(ui_url).rstrip('/')}/{incidents[name].page}"
        paragraphs.append(f"FAILING: {name}\n{incidents[name].detail[:_LONGEST_DETAIL]}\n{link}")
    paragraphs += [f"Over: {name}" for name in over]
    if lasting := sorted(incidents.keys() & set(announced)):
        paragraphs.append(f"Still failing: {', '.join(lasting)}")
    return Alert(subject[:_LONGEST_SUBJECT], "\n\n".join(paragraphs))


def publish(topic: Topic, alert: Alert) -> None:
    with aws.translated_errors(f"The alert topic {topic.name}"):
        aws.client("sns", topic.region).publish(
            TopicArn=topic.arn, Subject=alert.subject, Message=alert.message
        )
