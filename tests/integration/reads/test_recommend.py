import os
import random
from dataclasses import replace
from datetime import timedelta

import pytest
from dagster import AssetKey

from playgraph_dagster.clock import iso, to_ms, utc_now
from playgraph_dagster.definitions import build_definitions
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.play import writer
from playgraph_dagster.play.reads import recommend
from playgraph_dagster.play.recommending import counts, ranking
from playgraph_dagster.play.upkeep.reset import remove_pairs
from playgraph_dagster.purchases import writer as purchase_writer
from playgraph_dagster.records import build
from playgraph_dagster.records.analytics import cooccurrence
from tests.support.bought import purchases
from tests.support.played import NOW, day, install, milestone, milestones
from tests.support.records import history_of

FANS = ["u0", "u1", "u2", "u3"]
EVENTS = [
    *(milestone(user, "chess", -5) for user in [*FANS, "ann"]),
    *(milestone(user, "dead", -93) for user in [*FANS, *"abcdef"]),
    *(milestone(user, "go", -28) for user in FANS[:3]),
    *(milestone(user, "faded", -60) for user in "abcdef"),
    milestone("g", "faded", -1),
    *(install(user, "new", -2) for user in "abcd"),
]
FOR_ANN = [("go", 0.6, "chess"), ("new", 0.0, None), ("faded", 0.0, None)]


def store(graph, events, at=NOW):
    counts.store(graph, cooccurrence(history_of(events, at), ranking.MIN_SUPPORT))


@pytest.fixture(params=["counted", "stored"])
def world(request, graph):
    writer.write(graph, EVENTS, NOW)
    if request.param == "stored":
        store(graph, EVENTS)
    return graph


def offered(graph, user, at=NOW):
    rows = recommend(graph, user, ReadOptions(at)).rows
    return [(row.app_id, row.score, row.because_of) for row in rows]


def from_today(events):
    shift_ms = to_ms(utc_now()) - to_ms(NOW)
    return [replace(event, at_ms=event.at_ms + shift_ms) for event in events]


def test_only_live_games_are_offered_and_the_most_played_follow_the_near_ones(world):
    assert offered(world, "ann") == offered(world, "ann", day(2)) == FOR_ANN
    assert offered(world, "ann", day(2) + timedelta(milliseconds=1)) == FOR_ANN[1:]
    first = recommend(world, "ann", ReadOptions(NOW, limit=1))
    assert (len(first.rows), first.is_cut, first.note) == (1, True, None)

    writer.write(world, [install("ann", "go", -1), install("ann", "new", 1)], NOW)
    assert offered(world, "ann") == FOR_ANN[1:]

    remove_pairs(world, {("new", user) for user in [*"abcd", "ann"]})
    assert offered(world, "ann") == FOR_ANN[2:]

    writer.write(world, [install("ann", "faded", -1)], NOW)
    assert "played every live game" in recommend(world, "ann", ReadOptions(NOW)).note
    late = recommend(world, "u0", ReadOptions(day(30)))
    assert (late.rows, "No game is live" in late.note) == ([], True)


def test_a_newcomer_gets_the_games_that_most_have_played_lately_and_is_told_so(world):
    purchase_writer.write(world, purchases("shopper", "Tea", -1), NOW)

    for user, why in [("shopper", "'shopper' has played no game"), ("x", "No user has the id 'x'")]:
        answer = recommend(world, user, ReadOptions(NOW))

        found = [(row.app_id, row.recent_players) for row in answer.rows]
        assert found == [("chess", 5), ("new", 4), ("go", 3), ("faded", 1)]
        assert f"{why}, so these are the most played" in answer.note


def test_the_latest_build_answers_and_says_when_it_is_old_until_it_has_no_live_game(graph):
    writer.write(graph, [*EVENTS, milestone("h", "latest", 10)], NOW)
    store(graph, EVENTS)
    store(graph, EVENTS, day(-3))

    assert offered(graph, "ann", day(11)) == FOR_ANN[1:]
    assert f"daily build, of {iso(NOW)}" in recommend(graph, "ann", ReadOptions(day(11))).note
    assert offered(graph, "ann", day(35)) == [("latest", 0.0, None)]


def test_at_any_moment_the_count_gives_what_a_build_for_that_moment_would(graph, monkeypatch):
    monkeypatch.setattr(ranking, "NEAREST_GAMES", 8)
    dice = random.Random(1)
    events = [
        each
        for user in range(30)
        for game in dice.sample(range(15), 6)
        for each in milestones(f"u{user}", f"g{game}", *dice.sample(range(-150, 0), 2))
    ]
    events += [*milestones("long", "archived", -110, *range(-60, 0)), install("u0", "fresh", -65)]
    writer.write(graph, events, NOW)

    for moment in (day(-100), day(-62), NOW):
        counted = [recommend(graph, f"u{n}", ReadOptions(moment)) for n in (0, 1, 99)]
        store(graph, events, moment)
        assert counted == [recommend(graph, f"u{n}", ReadOptions(moment)) for n in (0, 1, 99)]
        assert {"archived", "fresh"} & {row.app_id for row in counted[2].rows}
        graph.driver.execute_query("MATCH (m:PlayGraphMeta {name: 'recommendations'}) DELETE m")


def test_the_command_gives_the_same_answer_with_and_without_records(graph, cli, monkeypatch):
    monkeypatch.setattr(build, "report_page", lambda *_, **__: "<p>")
    writer.write(graph, from_today(EVENTS), utc_now())
    asked = "query", "recommend", "--user", "ann", "--json"

    counted, unbuilt = cli(*asked).json, cli(*asked, "--out", "out")
    cli("records", "build", "--out", "out")
    writer.write(graph, from_today([install("h", "since the build", 0)]), utc_now())

    assert [(row["app_id"], row["score"], row["because_of"]) for row in counted] == FOR_ANN
    assert counted == cli(*asked).json == cli(*asked, "--out", "out").json
    assert (unbuilt.exit_code, "playgraph records build" in unbuilt.stderr) == (2, True)


def test_the_asset_stores_the_counts(graph, instance):
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    writer.write(graph, from_today(EVENTS), utc_now())

    build_definitions().resolve_job_def("build_daily_records").execute_in_process(
        instance=instance,
        asset_selection=[AssetKey("daily_snapshot"), AssetKey("daily_cooccurrence")],
    )

    assert counts.read(graph, "ann", ReadOptions(), 3, None).built_at


@pytest.mark.parametrize("is_stored", [False, True])
def test_users_with_a_great_many_games_relate_none_of_them(graph, is_stored):
    def playing(users, games):
        return [milestone(user, f"g{n}", -1) for user in users for n in range(games)]

    events = playing("abc", ranking.MOST_GAMES + 1) + playing("def", 2) + playing(["ann"], 1)
    writer.write(graph, events, NOW)
    if is_stored:
        store(graph, events)

    assert offered(graph, "ann")[:2] == [("g1", round(3 / 7, 6), "g0"), ("g10", 0.0, None)]
