"""The sensor that tells an SNS topic, or its own log, about incidents."""

import json
import socket
import sys

import dagster as dg

from playgraph_dagster.clock import utc_now
from playgraph_dagster.defs.operations.incidents import Watched, open_incidents
from playgraph_dagster.defs.sensor_runs import sensor
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import alerts
from playgraph_dagster.operations.settings import AlertSettings
from playgraph_dagster.settings import Neo4jSettings, without_secrets


def _announce(context: dg.SensorEvaluationContext, watched: Watched) -> dg.SkipReason:
    settings = AlertSettings.load()
    if not (settings.topic or settings.alerts_to_log):
        raise PlayGraphError(
            "Alerts have nowhere to go. Set PLAYGRAPH_ALERT_TOPIC_ARN or "
            "PLAYGRAPH_ALERTS_TO_LOG=true, or stop this sensor."
        )
    incidents = open_incidents(context.instance, watched, utc_now())
    announced, deployment = json.loads(context.cursor or "[]"), settings.deployment or _graph_host()
    if alert := alerts.news(incidents, announced, deployment, settings.ui_url):
        if settings.alerts_to_log:
            # Dagster would keep a tick's own log for ever, and an alert may name a user.
            sys.stderr.write(f"{alert.subject}\n{alert.message}\n")
        if settings.topic:
            alerts.publish(settings.topic, alert)
        # The cursor moves only after SNS has the message, so a failed alert is sent again.
        context.update_cursor(json.dumps(sorted(incidents)))
    return dg.SkipReason(f"Failing: {', '.join(incidents)}." if incidents else "All is well.")


def _graph_host() -> str:
    """It tells deployments apart better than this machine's name, which a container makes up."""
    address = without_secrets(Neo4jSettings.peek("uri") or "")
    return address.rpartition("://")[2].partition("/")[0] or socket.gethostname()


def alert_sensor(ours: dg.Definitions) -> dg.SensorDefinition:
    """It watches `ours`, and nothing else that the code location may hold."""
    watched = Watched.of(ours)

    def tick(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        return _announce(context, watched)

    return sensor(
        tick,
        AlertSettings.peek("alert_topic_arn") or AlertSettings.peek("alerts_to_log", if_wrong=True),
        despite_near_misses=True,  # Somebody has to hear that they stop all the rest.
        name="alert_sensor",
        minimum_interval_seconds=60,
        description="Tells PLAYGRAPH_ALERT_TOPIC_ARN, or its log, when a job, a sensor or a check "
        "starts failing, and when it has recovered.",
    )
