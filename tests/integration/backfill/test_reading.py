"""From the warehouse's rows to the graph, without Dagster."""

import csv
import json
import os
from datetime import date, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from playgraph_dagster.defs.backfill import metadata
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion import splitting
from playgraph_dagster.ingestion.times import parse_time
from playgraph_dagster.play.feeds.backfill import ledger
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import TableKind, find_events
from playgraph_dagster.sources import warehouse as warehouse_module
from playgraph_dagster.sources.warehouse import Window
from playgraph_dagster.storage.staging import Staging, StagingSettings
from tests.support.aws import mocked_aws
from tests.support.play_model import assert_graph_is, day, install, milestone, ms
from tests.support.warehouse import INSTALLS, TRANSACTIONS, load_day, preview_day

DAY = date(2026, 1, 1)
NOON = "2026-01-01 12:00:00"
HOUR = timedelta(hours=1)


def table_of(warehouse, kind=TableKind.TRANSACTIONS):
    return find_events(warehouse, kind, BackfillSettings.load())


def load(warehouse, graph, kind=TableKind.TRANSACTIONS):
    return load_day(warehouse, table_of(warehouse, kind), DAY, graph)


def test_the_account_is_in_los_angeles(tables):
    [(hour,)] = tables.run("SELECT HOUR('2026-01-01 00:00:00+00:00'::TIMESTAMP_LTZ)")

    assert hour == 16


@pytest.mark.parametrize(
    ("column_type", "zone"),
    [("TIMESTAMP_NTZ", ""), ("TIMESTAMP_LTZ", "+00:00"), ("TIMESTAMP_TZ", "+00:00")],
)
def test_a_row_at_either_end_of_a_utc_day_is_in_exactly_that_day(
    tables, warehouse, column_type, zone
):
    # Los Angeles moves its clocks on 8 March.
    days = [date(2026, 3, 7), date(2026, 3, 8), date(2026, 3, 9)]
    times = [f"{d}T{at}" for d in days for at in ("00:00:00.000", "23:59:59.999")]
    tables.create(INSTALLS, f"USER_ID VARCHAR, APP_ID VARCHAR, CREATED_AT {column_type}")
    tables.insert(INSTALLS, *((at, "g1", at + zone) for at in times))
    table = table_of(warehouse, TableKind.INSTALLS)

    found = [preview_day(warehouse, table, d).events for d in days]

    assert [[e.user_id for e in events] for events in found] == [times[:2], times[2:4], times[4:]]
    assert all(e.at_ms == parse_time(e.user_id) for events in found for e in events)
    year = Window(day(0), day(365))
    assert warehouse.count_by_day(table.name, table.at, year) == dict.fromkeys(days, 2)


def test_a_time_written_at_another_offset_belongs_to_its_utc_day(tables, warehouse):
    tables.create(INSTALLS, "USER_ID VARCHAR, APP_ID VARCHAR, CREATED_AT TIMESTAMP_TZ")
    tables.insert(
        INSTALLS,
        ("before", "g1", "2025-12-31 15:59:59.999-08:00"),
        ("first", "g1", "2025-12-31 16:00:00-08:00"),
        ("last", "g1", "2026-01-02 07:59:59.999+08:00"),
        ("next", "g1", "2026-01-02 08:00:00+08:00"),
    )

    report = preview_day(warehouse, table_of(warehouse, TableKind.INSTALLS), DAY)

    assert [(e.user_id, e.at_ms) for e in report.events] == [
        ("first", ms(day(0))),
        ("last", ms(day(1)) - 1),
    ]


