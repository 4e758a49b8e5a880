"""What Dagster itself needs: the settings in DAGSTER_HOME's `dagster.yaml`, and Celery's Redis."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

import yaml

from playgraph_dagster.checks.check import Check, Verdict
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations.connections import Connections
from playgraph_dagster.operations.probes import not_set, ok, seen
from playgraph_dagster.operations.settings import BrokerSettings, DagsterSettings

OURS = Path(__file__).parents[2] / "dagster.yaml"

_LANES = {"backfill", "purchases", "records", "upkeep"}
# Dagster takes tag limits in any one of these.
_RUN_QUEUES = ("concurrency.runs", "run_queue", "run_coordinator.config")
_BROKER_URL = BrokerSettings.variable("broker_url")
_TIMEOUT_SECONDS = 5


def dagster_yaml(connections: Connections) -> Check:
    if (home := connections.settings(DagsterSettings).home) is None:
        return not_set(DagsterSettings.variable("home"))
    file = home.expanduser() / "dagster.yaml"
    try:
        config = yaml.safe_load(file.read_bytes()) if file.exists() else {}
    except yaml.YAMLError:  # Its message quotes a line, which may hold a password.
        raise PlayGraphError(f"{file} is not valid YAML. Dagster's log gives the line.") from None
    if lacking := [f"Without {setting}, {cost}." for setting, cost in _lacking(config)]:
        return seen(Verdict.WARNING, " ".join(lacking), f"Copy them to {file} from {OURS}.")
    return ok(f"{file} has every setting that PlayGraph relies on.")


def _lacking(config: object) -> Iterator[tuple[str, str]]:
    def at(path: str) -> Any:
        value: Any = config
        for name in path.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return value

    def of_the_queue(name: str) -> Any:
        return next(filter(None, (at(f"{queue}.{name}") for queue in _RUN_QUEUES)), None)

    if of_the_queue("dequeue_interval_seconds") != 1:
        yield "`dequeue_interval_seconds: 1`", "each batch waits up to 5 s more in the run queue"
    limited = {
        limit["value"] if isinstance(limit.get("value"), str) else "*"
        for limit in of_the_queue("tag_concurrency_limits") or ()
        if isinstance(limit, dict) and limit.get("key") == "playgraph/lane"
    }
    if "*" not in limited and (lanes := ", ".join(sorted(_LANES - limited))):
        yield (
            f"`tag_concurrency_limits` for the lanes {lanes}",
            "their runs can crowd out the stream",
        )
    if not at("concurrency.pools.default_limit"):
        yield "`concurrency.pools.default_limit`", "backfills launched by hand all run at once"
    if not at("run_monitoring.enabled"):
        yield "`run_monitoring`", "a dead run holds up its schedule until somebody cancels it"
    elif not at("run_monitoring.free_slots_after_run_end_seconds"):
        yield "`free_slots_after_run_end_seconds`", "a dead backfill can block the next for good"
    if at("run_launcher.class") in (None, "DefaultRunLauncher"):
        yield "our `run_launcher`", "a run that died with its machine lasts until its time limit"
    if not at("sensors.use_threads"):
        yield "`sensors.use_threads`", "a slow sensor holds up the stream's"
    if not isinstance(days := at("retention.sensor.purge_after_days"), int) and not (
        isinstance(days, dict) and days.get("success")
    ):
        yield "`retention.sensor`", "up to 17,000 ticks a day are kept for ever"


def celery_broker(connections: Connections) -> Check:
    if not (secret := connections.settings(BrokerSettings).broker_url):
        return not_set(_BROKER_URL)
    url = secret.get_secret_value()
    if not url.startswith(("redis://", "rediss://")):
        return seen(Verdict.WARNING, f"{_BROKER_URL} starts with neither redis:// nor rediss://.")
    try:
        if url.startswith("rediss:") and "ssl_cert_reqs" not in parse_qs(urlsplit(url).query):
            detail = "Celery refuses a rediss:// address that does not say how to check TLS."
            return seen(Verdict.FAILED, detail, f"Add ?ssl_cert_reqs=required to {_BROKER_URL}.")
        is_clustered = _is_clustered(url)
    except ValueError:  # Its message may quote the password.
        raise PlayGraphError(f"{_BROKER_URL} is no URL. Percent-encode its password.") from None
    if is_clustered:
        cure = "Use one with cluster mode off, which rules out ElastiCache Serverless."
        return seen(Verdict.FAILED, "Redis is clustered, so Celery can start no run.", cure)
    return ok("Redis answers, and is not clustered.")


def _is_clustered(url: str) -> bool:
    try:
        from redis import Redis, RedisError
    except ImportError:
        raise PlayGraphError(
            "Celery's Redis client is missing. Install the extra `cluster`."
        ) from None

    # Celery also takes `CERT_REQUIRED`, which the client does not.
    url = re.sub(r"(?<=ssl_cert_reqs=)CERT_(\w+)", lambda found: found[1].lower(), url)
    try:
        with Redis.from_url(
            url, socket_timeout=_TIMEOUT_SECONDS, socket_connect_timeout=_TIMEOUT_SECONDS
        ) as redis:
            return bool(redis.info("cluster")["cluster_enabled"])
    except RedisError as error:
        if "cluster mode" in str(error):  # Its answer to any database but the first.
            return True
        raise PlayGraphError(f"Redis did not answer. Check {_BROKER_URL}. {error}") from error
