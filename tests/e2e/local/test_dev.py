import json
import os
import re
import signal
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

import dagster as dg
import psutil
import pytest

from playgraph_dagster.clock import iso, utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.defs.run_history import cause_of_failure, open_run_history
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.local import shopping, traffic
from playgraph_dagster.local.dagster_processes import dagster_home
from playgraph_dagster.local.stack import LocalStack
from playgraph_dagster.play.reads import play_graph
from tests.support.dagster_ui import DagsterUi
from tests.support.decoy import Decoy
from tests.support.programs import PLAYGRAPH, running_program
from tests.support.waiting import wait_for

MATERIALIZATIONS = """{
  assetNodeOrError(assetKey: {path: ["play_stream"]}) {
    ... on AssetNode { assetMaterializations { runId } }
  }
}"""
# What a user fills in on the launchpad. Every other job must run as it is.
FORMS = {
    "play_completion_job": {"user": "u1", "game": "first"},
    "reverse_job": {"user": "u1", "game": "first", "transaction": "t1"},
    "erase_job": {"users": ["nobody"], "allow_unknown": True},
    "export_job": {"users": ["u1"], "save": "u1.json"},
    "restore_job": {"dry_run": True},
}
# These need a snapshot, or must not meet a correction that is under way.
LAUNCHED_LAST = ("export_job", "restore_job", "health_job")
# Health must not judge the speed of the machine that runs the tests.
NO_TIME_LIMITS = {
    f"PLAYGRAPH_MAX_{name}": "1000000" for name in ("LAG_SECONDS", "WRITE_MS", "READ_MS")
}


def days_from_now(days):
    return utc_now() + timedelta(days=days)


def ui_of(dev):
    return DagsterUi(re.search(r"dagster-ui +(http://\S+)", dev.output)[1])


def stream_runs_shown(dev):
    return ui_of(dev).ask(MATERIALIZATIONS)["assetMaterializations"]


@pytest.mark.long
def test_all_of_the_product_is_green_under_dev_which_outlives_neo4j_and_stops_all(tmp_path, cli):
    """One `dev` serves every step, because its start is the dearest part."""
    stack = LocalStack(tmp_path / ".playgraph")
    stack["warehouse"].folder.mkdir(parents=True)
    # All of the history must be loaded, and the usual sixty days have a test of their own.
    (stack["warehouse"].folder / "first_day.txt").write_text(str(days_from_now(-2).date()))
    with Decoy() as decoy:
        decoy.write_env_file(tmp_path)
        variables = decoy.variables | NO_TIME_LIMITS
        with running_program([*PLAYGRAPH, "dev"], tmp_path, **variables) as dev:
            dev.wait_for_text("Sending made-up events")
            with stack.graph() as graph:  # The query that it suggests has an answer at once.
                assert play_graph(graph, traffic.FEATURED_USER, ReadOptions()).rows
            assert "NEO4J_PASSWORD" in dev.output
            assert "theirs" not in dev.output
            wait_for(lambda: stream_runs_shown(dev))
            assert ui_of(dev).address in cli("local", "up").stdout
            assert "already running" in cli("dev").stderr
            listening = [
                c for p in dev.descendants() for c in connections(p) if c.status == "LISTEN"
            ]
            assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}

            (tmp_path / ".env").unlink()  # From here on, commands are for the local servers.
            with open_run_history(dagster_home(stack.home)) as history:
                run_everything(dev, stack, history.instance, cli)
                require_green(ui_of(dev), history.instance)
                work_in_a_second_terminal(stack, cli)
                take_neo4j_away_and_back(dev, stack, history.instance, cli)

            dev.process.send_signal(signal.SIGINT)

            assert dev.wait_for_exit() == 0, dev.output
        assert decoy.connections() == 0
    assert dev.descendants() == []
    assert stack.running() == []
    assert "have no output" in cli("records", "build").stderr


def run_everything(dev, stack, instance, cli):
    ui = ui_of(dev)
    jobs = [job for job in defs.resolve_all_job_defs() if not job.name.startswith("__")]
    all_days = {
        "dagster/asset_partition_range_start": stack["warehouse"].first_day,
        "dagster/asset_partition_range_end": str(days_from_now(-1).date()),
    }
    backfills = [ui.launch(job.name, tags=all_days) for job in jobs if job.partitions_def]
    for sensor in defs.sensors:
        for target in sensor.targets[:1]:
            launched = dg.RunsFilter(job_name=target.job_name)
            wait_for(lambda launched=launched: instance.get_runs_count(launched))

    publish_install(cli, "first")
    dev.wait_for_text("The graph now holds users of yours")
    wait_for(lambda: not stack.queues().main.depth().total)
    wait_for_success(instance, backfills)
    others = [job.name for job in jobs if not (job.partitions_def or job.name in LAUNCHED_LAST)]
    for names in (others, LAUNCHED_LAST):
        wait_for_success(instance, [ui.launch(name, FORMS.get(name)) for name in names])
    wait_for_success(instance, instance.get_run_ids())


