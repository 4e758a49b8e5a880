"""A load that is sorted on disk and written by several writers is as one that is not."""

import json
import random
from pathlib import Path

import pytest

from playgraph_dagster.clock import to_ms
from playgraph_dagster.ingestion import bulk, by_user
from playgraph_dagster.play import writer
from playgraph_dagster.play.events import PlayEvent
from tests.release.answers import differences, documented
from tests.release.graph_dump import dump
from tests.support.play_model import query
from tests.support.played import NOW, day


@pytest.fixture(autouse=True)
def _small_windows(monkeypatch):
    monkeypatch.setattr(by_user, "EVENTS_PER_RUN", 1_000)
    monkeypatch.setattr(bulk, "EVENTS_PER_WINDOW", 3_000)
    monkeypatch.setattr(writer, "BATCH_SIZE", 40)


def save(events):
    lines = (
        {"eventType": "APP_INSTALL" if e.is_install else "POINTS_AWARDED", "userId": e.user_id}
        | {"appId": e.app_id, "timestamp": e.at_ms, "note": n}
        | ({} if e.is_install else {"transactionId": e.transaction_id, "points": e.points})
        for n, e in enumerate(events, 1)
    )
    Path("events.jsonl").write_text("\n".join(map(json.dumps, lines)))


def test_the_graph_and_the_counts_are_those_of_the_files_own_order(database, graph, cli):
    dice = random.Random(0)
    events = [
        PlayEvent(
            f"u{int(dice.paretovariate(0.4))}", dice.choice("ab"), at_ms, id, dice.choice((5, 9))
        )
        for at_ms in (to_ms(day(-dice.uniform(0, 60))) for _ in range(4_500))
        for id in [dice.choice(["install", *[f"t{dice.randrange(900)}"] * 9])]
    ]
    save(events)
    expected = writer.write(graph, events, NOW).outcomes
    in_order = documented(dump(graph))
    database.reset_with_schema()

    counts = cli("ingest", "events.jsonl", "--json").json

    assert counts | expected.counts() | {"conflicts": expected.conflicts} == counts
    assert differences(in_order, documented(dump(graph))) == []
    assert expected.conflicts > 100


def test_an_event_that_the_graph_refuses_keeps_its_line_and_its_record(graph, cli):
    events = [PlayEvent(f"u{n % 2_000}", "go", to_ms(NOW), f"t{n}", 5) for n in range(3_500)]
    writer.write(graph, [PlayEvent("u1200", "go", to_ms(NOW), "before", 5)], NOW)
    query(graph, "MATCH ()-[r:PLAYS]->() SET r.points_earned = []")
    save(events)

    result = cli("ingest", "events.jsonl", "--rejects", "rejects.jsonl", "--json")

    assert (result.exit_code, result.json["written"], result.json["rejected"]) == (1, 3_498, 2)
    kept = [json.loads(line) for line in Path("rejects.jsonl").read_text().splitlines()]
    assert [(row["_rejected_at"], row["note"], "_rejected_owner" in row) for row in kept] == [
        ("events.jsonl:1201", 1201, True),
        ("events.jsonl:3201", 3201, True),
    ]
    assert "events.jsonl:1201: The edge of user 'u1200'" in result.stderr
