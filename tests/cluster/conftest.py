import json
import os
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import boto3
import dagster as dg
import pytest

from playgraph_dagster.local.dagster_processes import dagster_home, running
from tests.cluster.machines import Daemon, Worker
from tests.cluster.services import BUCKET, S3, Postgres, Redis

RECEIVE_LIMIT = 4


@dataclass
class Cluster:
    folder: Path
    instance: dg.DagsterInstance
    daemon: Daemon
    workers: list[Worker]
    passwords: list[str]


@pytest.fixture
def mode():
    return "micro-batch"


@pytest.fixture
def cluster(graph, queues, mode):
    """A daemon and two workers, with one slot for the stream, so that a dead run blocks it."""
    for name in [name for name in os.environ if name.startswith(("PG", "CELERY_"))]:
        del os.environ[name]
    _limit_receives(queues)
    with ExitStack() as stack:
        # An unprivileged Postgres could not reach pytest's own folder.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o711)
        postgres, redis, s3 = (kind(folder / kind.name) for kind in (Postgres, Redis, S3))
        stack.enter_context(running(postgres, redis, s3))
        os.environ.update(
            postgres.environment() | redis.environment() | s3.environment(),
            PLAYGRAPH_STREAM_MODE=mode,
            PLAYGRAPH_STREAM_RUNS="1",
            PLAYGRAPH_VISIBILITY_SECONDS="15",
        )
        boto3.Session().client("s3").create_bucket(Bucket=BUCKET)

        daemon = Daemon(folder / "daemon", dict(os.environ))
        workers = [Worker(folder / f"worker-{n}", dict(os.environ)) for n in (1, 2)]
        instance = dg.DagsterInstance.from_config(str(dagster_home(daemon.home)))
        stack.enter_context(instance)
        stack.enter_context(running(daemon, *workers))
        yield Cluster(folder, instance, daemon, workers, [postgres.password, redis.password])
        for machine in (daemon, *workers):  # pytest shows this after a failure.
            print(machine.home.name, machine.process.log.read_text()[-6000:], sep="\n")


def _limit_receives(queues):
    policy = {
        "deadLetterTargetArn": queues.dead_letters.attributes("QueueArn")["QueueArn"],
        "maxReceiveCount": RECEIVE_LIMIT,
    }
    queues.main.client.set_queue_attributes(
        QueueUrl=queues.main.url, Attributes={"RedrivePolicy": json.dumps(policy)}
    )
