"""Two copies of one milestone that disagree, as the queue's and the warehouse's do."""

from itertools import permutations

import pytest

from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from tests.support.play_histories import offenders
from tests.support.play_model import NOW, day, edge_of, milestone, reverse, stored_graph

SIXTY_DAYS = [milestone(f"t{n}", day(n)) for n in range(60)]


def write(graph, *events):
    return writer.write(graph, events, NOW).outcomes


def archive(graph):
    return {id: (at, points) for _, _, id, at, points in stored_graph(graph)["archive"]}


@pytest.mark.parametrize("order", [*permutations(range(3))])
def test_the_earliest_stands_and_at_one_time_the_one_with_fewer_points(graph, order):
    copies = [
        milestone("t", day(1), 70),
        milestone("t", day(1), 50),
        milestone("t", day(2), 10, completed=True),
    ]

    results = [write(graph, copies[n]) for n in order]

    assert [(r.written, r.known, r.conflicts) for r in results] == [(1, 0, 0), (0, 1, 1), (0, 1, 1)]
    edge = edge_of(graph)
    assert (edge["times"], edge["total_points"]) == (1, 50)
    assert edge["first"] == edge["last"] == edge["completed_at"] == day(1)


def test_the_disagreement_is_shown_with_both_values(graph):
    write(graph, milestone("t", day(2), 10))

    (shown,) = write(graph, milestone("t", day(1), 999, origin="late.csv:7")).conflict_examples

    assert shown == (
        "late.csv:7: transaction 't' of user 'u1' in 'g1' says 999 points at "
        "2026-01-02T00:00:00.000Z, and another copy 10 points at 2026-01-03T00:00:00.000Z; "
        "the earlier stands"
    )


def test_one_that_wins_changes_places_with_the_archive_and_takes_its_corrections_along(graph):
    write(graph, *SIXTY_DAYS, milestone("t59", day(59), completed=True))
    write(graph, reverse("t59", NOW, points=3), reverse("t9", NOW))

    write(graph, milestone("t59", day(-5), 40))

    edge = edge_of(graph)
    assert (edge["transaction_ids"][0], edge["points_earned"][0]) == ("t9", 0)
    assert (archive(graph)["t59"], "t9" in archive(graph)) == ((day(-5), 37), False)
    assert (edge["times"], edge["total_points"]) == (60, 58 * 10 + 37)
    assert (edge["first"], edge["last"], edge["completed_at"]) == (day(-5), day(58), day(-5))
    assert offenders(check_graph(graph, lambda: NOW)) == {}


def test_one_that_wins_in_the_archive_changes_it_there(graph):
    write(graph, *SIXTY_DAYS)

    write(graph, milestone("t3", day(2.5), 25))

    assert (archive(graph)["t3"], edge_of(graph)["total_points"]) == ((day(2.5), 25), 615)


def test_one_that_wins_can_make_a_partial_reversal_a_whole_one(graph):
    write(graph, milestone("t", day(2), 900, completed=True), reverse("t", day(3), points=300))
    assert (edge_of(graph)["total_points"], edge_of(graph)["status"]) == (600, "completed")

    write(graph, milestone("t", day(1), 300))

    assert (edge_of(graph)["total_points"], edge_of(graph)["status"]) == (0, "active")
