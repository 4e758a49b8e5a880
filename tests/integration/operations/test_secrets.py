import json
import os
import sqlite3
import zlib
from contextlib import closing

import boto3
from pydantic import SecretStr

from playgraph_dagster.definitions import defs
from playgraph_dagster.settings import EnvironmentSettings
from playgraph_dagster.sources.sqs import Queue
from tests.support.played import milestone
from tests.support.streaming import execute, publish, tick

CANARY = "canary7f3a"


def secret_variables(settings=EnvironmentSettings):
    for subclass in settings.__subclasses__():
        yield from secret_variables(subclass)
        for name, field in subclass.model_fields.items():
            if field.annotation in (SecretStr, SecretStr | None):
                yield subclass.variable(name)


def all_that_dagster_stored(home):
    for path in home.rglob("*"):
        if path.is_file():
            yield path.read_bytes()
    # Job and plan snapshots, which hold the resources' config, are compressed.
    with closing(sqlite3.connect(home / "history" / "runs.db")) as database:
        for (snapshot,) in database.execute("SELECT snapshot_body FROM snapshots"):
            yield zlib.decompress(snapshot)


def test_no_secret_reaches_a_log_run_config_or_metadata(
    graph, queues, instance, dagster_home, cli, capfd, monkeypatch
):
    password = os.environ["NEO4J_PASSWORD"]
    variables = {*secret_variables(), "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
    os.environ.update(dict.fromkeys(variables - {"NEO4J_PASSWORD"}, CANARY))
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)
    assert Queue(queues.main.url).client._get_credentials().secret_key == CANARY
    publish(queues, [milestone("u", "g", -1000)])
    [request] = tick(instance)
    health_job = defs.resolve_job_def("health_job")

    # Under another name, or Neo4j would lock the tests' account.
    os.environ.update(NEO4J_USERNAME="nobody", NEO4J_PASSWORD=CANARY)
    assert not execute(instance, request, raise_on_error=False).success
    health_job.execute_in_process(instance=instance)
    doctor = cli("doctor")
    os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=password)
    assert execute(instance, request).success

    printed = json.dumps([*capfd.readouterr(), doctor.stdout, doctor.stderr]).encode()
    seen = b"".join([printed, *all_that_dagster_stored(dagster_home)])
    assert b"refused the login" in seen
    assert request.run_key.encode() in seen
    assert [secret for secret in (CANARY, password) if secret.encode() in seen] == []
