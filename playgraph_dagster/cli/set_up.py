"""`playgraph provision` and `schema apply`: setting up AWS and Neo4j."""

from typing import Annotated

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph
from playgraph_dagster.cli.options import flag
from playgraph_dagster.cli.output import AsJson, print_json, print_rows, say
from playgraph_dagster.graph.schema import FORMAT_VERSION, SchemaError
from playgraph_dagster.operations import provision as provisioning
from playgraph_dagster.operations import schema_changes
from playgraph_dagster.operations.provision_plan import Plan
from playgraph_dagster.operations.settings import AlertSettings, HealthLimits
from playgraph_dagster.operations.topics import Topic
from playgraph_dagster.purchases.settings import PurchaseSettings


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
    purchases: Annotated[bool, typer.Option(help="Also the two queues of purchases.")] = True,
    purchase_queue: Annotated[
        str | None, typer.Option(help="The purchase queue's name.", show_default="NAME-purchases")
    ] = None,
    purchase_dlq: Annotated[
        str | None, typer.Option(help="Its dead-letter queue's.", show_default="that name and -dlq")
    ] = None,
    filter_by_attribute: Annotated[
        bool,
        flag(
            "--filter-by-attribute",
            "Let SNS drop other event types. Every Play event must then have an attribute.",
        ),
    ] = False,
) -> None:
    """Create the queues, the SNS subscription and the alarms on AWS. Safe to repeat."""
    if account and not print_only:
        raise typer.BadParameter("--account goes with --print. Otherwise the credentials decide.")
    topic = Topic.parse(topic_arn, "--topic-arn")
    # The name is cut so that each one that Play's queues can have leaves room for these.
    purchase_queue = purchase_queue or f"{name[:66]}-purchases"
    plan = Plan(
        purchase_queues=(purchase_queue, purchase_dlq or f"{purchase_queue}-dlq")
        if purchases
        else None,
        filters_by_attribute=filter_by_attribute,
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

    done = provisioning.apply(plan)
    urls = {"queue_url": done.queue_url, "dlq_url": done.dlq_url}
    urls |= zip(("purchase_queue_url", "purchase_dlq_url"), done.purchase_urls, strict=False)
    if as_json:
        print_json({**urls, "changes": done.changes})
    else:
        print_rows([{"resource": what, "change": change} for what, change in done.changes.items()])
        print(
            "", *(f"PLAYGRAPH_{setting.upper()}={url}" for setting, url in urls.items()), sep="\n"
        )
    if not plan.alert_topic:
        say("A new alarm notifies nobody until you repeat this with --alert-topic-arn.", "yellow")


group = typer.Typer(no_args_is_help=True, help="Manage the graph's constraints and indexes.")
app.add_typer(group, name="schema")


@group.command()
def apply(
    replace_indexes: Annotated[
        bool, flag("--replace-indexes", "Drop plain indexes that block a constraint.")
    ] = False,
    dry_run: Annotated[bool, flag("--dry-run", "Only show the changes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Create the constraints and indexes that are missing."""
    with open_graph() as graph:
        found = schema_changes.apply(
            graph, PurchaseSettings.load(), replace_indexes=replace_indexes, dry_run=dry_run
        )
    if not (as_json and found.duplicates):
        rows = [{"create": str(change.rule), "drop": change.replaces} for change in found.changes]
        print_rows(rows, as_json=as_json, title="Changes")
    if found.duplicates:
        print_rows(found.duplicates, as_json=as_json, title="Duplicates")
    if found.refusal:
        raise SchemaError(f"Nothing was changed. {found.refusal}")
    if not dry_run:
        say(f"The schema is up to date, in format {FORMAT_VERSION}.")
