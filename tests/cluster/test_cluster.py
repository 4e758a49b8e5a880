"""deploy/ on real Postgres, Redis and Celery workers. Nothing mends anything but the pipeline."""

import os
import time

import boto3
import dagster as dg
import httpx
import pytest

from playgraph_dagster.local.dagster_processes import running
from tests.cluster.machines import Webserver
from tests.cluster.services import BUCKET
from tests.faults.scenario import assert_nothing_lost, history, send
from tests.support.waiting import wait_for

pytestmark = pytest.mark.cluster

EVENTS = history(0)


def hold_a_run(cluster, queues):
    """The stream's run, held between its phases, and the worker that it is on."""
    for worker in cluster.workers:
        worker.pause.touch()
    send(queues, EVENTS)
    (holder,) = wait_for(lambda: [w for w in cluster.workers if w.pause.read_text()])
    for worker in set(cluster.workers) - {holder}:
        worker.pause.unlink()
    (run,) = stream_runs(cluster, dg.DagsterRunStatus.STARTED)
    return run, holder


def stream_runs(cluster, status):
    filters = dg.RunsFilter(statuses=[status], tags={"playgraph/lane": "stream"})
    return cluster.instance.get_runs(filters)


def wait_for_failure(cluster, run):
    """Gives the cause. The wait is well short of any run's time limit."""
    failures = wait_for(
        lambda: cluster.instance.all_logs(run.run_id, dg.DagsterEventType.RUN_FAILURE), 240
    )
    wait_for(lambda: cluster.instance.get_run_by_id(run.run_id).is_finished)
    return failures[0].message


def wait_for_a_heartbeat(cluster, run):
    backend = cluster.instance.run_launcher.celery.backend
    key = backend.get_key_for_task(run.tags["dagster-celery/task_id"])
    first_expiry = time.time() + backend.client.ttl(key)
    wait_for(lambda: time.time() + backend.client.ttl(key) > first_expiry + 5, 60)


def assert_recovers(graph, queues):
    wait_for(lambda: queues.main.depth().total == 0)
    assert_nothing_lost(graph, queues, EVENTS)


@pytest.mark.parametrize("mode", ["micro-batch", "continuous"])
def test_a_worker_is_killed_inside_a_run(cluster, graph, queues):
    run, victim = hold_a_run(cluster, queues)
    wait_for_a_heartbeat(cluster, run)

    victim.kill()

    assert queues.main.depth().total > 0
    assert "Detected run worker status" in wait_for_failure(cluster, run)
    assert_recovers(graph, queues)


def test_a_run_is_terminated_in_the_ui_and_the_next_leaves_only_its_logs(cluster, graph, queues):
    webserver = Webserver(cluster.folder / "webserver", dict(os.environ))
    with running(webserver):
        run, worker = hold_a_run(cluster, queues)
        mutation = "mutation($id: String!) { terminateRun(runId: $id) { __typename } }"
        request = {"query": mutation, "variables": {"id": run.run_id}}
        answer = httpx.post(f"{webserver.address}/graphql", json=request, timeout=60).json()

    assert answer["data"]["terminateRun"]["__typename"] == "TerminateRunSuccess"
    assert "interrupted" in wait_for_failure(cluster, run)
    worker.pause.unlink()
    assert_recovers(graph, queues)

    success = wait_for(lambda: stream_runs(cluster, dg.DagsterRunStatus.SUCCESS))[0]
    logs = boto3.Session().resource("s3").Bucket(BUCKET).objects.filter(Prefix="logs/")
    output = "".join(log.get()["Body"].read().decode() for log in logs)
    assert f"{success.run_id} - " in output
    wait_for(lambda: not any(worker.has_log_folders() for worker in cluster.workers))

    machines = (webserver, cluster.daemon, *cluster.workers)
    output += "".join(machine.process.log.read_text() for machine in machines)
    output += repr((success, cluster.instance.all_logs(success.run_id)))
    assert [password for password in cluster.passwords if password in output] == []
