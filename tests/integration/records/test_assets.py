import os
from base64 import b64decode
from pathlib import Path

import dagster as dg
import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.defs.guest import playgraph_definitions
from playgraph_dagster.play import writer
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records import build
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.records.plan import STEPS, TOTALS
from tests.support.played import NOW, milestone, milestones
from tests.support.purchase_model import line
from tests.support.records import documents, published, save_snapshot


@pytest.fixture
def outputs(graph, monkeypatch, tmp_path):
    monkeypatch.setenv("PLAYGRAPH_RECORDS_OUT", str(tmp_path / "out"))
    writer.write(graph, milestones("ann", "chess", -3, -2), NOW)
    return open_records("out")


def run(**options):
    job = build_definitions().resolve_job_def("build_daily_records")
    return job.execute_in_process(raise_on_error=False, **options)


def metadata(result):
    return {
        event.asset_key.to_user_string(): event.materialization.metadata
        for event in result.get_asset_materialization_events()
    }


@pytest.mark.parametrize(("location", "status"), [("", "STOPPED"), ("out", "RUNNING")])
def test_the_schedule_is_stopped_until_there_is_an_output(monkeypatch, location, status):
    monkeypatch.setenv("PLAYGRAPH_RECORDS_OUT", location)

    schedule = build_definitions().resolve_schedule_def("daily_records_schedule")

    assert schedule.default_status.value == status
    assert (schedule.cron_schedule, schedule.execution_timezone) == ("0 3 * * *", "UTC")


def test_a_run_publishes_its_own_snapshot_with_checks_and_plots(outputs, monkeypatch):
    def take_then_be_overtaken(*arguments, take=build.take_snapshot):
        own = take(*arguments)
        save_snapshot(outputs, [milestone("rival", "go", -1)], utc_now())
        return own

    monkeypatch.setattr(build, "take_snapshot", take_then_be_overtaken)

    result = run()

    assert result.success
    assert [record["user_id"] for record in documents(outputs)["ALL.json"]] == ["ann"]
    checks = [c for c in result.get_asset_check_evaluations() if c.check_name == TOTALS.name]
    assert [check.passed for check in checks] == [True] * sum(
        step.check is TOTALS for step in STEPS
    )
    shown = metadata(result)
    assert shown["daily_snapshot"]["milestones"].value == 2
    for asset, plot in [("daily_activity", "weekday_by_hour"), ("daily_report", "funnel")]:
        assert "(data:image/png;base64," in shown[asset][plot].value


def test_the_report_asset_links_to_the_page_and_its_plots_fit_the_ui(outputs, instance):
    result = run(instance=instance)

    shown = metadata(result)["daily_report"]
    *key, extension = shown["report"].value.removeprefix("/logs/").split("/")
    served = Path(instance.compute_log_manager.get_captured_local_path(key, extension))
    assert served.read_bytes() == Path(shown["report_file"].value).read_bytes()
    png = b64decode(shown["funnel"].value.partition(",")[2].removesuffix(")"))
    assert int.from_bytes(png[16:20]) == 720


def test_a_failed_check_turns_the_run_red_and_keeps_the_last_output(graph, outputs, monkeypatch):
    monkeypatch.setattr(build, "report_page", lambda *_, **__: "<p>")
    monkeypatch.setattr(build.Build, "plots", lambda *_: {})
    run()
    before = published(outputs)
    writer.write(graph, [milestone("bob", "go", -1)], NOW)

    with monkeypatch.context() as patch:
        patch.setattr(build, "standings_files", lambda history: [])
        result = run()

    failed = [c.asset_key for c in result.get_asset_check_evaluations() if not c.passed]
    assert (result.success, dg.AssetKey("daily_standings") in failed) == (False, True)
    assert {"daily_standings", "daily_manifest"}.isdisjoint(metadata(result))
    assert published(outputs) == before

    mended = run(asset_selection=[dg.AssetKey("daily_standings"), dg.AssetKey("daily_manifest")])

    assert (mended.success, documents(outputs)["_summary.json"]["players"]) == (True, 2)


def own_job():
    return build_definitions().resolve_job_def("build_daily_records")


def hosts_job():
    return playgraph_definitions(key_prefix="rewards").resolve_job_def("build_daily_records")


@pytest.mark.parametrize("job", [own_job, pytest.param(hosts_job, marks=pytest.mark.long)])
def test_a_build_is_re_executed_from_its_failure(outputs, instance, monkeypatch, job):
    monkeypatch.setattr(build, "report_page", lambda *_, **__: "<p>")
    monkeypatch.setattr(build.Build, "plots", lambda *_: {})
    with monkeypatch.context() as patch:
        patch.setattr(build, "standings_files", lambda history: [])
        failed = dg.execute_job(dg.reconstructable(job), instance)
    options = dg.ReexecutionOptions.from_failure(failed.run_id, instance)

    retry = dg.execute_job(dg.reconstructable(job), instance, reexecution_options=options)

    assert (failed.success, retry.success) == (False, True)
    built = [name.removeprefix("rewards/") for name in metadata(retry)]
    assert built == ["daily_standings", "daily_manifest"]
    assert documents(outputs)["standings/chess.json"][0]["user_id"] == "ann"
    assert list(Path(instance.storage_directory()).rglob("daily_*")) == []  # No pickled output.


@pytest.mark.parametrize(
    ("asset", "damage"),
    [
        ("play_graph", "MATCH ()-[r:PLAYS]->() SET r.timestamps = r.timestamps[..1]"),
        ("purchase_graph", "MATCH ()-[r:PURCHASED]->() SET r.times = 9000"),
    ],
)
def test_a_corrupt_graph_holds_the_snapshot_back(graph, outputs, asset, damage):
    os.environ["PLAYGRAPH_OWNS_PURCHASES"] = "true"
    purchase_writer.write(graph, [line(1, 1)], NOW)
    graph.driver.execute_query(damage)
    snapshot = build_definitions().resolve_asset_graph().get(dg.AssetKey("daily_snapshot"))
    assert dg.AssetKey(asset) in snapshot.parent_keys

    result = run()

    assert not result.success
    assert "daily_snapshot" not in {
        event.step_key for event in result.all_node_events if event.is_step_start
    }
