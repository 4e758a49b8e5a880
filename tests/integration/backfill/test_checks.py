"""Each check, seen failing."""

import os
from datetime import date, timedelta
from itertools import islice

import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.defs.resources import WarehouseResource
from playgraph_dagster.play import writer
from playgraph_dagster.play.feeds.backfill import checks, lifetime_points
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import TableKind, find_events, find_users
from playgraph_dagster.sources.warehouse import Selection
from tests.support.play_model import NOW, day, install, milestone
from tests.support.warehouse import INSTALLS, TRANSACTIONS, USERS, backfill, failures, load_day

KIND = TableKind.TRANSACTIONS


@pytest.fixture
def load(warehouse, graph):
    table = find_events(warehouse, KIND, BackfillSettings.load())
    return lambda number: load_day(warehouse, table, day(number).date(), graph)


@pytest.fixture
def failing(warehouse, graph):
    def run():
        reports = checks.check_loads(graph, KIND)
        reports += checks.check_table(graph, warehouse, KIND, BackfillSettings.load(), utc_now())
        return {r.name.removeprefix("transactions_"): r.offenders for r in reports if not r.passed}

    return run


@pytest.mark.parametrize(("copies", "accounted_for"), [(0, 2), (2, 4)], ids=["lost", "repeated"])
def test_a_row_that_the_fetch_loses_or_repeats_is_noticed(
    tables, warehouse, load, failing, monkeypatch, copies, accounted_for
):
    tables.add(*(milestone(n, day(0)) for n in range(3)))
    real = warehouse.rows

    def faulty(*arguments):
        rows = real(*arguments)
        return [*list(islice(rows, 1)) * copies, *rows]

    with monkeypatch.context() as patch:
        patch.setattr(warehouse, "rows", faulty)
        load(0)

    assert failing() == {
        "accounted_for": [
            {"day": "2026-01-01", "warehouse_rows": 3, "accounted_for": accounted_for}
        ]
    }


def test_a_row_that_lands_during_the_load_is_neither_unaccounted_nor_late(
    tables, warehouse, load, failing, monkeypatch
):
    tables.add(milestone(1, day(0)))
    real = warehouse.slices
    monkeypatch.setattr(
        warehouse, "slices", lambda *arguments: tables.add(milestone(2, day(0))) or real(*arguments)
    )

    assert load(0).outcomes.written == 2
    assert failing() == {}


def test_rejected_rows_fail_until_their_own_day_runs_clean(tables, load, failing):
    tables.add(milestone(1, day(0), -1), milestone(2, day(1)))
    load(0)
    load(1)
    assert [(row["day"], row["rejected"]) for row in failing()["none_rejected"]] == [
        ("2026-01-01", 1)
    ]

    tables.run(f"UPDATE {TRANSACTIONS} SET POINTS = 1 WHERE POINTS < 0")
    load(0)

    assert failing() == {}


def test_a_table_with_its_own_word_for_the_type_fails_until_that_column_is_left_out(
    tables, warehouse, graph, failing
):
    tables.add(milestone(1, day(0)))
    tables.run(f"ALTER TABLE {TRANSACTIONS} ADD COLUMN EVENT_TYPE VARCHAR DEFAULT 'MILESTONE'")

    def load():
        table = find_events(warehouse, KIND, BackfillSettings.load())
        return load_day(warehouse, table, day(0).date(), graph)

    load()
    assert failing() == {
        "types_known": [{"day": "2026-01-01", "ignored": 1, "rule": "event type MILESTONE"}]
    }

    os.environ["PLAYGRAPH_BACKFILL_TRANSACTIONS_COLUMNS"] = '{"EVENT_TYPE": []}'

    assert load().outcomes.written == 1
    assert failing() == {}


def test_rows_that_land_after_their_day_ran_fail_until_it_runs_again(tables, load, failing):
    tables.add(milestone(1, day(0)))
    load(0)
    load(1)
    tables.add(milestone(2, day(1) - timedelta(milliseconds=1)), milestone(3, day(1)))
    tables.add(milestone("of a day that never ran", day(2)))

    late = [(row["day"], row["rows_then"], row["rows_now"]) for row in failing()["none_late"]]
    assert late == [("2026-01-01", 1, 2), ("2026-01-02", 0, 1)]

    load(0)
    load(1)
    tables.run(f"DELETE FROM {TRANSACTIONS} WHERE TRANSACTION_ID = '1'")
    assert failing() == {}, "and a table that drops its old rows is no fault"


