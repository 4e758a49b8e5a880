"""Tries the services that the stream needs. No message is received, and no alert is sent."""

import json

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.operations.findings import Finding, not_set
from playgraph_dagster.operations.provision_plan import RECEIVE_LIMIT, RETENTION_SECONDS
from playgraph_dagster.operations.settings import AlertSettings
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.storage.staging import Staging, StagingSettings


def try_graph(graph: Graph) -> Finding:
    """It takes a write, and its schema is one that a writer would start on."""
    changes = schema.plan(graph)
    graph.probe()
    if blocking := [change.replaces for change in changes if change.replaces]:
        raise PlayGraphError(
            f"A plain index blocks a constraint: {', '.join(blocking)}. "
            "Run `playgraph schema apply --replace-indexes`."
        )
    if schema.find_duplicates(graph, changes):
        raise PlayGraphError("Some ids are on two nodes. `playgraph schema apply` lists them.")
    if changes:
        return Finding(
            "warning",
            f"{len(changes)} constraints and indexes are missing. "
            "`playgraph schema apply` creates them, and so does the first write.",
        )
    return Finding("ok", f"The database {graph.database} takes writes, and its schema is complete.")


def try_queue(queue: Queue) -> Finding:
    attributes = queue.attributes("All")
    risks = []
    if int(attributes.get("MessageRetentionPeriod", RETENTION_SECONDS)) < RETENTION_SECONDS:
        risks.append("Messages expire in less than 14 days.")
    redrive = json.loads(attributes.get("RedrivePolicy") or "{}")
    if (receives := int(redrive.get("maxReceiveCount", RECEIVE_LIMIT))) < RECEIVE_LIMIT:
        risks.append(f"An outage can dead-letter good events after {receives} receives.")
    if risks:
        return Finding("warning", " ".join([*risks, "`playgraph provision` mends that."]))
    waiting = int(attributes["ApproximateNumberOfMessages"])
    return Finding("ok", f"{queue.name} answers. Messages waiting: {waiting:,}.")


def try_staging() -> Finding:
    staging = Staging(StagingSettings.load().location)
    staging.probe()
    return Finding("ok", f"{staging.location} takes a batch and gives it back.")


def try_alert_topic() -> Finding:
    if not (topic := AlertSettings.load().topic):
        return not_set(AlertSettings.variable("alert_topic_arn"))
    with aws.translated_errors(f"The alert topic {topic.name}"):
        answer = aws.client("sns", topic.region).get_topic_attributes(TopicArn=topic.arn)
    if not (listeners := int(answer["Attributes"].get("SubscriptionsConfirmed", 0))):
        return Finding("warning", f"Nobody hears {topic.name}: it has no confirmed subscription.")
    return Finding("ok", f"{topic.name} answers. Confirmed subscriptions: {listeners}.")
