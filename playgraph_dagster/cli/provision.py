"""`playgraph provision`."""

from typing import Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.output import AsJson, print_json, print_rows, say
from playgraph_dagster.operations.provision_plan import Plan
from playgraph_dagster.operations.settings import AlertSettings, HealthLimits
from playgraph_dagster.operations.topics import Topic


@app.command()
def provision(
    topic_arn: Annotated[str, typer.Option(help="The SNS topic that publishes Play events.")],
    name: Annotated[
        str, typer.Option(help="The queue's name. The dead-letter queue adds -dlq.")
    ] = "playgraph-events",
    alert_topic_arn: Annotated[
        str | None,
        typer.Option(
            help="The SNS topic that the alarms notify.", show_default="PLAYGRAPH_ALERT_TOPIC_ARN"
        ),
    ] = None,
    region: Annotated[
        str | None, typer.Option(help="The queues' region.", show_default="the topic's")
    ] = None,
    account: Annotated[
        str | None,
        typer.Option(help="With --print, the queues' account.", show_default="the topic's"),
    ] = None,
    print_only: Annotated[
        bool, typer.Option("--print", help="Print the configuration without calling AWS.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Create the queues, the SNS subscription and the alarms on AWS. Safe to repeat."""
    if account and not print_only:
        raise typer.BadParameter("--account goes with --print. Otherwise the credentials decide.")
    topic = Topic.parse(topic_arn, "--topic-arn")
    plan = Plan(
        topic=topic,
        queue_name=name,
        region=region or topic.region,
        account=account or topic.account,
        max_age_seconds=HealthLimits.load().max_message_age_seconds,
        alert_topic=Topic.parse(alert_topic_arn, "--alert-topic-arn")
        if alert_topic_arn
        else AlertSettings.load().topic,
    )
    if print_only:
        print_json(plan.document())
        return

    from playgraph_dagster.operations.provision import apply

    done = apply(plan)
    if as_json:
        print_json({"queue_url": done.queue_url, "dlq_url": done.dlq_url, "changes": done.changes})
    else:
        print_rows([{"resource": what, "change": change} for what, change in done.changes.items()])
        print(f"\nPLAYGRAPH_QUEUE_URL={done.queue_url}\nPLAYGRAPH_DLQ_URL={done.dlq_url}")
    if not plan.alert_topic:
        say("A new alarm notifies nobody until you repeat this with --alert-topic-arn.", "yellow")