def require_green(ui, instance):
    assets = defs.resolve_asset_graph()
    made = instance.get_latest_materialization_events(assets.materializable_asset_keys)
    assert {key for key in assets.materializable_asset_keys if not made.get(key)} == set()
    results = {key: latest_result(instance, key) for key in assets.asset_check_keys}
    assert {key: result for key, result in results.items() if not (result and result.passed)} == {}

    sensors, schedules = ui.states("sensors"), ui.states("schedules")
    assert sensors.keys() == {sensor.name for sensor in defs.sensors}
    assert schedules.keys() == {schedule.name for schedule in defs.schedules}
    for name, state in (sensors | schedules).items():
        assert state["status"] == "RUNNING", name
        assert [tick for tick in state["ticks"] if tick["status"] == "FAILURE"] == [], name
    for name, state in sensors.items():
        assert {tick["status"] for tick in state["ticks"]} & {"SUCCESS", "SKIPPED"}, name
    for name in schedules:
        tried = ui.try_schedule(name)
        # Its own turn may have come just now.
        assert tried["runRequests"] or "has not finished" in str(tried["skipReason"]), tried


def work_in_a_second_terminal(stack, cli):
    assert (stack.home / "records" / "_manifest.json").exists()
    states = {row["service"]: row["state"] for row in cli("doctor", "--json").json}
    unset = [service for service, state in states.items() if state == "not set"]
    assert unset == ["subscription", "alert topic", "dagster.yaml", "Celery's Redis"]
    assert "failed" not in states.values()
    bought = cli("query", "affinity", "--game", shopping.FANS_APP_NAME, "--json")
    assert shopping.FAVOURITE[0] in bought.stdout
    adopted = cli("purchases", "adopt")  # It asks for the hand-over.
    assert adopted.exit_code == 0, adopted.stderr


def take_neo4j_away_and_back(dev, stack, instance, cli):
    def graph_is_shown_well():
        return latest_result(
            instance, dg.AssetCheckKey(dg.AssetKey("pipeline_health"), "reads_are_fast")
        ).passed

    def has_arrived():
        return "second" in cli("query", "play-graph", "--user", "u1", "--json").stdout

    stack["neo4j"].kill()
    dev.wait_for_text("playgraph local up")
    wait_for(lambda: not graph_is_shown_well())
    publish_install(cli, "second")

    assert cli("local", "up").exit_code == 0

    dev.wait_for_text("Neo4j is back")
    wait_for(has_arrived)
    wait_for(graph_is_shown_well)


def publish_install(cli, game):
    now = utc_now()
    install = {"eventType": "APP_INSTALL", "userId": "u1", "appId": game, "timestamp": iso(now)}
    earned = {"eventType": "POINTS_AWARDED", "transactionId": "t1", "points": 5}
    expiry = {"expiresAt": iso(days_from_now(1))}
    Path("install.json").write_text(json.dumps([install | expiry, install | earned]))
    published = cli("publish", "install.json")
    assert published.exit_code == 0, published.stderr


def wait_for_success(instance, run_ids):
    def runs():
        return instance.get_runs(dg.RunsFilter(run_ids=list(run_ids)))

    wait_for(lambda: all(run.is_finished for run in runs()), 400)
    failed = (run for run in runs() if not run.is_success)
    assert {run.job_name: cause_of_failure(instance, run.run_id) for run in failed} == {}


def latest_result(instance, key):
    records = instance.event_log_storage.get_asset_check_execution_history(key, limit=10)
    results = (record.evaluation for record in records)
    return next((one for one in results if isinstance(one, dg.AssetCheckEvaluation)), None)


@pytest.mark.long
def test_dev_sends_nothing_to_a_running_stack_and_leaves_it_running(tmp_path, session_stack):
    stack = session_stack
    stack.up()
    before = {server.name: server.pid for server in stack.running()}
    os.environ.update(PLAYGRAPH_HOME=str(stack.home), PLAYGRAPH_OWNS_PURCHASES="false")
    with running_program([*PLAYGRAPH, "dev"], tmp_path) as dev:
        dev.wait_for_text("Ready")
        assert stream_runs_shown(dev) == []
        assert ui_of(dev).states("sensors")["purchase_kafka_sensor"]["status"] == "STOPPED"

        dev.process.terminate()

        assert dev.wait_for_exit() == 0, dev.output
        assert "no made-up events are sent" in dev.output
        assert "Sending" not in dev.output
        assert {server.name: server.pid for server in stack.running()} == before
        assert dev.descendants() == []


def connections(process):
    with suppress(psutil.Error):
        return process.net_connections()
    return []
