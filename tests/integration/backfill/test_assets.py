"""The assets, run by Dagster within this process."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import dagster as dg
import pytest

from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.play import writer
from playgraph_dagster.play.feeds.backfill import ledger, loading
from playgraph_dagster.play.feeds.backfill.tables import TableKind
from tests.support import streaming
from tests.support.play_model import assert_graph_is, day, install, milestone, query
from tests.support.warehouse import TRANSACTIONS, backfill, by_day, failures

ASSET = dg.AssetKey("play_transactions_backfill")
COUNTS = ("warehouse_rows", "written", "known", "ignored", "rejected")


def counts(result, kind="transactions"):
    return {key: [shown[name] for name in COUNTS] for key, shown in by_day(result, kind).items()}


def test_a_range_runs_as_one_run_with_each_days_own_counts(tables, graph):
    events = [install(day(0), day(30)), *(milestone(n, day(n / 2)) for n in (0, 1, 4))]
    tables.add(*events, milestone(0, day(2)), milestone("later", day(3)))
    tables.insert(TRANSACTIONS, ("u1", "g1", "2026-01-01", "bad", -5, False, None))

    result = backfill("2026-01-01", "2026-01-03")

    assert counts(result) == {
        "2026-01-01": [3, 2, 0, 0, 1],
        "2026-01-02": [0, 0, 0, 0, 0],
        "2026-01-03": [2, 1, 1, 0, 0],
    }
    assert counts(result, "installs")["2026-01-01"] == [1, 1, 0, 0, 0]
    assert by_day(result)["2026-01-03"]["conflicts"] == 1
    assert_graph_is(graph, events)
    file = by_day(result)["2026-01-01"]["rejected_rows_file"]
    reason = "points is not a whole number from 0 to 2147483647: '-5'"
    assert reason in Path(file).read_text(encoding="utf-8-sig")
    shown = failures(result)
    assert shown["transactions_none_rejected"][0].pop("first_reason").startswith(reason)
    assert shown == {
        "transactions_none_rejected": [{"day": "2026-01-01", "rejected": 1, "file": file}]
    }


@pytest.mark.parametrize("order", ["before", "after", "during"])
def test_backfill_and_stream_give_one_graph_in_any_order(tables, graph, queues, order, monkeypatch):
    """Days 1 to 3 are in the warehouse, and days 2 to 4 on the queue."""
    events = [install(day(0), day(20)), install(day(1.5), day(9000), user="u2")]
    events += [milestone(n, day(n / 20), n, app_name=f"Name {n // 30}") for n in range(80)]
    events += [milestone(n, day(n / 2), user="u2", completed=n == 5) for n in range(8)]
    tables.add(*(e for e in events if e.at_ms < milestone(0, day(3)).at_ms))
    streaming.publish(queues, [e for e in events if e.at_ms >= milestone(0, day(1)).at_ms])
    instance = dg.DagsterInstance.ephemeral()
    requests = streaming.tick(instance)

    def stream():
        for request in requests:
            streaming.execute(instance, request)

    def load():
        assert failures(backfill("2026-01-01", "2026-01-03")) == {}

    if order == "during":
        stream_within_a_load(stream, load, monkeypatch)
    else:
        for step in (load, stream) if order == "before" else (stream, load):
            step()

    assert_graph_is(graph, events)


def stream_within_a_load(stream, load, monkeypatch):
    """The stream's run falls between the two phases of the first overlapping milestones."""
    appended, streamed = Event(), Event()

    def write_around_the_stream(graph, events, now, _size):
        result = writer.append(graph, events, now)
        if any(event.transaction_id == "25" for event in events):
            appended.set()
            assert streamed.wait(120)
        writer.recompute(graph, result.stale_ids, now)
        return result

    monkeypatch.setattr(writer, "write", write_around_the_stream)
    with ThreadPoolExecutor(1) as pool:
        loaded = pool.submit(load)
        assert appended.wait(120)
        stream()
        streamed.set()
        loaded.result()


