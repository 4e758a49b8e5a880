import math

import pytest

from playgraph_dagster.clock import DAY_MS, iso
from playgraph_dagster.records.recommending import Recommendation, recommend
from playgraph_dagster.records.steps.activity import activity
from playgraph_dagster.records.steps.cooccurrence import cooccurrence
from playgraph_dagster.records.steps.funnel import funnel
from playgraph_dagster.records.steps.intervals import interval_files
from playgraph_dagster.records.steps.records import record_files
from playgraph_dagster.records.steps.standings import standings_files
from playgraph_dagster.records.steps.summary import summary_files
from tests.support.played import day, install, milestone, milestones
from tests.support.records import history_of, parsed


def playing(**games_by_user):
    return [milestone(user, game, -1) for user, games in games_by_user.items() for game in games]


def test_a_record_holds_only_what_had_happened_by_its_moment():
    events = [
        install("ann", "chess", -10, expires=20),
        *milestones("ann", "chess", -8, 0),
        milestone("ann", "chess", 1, completed=True),
        milestone("bob", "go", 2),
    ]

    files = parsed(record_files(history_of(events), player_files=True))

    assert list(files) == ["ALL.json", "meta/chess.json", "player/ann.json"]
    (record,) = files["ALL.json"]
    assert (record["times"], record["total_points"], record["last"]) == (2, 20, iso(day(0)))
    assert (record["status"], record["completed_at"], record["invalid_at"]) == (
        "active",
        None,
        None,
    )
    assert (record["avg_interval_days"], record["play_engagement"]) == (5.0, 1.0)


def test_intervals_leave_out_the_install_and_stay_within_a_game():
    events = [
        install("ann", "chess", -9),
        *milestones("ann", "chess", -1, -5, -4.5),
        install("ann", "darts", -9),
        milestone("ann", "go", -3),
        *milestones("bob", "go", -2, -1),
    ]

    assert parsed(interval_files(history_of(events))) == {
        "ttm/ann.json": {"chess": [DAY_MS // 2, DAY_MS * 7 // 2], "darts": [], "go": []},
        "ttm/bob.json": {"go": [DAY_MS]},
    }


def test_a_window_includes_its_end_but_not_its_start():
    found = activity(history_of(milestones("ann", "chess", -7, -6.9, 0, 0.1)))

    assert [window["milestones"] for window in found["windows"]] == [2, 3, 3, 3]


def test_weeks_start_on_monday_and_a_quiet_one_is_zero():
    found = activity(history_of(milestones("ann", "chess", -14.25, -14, -13)))

    assert [tuple(week.values()) for week in found["weekly"]] == [
        ("2026-05-11", 1, 1),
        ("2026-05-18", 2, 1),
        ("2026-05-25", 0, 0),
        ("2026-06-01", 0, 0),
    ]
    assert (found["weekday_hour"][6][18], found["weekday_hour"][0][0]) == (1, 1)


def test_the_funnel_follows_installs_to_their_end():
    events = [
        install("idle", "chess", -40, expires=-10),
        install("done", "chess", -40, expires=-10),
        milestone("done", "chess", -39, completed=True),
        milestone("done", "chess", -9.5),
        install("new", "chess", -1.5, expires=30),
        milestone("new", "chess", -0.25),
        *milestones("no-install", "chess", -20, -13, -12.5),
    ]

    found = funnel(history_of(events))

    assert found["total"] == {
        "started": 4,
        "installs": 3,
        "installs_with_milestone": 2,
        "first_milestone": 3,
        "completed": 1,
        "expired": 1,
        "retention": [
            {"day": 1, "eligible": 3, "retained": 1, "rate": 0.333333},
            {"day": 7, "eligible": 3, "retained": 1, "rate": 0.333333},
            {"day": 30, "eligible": 2, "retained": 1, "rate": 0.5},
        ],
    }
    assert found["games"] == [{"app_id": "chess", "app_name": None} | found["total"]]


def test_equal_points_share_a_rank():
    points = {"d": 1, "c": 5, "b": 5, "a": 9}
    history = history_of([milestone(user, "go", -1, points[user]) for user in points])

    board = parsed(standings_files(history))["standings/go.json"]

    assert [(line["rank"], line["user_id"]) for line in board] == [
        (1, "a"),
        (2, "b"),
        (2, "c"),
        (4, "d"),
    ]


def test_ids_that_differ_after_a_nul_stay_apart_and_the_site_summary_comes_first():
    history = history_of([milestone("a\0b", "g\0x", -1), milestone("a\0c", "g\0y", -1)])

    files = parsed(summary_files(history, player_files=True))

    assert [file.get("user_id") for file in files.values()] == [None, "a\0b", "a\0c"]
    assert [game["players"] for game in files["_summary.json"]["games"]] == [1, 1]


def test_games_need_enough_shared_players_to_be_related():
    history = history_of(playing(u1="ab", u2="ab", u3="ac", u4="d"))

    nearest = {game["app_id"]: game["nearest"] for game in cooccurrence(history, 2)["games"]}

    npmi = pytest.approx(math.log((2 / 4) / (3 / 4 * 2 / 4)) / -math.log(2 / 4), abs=1e-6)
    assert nearest["a"] == [{"app_id": "b", "app_name": None, "npmi": npmi, "shared_players": 2}]
    assert nearest["c"] == nearest["d"] == []


def test_games_that_everyone_plays_are_as_near_as_can_be():
    found = cooccurrence(history_of(playing(u1="ab", u2="ab")), 1)

    assert found["games"][0]["nearest"][0]["npmi"] == 1.0


def test_recommendations_add_up_the_votes_of_played_games_and_leave_those_out():
    related = cooccurrence(history_of(playing(u1="abc", u2="bc", u3="ad", u4="ab", u5="e")), 1)

    assert recommend(related["games"], {"a", "b"}) == [
        Recommendation("c", None, 1.0, "b"),
        Recommendation("d", None, 0.333333, "a"),
    ]