@pytest.mark.parametrize("number", ["BIGINT", "NUMBER(38, 0)", "NUMBER(38, 2)"])
def test_nulls_beside_ids_above_2_to_the_53_corrupt_nothing(tables, warehouse, graph, number):
    big = 2**53 + 1
    columns = ", ".join(f"{c} {number}" for c in ("USER_ID", "APP_ID", "TRANSACTION_ID", "POINTS"))
    tables.create(TRANSACTIONS, f"{columns}, CREATED_AT DATE")
    tables.insert(
        TRANSACTIONS,
        (big, big + 2, big, 10, DAY),
        (big, big + 2, big - 1, 20, DAY),
        (big, big + 2, big + 4, None, DAY),
        (None, None, None, 40, DAY),
    )

    report = load(warehouse, graph)

    pair = {"user": str(big), "game": str(big + 2)}
    assert_graph_is(
        graph, [milestone(big, day(0), 10, **pair), milestone(big - 1, day(0), 20, **pair)]
    )
    assert report.outcomes.counts() == {"written": 2, "known": 0, "ignored": 0, "rejected": 2}
    assert report.rejected_rows[0]["reason"] == "points is missing"
    assert report.rejected_rows[0]["TRANSACTION_ID"].startswith(str(big + 4))


def test_a_placeholder_expiry_means_none(tables, warehouse, graph):
    expiries = {"a": "9999-12-31 23:59:59", "b": "0001-01-01", "c": None, "d": "2300-01-01"}
    tables.insert(INSTALLS, *((user, "g1", "2026-01-01", at) for user, at in expiries.items()))

    report = load(warehouse, graph, TableKind.INSTALLS)

    far = install(day(0), day(0).replace(year=2300), user="d")
    assert_graph_is(graph, [*(install(day(0), user=user) for user in "abc"), far])
    assert report.notes == {"installs_without_expiry": 3}


def test_tables_and_columns_may_have_any_names(tables, warehouse, graph):
    tables.create(
        '"points; --"',
        '"Player ""Id"" ?" VARCHAR, GAME VARCHAR, TRANS_UUID VARCHAR, AMOUNT INT, '
        "EARNED_AT TIMESTAMP_NTZ, CREATED_AT TIMESTAMP_NTZ",
    )
    tables.insert('"points; --"', ("u1", "g1", "t1", 7, "2026-01-01", "2026-02-02"))
    columns = {
        'player "id" ?': "userId",
        "game": ["appId", "appName"],
        "AMOUNT": "points",
        "EARNED_AT": "timestamp",
    }
    os.environ.update(
        PLAYGRAPH_BACKFILL_TRANSACTIONS_TABLE='"points; --"',
        PLAYGRAPH_BACKFILL_TRANSACTIONS_COLUMNS=json.dumps(columns),
        PLAYGRAPH_FIELD_MAP='{"timestamp": "expiresAt"}',
    )

    load(warehouse, graph)

    assert_graph_is(graph, [milestone("t1", day(0), 7, app_name="g1")])
    assert list(table_of(warehouse).unused_columns) == ["CREATED_AT"]


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("TABLE", "NOWHERE", "Snowflake refused to read NOWHERE"),
        ("TABLE", INSTALLS, "there is no column TRANSACTION_ID, POINTS. Its columns are USER_ID"),
        ("COLUMNS", '{"GAME_NAME": "appName"}', "there is no column GAME_NAME"),
        ("COLUMNS", '{"APP_NAME": "timestamp"}', "APP_NAME of .* is not a timestamp or a date"),
        ("COLUMNS", '{"APP_NAME": "userId", "USER_ID": "userId"}', "userId is given twice"),
        ("COLUMNS", '{"points": "AMOUNT"}', "TRANSACTIONS_COLUMNS: .* is not one of our fields"),
    ],
)
def test_a_wrong_name_is_explained(warehouse, setting, value, message):
    os.environ[f"PLAYGRAPH_BACKFILL_TRANSACTIONS_{setting}"] = value

    with pytest.raises(PlayGraphError, match=message):
        table_of(warehouse)