def test_a_run_that_fails_halfway_is_simply_run_again(tables, graph, monkeypatch):
    events = [milestone(n, day(n / 2)) for n in range(4)]
    tables.add(*events)

    def fail_between_the_phases(graph, events, now, _size):
        writer.append(graph, events, now)
        raise OutageError("Neo4j did not answer.")

    with monkeypatch.context() as patch:
        patch.setattr(writer, "write", fail_between_the_phases)
        failed = backfill("2026-01-01", "2026-01-02", only="transactions", raise_on_error=False)
    assert (failed.success, by_day(failed)) == (False, {})
    assert ledger.loaded_days(graph, TableKind.TRANSACTIONS) == []

    again = backfill("2026-01-01", "2026-01-02", only="transactions")

    assert counts(again) == {"2026-01-01": [2, 0, 2, 0, 0], "2026-01-02": [2, 2, 0, 0, 0]}
    assert_graph_is(graph, events)


def test_a_dry_run_shows_counts_and_samples_and_leaves_the_day_unloaded(tables, bare_graph):
    tables.add(milestone("t1", day(0.5), 70), milestone("t2", day(0.6), -1))
    instance = dg.DagsterInstance.ephemeral()

    result = backfill("2026-01-01", instance=instance, dry_run=True)

    shown = by_day(result)["2026-01-01"]
    assert (shown["warehouse_rows"], shown["parsed"], shown["rejected"]) == (2, 1, 1)
    assert [(s["transactionId"], s["points"], s["timestamp"]) for s in shown["samples"]] == [
        ("t1", 70, "2026-01-01T12:00:00.000Z")
    ]
    assert len(shown["rejected_examples"]) == 1
    assert list(Path().rglob("*.csv")) == []
    assert instance.get_materialized_partitions(ASSET) == set()
    assert result.get_asset_check_evaluations() == []
    assert query(bare_graph, "MATCH (n) RETURN n") == []
    assert query(bare_graph, "SHOW CONSTRAINTS") == []


def test_a_column_missing_from_one_table_stops_both_before_any_write(tables, bare_graph):
    tables.add(install(day(0)))
    tables.run(f"ALTER TABLE {TRANSACTIONS} DROP COLUMN POINTS")

    with pytest.raises(PlayGraphError, match=f"In {TRANSACTIONS}, there is no column POINTS"):
        backfill("2026-01-01")

    assert query(bare_graph, "MATCH (n) RETURN n") == []


def test_a_runs_cap_outranks_the_setting(tables, graph, monkeypatch):
    caps, load = [], loading.BulkLoad
    monkeypatch.setattr(loading, "BulkLoad", lambda *given: caps.append(given[-1]) or load(*given))
    os.environ["PLAYGRAPH_BACKFILL_ROWS_PER_SECOND"] = "500"

    backfill("2026-01-01", only="installs")
    backfill("2026-01-01", only="installs", rows_per_second=20)

    assert caps == [500, 20]


def test_the_tables_are_upstream_and_the_first_day_is_a_setting():
    os.environ["PLAYGRAPH_BACKFILL_FIRST_DAY"] = "2025-03-04"
    lineage = build_definitions().resolve_asset_graph()

    for asset, table in (("installs", "INSTALL"), ("transactions", "TRANSACTION")):
        node = lineage.get(dg.AssetKey(f"play_{asset}_backfill"))
        assert node.parent_keys == {dg.AssetKey(f"GAMEPLAY_{table}_STAGE")}
        assert node.partitions_def.get_first_partition_key() == "2025-03-04"


def test_a_slip_in_a_backfill_setting_leaves_the_stream_defined():
    os.environ.update(
        PLAYGRAPH_BACKFILL_INSTALLS_COLUMNS="{not json",
        PLAYGRAPH_BACKFILL_ROWS_PER_SECOND="fast",
        PLAYGRAPH_SNOWFLAKE_ACCOUNT="local",
        PLAYGRAPH_SNOWFLAKE_URL="no address",
    )

    assert build_definitions().resolve_asset_graph().has(dg.AssetKey("play_stream"))


@pytest.mark.parametrize(("account", "status"), [("", "STOPPED"), ("local", "RUNNING")])
def test_the_daily_checks_start_out_running_once_there_is_a_warehouse(account, status):
    os.environ["PLAYGRAPH_SNOWFLAKE_ACCOUNT"] = account

    (daily,) = (s for s in build_definitions().schedules if s.name == "warehouse_checks_daily")

    assert daily.default_status.value == status
