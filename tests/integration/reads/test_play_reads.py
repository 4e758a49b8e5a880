import csv
import io
import random
from collections import Counter
from dataclasses import asdict

import pytest

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.play import reads, writer
from tests.support.played import NOW, day, install, milestone, milestones

AT_NOW = ReadOptions(NOW)


def app_ids(answer):
    return [row.app_id for row in answer.rows]


def test_ac_6_only_activity_within_90_days_is_returned(graph):
    events = [
        milestone("u", "recent", -3),
        milestone("u", "on the edge", -90),
        milestone("u", "old", -90.001),
        *milestones("u", "resumed", -400, -1),
        milestone("other", "theirs", -1),
    ]
    writer.write(graph, events, NOW)

    assert app_ids(reads.play_graph(graph, "u", AT_NOW)) == ["resumed", "recent", "on the edge"]
    assert app_ids(reads.play_graph(graph, "u", ReadOptions(NOW, lookback_days=2))) == ["resumed"]
    assert "old" in app_ids(reads.play_graph(graph, "u", ReadOptions(NOW, lookback_days=91)))


def test_play_graph_agrees_with_what_the_writer_stores_at_that_moment(graph):
    events = [
        install("u", "only installed", -4, expires=9),
        install("u", "expired", -30, expires=-2),
        *milestones("u", "expired", -20, -19.5),
        install("u", "completed late", -30, expires=-9),
        milestone("u", "completed late", -5, completed=True),
        install("u", "completed in time", -30, expires=-1),
        milestone("u", "completed in time", -6, completed=True),
        *milestones("u", "long", *range(-70, -7)),
    ]
    writer.write(graph, events, NOW)
    stored = dict(
        graph.driver.execute_query("MATCH ()-[r:PLAYS]->(g) RETURN g.app_id, properties(r)").records
    )

    rows = reads.play_graph(graph, "u", AT_NOW).rows

    assert {row.app_id for row in rows} == set(stored)
    for row in rows:
        for name, value in list(asdict(row).items())[5:]:
            assert value == stored[row.app_id].get(name), (row.app_id, name)


def test_status_and_score_are_those_of_the_reads_own_moment(graph):
    writer.write(graph, [install("u", "g", -4, expires=5), milestone("u", "g", -2)], NOW)

    (row,) = reads.play_graph(graph, "u", ReadOptions(day(7))).rows

    assert (row.status, row.is_active, row.invalid_at) == ("expired", False, day(5))
    assert row.play_engagement == pytest.approx(1 / (1 + 9 / 3))


def test_an_edge_between_the_two_phases_reads_as_it_will_afterwards(graph):
    writer.write(graph, milestones("u", "known", -200, -100), NOW)
    events = [milestone("u", "known", -1), *milestones("u", "new", -3, -2)]
    appended = writer.append(graph, events, NOW)

    def answers():
        per_user = (reads.play_graph, reads.active_games, reads.as_of)
        per_game = [reads.top_players(graph, game, AT_NOW) for game in ("known", "new")]
        return [read(graph, "u", AT_NOW) for read in per_user] + per_game

    between = answers()
    writer.recompute(graph, appended.stale_ids, NOW)

    assert between == answers()
    assert [len(answer.rows) for answer in between] == [2, 2, 2, 1, 1]


def test_active_games_are_right_before_the_sweep_has_run(graph):
    events = [
        install("u", "open", -200, expires=2.9),
        install("u", "ends this instant", -20, expires=0),
        install("u", "completed", -20, expires=30),
        milestone("u", "completed", -15, completed=True),
        install("u", "not begun", 0.5, expires=30),
        *milestones("u", "no expiry", -12, -11),
        milestone("u", "no expiry, abandoned", -91),
    ]
    writer.write(graph, events, day(-10))

    rows = reads.active_games(graph, "u", AT_NOW).rows

    assert [(row.app_id, row.days_remaining, row.expiry_unknown) for row in rows] == [
        ("no expiry", None, True),
        ("open", 2, False),
    ]
    assert [row.play_engagement for row in rows] == pytest.approx([1 / (1 + 11 / 2), 0])


