import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import dagster as dg
from dagster._core.storage.compute_log_manager import ComputeIOType

from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import defs
from playgraph_dagster.defs import dagster_internals
from playgraph_dagster.defs.guest import Neo4jResource, playgraph_definitions
from playgraph_dagster.defs.operations import forgetting
from playgraph_dagster.defs.reports import tables
from playgraph_dagster.defs.resources import RESOURCES
from playgraph_dagster.operations.settings import HousekeepingSettings
from tests.support.corrected import erase

USER = "forget-me"
DAYS = dg.StaticPartitionsDefinition(["loaded", "failed", "missing"])


@dg.asset(
    partitions_def=DAYS,
    required_resource_keys={"playgraph"},
    check_specs=[dg.AssetCheckSpec("holds", asset="history")],
)
def history(context):
    """It names a user wherever one of our assets may."""
    named = {"rows": 3, "note": USER, **tables(offenders=[{"user_id": USER}])}
    context.log.info(USER)
    if context.partition_key == "failed":
        raise dg.Failure(USER, named)
    context.log_event(dg.AssetObservation("history", USER, metadata=named, partition="missing"))
    red = dg.AssetCheckResult(passed=False, description=USER, metadata=named)
    return dg.MaterializeResult(metadata=named, check_results=[red])


@dg.asset(partitions_def=DAYS)
def hosts(context, playgraph_neo4j: Neo4jResource):
    context.log.info(USER)


def forget(instance, days):
    now = utc_now() + timedelta(days=days)
    return forgetting.forget_old_runs(instance, defs, HousekeepingSettings(), now)


def holders(home):
    """The files with the id in them, and for a database in any of its rows."""

    def content(path):
        if path.suffix != ".db":
            return path.read_text(errors="replace")
        with closing(sqlite3.connect(path)) as database:
            return "".join(database.iterdump())

    files = (p for p in Path(home).rglob("*") if p.is_file() and ".db-" not in p.name)
    return [path.name for path in files if USER in content(path)]


def test_an_old_run_loses_every_id_and_keeps_its_partitions_figures_and_verdicts(
    instance, dagster_home
):
    for day in ("loaded", "failed"):
        run_id = dg.materialize(
            [history],
            instance=instance,
            resources={"playgraph": object()},
            partition_key=day,
            raise_on_error=False,
        ).run_id
        with instance.compute_log_manager.open_log_stream(
            [run_id, "compute_logs", "step"], ComputeIOType.STDERR
        ) as log:
            log.write(USER)

    assert (forget(instance, 6), bool(holders(dagster_home))) == (0, True)
    assert forget(instance, 8) == 2

    assert holders(dagster_home) == []
    statuses = instance.get_status_by_partition(history.key, DAYS.get_partition_keys(), DAYS)
    assert {day: status and status.value for day, status in statuses.items()} == {
        "loaded": "MATERIALIZED",
        "failed": "FAILED",
        "missing": None,
    }
    made = instance.get_latest_materialization_event(history.key).asset_materialization
    red = dagster_internals.latest_check_result(instance, history.check_key, passed=False)
    assert made.metadata["rows"].value == red.evaluation.metadata["rows"].value == 3
    assert forget(instance, 9) == 0


def test_housekeeping_removes_an_old_correction_with_its_form(
    graph, instance, dagster_home, monkeypatch
):
    erase(graph, USER)
    form = {"users": [USER], "dry_run": True}
    defs.resolve_job_def("erase_job").execute_in_process(form, instance)
    assert holders(dagster_home)
    monkeypatch.setenv("PLAYGRAPH_KEEP_RUNS_HOURS", "0")
    monkeypatch.setenv("PLAYGRAPH_KEEP_FAILED_RUNS_DAYS", "0")

    defs.resolve_job_def("housekeeping_job").execute_in_process(instance=instance)

    assert holders(dagster_home) == []
    assert [run.job_name for run in instance.get_runs()] == ["housekeeping_job"]


def test_of_the_runs_from_a_hosts_asset_graph_only_those_that_are_all_ours_are_touched(instance):
    merged = dg.Definitions.merge(
        playgraph_definitions(["play"]), dg.Definitions(assets=[history, hosts])
    )
    job = merged.resolve_implicit_global_asset_job_def()
    runs = [
        job.execute_in_process(
            instance=instance, asset_selection=[a.key for a in chosen], partition_key="loaded"
        ).run_id
        for chosen in ([history], [hosts], [history, hosts])
    ]

    forget(instance, 8)

    assert [USER in repr(instance.all_logs(run_id)) for run_id in runs] == [False, True, True]


def test_a_run_of_ours_that_takes_only_the_graph_is_forgotten_too(graph, instance):
    defs.resolve_job_def("play_sweep_job").execute_in_process(instance=instance)

    assert forget(instance, 8) == 1


def test_every_op_takes_a_resource_by_which_our_runs_are_known():
    ops = [op for job in defs.resolve_all_job_defs() for op in job.graph.iterate_op_defs()]
    known_by = {"playgraph", *RESOURCES}

    assert [op.name for op in ops if known_by.isdisjoint(op.required_resource_keys)] == []
