from datetime import timedelta

import pytest

from playgraph_dagster.play import writer
from tests.support.play_model import (
    NOW,
    assert_graph_is,
    day,
    edge_of,
    install,
    milestone,
    query,
    stored_graph,
)

SIXTY_DAYS = [milestone(f"t{n}", day(n)) for n in range(60)]


def write(graph, *events, now=NOW):
    return writer.write(graph, events, now).outcomes


def write_singly(graph, events):
    for event in events:
        write(graph, event)


def test_ac_1_a_milestone_creates_its_game_and_edge(graph):
    write(graph, milestone("t", day(0), 50, app_name="Go", platform="ios", app_category="Board"))

    assert stored_graph(graph)["games"] == {
        "g1": {"app_id": "g1", "app_name": "Go", "platform": "ios", "app_category": "Board"}
    }
    assert edge_of(graph) == {
        "timestamps": [day(0)],
        "transaction_ids": ["t"],
        "points_earned": [50],
        "times": 1,
        "total_points": 50,
        "first": day(0),
        "last": day(0),
        "valid_at": day(0),
        "avg_interval_days": 0.0,
        "play_engagement": 0.0,
        "status": "active",
        "is_active": True,
    }


def test_ac_2_a_further_milestone_is_appended(graph):
    write_singly(graph, [milestone("a", day(0)), milestone("b", day(3), 5)])

    edge = edge_of(graph)
    assert edge["timestamps"] == [day(0), day(3)]
    assert edge["transaction_ids"] == ["a", "b"]
    assert (edge["times"], edge["total_points"], edge["last"]) == (2, 15, day(3))


def test_ac_3_an_install_starts_the_arrays_and_counts_nothing(graph):
    outcomes = write(graph, install(day(1), expires=day(400)))

    edge = edge_of(graph)
    assert outcomes.written == 1
    assert (edge["install_date"], edge["expires_at"]) == (day(1), day(400))
    assert edge["timestamps"] == [day(1)]
    assert (edge["transaction_ids"], edge["points_earned"]) == (["install"], [0])
    assert (edge["times"], edge["total_points"]) == (0, 0)


def test_ac_3_1_aggregates_follow_the_formulas(graph):
    write(graph, *(milestone(n, day(n)) for n in (6, 0, 1)), now=day(10))

    edge = edge_of(graph)
    assert (edge["avg_interval_days"], edge["play_engagement"]) == (3.0, 0.5)


def test_ac_5_a_replay_changes_nothing_even_later(graph):
    events = [install(day(0), day(90)), milestone("t", day(1), app_name="Go", completed=True)]
    write(graph, *events)
    everything = "MATCH (u)-[r]->(g) RETURN u, properties(r), g"
    before = query(graph, everything)

    outcomes = write(graph, *events, now=NOW + timedelta(days=30))

    assert (outcomes.written, outcomes.known) == (0, 2)
    assert query(graph, everything) == before


def test_a_milestone_that_has_left_the_arrays_is_still_known(graph):
    write_singly(graph, SIXTY_DAYS)

    assert write(graph, SIXTY_DAYS[0]).known == 1
    edge = edge_of(graph)
    assert (edge["times"], edge["total_points"], edge["first"]) == (60, 600, day(0))


def test_events_arriving_newest_first_keep_the_newest_fifty(graph):
    write_singly(graph, reversed(SIXTY_DAYS))

    edge = edge_of(graph)
    assert edge["timestamps"] == [day(n) for n in range(10, 60)]
    assert (edge["first"], edge["last"]) == (day(0), day(59))


@pytest.mark.parametrize(("count", "has_install", "archived"), [(49, 1, 0), (50, 0, 0), (51, 0, 1)])
def test_the_install_gives_way_to_the_fiftieth_milestone(graph, count, has_install, archived):
    write(graph, install(day(70)))
    write(graph, *SIXTY_DAYS[:count])

    assert len(edge_of(graph)["timestamps"]) == 50
    assert edge_of(graph)["transaction_ids"].count("install") == has_install
    assert len(stored_graph(graph)["archive"]) == archived


def test_an_unknown_user_is_created_and_a_known_one_is_left_alone(graph):
    query(graph, "CREATE (:User {user_id: 'shopper', timezone: 'UTC'})")

    write(graph, milestone("a", day(0), user="new"), milestone("b", day(0), user="shopper"))

    assert [row["u"] for row in query(graph, "MATCH (u:User) RETURN u ORDER BY u.user_id")] == [
        {"user_id": "new", "created_at": NOW},
        {"user_id": "shopper", "timezone": "UTC"},
    ]


