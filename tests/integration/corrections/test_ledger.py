"""Where a user's points went: the read, their dead letters, and the view."""

import json
import os
import random
import re
from collections import Counter
from datetime import timedelta
from pathlib import Path

import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.play import writer
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.sources import sqs
from playgraph_dagster.sources.messages import Message
from tests.support.corrected import complete, erase, reverse_by_hand
from tests.support.play_model import NOW, day, milestone, query, reverse
from tests.support.records import take

PAGE = Path(__file__).parents[3] / "docs/corrections.md"
(BY_MONTH,) = re.findall(r"```sql\n(.*?)```", PAGE.read_text(), re.DOTALL)


@pytest.fixture
def outputs():
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    return open_records("out")


def test_a_reversal_that_waits_is_marked_and_counts_in_no_total(graph, cli):
    def shown(user, *more):
        result = cli("query", "ledger", "--user", user, "--json", *more)
        names = ("transaction_id", "is_waiting", "original_points", "points", "balance", "reason")
        assert ("wait for their milestone" in result.stderr) == ("true" in result.stdout)
        return [tuple(row[name] for name in names) for row in result.json]

    waiting = [reverse("b", day(2), reason="early", points=30), reverse("c", day(3), "u2", "new")]
    writer.write(graph, [milestone("a", day(1), 50), *waiting], NOW)
    complete(graph, "u1", "g1", day(4))

    assert shown("u1") == [("a", False, 50, 50, 50, None), ("b", True, 0, 0, 50, "early")]
    assert shown("u2") == shown("u2", "--game", "new") == [("c", True, 0, 0, 0, None)]
    assert shown("u2", "--game", "g1") == []
    assert "No game has" in cli("query", "ledger", "--user", "u1", "--game", "new").stderr

    writer.write(graph, [milestone("b", day(5), 100)], NOW)
    assert shown("u1")[1:] == [("b", False, 100, 70, 120, "early")]


@pytest.mark.parametrize("flags", [[], ["--purchases"]])
def test_a_users_dead_letters_are_found_behind_those_of_others(queues, cli, monkeypatch, flags):
    monkeypatch.setattr(sqs, "_POLL_SECONDS", 0)
    os.environ["PLAYGRAPH_PURCHASE_QUEUE_URL"] = os.environ["PLAYGRAPH_QUEUE_URL"]
    os.environ["PLAYGRAPH_PURCHASE_DLQ_URL"] = os.environ["PLAYGRAPH_DLQ_URL"]
    kind = {"type": "user_load_request"} if flags else {"eventType": "POINTS_AWARDED"}
    others = [Message(json.dumps(kind | {"user_id": "u2", "points": "u1"})) for _ in range(30)]
    theirs = [Message(json.dumps(kind | {"user_id": "u1"})), Message('{"who": "u1"}', id="m")]
    letters = [(message, "bad") for message in (*others, Message("{u1"), *theirs)]
    dead_letters.send(queues.dead_letters, letters, {"m": digest_of("u1")})

    whole, cut = (cli("dlq", "list", "--user=u1", "--json", "--limit", n, *flags) for n in (2, 1))

    assert {row["body"] for row in whole.json} == {message.body for message in theirs}
    assert "may be theirs: 1." in whole.stderr
    assert "Stopped" not in whole.stderr
    assert (len(cut.json), "1 of this user's 2" in cut.stderr) == (1, True)


def test_the_query_in_the_docs_gives_each_change_to_its_own_month(graph, cli, outputs):
    events = [
        *(milestone("t", day(1), 900, app_name="Chess"), milestone("late", day(70), 40)),
        *(reverse("t", day(35), points=300), reverse("t", day(65), points=500, reason='"é"')),
        *(reverse("late", day(-5)), reverse("waits", day(2))),
        milestone("t", day(1), 7, user="gone"),
    ]
    writer.write(graph, events, NOW)
    reverse_by_hand(graph, "t", now=day(95))
    reverse_by_hand(graph, "t", undo=True, now=day(125))
    reverse_by_hand(graph, "t", "gone", now=day(126))
    take(graph, outputs)
    reverse_by_hand(graph, "t", now=day(127))  # The snapshot does not know of it.
    erase(graph, "gone")

    assert [tuple(row.values()) for row in cli("sql", BY_MONTH, "--json").json] == [
        ("2026-01", "g1", "Chess", 900, 0, 900),
        ("2026-02", "g1", "Chess", 0, -300, -300),
        ("2026-03", "g1", "Chess", 40, -240, -200),
        ("2026-04", "g1", "Chess", 0, -400, -400),
        ("2026-05", "g1", "Chess", 0, 400, 400),
    ]
    why = "SELECT kind, reversed_by, reason FROM ledger WHERE transaction_id = 't'"
    assert [
        tuple(row.values()) for row in cli("sql", f"{why} ORDER BY timestamp", "--json").json
    ] == [
        ("award", None, None),
        *(("reversal", "event", None), ("reversal", "event", '"é"')),
        *(("reversal", "hand", "fraud"), ("undo", "hand", "fraud")),
    ]


@pytest.mark.parametrize("seed", [1, *(pytest.param(n, marks=pytest.mark.long) for n in (2, 3, 4))])
def test_a_users_rows_add_up_to_their_total_and_no_closed_month_moves(graph, cli, outputs, seed):
    dice, awarded, closed, kinds = random.Random(seed), [], [], Counter()
    keys = [(f"t{n}", user, game) for n in range(3) for user in "abc" for game in ("g1", "g2")]
    unawarded = dice.sample(keys, len(keys))
    for start in range(0, 120, 30):
        moments = [day(start) + timedelta(hours=n) for n in dice.sample(range(1, 700), 30)]
        events = []
        for id, user, game in (unawarded.pop() for _ in range(4)):
            events.append(milestone(id, moments.pop(), dice.choice([0, 50, 900]), user, game))
            awarded.append((id, user, game))
        for id, user, game in dice.choices(keys, k=7):
            points = dice.choice([0, 10, 20, 50, 300, 5_000])
            events.append(reverse(id, moments.pop(), user, game, points=points))
        writer.write(graph, dice.sample(events, len(events)), NOW)
        for now in sorted(moments[:10]):
            try:
                reverse_by_hand(graph, *dice.choice(awarded[:8]), dice.random() < 0.5, now)
            except PlayGraphError as error:
                assert "cannot be undone" in str(error)  # noqa: PT017
        take(graph, outputs, day(start + 30))

        rows = cli(
            "sql",
            "FROM ledger ORDER BY ALL",
            "--json",
        ).json

        totals = Counter()
        for row in rows:
            totals[row["user_id"], row["app_id"]] += row["points"]
        edges = query(graph, "MATCH (u)-[r:PLAYS]->(g) RETURN u.user_id, g.app_id, r.total_points")
        assert dict(totals) == {(user, game): n for user, game, n in map(dict.values, edges)}
        assert [row for row in rows if row["timestamp"] < f"{day(start):%F}"] == closed
        closed, kinds = rows, Counter((row["kind"], row["reversed_by"]) for row in rows)
    assert len(kinds) == 4
