"""`playgraph doctor`, and the services that it tries."""

from collections.abc import Callable
from contextlib import suppress

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import (
    fall_back_on_local,
    local_stack,
    open_graph,
    open_queues,
)
from playgraph_dagster.cli.output import SOME_FAILED, AsJson, messages, print_rows
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations.findings import Finding, attempt, not_set
from playgraph_dagster.settings import Neo4jSettings, QueueSettings

Probe = Callable[[], Finding]

_PROBES: dict[str, Probe] = {}


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Try every configured service, without consuming a message. Exits with 1 if one fails."""
    rows = []
    for service, probe in _PROBES.items():
        with messages.status(f"Trying {service}"):
            finding = attempt(probe)
        rows.append({"service": service, "state": finding.state, "detail": finding.detail})
    print_rows(rows, as_json=as_json)
    if any(row["state"] == "failed" for row in rows):
        raise typer.Exit(SOME_FAILED)


def tries(service: str) -> Callable[[Probe], Probe]:
    """Add a service. Its probe consumes nothing, and fails by raising `PlayGraphError`."""
    return lambda probe: _PROBES.setdefault(service, probe)


@tries("Neo4j")
def _graph() -> Finding:
    from playgraph_dagster.operations.doctor import try_graph

    with open_graph() as graph:
        return try_graph(graph)


@tries("queue")
def _queue() -> Finding:
    from playgraph_dagster.operations.doctor import try_queue

    return try_queue(open_queues().main) if expects_a_queue() else not_set("PLAYGRAPH_QUEUE_URL")


@tries("dead-letter queue")
def _dead_letter_queue() -> Finding:
    from playgraph_dagster.operations.doctor import try_queue

    if not expects_a_queue():
        return not_set("PLAYGRAPH_DLQ_URL")
    return try_queue(open_queues().dead_letters)


@tries("staging")
def _staging() -> Finding:
    from playgraph_dagster.operations.doctor import try_staging

    return try_staging()


@tries("alert topic")
def _alert_topic() -> Finding:
    from playgraph_dagster.operations.doctor import try_alert_topic

    return try_alert_topic()


@tries("Snowflake")
def _warehouse() -> Finding:
    from playgraph_dagster.play.backfill.settings import BackfillSettings
    from playgraph_dagster.play.backfill.tables import Kind, find_events
    from playgraph_dagster.sources.warehouse_settings import SnowflakeSettings

    variable = SnowflakeSettings.variable("account")
    with suppress(PlayGraphError):  # The local warehouse is optional.
        fall_back_on_local("warehouse", variable)
    if SnowflakeSettings.load().account is None:
        return not_set(variable)

    from playgraph_dagster.defs.backfill.resource import WarehouseResource

    with WarehouseResource().connect() as warehouse:
        tables = [find_events(warehouse, kind, BackfillSettings.load()).name for kind in Kind]
    return Finding("ok", f"{' and '.join(tables)} have the columns that a backfill needs.")


@tries("records output")
def _records_output() -> Finding:
    from playgraph_dagster.records.layout import SCRATCH, open_records
    from playgraph_dagster.records.settings import RecordsSettings

    if (location := RecordsSettings.load().records_out) is None:
        return not_set(RecordsSettings.variable("records_out"))
    outputs, path = open_records(location), f"{SCRATCH}/doctor"
    outputs.write(path, b"")
    outputs.delete([path])
    return Finding("ok", f"{outputs.location} takes a file.")


def expects_a_queue() -> bool:
    """A real graph may be fed by files alone, but the local stack always has a queue."""
    queues, uri = QueueSettings.load(), Neo4jSettings.load().uri
    if queues.queue_url or queues.dlq_url or not uri:
        return True
    graph = local_stack()["neo4j"]
    return graph.is_running() and uri == graph.address
