import os
from pathlib import Path

from playgraph_dagster.play import writer
from playgraph_dagster.play.feeds.backfill import ledger, lifetime_points
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import TableKind
from tests.support.corrected import erase, reverse_by_hand, traces_of
from tests.support.play_model import NOW, assert_graph_is, day, milestone, reverse
from tests.support.warehouse import TRANSACTIONS, USERS, backfill, by_day, failures


def test_a_backfill_brings_reversals_and_ignores_an_erased_user(tables, graph):
    erase(graph, "forget-me")
    tables.create(
        TRANSACTIONS,
        "EVENT_TYPE VARCHAR, USER_ID VARCHAR, APP_ID VARCHAR, CREATED_AT TIMESTAMP_NTZ, "
        "TRANSACTION_ID VARCHAR, POINTS NUMBER(38, 0)",
    )
    tables.insert(
        TRANSACTIONS,
        (None, "u1", "g1", "2026-01-01", "t1", 10),
        ("POINTS_REVERSED", "u1", "g1", "2026-01-01", "t1", -10),
        (None, "forget-me", "g1", "2026-01-01", "t1", 10),
        (None, "forget-me", "g1", "2026-01-01", "t2", -10),
    )

    result = backfill("2026-01-01")

    counts = by_day(result)["2026-01-01"]
    assert (counts["written"], counts["ignored"], failures(result)) == (2, 2, {})
    assert_graph_is(graph, [milestone("t1", day(0)), reverse("t1", day(0))])
    assert traces_of("forget-me", graph) == []


def test_a_rejected_row_goes_with_its_owner_under_any_column_and_with_nobody_else(tables, graph):
    os.environ["PLAYGRAPH_BACKFILL_TRANSACTIONS_COLUMNS"] = '{"WHO": "userId"}'
    tables.create(
        TRANSACTIONS,
        "WHO VARCHAR, APP_ID VARCHAR, CREATED_AT TIMESTAMP_NTZ, TRANSACTION_ID VARCHAR, "
        "POINTS VARCHAR",
    )
    tables.insert(
        TRANSACTIONS,
        ("forget-me", "g1", "2026-01-01", "t1", "forget-me"),
        ("u1", "g1", "2026-01-02", "7", "many"),
    )
    days = by_day(backfill("2026-01-01", "2026-01-02", only="transactions"))
    del os.environ["PLAYGRAPH_BACKFILL_TRANSACTIONS_COLUMNS"]

    erase(graph, "forget-me", "7")

    assert traces_of("forget-me", graph) == []
    assert '"u1"' in Path(days["2026-01-02"]["rejected_rows_file"]).read_text()
    loaded = ledger.loaded_days(graph, TableKind.TRANSACTIONS)
    assert [bool(each.first_reason) for each in loaded] == [False, True]


def test_the_warehouses_totals_may_lack_corrections_by_hand_and_no_others(tables, warehouse, graph):
    users = ["by event", "not subtracted", "by hand", "by hand and there", "erased"]
    events = [milestone(n, day(0), 10, user) for user in users for n in range(2)]
    writer.write(graph, [*events, *(reverse(0, NOW, user) for user in users[:2])], NOW)
    for user in users[2:4]:
        reverse_by_hand(graph, 0, user)
    erase(graph, "erased")
    tables.insert(USERS, *zip(users, (10, 20, 20, 10, 20), strict=True))

    report = lifetime_points.check(graph, warehouse, BackfillSettings.load())

    assert [row["user_id"] for row in report.offenders] == ["not subtracted"]
