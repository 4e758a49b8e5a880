import gzip
import json
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from playgraph_dagster.clock import iso
from playgraph_dagster.play import writer
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.parsing import parse
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.files import DataFile
from playgraph_dagster.sources.sns import unwrap, wrap
from tests.support.published import MILESTONE, NOON_MS, NOW, without

SPREADSHEET = (
    "\ufeffMarch rewards\r\n\r\n"
    "EVENT TYPE;User_Id;App ID;TRANS_UUID;Points;Timestamp\r\n"
    "App Install;007;go;;;2026-02-27 08:00\r\n"
    ";;;;;\r\n"
    "Points Awarded;007;go;t1;50;2026-03-01 12:00\r\n"
    "Points Awarded;007;go;t2;lots;2026-03-02 12:00\r\n"
    "Streak;007;go;;;2026-03-02 12:00\r\n"
    "Points Awarded;007;go;t3;7;2026-03-03 12:00\r\n"
)


def save_events(name, events):
    Path(name).write_text("\n".join(map(json.dumps, events)))
    return name


def counts(result):
    return [result.json[name] for name in ("written", "known", "ignored", "rejected")]


def edges(graph):
    records = graph.driver.execute_query(
        "MATCH (u)-[r:PLAYS]->() RETURN u.user_id, r.times, r.total_points, r.avg_interval_days"
    ).records
    return [tuple(record) for record in records]


def test_a_spreadsheet_is_written_but_for_its_bad_row_and_then_known(graph, cli):
    Path("march.csv").write_bytes(SPREADSHEET.encode())
    first, again = cli("ingest", "march.csv", "--json"), cli("ingest", "march.csv", "--json")
    assert (first.exit_code, counts(first), counts(again)) == (1, [3, 0, 1, 1], [0, 3, 1, 1])
    assert "march.csv:7: points is not a whole number" in first.stderr
    assert edges(graph) == [("007", 2, 57, (4 + 4 / 24) / 2)]


def test_totals_run_across_batches_and_files(graph, cli):
    events = [MILESTONE | {"transactionId": f"t{n}"} for n in range(1200)]
    files = save_events("a.jsonl", events[:900]), save_events("b.jsonl", events[600:])
    result = cli("ingest", *files, "--json")
    assert (result.exit_code, counts(result)) == (0, [1200, 300, 0, 0])
    assert edges(graph) == [("u1", 1200, 60_000, 0.0)]


def test_a_copy_that_disagrees_is_shown_and_the_first_stands(graph, cli):
    result = cli("ingest", save_events("a.jsonl", [MILESTONE, MILESTONE | {"points": 999}]))
    assert result.stdout.split() == ["written", "known", "ignored", "rejected", "1", "1", "0", "0"]
    assert "disagree with another copy: 1" in result.stderr
    assert "999" in result.stderr
    assert edges(graph) == [("u1", 1, 50, 0.0)]


def test_nothing_is_written_by_a_dry_run_or_while_a_later_file_is_unreadable(graph, cli):
    good = save_events("a.jsonl", [MILESTONE] * 1500)
    Path("b.jsonl.gz").write_bytes(gzip.compress(Path(good).read_bytes())[:-20])
    assert cli("ingest", good, "--dry-run").exit_code == 0
    assert cli("ingest", good, "b.jsonl.gz").exit_code == 2
    assert edges(graph) == []


def test_the_stream_reads_published_files_as_ingest_does(queues, cli):
    Path("march.csv").write_bytes(SPREADSHEET.encode())
    typed = {
        "userId": 2**62 + 1,
        "appName": "Café\x00\ufffe",
        "points": Decimal("50.00"),
        "timestamp": datetime(2026, 3, 1, 12, 0, 0, 123456, UTC),
        "expiresAt": date(2026, 4, 1),
        "platform": float("nan"),
    }
    pq.write_table(pa.Table.from_pylist([MILESTONE | typed]), "a.parquet")
    untyped = json.dumps(without(MILESTONE, "eventType"))
    Path("a.json").write_text(wrap(untyped, "POINTS_AWARDED", NOW).body)
    names, settings = ("march.csv", "a.parquet", "a.json"), ParsingSettings()

    result = cli("publish", *names, "--json")

    assert (result.exit_code, result.json) == (0, {"sent": 7, "rejected": 0})
    streamed = parse(map(unwrap, queues.main.receive(7, 60, 60)), settings, NOW)
    files = (DataFile(Path(name), settings.matcher().knows) for name in names)
    ingested = parse((record for file in files for record in file), settings, NOW)
    assert len(streamed.events) == len(ingested.events) == 5
    assert all(event in streamed.events for event in ingested.events)
    assert streamed.outcomes == ingested.outcomes


def test_what_cannot_be_published_is_reported_and_the_rest_is_sent(queues, cli):
    oversized = MILESTONE | {"note": "x" * 1_100_000}
    Path("a.jsonl").write_text(f"{{oops\n{json.dumps(oversized)}\n{json.dumps(MILESTONE)}\n")
    result = cli("publish", "a.jsonl", "--json")
    assert (result.exit_code, result.json) == (1, {"sent": 1, "rejected": 2})
    assert [line[:10] for line in result.stderr.splitlines()[2:]] == ["a.jsonl:1:", "a.jsonl:2:"]
    assert [json.loads(message.body) for message in queues.main.receive(1, 60, 60)] == [MILESTONE]


