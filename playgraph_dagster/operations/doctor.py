"""Tries every configured service. No message is received, and no alert is sent.

Where a health check covers a fact, the doctor shows that check's verdict.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import schema
from playgraph_dagster.operations import health, readings, schema_changes
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.probes import dagster_home, not_set, ok, queues, seen, services
from playgraph_dagster.operations.settings import HealthLimits
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import TableKind, find_events
from playgraph_dagster.purchases.checks.batch import NOTHING_EXPIRED
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.records.layout import SCRATCH, open_records
from playgraph_dagster.records.settings import RecordsSettings
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings
from playgraph_dagster.storage.staging import Staging, StagingSettings


def examine(connections: Connections, service: str) -> Check:
    """One service's failure must not hide the state of the next."""
    try:
        return replace(PROBES[service](connections), name=service)
    except (PlayGraphError, OSError) as error:
        return Check(service).judged(False, str(error))


def _graph(connections: Connections) -> Check:
    """It takes a write, and its schema is one that a writer would start on."""
    graph = connections.graph
    changes = schema.plan(
        graph, schema_changes.wanted(graph, connections.settings(PurchaseSettings))
    )
    graph.probe()
    if blocking := ", ".join(change.replaces for change in changes if change.replaces):
        cure = "Run `playgraph schema apply --replace-indexes`."
        return seen(Verdict.FAILED, f"A plain index blocks a constraint: {blocking}.", cure)
    if schema.find_duplicates(graph, changes):
        return seen(
            Verdict.FAILED, "Some ids are on two nodes.", "`playgraph schema apply` lists them."
        )
    if changes:
        cure = "`playgraph schema apply` creates them, and so does a writer that has the right to."
        return seen(Verdict.WARNING, f"{len(changes)} constraints and indexes are missing.", cure)
    return ok(f"The database {graph.database} takes writes, and its schema is complete.")


def _feed(connections: Connections) -> Check:
    if not connections.settings(HealthLimits).max_quiet_seconds:
        return not_set(HealthLimits.variable("max_quiet_seconds"))
    if not connections.has_queues():
        return not_set(QueueSettings.variable("queue_url"))
    try:
        recent = connections.recent_runs()
    except PlayGraphError as error:
        return seen(Verdict.WARNING, str(error))
    if recent is None:
        return seen(Verdict.NOT_RUN, "It needs a reading of health in DAGSTER_HOME.")
    only = ("queue_is_short", "feed_is_alive")  # The second uses the first one's figures.
    found = health.measure(connections, recent, utc_now(), only=only).checks[-1]
    return seen(found.verdict, found.detail, "" if found.passed else found.cure)


def _staging(connections: Connections) -> Check:
    staging = Staging(connections.settings(StagingSettings).location)
    staging.probe()
    return ok(f"{staging.location} takes a batch and gives it back.")


def _records_output(connections: Connections) -> Check:
    if (location := connections.settings(RecordsSettings).records_out) is None:
        return not_set(RecordsSettings.variable("records_out"))
    outputs, path = open_records(location), f"{SCRATCH}/doctor"
    outputs.write(path, b"")
    outputs.delete([path])
    return ok(f"{outputs.location} takes a file.")


def _warehouse(connections: Connections) -> Check:
    if not connections.has_warehouse:
        return not_set(SnowflakeSettings.variable("account"))
    settings = connections.settings(BackfillSettings)
    with connections.warehouse() as warehouse:
        tables = [find_events(warehouse, kind, settings).name for kind in TableKind]
        for table in tables:
            warehouse.try_out(table)
    return ok(f"{' and '.join(tables)} can be read, and have the columns a backfill needs.")


def _kafka_topic(feed: Feed, connections: Connections) -> Check:
    settings = connections.settings(KafkaSettings)
    if feed not in settings.feeds:
        return not_set(settings.brokers_variable(feed))
    from playgraph_dagster.purchases.feeds.receipts import decoder_for

    decoder_for(feed, settings)
    topic, limits = settings.topic(feed), connections.settings(HealthLimits)
    if not connections.settings(PurchaseSettings).owns_purchases:
        return ok(f"{topic.name} answers. Records unread: {topic.backlog():,}.")
    state = readings.feed_state(feed, connections, utc_now())
    summary = f"{topic.name} answers. Records unread: {state.unread:,}."
    checks = [check.measured(state.figures, limits) for check in health.CHECKS]
    if state.expired:
        detail = f"{state.expired:,} more have expired unread."
        return seen(Verdict.FAILED, f"{summary} {detail}", NOTHING_EXPIRED.cure)
    if red := [check for check in checks if not check.passed]:
        return seen(
            Verdict.FAILED,
            " ".join([summary, *(c.detail for c in red)]),
            " ".join(c.cure for c in red),
        )
    if state.is_replacement:
        return seen(
            Verdict.WARNING,
            f"{summary} It was recreated, or is on another cluster than before.",
            "The next run reads it from its start. Full loads bring what the old one still held.",
        )
    if state.is_unused and limits.max_kafka_quiet_seconds:
        return seen(
            Verdict.WARNING, f"{topic.name} has never had a record.", "Is it the right one?"
        )
    return ok(summary)


PROBES: dict[str, Callable[[Connections], Check]] = {
    "Neo4j": _graph,
    "queue": partial(queues.play_queue, "queue_url"),
    "dead-letter queue": partial(queues.play_queue, "dlq_url"),
    "subscription": queues.subscription,
    "feed": _feed,
    "alert topic": queues.alert_topic,
    "purchase queues": queues.purchase_queues,
    "staging": _staging,
    "records output": _records_output,
    "Snowflake": _warehouse,
    **{f"Kafka {feed}": partial(_kafka_topic, feed) for feed in Feed},
    "product service": partial(services.http_service, "product"),
    "retailer service": partial(services.http_service, "retailer"),
    "history service": partial(services.http_service, "history"),
    "dagster.yaml": dagster_home.dagster_yaml,
    "Celery's Redis": dagster_home.celery_broker,
}
