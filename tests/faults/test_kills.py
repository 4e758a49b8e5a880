"""`kill -9` and outages, under the real daemon. Nothing mends anything but the pipeline itself."""

import json
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import dagster as dg
import psutil
import pytest
from dagster._core.scheduler.instigation import InstigatorStatus

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.local.dagster_processes import Daemon, prepare_dagster_home, running
from playgraph_dagster.local.isolation import isolated
from playgraph_dagster.local.stack import LocalStack, idle_stack
from playgraph_dagster.sources.sqs import Queue, Queues
from tests.faults.scenario import assert_nothing_lost, history, send
from tests.support.play_model import query
from tests.support.waiting import wait_for

# One case has no mark, so that `make test` kills a run too.
slow = pytest.mark.faults

VISIBILITY_SECONDS = 15
RECEIVE_LIMIT = 4
_seeds = count()


class RiggedDaemon(Daemon):
    def prepare(self):
        workspace = self.folder / "workspace.yaml"
        workspace.write_text("load_from: [python_module: tests.faults.crashes]")
        return [*super().prepare()[:-1], str(workspace)]


@dataclass
class Pipeline:
    stack: LocalStack
    daemon: Daemon
    instance: dg.DagsterInstance
    graph: Graph
    queues: Queues
    events: list

    def send(self):
        events = history(next(_seeds))
        self.events += events
        send(self.queues, events)

    def crash_at(self, boundary, victim=""):
        armed = self.daemon.home / f"crash-{boundary}"
        armed.write_text(str(victim))
        self.send()
        wait_for(lambda: not armed.exists())

    def assert_recovers(self):
        wait_for(lambda: self.queues.main.depth().total == 0, 300)
        assert_nothing_lost(self.graph, self.queues, self.events)

    def runs_at_work(self):
        unfinished = [dg.DagsterRunStatus[name] for name in ("QUEUED", "STARTING", "STARTED")]
        filters = dg.RunsFilter(statuses=unfinished, tags={"playgraph/lane": "stream"})
        return {run.run_id for run in self.instance.get_runs(filters)}


@pytest.fixture(scope="module")
def stack():
    with idle_stack(light=True) as stack:
        stack["queue"].light = False  # So that its messages outlive it, as SQS's do.
        stack.up()
        yield stack


@pytest.fixture(scope="module", params=["micro-batch", pytest.param("continuous", marks=slow)])
def pipeline(request, stack, tmp_path_factory):
    home, variables = tmp_path_factory.mktemp("home"), stack.environment()
    with isolated(variables), stack.graph() as graph:
        query(graph, "MATCH (n) WHERE NOT n:PlayGraphMeta DETACH DELETE n")
        queues = _queues_with_a_low_receive_limit(Queue(variables["PLAYGRAPH_QUEUE_URL"]).client)
        variables |= {
            "PLAYGRAPH_HOME": str(home),
            "PLAYGRAPH_QUEUE_URL": queues.main.url,
            "PLAYGRAPH_DLQ_URL": queues.dead_letters.url,
            "PLAYGRAPH_STREAM_MODE": request.param,
            "PLAYGRAPH_VISIBILITY_SECONDS": str(VISIBILITY_SECONDS),
            "PYTHONPATH": str(Path(__file__).parents[2]),
        }
        daemon = RiggedDaemon(home, variables)
        with dg.DagsterInstance.from_config(str(prepare_dagster_home(home))) as instance:  # noqa: SIM117
            with running(daemon):
                yield Pipeline(stack, daemon, instance, graph, queues, [])


def _queues_with_a_low_receive_limit(sqs):
    name = uuid.uuid4().hex
    dead_letters = Queue(sqs.create_queue(QueueName=f"{name}-dlq")["QueueUrl"])
    policy = {
        "deadLetterTargetArn": dead_letters.attributes("QueueArn")["QueueArn"],
        "maxReceiveCount": RECEIVE_LIMIT,
    }
    main = sqs.create_queue(QueueName=name, Attributes={"RedrivePolicy": json.dumps(policy)})
    return Queues(Queue(main["QueueUrl"]), dead_letters)