def test_an_old_event_does_not_bring_back_an_old_name(graph):
    old = milestone("a", day(0), app_name="Zap", platform="ios")
    write_singly(graph, [old, milestone("b", day(1), app_name="Ace"), old])

    assert stored_graph(graph)["games"]["g1"] == {
        "app_id": "g1",
        "app_name": "Ace",
        "platform": "ios",
    }


def test_several_events_on_one_day_score_high(graph):
    write(graph, *(milestone(n, day(n / 4)) for n in range(3)), now=day(0.75))

    edge = edge_of(graph)
    assert edge["avg_interval_days"] == 0.25
    assert edge["play_engagement"] == pytest.approx(5 / 6)


def test_an_event_from_the_near_future_scores_at_most_one(graph):
    write(graph, milestone("a", day(0)), milestone("b", day(2)), now=day(1.5))

    assert edge_of(graph)["play_engagement"] == 1.0


def test_an_install_after_its_first_milestone_counts_as_if_it_came_first(graph):
    write_singly(graph, [milestone("t", day(2)), install(day(0), expires=day(31))])

    edge = edge_of(graph)
    assert (edge["times"], edge["transaction_ids"]) == (1, ["install", "t"])
    assert (edge["valid_at"], edge["expires_at"], edge["invalid_at"]) == (day(0), day(31), day(31))
    assert edge["status"] == "expired"


def test_a_reinstall_is_written_only_if_it_changes_the_edge(graph):
    write(graph, install(day(0), expires=day(30)))

    outcomes = write(graph, install(day(5)), install(day(100), expires=day(400)))

    edge = edge_of(graph)
    assert (outcomes.known, outcomes.written) == (1, 1)
    assert (edge["install_date"], edge["status"]) == (day(0), "active")
    assert "invalid_at" not in edge


def test_a_known_copy_still_completes_the_game(graph):
    write(graph, milestone("t", day(3)))

    assert write(graph, milestone("t", day(3), completed=True)).known == 1
    edge = edge_of(graph)
    assert (edge["status"], edge["invalid_at"], edge["is_active"]) == ("completed", day(3), False)


def test_a_crash_between_the_phases_heals_on_redelivery(graph):
    writer.append(graph, SIXTY_DAYS, NOW)
    assert "_stale_since" in edge_of(graph)

    assert write(graph, SIXTY_DAYS[0]).known == 1
    assert_graph_is(graph, SIXTY_DAYS, NOW)


def test_times_equal_cypher_literals_in_utc(graph):
    write(graph, install(day(0), expires=day(1)))

    assert query(
        graph,
        """MATCH (u)-[r:PLAYS]->() WITH u, r, datetime('2026-01-01T00:00:00Z') AS t
        RETURN [r.first, r.last, r.valid_at, r.install_date, r.timestamps[0]] = [t, t, t, t, t]
           AND u.created_at = datetime('2026-06-01T00:00:00Z') AS same""",
    ) == [{"same": True}]


def test_tied_ids_are_in_utf_16_order_on_every_neo4j_version(graph):
    write_singly(graph, [milestone(id, day(0)) for id in ("\uff5e", "\U0001f600", "z", "é", "Z")])

    assert edge_of(graph)["transaction_ids"] == ["Z", "z", "é", "\U0001f600", "\uff5e"]


@pytest.mark.parametrize(
    "damage", ["r.points_earned = [1, 2, 3]", "r.timestamps = ['yesterday']", "r.times = 'one'"]
)
def test_a_damaged_edge_rejects_its_own_event_and_no_other(graph, damage):
    write(graph, milestone("t", day(0), user="damaged"))
    query(graph, f"MATCH ()-[r:PLAYS]->() SET {damage}")
    good = [milestone("t", day(1), user=f"u{n}") for n in range(9)]
    bad = milestone("t2", day(1), user="damaged", origin="bad")

    appended = writer.write(graph, [*good[:4], bad, *good[4:]], NOW)

    assert (appended.outcomes.written, appended.outcomes.rejected) == (9, 1)
    assert [rejection.origin for rejection in appended.rejections] == ["bad"]


def test_a_damaged_archive_entry_rejects_its_own_event_and_no_other(graph):
    write(graph, *SIXTY_DAYS)
    query(graph, "MATCH (a:ArchivedMilestone {transaction_id: 't0'}) REMOVE a.timestamp")

    outcomes = write(graph, SIXTY_DAYS[0], milestone("t", day(0), user="other"))

    assert (outcomes.written, outcomes.rejected) == (1, 1)


def test_an_id_too_large_for_the_index_rejects_its_own_event_and_no_other(graph):
    outcomes = write(graph, milestone("t", day(0), user="x" * 9000), milestone("t", day(0)))

    assert (outcomes.written, outcomes.rejected) == (1, 1)