def test_rows_that_no_partition_holds_are_named(tables, failing):
    times = {"null": None, "zero": "1970-01-01", "never": "9999-12-31", "early": "2025-11-30"}
    tables.insert(TRANSACTIONS, *(("u1", "g1", at, id, 5, False, None) for id, at in times.items()))

    found = failing()

    assert {row["TRANSACTION_ID"] for row in found.pop("all_have_a_time")} == set(times) - {"early"}
    assert found == {"none_before_first_day": [{"day": "2025-11-30", "rows": 1}]}


def test_lifetime_points_that_differ_are_a_warning_with_the_largest_first(
    tables, warehouse, graph, monkeypatch
):
    monkeypatch.setattr(lifetime_points, "_PAGE_SIZE", 2)
    points = {"same": 10, "more": 50, "less": 5, "unlisted": 7}
    events = [milestone(1, day(0), earned, user) for user, earned in points.items()]
    events += [milestone(1, day(0), 20, "same", "g2"), install(day(0), user="idle")]
    writer.write(graph, events, NOW)
    totals = [("same", 30), ("more", 40), ("less", 500), ("absent", 3), ("new", None), (None, 1)]
    tables.insert(USERS, *totals)

    report = lifetime_points.check(graph, warehouse, BackfillSettings.load())

    assert (report.warns_only, report.offender_count) == (True, 5)
    assert [tuple(row.values()) for row in report.offenders] == [
        ("less", 5, 500, -495, "the totals differ"),
        ("more", 50, 40, 10, "the totals differ"),
        ("unlisted", 7, 0, 7, "not in the warehouse"),
        ("absent", 0, 3, -3, "not in the graph"),
        ("", None, None, None, "unreadable: has no user"),
    ]


def test_the_schedule_and_the_command_find_the_same_faults(tables, graph, cli):
    tables.add(milestone(1, day(0)))
    backfill("2026-01-01")
    tables.add(milestone(2, day(0)))
    tables.insert(INSTALLS, ("u1", "g1", None, None))

    scheduled = build_definitions().resolve_job_def("warehouse_checks").execute_in_process()
    command = cli("check", "--only", "backfill", "--json")

    found = {row["check"]: row["offenders"] for row in command.json if row["result"] != "passed"}
    assert found == failures(scheduled)
    assert set(found) == {
        "transactions_none_late",
        "installs_all_have_a_time",
        "lifetime_points_agree",
    }
    assert command.exit_code == 1


def test_without_a_warehouse_the_command_checks_only_what_was_loaded(tables, load, cli):
    tables.add(milestone(1, day(0), -1))
    del os.environ["PLAYGRAPH_SNOWFLAKE_ACCOUNT"]
    assert cli("check", "--only", "backfill", "--json").json == []

    load(0)

    assert {r["check"]: r["result"] for r in cli("check", "--only", "backfill", "--json").json} == {
        "transactions_accounted_for": "passed",
        "transactions_none_rejected": "failed",
        "transactions_types_known": "passed",
    }


def test_the_demo_history_loads_cleanly_and_agrees_with_its_totals(warehouse_server, graph):
    os.environ.update(warehouse_server.environment())
    settings = BackfillSettings.load()
    first = date.fromisoformat(warehouse_server.first_day)

    with WarehouseResource().connect() as warehouse:
        for kind in TableKind:
            table = find_events(warehouse, kind, settings)
            report = load_day(warehouse, table, first, graph)
            assert report.outcomes.written == report.warehouse_rows > 0
            assert all(
                r.passed for r in checks.check_table(graph, warehouse, kind, settings, utc_now())
            )
        totals = warehouse.rows(Selection(USERS), find_users(warehouse, settings).columns)
        earned = warehouse.rows(Selection(TRANSACTIONS), table.columns)
        assert sum(int(r["lifetimePoints"]) for r in totals) == sum(
            int(r["points"]) for r in earned
        )
