"""A reversal that names fewer points than its milestone."""

from pathlib import Path

import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.play import reads, writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.upkeep.repair import repair
from playgraph_dagster.records.layout import open_records
from tests.support.corrected import reverse_by_hand
from tests.support.play_histories import offenders, on_edge
from tests.support.play_model import NOW, day, edge_of, milestone, query, reverse
from tests.support.records import take

AWARD = milestone("t", day(1), 900, completed=True)


def line(graph):
    (row,) = reads.ledger(graph, "u1", None, ReadOptions(NOW)).rows
    return row.original_points, row.points, row.reversed_at, row.reversed_by, row.reason


@pytest.mark.parametrize(
    ("points", "left"),
    [("300", 600), ("-300", 600), ("", 0), ("NULL", 0), ("0", 0), ("900", 0), ("99999999999", 0)],
)
def test_it_takes_the_points_that_it_names_and_the_completion_only_with_all(
    graph, cli, points, left
):
    Path("events.csv").write_text(
        "eventType,userId,appId,transactionId,points,timestamp,completed\n"
        f"POINTS_REVERSED,u1,g1,t,{points},2026-03-02T12:00:00Z,\n"
        "POINTS_AWARDED,u1,g1,t,900,2026-03-01T12:00:00Z,true\n"
    )

    assert cli("ingest", "events.csv").exit_code == 0

    edge = edge_of(graph)
    assert (edge["total_points"], edge["status"]) == (left, "completed" if left else "active")


def test_of_several_the_largest_stands_and_of_those_that_take_all_the_first(graph):
    writer.write(graph, [AWARD, reverse("t", day(3), reason="more", points=500)], NOW)
    writer.write(graph, [reverse("t", day(2), points=300), reverse("t", day(4), points=100)], NOW)
    assert line(graph) == (900, 400, day(3), "event", "more")

    writer.write(graph, [reverse("t", day(6)), reverse("t", day(5), reason="all", points=900)], NOW)
    assert line(graph) == (900, 0, day(5), "event", "all")


def test_a_person_can_take_the_rest_and_give_only_that_back(graph):
    writer.write(graph, [AWARD, reverse("t", day(2), reason="refund", points=300)], NOW)

    assert reverse_by_hand(graph, "t").points == 600
    assert line(graph) == (900, 0, NOW, "hand", "fraud")
    assert graph.read("backfill/reversed_by_hand", user_ids=["u1"])[0]["points"] == 600

    assert reverse_by_hand(graph, "t", undo=True).points == 600
    assert line(graph) == (900, 600, day(2), "event", "refund")
    assert edge_of(graph)["status"] == "completed"


def test_the_checks_see_points_that_ignore_it_and_a_repair_takes_them(graph):
    writer.write(graph, [AWARD, reverse("t", day(2), points=300)], NOW)
    assert offenders(check_graph(graph, lambda: NOW)) == {}
    on_edge(graph, "SET r.points_earned = [900], r.total_points = 900")
    assert "counters" in offenders(check_graph(graph, lambda: NOW))

    repair(graph, clock=lambda: NOW)

    assert edge_of(graph)["total_points"] == 600


def test_no_build_replaces_a_snapshot_that_knows_of_a_larger_one(graph):
    writer.write(graph, [AWARD, reverse("t", day(2), points=300)], NOW)
    (smaller,) = query(graph, "MATCH (a:PlayAnnotation) RETURN a._reversals AS listed")
    writer.write(graph, [reverse("t", day(3))], NOW)
    take(graph, outputs := open_records("out"))
    query(
        graph,
        "MATCH (a:PlayAnnotation) SET a._reversals = $listed, a.reversed_points = 300",
        **smaller,
    )

    with pytest.raises(PlayGraphError, match="The graph lacks Play events"):
        take(graph, outputs, full=True)
