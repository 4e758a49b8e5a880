"""PlayGraph inside a project that has its own executor, IO manager and resources."""

import json
import os
import subprocess
import sys
from pathlib import Path

import dagster as dg
import pytest
from dagster._core.definitions.reconstruct import ReconstructableRepository

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.defs.guest import playgraph_definitions
from playgraph_dagster.defs.run_history import cause_of_failure
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.operations import doctor
from playgraph_dagster.operations.probes.dagster_home import OURS
from tests.support.play_model import assert_graph_is, day, install, milestone
from tests.support.streaming import publish

EVENTS = [install(day(0)), milestone("t1", day(1), 50)]
STREAM = dg.AssetKey(["rewards", "play_stream"])
DEFS_YAML = """
type: playgraph_dagster.defs.guest.PlayGraphComponent
attributes:
  subjects: [play]
  key_prefix: team/rewards
  resources:
    graph:
      uri: "{{ env.HOST_NEO4J }}"
      password: "{{ env.HOST_PASSWORD }}"
    queues:
      queue_url: http://127.0.0.1/0/events
"""
LOADING = """
import gc, json, logging, multiprocessing, os, sys, warnings
from pathlib import Path
import dagster as dg
import dagster_snowflake  # Dagster loads it with any component, and its connector sets a variable.
from dagster.components.core.package_entry import discover_entry_point_package_objects

def process():
    spawn = multiprocessing.get_context("spawn").Process
    return gc.get_threshold(), gc.get_freeze_count(), dict(os.environ), spawn, logging.root.level

before = process()
import host
defs = dg.load_from_defs_folder(path_within_project=Path.cwd())
repository = defs.get_repository_def()
repository.load_all_definitions()
from dagster._core.remote_representation.external_data import RepositorySnap
from neo4j._optional_deps import np
print(json.dumps({
    "untouched": process() == before and np is not None,
    "found": [key.to_typename() for key in discover_entry_point_package_objects()],
    "assets": [key.to_user_string() for key in repository.asset_graph.get_all_asset_keys()],
    "sensors": {sensor.name: sensor.default_status.value for sensor in repository.sensor_defs},
    "shown": dg.serialize_value(RepositorySnap.from_def(repository)),
}))
"""


class Recording(dg.IOManager):
    def __init__(self):
        self.stored = {}

    def handle_output(self, context, value):
        self.stored[context.step_key] = value

    def load_input(self, context):
        return self.stored[context.upstream_output.step_key]


@dg.op
def parse():
    return "the host's"


@dg.job
def host_job():
    parse()


@dg.asset(deps=[STREAM], required_resource_keys={"snowflake", "graph"}, group_name="daily_records")
def daily_report(context):
    return context.resources.snowflake, context.resources.graph


def host_with(ours, io_manager=None):
    host = dg.Definitions(
        assets=[daily_report],
        jobs=[host_job, dg.define_asset_job("report_job", [daily_report])],
        executor=dg.multiprocess_executor,
        resources={
            "io_manager": io_manager or dg.FilesystemIOManager(),
            **{key: f"their {key}" for key in ("snowflake", "graph", "warehouse", "staging")},
        },
    )
    return dg.Definitions.merge(host, ours).get_repository_def()


def host_repository():
    return host_with(playgraph_definitions(key_prefix="rewards"))


def tick(repository, instance, sensor):
    with dg.build_sensor_context(
        instance, repository_def=repository, resources=repository.get_top_level_resources()
    ) as context:
        return repository.get_sensor_def(sensor).evaluate_tick(context)


def test_each_side_runs_its_jobs_in_its_own_way(graph, queues, instance):
    moved = {name: os.environ.pop(f"NEO4J_{name.upper()}") for name in ("uri", "password")}
    os.environ.update(PLAYGRAPH_RECORDS_OUT="out", PLAYGRAPH_ALERTS_TO_LOG="true")
    ours, stored = (
        playgraph_definitions(key_prefix="rewards", resources={"graph": moved}),
        Recording(),
    )
    repository = host_with(ours, stored)
    publish(queues, EVENTS)

    [request] = tick(repository, instance, "play_queue_sensor").run_requests
    results = [
        repository.get_job(name).execute_in_process(config, instance)
        for name, config in [
            ("play_stream_job", request.run_config),
            *((name, None) for name in ("health_job", "build_daily_records", "housekeeping_job")),
        ]
    ]

    assert_graph_is(graph, EVENTS)
    assert stored.stored == {}
    made = [
        event.materialization for r in results for event in r.get_asset_materialization_events()
    ]
    assert {one.asset_key.path[0] for one in made} == {"rewards"}
    assert (
        results[1]
        .asset_materializations_for_node("rewards__pipeline_health")[0]
        .metadata["written"]
        .value
        == 2
    )
    executors = {job.name: job.executor_def.name for job in repository.get_all_jobs()}
    assert {name for name in executors if executors[name] != "in_process"} == {
        "host_job",
        "report_job",
        "__ASSET_JOB",
    }

    repository.get_job("report_job").execute_in_process(instance=instance)
    assert stored.stored == {"daily_report": ("their snowflake", "their graph")}
    assert repository.asset_graph.get(daily_report.key).parent_keys == {STREAM}


