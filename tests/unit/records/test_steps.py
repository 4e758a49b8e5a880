import math

import pytest

from playgraph_dagster.clock import DAY_MS, iso, to_ms
from playgraph_dagster.play.recommending.counts import live_games
from playgraph_dagster.play.recommending.ranking import Recommendation, rank
from playgraph_dagster.records import history as histories
from playgraph_dagster.records.analytics import activity, cooccurrence, funnel
from playgraph_dagster.records.players import (
    interval_files,
    record_files,
    standings_files,
    summary,
    summary_files,
)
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

    assert list(rank(related["games"], live_games(related["games"]), {"a", "b"})) == [
        Recommendation("c", None, 1.0, "b", 2),
        Recommendation("d", None, 0.333333, "a", 1),
        Recommendation("e", None, 0.0, None, 1),
    ]


def test_files_do_not_depend_on_where_the_pairs_are_cut_into_ranges(monkeypatch):
    events = [m for user in "abc" for game in "xyz" for m in milestones(user, game, -3, -2, -1)]

    def files():
        history = history_of(events)
        return parsed(record_files(history, player_files=True)) | parsed(interval_files(history))

    whole = files()
    monkeypatch.setattr(histories, "MILESTONES_IN_HAND", 7)

    assert files() == whole
    assert [len(whole[path]) for path in ("ALL.json", "meta/y.json", "player/b.json")] == [9, 3, 3]


def test_the_summary_counts_purchases_up_to_its_moment_with_those_that_nobody_listed():
    before, after = to_ms(day(-1)), to_ms(day(1))
    history = history_of(
        [milestone("ann", "go", -1)],
        purchased=[
            ("ann", "milk", 5, 3, before, after),
            ("bob", "kefir", 1, 0, before, before),
            ("cy", "milk", 1, 0, after, after),
        ],
        purchases=[
            ("ann", "milk", "r1", before),
            ("ann", "milk", "r2", after),
            ("bob", "kefir", "r3", before),
            ("cy", "milk", "r4", after),
        ],
        products=[
            ("milk", "Milk", None, "dairy", "CAT_dairy", 2, 1, 1, 1),
            ("kefir", "Kefir", None, "Dairy", "CAT_dairy", 2, 2, 2, 2),
        ],
        visits=[("ann", "r1", before, "aldi", 0, False), ("ann", "r2", after, "aldi", 0, False)],
        shops_at=[("ann", "aldi", 2, after, None, None)],
        retailers=[("aldi", "Aldi", "Grocery", None)],
    )

    assert summary(history)["purchases"] == {
        "shoppers": 2,
        "shoppers_who_play": 1,
        "products": 2,
        "purchases": 5,
        "visits": 1,
        "categories": [
            {"category_id": "CAT_dairy", "name": "Dairy", "purchases": 5, "shoppers": 2}
        ],
        "retailers": [{"retailer_id": "aldi", "name": "Aldi", "visits": 1, "shoppers": 1}],
    }