def test_rows_of_another_type_or_below_the_threshold_are_counted_as_ignored(tables, warehouse):
    tables.create(
        TRANSACTIONS,
        "USER_ID TEXT, APP_ID TEXT, CREATED_AT DATE, "
        "TRANSACTION_ID TEXT, POINTS INT, EVENT_TYPE TEXT",
    )
    rows = [(50, None), (50, "POINTS_AWARDED"), (50, "REFUND"), (1, None)]
    tables.insert(TRANSACTIONS, *(("u1", "g1", DAY, n, *row) for n, row in enumerate(rows)))
    os.environ["PLAYGRAPH_MIN_POINTS"] = "5"

    report = preview_day(warehouse, table_of(warehouse), DAY)

    assert report.valid == 2
    assert report.ignored == {"event type REFUND": 1, "fewer than 5 points": 1}


def test_a_large_day_is_read_in_pieces_that_miss_and_repeat_nothing(
    tables, warehouse, graph, monkeypatch
):
    monkeypatch.setattr(warehouse_module, "ROWS_PER_QUERY", 20)
    events = [milestone(n, day(0) + n * HOUR / 3, user=f"u{n % 2}") for n in range(72)]
    events += [milestone(f"burst{n}", day(0.5)) for n in range(21)]
    tables.add(*events)
    table = table_of(warehouse)

    sizes = list(map(warehouse.count, warehouse.slices(table.name, table.at, Window.of_day(DAY))))
    report = load(warehouse, graph)

    assert [size for size in sizes if size > 20] == [22], "only one second cannot be cut"
    assert (report.outcomes.written, report.outcomes.known) == (93, 0)
    assert_graph_is(graph, events)


def test_the_cap_spaces_out_the_batches(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(
        splitting,
        "time",
        SimpleNamespace(monotonic=lambda: clock[0], sleep=lambda s: clock.append(clock.pop() + s)),
    )
    started = []

    for batch, takes in zip(splitting.paced(range(700), 200), (0.25, 5, 0.25, 0.25), strict=True):
        started.append((clock[0], len(batch)))
        clock[0] += takes

    assert started == [(0, 200), (1, 200), (6, 200), (7, 100)]
    assert clock == [7.5]


def test_the_file_of_rejected_rows_is_whole_inert_and_never_pruned(tables, warehouse, graph):
    texts = ["=1+1", " @cmd", "-2+3", 'a "b",\nc', "Zoë 游戏"]
    rows = [(f"u{n:02}", "g1", NOON, "t", None, False, texts[n % 5]) for n in range(30)]
    tables.insert(TRANSACTIONS, *rows)

    file = Path(load(warehouse, graph).rejected_rows_file)
    Staging(StagingSettings.load().location).prune(timedelta(0))

    assert file.read_bytes().startswith(b'\xef\xbb\xbf"reason"')
    with file.open(encoding="utf-8-sig", newline="") as opened:
        lines = list(csv.DictReader(opened))
    assert [line["APP_NAME"] for line in lines] == ["'=1+1", "' @cmd", "'-2+3", *texts[3:]] * 6
    assert {(line["reason"], line["POINTS"]) for line in lines} == {("points is missing", "")}


def test_with_staging_in_s3_the_rejected_rows_go_there(tables, warehouse, graph, monkeypatch):
    tables.insert(TRANSACTIONS, ("u1", "g1", NOON, "t", None, False, None))
    os.environ["PLAYGRAPH_STAGING_URL"] = "s3://staging/play/"
    with mocked_aws(monkeypatch) as aws:
        with pytest.raises(PlayGraphError, match="could not be written"):
            load(warehouse, graph)
        assert ledger.loaded_days(graph, TableKind.TRANSACTIONS) == []
        aws.client("s3").create_bucket(Bucket="staging")

        report = load(warehouse, graph)
        Staging("s3://staging/play/").prune(timedelta(0))

        key = report.rejected_rows_file.removeprefix("s3://staging/")
        stored = aws.client("s3").get_object(Bucket="staging", Key=key)["Body"].read()
    assert key.startswith("play/rejected/transactions-2026-01-01-")
    assert b'"points is missing","u1"' in stored
    link = metadata.of_load(table_of(warehouse), report)["rejected_rows_link"].url
    assert link.endswith(f"/s3/object/staging?prefix={key.replace('/', '%2F')}")