@pytest.mark.parametrize(
    "boundary",
    [
        "after-phase-1",
        *(pytest.param(at, marks=slow) for at in ("staged", "after-phase-2", "mid-delete")),
    ],
)
def test_a_run_is_killed(pipeline, boundary):
    pipeline.crash_at(boundary)

    pipeline.assert_recovers()


@slow
def test_the_daemon_is_killed_with_all_its_runs(pipeline):
    pipeline.send()
    dead_runs = wait_for(pipeline.runs_at_work)

    pipeline.daemon.kill()
    pipeline.send()
    pipeline.daemon.start()  # As its supervisor would.

    pipeline.assert_recovers()
    wait_for(lambda: not dead_runs & pipeline.runs_at_work(), 300)


@slow
def test_neo4j_is_killed_mid_transaction_and_stays_away_past_the_receive_limit(pipeline):
    neo4j = pipeline.stack["neo4j"]
    pipeline.crash_at("mid-transaction", victim=neo4j.pid)
    wait_for(lambda: not neo4j.is_running())
    pipeline.send()

    time.sleep(VISIBILITY_SECONDS * (RECEIVE_LIMIT + 1))  # The outage itself.
    neo4j.start()

    pipeline.assert_recovers()


@slow
def test_the_queue_goes_away_before_the_delete(pipeline):
    queue = pipeline.stack["queue"]
    pipeline.send()
    pipeline.assert_recovers()
    failed = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE])
    failures = pipeline.instance.get_runs_count(failed)

    pause = pipeline.daemon.home / "pause-after-phase-2"
    pause.touch()
    pipeline.send()
    wait_for(pause.read_text)
    queue.stop()
    pause.unlink()
    wait_for(lambda: pipeline.instance.get_runs_count(failed) > failures)
    queue.start()

    pipeline.assert_recovers()


@slow
def test_stopping_the_sensor_stops_consumption(pipeline):
    instance = pipeline.instance
    pipeline.send()
    pipeline.assert_recovers()
    (state,) = (s for s in instance.all_instigator_state() if s.name == "play_queue_sensor")

    instance.update_instigator_state(state.with_status(InstigatorStatus.STOPPED))
    time.sleep(10)  # A tick that is under way still receives.
    wait_for(lambda: not pipeline.runs_at_work())
    pipeline.send()
    depth = pipeline.queues.main.depth()
    time.sleep(10)

    assert depth.in_flight == 0
    assert pipeline.queues.main.depth() == depth
    instance.update_instigator_state(state.with_status(InstigatorStatus.RUNNING))
    pipeline.assert_recovers()


@slow
@pytest.mark.parametrize("pipeline", ["continuous"], indirect=True)
@pytest.mark.parametrize("ending", ["CANCELED", "FAILURE"])
def test_a_run_whose_code_server_is_killed_stops_when_dagster_gives_it_up(pipeline, ending):
    instance = pipeline.instance
    started = dg.RunsFilter(
        job_name="play_stream_continuous_job", statuses=[dg.DagsterRunStatus.STARTED]
    )
    run = wait_for(lambda: instance.get_runs(started))[0]
    [start] = wait_for(lambda: instance.all_logs(run.run_id, dg.DagsterEventType.STEP_START))
    process = psutil.Process(start.get_dagster_event().pid)
    for parent in process.parents():
        if parent.cmdline()[3:5] == ["api", "grpc"] or parent.cmdline()[2:4] == ["api", "grpc"]:
            parent.kill()
            break

    if ending == "CANCELED":
        with suppress(dg.DagsterError):  # As the UI's button, which cannot reach the run now.
            instance.run_launcher.terminate(run.run_id)
    else:
        instance.add_run_tags(run.run_id, {"dagster/max_runtime": "1"})
    wait_for(lambda: instance.get_run_by_id(run.run_id).status != dg.DagsterRunStatus.STARTED)

    wait_for(lambda: not process.is_running() or process.status() == psutil.STATUS_ZOMBIE, 30)
    assert instance.get_run_by_id(run.run_id).status.value == ending
    pipeline.send()
    pipeline.assert_recovers()
