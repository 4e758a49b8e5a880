"""Graphs of formats 1 and 2 with copies, a renewal and partial reversals, which they got wrong."""

import json

import pytest

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import schema
from playgraph_dagster.play import parsing, writer
from playgraph_dagster.play.checks.whole_graph import check_graph
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.sources.records import Record
from tests.release.graph_dump import restore
from tests.release.record_disputes import LINES, TARGET
from tests.support import corrected
from tests.support.play_histories import offenders
from tests.support.play_model import (
    NOW,
    assert_graph_is,
    day,
    edge_of,
    install,
    ms,
    reverse,
    stored_graph,
)
from tests.support.records import take

HEADER, *ROWS = (line.split(",") for line in LINES)
RECORDS = [Record("", dict(zip(HEADER, row, strict=True))) for row in ROWS]


def events():
    return parsing.parse(RECORDS, ParsingSettings(), utc_now()).events


def open_format(database, graph, format):
    restore(database, graph, json.loads((TARGET / f"graph-{format}.json").read_text()))
    schema.ensure(graph)


@pytest.mark.parametrize("format", [1, 2])
@pytest.mark.parametrize("newest_first", [False, True])
def test_it_passes_its_checks_and_loading_its_events_again_makes_it_a_new_one(
    database, graph, format, newest_first
):
    open_format(database, graph, format)
    assert offenders(check_graph(graph)) == {}

    again = sorted(events(), key=lambda event: event.at_ms, reverse=newest_first)
    for event in again:
        writer.write(graph, [event], NOW)

    assert_graph_is(graph, again)
    assert offenders(check_graph(graph)) == {}
    writer.write(graph, taken := [reverse("t", NOW, "later flag", "go")], NOW)
    assert_graph_is(graph, again + taken)


def test_new_events_leave_what_format_2_stored_also_through_a_restore(database, graph):
    open_format(database, graph, 2)
    new = [
        reverse("t", NOW, "refunded", "go", points=100),
        install(day(0), day(30), "renewed", "go"),
    ]

    writer.write(graph, new, NOW)

    renewed = edge_of(graph, "renewed", "go")
    assert renewed["_offered_at_ms"] == [0, ms(day(0))]
    assert renewed["_offered_until_ms"] == [ms(day(-275)), ms(day(30))]
    assert edge_of(graph, "refunded", "go")["total_points"] == 0

    take(graph, outputs := open_records("out"))
    before = stored_graph(graph, with_scores=False)["edges"]
    database.reset_with_schema()
    corrected.restore(graph, outputs)
    after = stored_graph(graph, with_scores=False)["edges"]
    assert [after[user, "go"] for user in ("renewed", "refunded")] == [
        before[user, "go"] for user in ("renewed", "refunded")
    ]
    writer.write(graph, events(), NOW)
    assert_graph_is(graph, events() + new)
    take(graph, outputs)  # The points that came back are no loss.
