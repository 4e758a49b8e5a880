import socket
from pathlib import Path
from types import SimpleNamespace

import dagster as dg
import pytest

from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.defs.backfill import launching
from playgraph_dagster.errors import OutageError
from playgraph_dagster.local.dagster_processes import prepare_dagster_home
from playgraph_dagster.play.feeds.backfill.loading import Backfill
from tests.support.play_model import assert_graph_is, day, milestone
from tests.support.warehouse import TRANSACTIONS

ASSET = dg.AssetKey("play_transactions_backfill")
DAYS = ("--from", "2026-01-01", "--to", "2026-01-03")


@pytest.fixture
def local_instance(monkeypatch):
    monkeypatch.setattr(launching, "DAYS_PER_RUN", 2)
    with dg.DagsterInstance.from_config(str(prepare_dagster_home(Path(".playgraph")))) as opened:
        yield opened


def counts(result, name):
    return [row[name] for row in result.json["days"] if row["table"] == "transactions"]


def test_days_are_loaded_in_runs_that_dagster_records(tables, graph, cli, local_instance):
    events = [milestone(0, day(0)), milestone(1, day(2))]
    tables.add(*events)
    tables.insert(TRANSACTIONS, ("u1", "g1", "2026-01-02", "bad", -5, False, None))

    preview = cli("backfill", *DAYS, "--dry-run", "--json")

    assert (preview.exit_code, counts(preview, "parsed")) == (1, [1, 0, 1])
    assert local_instance.get_materialized_partitions(ASSET) == set()
    assert_graph_is(graph, [])

    result = cli("backfill", *DAYS, "--json")

    assert (result.exit_code, counts(result, "written")) == (1, [1, 0, 1])
    assert (len(result.json["runs"]), result.json["go_on_from"]) == (2, None)
    assert [c["check"] for c in result.json["failed_checks"]] == ["transactions_none_rejected"]
    assert "DEBUG" not in result.stderr
    assert local_instance.get_materialized_partitions(ASSET) == {f"2026-01-0{n}" for n in "123"}
    assert_graph_is(graph, events)


@pytest.mark.parametrize(
    ("fault", "said"),
    [(KeyboardInterrupt(), "interrupted"), (OutageError("No Neo4j."), "No Neo4j")],
)
def test_a_range_that_stops_says_where_to_go_on(
    tables, graph, cli, local_instance, monkeypatch, fault, said
):
    def load_day(self, loaded, *rest, load=Backfill.load_day):
        if loaded.day == 3:
            raise fault
        return load(self, loaded, *rest)

    monkeypatch.setattr(Backfill, "load_day", load_day)

    result = cli("backfill", *DAYS, "--json")

    assert (result.exit_code, result.json["go_on_from"]) == (2, "2026-01-03")
    assert said in result.stderr
    assert "playgraph backfill --from 2026-01-03 --to 2026-01-03" in result.stderr
    assert all(run.is_finished for run in local_instance.get_runs())


def test_it_waits_for_a_live_backfill_and_ends_a_killed_commands(
    tables, graph, cli, local_instance, monkeypatch
):
    job = build_definitions().resolve_job_def("play_backfill")
    killed, live, _never_started = (
        local_instance.create_run_for_job(job, status=status, tags=tags)
        for status, tags in [
            (dg.DagsterRunStatus.STARTED, {launching.COMMAND_HOST_TAG: socket.gethostname()}),
            (dg.DagsterRunStatus.STARTED, {}),
            (dg.DagsterRunStatus.STARTING, {}),
        ]
    )

    def end_the_other(_seconds):
        assert local_instance.get_runs_count() == 3
        local_instance.report_run_failed(live)

    monkeypatch.setattr(launching, "time", SimpleNamespace(sleep=end_the_other))

    result = cli("backfill", "--from", "2026-01-01", "--to", "2026-01-01")

    assert result.exit_code == 0, result.stderr
    assert f"Waiting for the backfill run {live.run_id}" in result.stderr
    assert all(local_instance.get_run_by_id(run.run_id).is_failure for run in (killed, live))


@pytest.mark.parametrize(
    ("first", "last", "said"),
    [
        ("2026-01-02", "2026-01-01", "is after --to"),
        ("2026-01-01", "2999-01-01", "is not over yet"),
        ("2025-11-30", "2026-01-01", "before the first partition, 2025-12-01"),
        ("1/2/2026", "2026-01-01", "is not a day"),
    ],
)
def test_days_without_a_partition_are_refused(tables, graph, cli, first, last, said):
    result = cli("backfill", "--from", first, "--to", last)

    assert (result.exit_code, said in result.stderr) == (2, True)
    assert not Path(".playgraph/dagster").exists()
