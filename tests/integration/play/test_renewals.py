"""An offer that lapses and is renewed: what the edge keeps, and how damage to that is met."""

import pytest

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.play import writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.upkeep.repair import repair
from playgraph_dagster.records.layout import open_records
from tests.support.play_histories import offenders, on_edge
from tests.support.play_model import NOW, assert_graph_is, day, install, ms
from tests.support.records import take

FIRST, RENEWAL = install(day(0), day(30)), install(day(60), day(90))


def test_an_earlier_offer_is_written_although_it_changes_neither_date(graph):
    writer.write(graph, [install(day(0)), RENEWAL], NOW)

    assert writer.write(graph, [FIRST, FIRST], NOW).outcomes.counts()["written"] == 1
    assert_graph_is(graph, [FIRST, RENEWAL], NOW)


@pytest.mark.parametrize(
    "damage",
    [
        "SET r.expires_at = datetime('2026-01-31T00:00:00Z'), r.invalid_at = r.expires_at",
        "SET r._offered_at_ms = [i IN [1, 0] | r._offered_at_ms[i]], "
        "r._offered_until_ms = [i IN [1, 0] | r._offered_until_ms[i]]",
    ],
)
def test_a_repair_derives_the_expiry_from_the_offers(graph, damage):
    writer.write(graph, [FIRST, RENEWAL], NOW)
    on_edge(graph, damage)
    assert "status" in offenders(check_graph(graph, lambda: NOW))

    repair(graph, clock=lambda: NOW)

    assert_graph_is(graph, [FIRST, RENEWAL], NOW)


@pytest.mark.parametrize("value", ["null", "[1]", "['a', 'b']", "7"])
def test_offers_that_cannot_be_read_are_reported_and_not_written_over(graph, value):
    writer.write(graph, [FIRST, RENEWAL], NOW)
    on_edge(graph, f"SET r._offered_at_ms = {value}")

    (refusal,) = writer.write(graph, [install(day(95), day(99))], NOW).rejections
    repair(graph, clock=lambda: NOW)

    assert "playgraph repair" in refusal.reason
    assert offenders(check_graph(graph, lambda: NOW)) == {"well_formed": {("u1", "g1")}}


def test_no_build_replaces_a_snapshot_that_knows_of_an_earlier_offer(graph):
    writer.write(graph, [FIRST, RENEWAL], NOW)
    take(graph, outputs := open_records("out"))
    at_ms, until_ms = ms(day(60)), ms(day(90))
    on_edge(graph, f"SET r._offered_at_ms = [{at_ms}], r._offered_until_ms = [{until_ms}]")

    with pytest.raises(PlayGraphError, match="The graph lacks Play events"):
        take(graph, outputs, full=True)