def test_the_stream_reads_what_is_published_with_flags_as_ingest_does(queues, cli, monkeypatch):
    monkeypatch.setenv("PLAYGRAPH_FIELD_MAP", '{"prize": "points", "note": "appName"}')
    Path("a.csv").write_text(
        "player,game,transactionId,prize,at,timestamp,expiresAt,note\n"
        "ann,go,t1,5,2026-03-01 06:00,2020-01-01,2026-07-01 07:00,x\n"
        "ann,go,t2,5,2026-03-01T12:00Z,2020-01-01,9999-12-31,x\n"
        "ann,go,t3,5,,2020-01-01,,x\n"
        "ann,go,t4,5,2025-11-02 01:30,2020-01-01,,x\n"
    )
    flags = ["--set", "eventType=POINTS_AWARDED", "--timezone", "America/Chicago", "--json"]
    for pair in ("player=userId", "game=appId", "game=appName", "at=timestamp"):
        flags += ["--map", pair]

    published = cli("publish", "a.csv", *flags, "--rejects", "r.jsonl")

    assert published.json == {"sent": 3, "rejected": 1}
    assert json.loads(Path("r.jsonl").read_text())["at"] == "2025-11-02 01:30"
    streamed = parse(map(unwrap, queues.main.receive(3, 60, 60)), ParsingSettings.load(), NOW)
    rows = json.loads(json.dumps([event.as_row() for event in streamed.events], default=iso))
    rows.sort(key=lambda row: row["transaction_id"])
    assert rows == cli("ingest", "--dry-run", "a.csv", *flags).json["samples"]
    assert [row["timestamp"] for row in rows] == ["2026-03-01T12:00:00.000Z"] * 2
    assert [row["expires_at"] for row in rows] == ["2026-07-01T12:00:00.000Z", None]
    assert [rejection.reason for rejection in streamed.rejections] == ["timestamp is missing"]


def test_publish_suggests_flags_and_sends_nothing_that_the_stream_would_misread(
    queues, cli, monkeypatch
):
    path = save_events("a.jsonl", [without(MILESTONE, "eventType")])
    assert "Try adding: --set eventType=POINTS_AWARDED\n" in cli("publish", path).stderr
    monkeypatch.setenv("PLAYGRAPH_FIELD_MAP", '{"userId": "appId", "appId": "userId"}')
    result = cli("publish", path, "--set", "eventType=POINTS_AWARDED", "--json")
    assert result.json == {"sent": 0, "rejected": 1}
    assert "the stream would misread it" in result.stderr


def test_users_stored_under_ids_that_are_now_refused_can_still_be_reset(graph, cli):
    events = [PlayEvent(user, "go", NOON_MS, "t", 5) for user in ("NULL", "123.0")]
    writer.write(graph, events, NOW)
    assert len(edges(graph)) == 2
    for event in events:
        assert cli("reset", "--user", event.user_id, "--yes").exit_code == 0
    assert edges(graph) == []


def test_no_file_is_written_or_sent_while_one_has_a_date_with_two_readings(graph, queues, cli):
    good = save_events("a.jsonl", [MILESTONE] * 1500)
    Path("b.csv").write_text(
        "POINTS_AWARDED;Zoë;go;t1;5;25/03/2026;05/06/2026;1\n"
        "POINTS_AWARDED;Zoë;go;t2;5;04/03/2026;05/06/2026;1\n"
        "POINTS_AWARDED;Zoë;go;t3;5;04/03/2026;05/06/2026;2\n",
        "cp1252",
    )
    columns = "eventType,userId,appId,transactionId,points,timestamp,expiresAt,status"
    flags = ["--encoding", "cp1252", "--columns", columns, "--json"]
    for command in ("ingest", "publish"):
        refused = cli(command, good, "b.csv", *flags)
        assert (refused.exit_code, "--date-order" in refused.stderr) == (2, True)
    assert edges(graph) == []
    flags += ["--date-order", "day-first", "--only", "status=1"]

    assert cli("publish", "b.csv", *flags).json == {"sent": 2, "ignored": 1, "rejected": 0}

    streamed = parse(map(unwrap, queues.main.receive(2, 60, 60)), ParsingSettings(), NOW)
    rows = json.loads(json.dumps([event.as_row() for event in streamed.events], default=iso))
    rows.sort(key=lambda row: row["transaction_id"])
    assert rows == cli("ingest", "--dry-run", "b.csv", *flags).json["samples"]
    assert [row["timestamp"][:10] for row in rows] == ["2026-03-25", "2026-03-04"]


def test_a_status_column_is_read_as_awards_and_reversals_in_two_loads(graph, cli):
    rows = [f"u1,go,{id},900,2026-03-01,{status}" for id, status in ("a1", "b1", "a2")]
    Path("a.csv").write_text("\n".join(["userId,appId,trans_uuid,points,timestamp,status", *rows]))
    awards = cli("ingest", "a.csv", "--only=status=1", "--set=eventType=POINTS_AWARDED", "--json")
    taken = cli("ingest", "a.csv", "--only=status=2", "--set=eventType=POINTS_REVERSED", "--json")
    assert (counts(awards), counts(taken)) == ([2, 0, 1, 0], [1, 0, 2, 0])
    assert edges(graph)[0][2] == 900