@pytest.fixture
def solitaire(graph):
    events = [
        milestone("both", "ios", -1, 30, app_name="Café Solitaire", platform="ios"),
        milestone("both", "android", -2, 40, app_name="Café Solitaire", platform="android"),
        milestone("one", "ios", -3, 50),
        milestone("tied", "ios", -3, 50),
        milestone("gone", "android", -100, 999),
        milestone("one", "other", -1, 500, app_name="ios"),
    ]
    writer.write(graph, events, NOW)


def test_a_name_stands_for_all_platforms_and_an_id_for_one(graph, solitaire):
    def top(game):
        rows = reads.top_players(graph, game, AT_NOW).rows
        return [(row.user_id, row.app_id, row.total_points, row.times) for row in rows]

    ones = [("one", "ios", 50, 1), ("tied", "ios", 50, 1)]
    assert top("cafe\u0301 SOLITAIRE") == [("both", "android", 70, 2), *ones]
    assert top("ios") == [*ones, ("both", "ios", 30, 1)]


@pytest.mark.parametrize("ios_share", [0.1, 0.9])
def test_the_leaders_are_exact_though_no_single_platform_shows_them(graph, ios_share):
    dice = random.Random(1)
    events = [
        milestone(f"u{n}", game, dice.choice((-1, -200)), dice.randrange(50), app_name="Go")
        for n in range(200)
        for game, share in (("android", 0.9), ("ios", ios_share))
        if dice.random() < share
    ]
    writer.write(graph, events, NOW)
    totals = Counter()
    for event in events:
        totals[event.user_id] += event.points
    recent = {event.user_id for event in events if event.at_ms > to_ms(day(-2))}
    expected = sorted((-totals[user], user) for user in recent)
    lookback_days = (utc_now() - day(-100)).days

    for limit in (1, 5, 20, 10**9):
        options = ReadOptions(lookback_days=lookback_days, limit=limit)
        rows = reads.top_players(graph, "Go", options).rows
        assert [(-row.total_points, row.user_id) for row in rows] == expected[:limit]


def test_games_are_listed_with_their_players(cli, solitaire):
    def listed(*options):
        return [(r["app_id"], r["players"]) for r in cli("query", "games", "--json", *options).json]

    assert listed() == [("ios", 3), ("android", 2), ("other", 1)]
    assert listed("--game", " Café Solitaire ") == [("ios", 3), ("android", 2)]


def test_a_limit_says_so_only_when_it_cut_the_result(cli, solitaire):
    cut, whole = (cli("query", "games", "--json", "--limit", limit) for limit in (2, 3))

    assert (len(cut.json), len(whole.json)) == (2, 3)
    assert "--limit" in cut.stderr
    assert whole.stderr == ""


@pytest.mark.parametrize("name", ["play-graph", "active-games", "as-of"])
def test_a_users_read_prints_csv_and_names_an_unknown_user(cli, solitaire, name):
    def run(user, *options):
        return cli("query", name, "--user", user, *options)

    rows = csv.DictReader(io.StringIO(run("tied", "--at", "2026-06-01", "--csv").stdout))
    idle = run("tied", "--at", "2020-01-01", "--json")
    unknown = run("x'}) DETACH DELETE", "--at", "2026-06-01", "--json")

    assert [(r["user_id"], r["app_id"], r["total_points"]) for r in rows] == [("tied", "ios", "50")]
    assert (idle.json, idle.stderr) == ([], "")
    assert (unknown.json, unknown.exit_code) == ([], 0)
    assert "No user has the id" in unknown.stderr


@pytest.mark.parametrize("name", ["games", "top-players"])
def test_an_unknown_game_is_named(cli, solitaire, name):
    assert "No game has the id or name 'Chess'" in cli("query", name, "--game", "Chess").stderr


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--at", "01/02/2026", "day-first"),
        ("--at", "9" * 25, "years"),
        ("--user", " ", "--user"),
        ("--user", "\udcff", "Unicode"),
        ("--limit", "0", "--limit"),
        ("--lookback-days", "-1", "--lookback-days"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(cli, option, value, cause):
    result = cli("query", "play-graph", "--user", "u", option, value)

    assert result.exit_code == 2
    assert cause in result.stderr
