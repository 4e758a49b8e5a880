"""A read for a moment answers as a graph would that had seen only the events up to it."""

import random
from dataclasses import asdict, replace
from datetime import timedelta

import pytest

from playgraph_dagster.clock import from_ms, iso, to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.insights import reads as insights
from playgraph_dagster.play import reads, writer
from playgraph_dagster.play.events import Correction
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.purchases.settings import PurchaseSettings
from tests.support.bought import purchases
from tests.support.disputed import USERS, disputed_history
from tests.support.play_model import expected_at
from tests.support.played import NOW, day, install, milestones

LOOKBACK_DAYS = 5
ACROSS = {
    "overlap": lambda graph, options: insights.overlap(graph, "g", "Target", options),
    "high-engagement": lambda graph, options: insights.high_engagement(graph, options, threshold=0),
    "repurchase-candidates": insights.repurchase_candidates,
    "profile": lambda graph, options: insights.profile(graph, "u", options),
}
_NOT_ON_THE_EDGE = {"user_id", "app_id", "app_name", "platform", "app_category"}


def assert_rows_are(rows, edges):
    assert sorted(row.app_id for row in rows) == sorted(edges)
    for row in rows:
        values = {k: v for k, v in asdict(row).items() if k not in _NOT_ON_THE_EDGE}
        assert values == {name: edges[row.app_id].get(name) for name in values}


def assert_users_reads_are(graph, user, options, edges):
    since = options.now - timedelta(days=LOOKBACK_DAYS)
    recent = {game: edge for game, edge in edges.items() if edge["last"] >= since}
    active = {game: edge for game, edge in edges.items() if edge["is_active"]}
    offers = {}
    for game, edge in active.items():
        if expiry := edge.get("expires_at"):
            days = (expiry - options.now).days
            offers[game] = edge | {"expiry_unknown": False, "days_remaining": days}
        elif game in recent:
            offers[game] = edge | {"expiry_unknown": True}
    assert_rows_are(reads.as_of(graph, user, options).rows, active)
    assert_rows_are(reads.play_graph(graph, user, options).rows, recent)
    assert_rows_are(reads.active_games(graph, user, options).rows, offers)
    assert_rows_are(insights.profile(graph, user, options).rows[0].games, recent)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 12))]
)
def test_the_play_reads_equal_the_model_at_any_moment(graph, seed):
    dice = random.Random(seed)
    events = disputed_history(dice, pairs=6)
    writer.write(graph, dice.sample(events, len(events)), NOW)
    played = [event for event in events if not isinstance(event, Correction)]
    borders = dice.sample(played, 3) + dice.sample([e for e in played if e.is_install], 2)
    borders += [event for event in played if event.completed][:1]
    times = [(e.user_id, at) for e in borders for at in (e.at_ms, e.expires_at_ms) if at]

    for user, moment in [(user, from_ms(at + off)) for user, at in times for off in (-1, 0, 1)]:
        edges, options = expected_at(events, moment), ReadOptions(moment, LOOKBACK_DAYS)
        own = {game: edge for (player, game), edge in edges.items() if player == user}
        assert_users_reads_are(graph, user, options, own)
        leaders = [
            (player, edge["total_points"], edge["times"], edge["last"])
            for player in USERS
            if (edge := edges.get((player, "g1")))
            and edge["last"] >= moment - timedelta(days=LOOKBACK_DAYS)
        ]
        assert [
            (row.user_id, row.total_points, row.times, row.last)
            for row in reads.top_players(graph, "g1", options).rows
        ] == sorted(leaders, key=lambda leader: -leader[1])


def write(graph, events=(), items=()):
    writer.write(graph, list(events), NOW)
    purchase_writer.prepare(graph, PurchaseSettings.load())
    purchase_writer.write(graph, list(items), NOW)


def answers(graph, options):
    def answer(read):
        try:
            return read(graph, options).rows
        except PlayGraphError as error:
            assert "records build --at" in str(error)  # noqa: PT017
            return "refused"

    return {name: answer(read) for name, read in ACROSS.items()}


@pytest.mark.parametrize(
    ("events", "items", "refused"),
    [
        (
            [install("u", "g", 2, expires=30), *milestones("u", "new", 1, 2)],
            purchases("other", "Tea", 1, 2),
            "",
        ),
        (milestones("other", "g", 1, 2), purchases("other", "Tea", -1, 2), ""),
        ([], purchases("u", "Rice", 1, store="Aldi"), "profile"),
        ([], purchases("u", "Rice", 1), "profile overlap"),
        (
            [],
            purchases("u", "Tea", 1, store="Aldi"),
            "profile high-engagement repurchase-candidates",
        ),
        (milestones("u", "g", 1), [], "overlap high-engagement repurchase-candidates"),
    ],
)
def test_later_events_change_no_answer_and_only_those_that_matter_stop_one(
    graph, events, items, refused
):
    played = [install("u", "g", -9, expires=1), *milestones("u", "g", -2, 0)]
    write(graph, played, purchases("u", "Tea", -8, 0))
    before = answers(graph, ReadOptions(NOW))
    write(graph, events, items)

    assert {len(rows) for rows in before.values()} == {1}
    assert answers(graph, ReadOptions(NOW)) == before | dict.fromkeys(refused.split(), "refused")


def test_high_engagement_goes_by_the_expiry_of_its_moment(graph):
    played = [install("u", "g", -9, expires=-1), *milestones("u", "g", -3, -2)]
    write(graph, [*played, install("u", "g", 2, expires=9)], purchases("u", "Tea", -8, -2))

    def expiries(offset):
        return [
            r.expires_at for r in ACROSS["high-engagement"](graph, ReadOptions(day(offset))).rows
        ]

    assert [expiries(offset) for offset in (-2, 0, 2)] == [[day(-1)], [], [day(9)]]


def test_a_refusal_names_a_build_that_answers(graph, cli):
    write(graph, items=purchases("u", "Tea", -9, -5, 1))

    refusal = cli("query", "repurchase-candidates", "--at", "2026-06-01")
    cli("records", "build", "--at", iso(NOW), "--out", "then")
    listed = cli("audience", "likely-repurchasers", "--out", "then", "--json")

    assert (refusal.exit_code, refusal.stdout) == (2, "")
    assert f"records build --at {iso(NOW)} --out DIR" in " ".join(refusal.stderr.split())
    assert listed.json["users"] == 1


def test_a_read_for_the_present_counts_what_is_stamped_ahead_and_never_refuses(graph):
    options = ReadOptions()
    shift_ms = to_ms(options.now) - to_ms(NOW)
    events, items = (
        [replace(each, at_ms=each.at_ms + shift_ms) for each in history]
        for history in (milestones("u", "g", -1, 0.5), purchases("u", "Tea", -1, 0.5))
    )
    write(graph, events, items)

    assert [len(rows) for rows in answers(graph, options).values() if rows != "refused"] == [1] * 4
    for read in (reads.play_graph, reads.active_games):
        assert [row.times for row in read(graph, "u", options).rows] == [2]
    assert [row.times for row in reads.top_players(graph, "g", options).rows] == [2]
    assert [row.times for row in reads.as_of(graph, "u", options).rows] == [1]


def test_a_users_read_for_some_seconds_ago_leaves_out_what_came_since(graph):
    now = utc_now()
    events = milestones("u", "g", 0, 1)
    write(
        graph,
        [replace(e, at_ms=to_ms(now) - ago) for e, ago in zip(events, (9000, 3000), strict=True)],
    )

    (row,) = reads.play_graph(graph, "u", ReadOptions(now - timedelta(seconds=5))).rows

    assert row.times == 1