def test_alerts_leave_the_hosts_failures_to_the_host(instance):
    os.environ["PLAYGRAPH_ALERTS_TO_LOG"] = "true"
    repository = host_repository()
    heard = []

    for job, assets in [
        ("host_job", None),
        ("__ASSET_JOB", {daily_report.key}),
        ("__ASSET_JOB", {STREAM}),
    ]:
        instance.report_run_failed(instance.add_run(dg.DagsterRun(job, asset_selection=assets)))
        heard.append(tick(repository, instance, "alert_sensor").skip_message)

    assert heard == ["All is well.", "All is well.", "Failing: job __ASSET_JOB."]


@pytest.mark.long
def test_the_stream_runs_by_hand_under_the_hosts_executor(graph, queues, instance):
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[2])
    publish(queues, EVENTS)
    repository = ReconstructableRepository.for_module(__name__, "host_repository")
    job = repository.get_reconstructable_job("__ASSET_JOB")

    with dg.execute_job(job, instance, asset_selection=[STREAM]) as result:
        assert result.success, cause_of_failure(instance, result.run_id)
        assert len({event.pid for event in result.all_events if event.is_step_success}) > 1

    assert_graph_is(graph, EVENTS)


@pytest.mark.parametrize(("subject", "other"), [("play", "purchase"), ("purchases", "play")])
def test_one_subject_comes_without_the_other(subject, other):
    ours = playgraph_definitions([subject], ["a", "b"])
    dg.Definitions.validate_loadable(ours)

    keys = ours.resolve_asset_graph().get_all_asset_keys()
    names = [*(key.path[-1] for key in keys), *(one.name for one in (*ours.jobs, *ours.sensors))]
    assert {tuple(key.path[:2]) for key in keys} == {("a", "b")}
    assert {"daily_manifest", "erase_job", "alert_sensor"} <= set(names)
    assert [name for name in names if name.startswith(f"{other}_")] == []
    assert ours.executor is None
    assert all(key.startswith("playgraph") for key in ours.resources)


def test_the_component_loads_from_yaml_and_leaves_the_process_as_it_was():
    Path("host/defs/playgraph").mkdir(parents=True)
    Path("host/defs/playgraph/defs.yaml").write_text(DEFS_YAML)
    for package in ("host", "host/defs"):
        Path(package, "__init__.py").touch()
    Path("pyproject.toml").write_text(
        '[tool.dg]\ndirectory_type = "project"\n[tool.dg.project]\nroot_module = "host"\n'
    )
    os.environ.update(HOST_NEO4J="bolt://127.0.0.1:1", HOST_PASSWORD="very-secret")

    ran = subprocess.run([sys.executable, "-c", LOADING], capture_output=True, text=True)

    assert ran.returncode == 0, ran.stderr
    loaded = json.loads(ran.stdout)
    assert loaded["untouched"]
    assert "playgraph_dagster.defs.guest.PlayGraphComponent" in loaded["found"]
    assert "team/rewards/play_stream" in loaded["assets"]
    assert loaded["sensors"] == {
        "play_queue_sensor": "RUNNING",
        "alert_sensor": "STOPPED",
        "restore_catch_up_sensor": "STOPPED",
    }
    assert "very-secret" not in loaded["shown"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"subjects": ["games"]}, "play or purchases"),
        ({"subjects": []}, "play or purchases"),
        ({"key_prefix": "my rewards"}, "letters, digits"),
        ({"resources": {"neo4j": {}}}, "no resource 'neo4j'. Use graph,"),
        ({"resources": {"graph": {"url": "x"}}}, "no setting 'url'. Use uri,"),
    ],
)
def test_a_mistake_names_what_would_be_right(arguments, words):
    with pytest.raises(PlayGraphError, match=words):
        playgraph_definitions(**arguments)


def test_the_doctor_says_what_a_hosts_dagster_yaml_lacks_and_what_that_costs(tmp_path):
    def examine(text):
        (tmp_path / "dagster.yaml").write_text(text)
        return doctor.examine(LocalUnlessSet(), "dagster.yaml")

    os.environ["DAGSTER_HOME"] = str(tmp_path)
    for shipped in (OURS, Path(__file__).parents[2] / "deploy/dagster.yaml"):
        assert examine(shipped.read_text()).verdict == "passed"

    assert examine("").detail.count("Without") == 7
    partly = examine(OURS.read_text().replace("value: records", "value: other"))
    assert (partly.verdict, partly.detail) == (
        "warning",
        "Without `tag_concurrency_limits` for the lanes records, their runs can crowd out the "
        "stream.",
    )
    broken = examine("password: [very-secret")
    assert (broken.verdict, "very-secret" in broken.detail) == ("failed", False)
