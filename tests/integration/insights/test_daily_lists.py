"""A list in `audiences/` is mailed by somebody else's program, so it must never be an old one."""

import json
import os
from pathlib import Path

import dagster as dg
import pytest

from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.operations import daily_lists
from playgraph_dagster.play import writer
from playgraph_dagster.records import build
from playgraph_dagster.records.layout import open_records
from tests.support.played import NOW, install, milestones
from tests.support.records import take

WINBACK = {"audience": "lapsed-players", "params": {"game": "go", "days": 1}, "holdout": 50}
YESTERDAYS = {"winback.csv": "user_id\nmailed\n", "winback.holdout.csv": "user_id\nheld\n"}


@pytest.fixture(autouse=True)
def _yesterday(graph):
    os.environ.update(PLAYGRAPH_RECORDS_OUT="out", PLAYGRAPH_RECORDS_PLAYER_FILES="false")
    want(WINBACK)
    writer.write(graph, [install("idle", "go", -9)], NOW)
    take(graph, open_records("out"))
    Path("out/audiences").mkdir()
    for name, text in YESTERDAYS.items():
        Path("out/audiences", name).write_text(text)


def want(entry):
    os.environ["PLAYGRAPH_AUDIENCES"] = json.dumps({"winback": entry})


def lists():
    return {path.name for path in Path("out/audiences").rglob("*.*") if path.suffix != ".old"}


def withdrawn():
    return {path.stem: path.read_text() for path in Path("out/audiences").rglob("*.old")}


def run_job(instance, **options):
    job = build_definitions().resolve_job_def("build_daily_records")
    return job.execute_in_process(instance=instance, raise_on_error=False, **options)


@pytest.mark.parametrize(
    ("variable", "value"), [("NEO4J_URI", ""), ("PLAYGRAPH_RECORDS_MEMORY_MB", "plenty")]
)
def test_a_build_that_cannot_start_leaves_no_list_and_keeps_who_was_held_out(cli, variable, value):
    os.environ[variable] = value

    assert cli("records", "build", "--at", "2026-06-02").exit_code == 2
    assert lists() == set(YESTERDAYS)
    for _ in range(2):
        assert cli("records", "build").exit_code == 2
        assert (lists(), withdrawn()) == (set(), YESTERDAYS)


def test_a_holdout_that_cannot_be_copied_stays_and_its_list_does_not():
    Path("out/audiences/_withdrawn/winback.holdout.csv.old").mkdir(parents=True)

    daily_lists.withdraw("out")

    assert lists() == {"winback.holdout.csv"}


def test_a_misspelt_variable_takes_the_lists_unless_it_puts_the_target_in_doubt(cli, instance):
    os.environ["NEO4J_URL"] = "production"
    assert (cli("records", "build").exit_code, lists()) == (2, set(YESTERDAYS))

    os.environ["PLAYGRAPH_EXCLUDE_CATEGORIES"] = os.environ.pop("NEO4J_URL")
    assert (cli("records", "build").exit_code, lists()) == (2, set())

    Path("out/audiences/winback.csv").write_text("user_id\nmailed\n")
    assert (run_job(instance).success, lists()) == (False, set())


def test_the_lists_are_gone_before_the_work_that_a_kill_could_end(cli, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(build, "take_snapshot", interrupted)

    assert (cli("records", "build").exit_code != 0, lists()) == (True, set())


def test_a_job_that_a_blocking_check_stops_leaves_no_list(graph, instance):
    writer.write(graph, milestones("keen", "go", -3, -2), NOW)
    graph.driver.execute_query("MATCH ()-[r:PLAYS]->() SET r.timestamps = r.timestamps[..1]")

    result = run_job(instance)

    started = [event.step_key for event in result.all_events if event.is_step_start]
    assert (started[0], "daily_snapshot" in started) == ("daily_lists_withdrawn", False)
    assert lists() == set()


def test_an_audience_that_fails_alone_takes_only_its_own_files_away(instance):
    Path("out/audiences/other.csv").write_text("user_id\n")
    want(WINBACK | {"exclude": "missing.csv"})

    result = run_job(instance, asset_selection=[dg.AssetKey("audience_winback")])

    assert (result.success, lists()) == (False, {"other.csv"})


def test_a_new_format_leaves_no_file_of_the_old_one(instance):
    want(WINBACK | {"format": "parquet"})

    assert run_job(instance, asset_selection=[dg.AssetKey("audience_winback")]).success
    assert (lists(), withdrawn()) == ({"winback.parquet", "winback.holdout.parquet"}, {})


def test_an_entry_and_the_command_say_how_to_read_their_opt_outs(cli):
    Path("consent.csv").write_text("idle;no\nother;yes\n", "utf-16")
    reading = {"encoding": "utf-16", "columns": "user_id,mail", "only": "mail=no"}
    want(WINBACK | {"holdout": 0, "exclude": "consent.csv"} | reading)
    flags = [f"--{name}={value}" for name, value in reading.items()]
    asked = "audience", "lapsed-players", "--param=game=go", "--param=days=1", "--json"

    assert cli(*asked, "--exclude=consent.csv", *flags).json["excluded"] == 1
    assert cli("records", "build").exit_code == 0
    assert len(Path("out/audiences/winback.csv").read_text().splitlines()) == 1
