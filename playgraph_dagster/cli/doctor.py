"""`playgraph doctor`."""

from dataclasses import asdict

import typer

from playgraph_dagster.cli.app import app
from playgraph_dagster.cli.connections import open_graph, open_queues
from playgraph_dagster.cli.output import SOME_FAILED, AsJson, messages, print_rows
from playgraph_dagster.settings import Neo4jSettings, QueueSettings


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Try every configured service, without consuming a message. Exits with 1 if one fails."""
    from playgraph_dagster.operations import doctor
    from playgraph_dagster.operations.doctor import Finding

    def neo4j() -> Finding:
        with open_graph() as graph:
            return doctor.try_graph(graph)

    def no_queue() -> Finding:
        return doctor.not_set(QueueSettings.variable("queue_url"))

    settings = QueueSettings.load()
    has_queue = settings.queue_url or settings.dlq_url or not Neo4jSettings.load().uri
    probes = {
        "Neo4j": neo4j,
        "queue": (lambda: doctor.try_queue(open_queues().main)) if has_queue else no_queue,
        "dead-letter queue": (
            (lambda: doctor.try_queue(open_queues().dead_letters)) if has_queue else no_queue
        ),
        "staging": doctor.try_staging,
        "alert topic": doctor.try_alert_topic,
    }
    findings = {}
    for service, probe in probes.items():
        with messages.status(f"Trying {service}"):
            findings[service] = doctor.attempt(probe)
    rows = [{"service": service, **asdict(finding)} for service, finding in findings.items()]
    print_rows(rows, as_json=as_json)
    if any(finding.state == "failed" for finding in findings.values()):
        raise typer.Exit(SOME_FAILED)
