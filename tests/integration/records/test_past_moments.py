"""A build for a past moment equals the model of the events dated up to it."""

import random
from datetime import datetime

from playgraph_dagster.clock import iso
from playgraph_dagster.play import writer
from playgraph_dagster.records.layout import open_records
from playgraph_dagster.snapshots.asking import open_snapshot
from tests.support.disputed import DAYS, disputed_history
from tests.support.play_model import NOW, day, expected_at, install
from tests.support.records import build_of, take
from tests.support.seeds import seeds

IN_SQL = ("status", "times", "total_points", "expires_at", "completed_at", "first")


def as_written(value):
    if isinstance(value, dict):
        return {name: as_written(item) for name, item in value.items()}
    if isinstance(value, list):
        return [as_written(item) for item in value]
    return iso(value) if isinstance(value, datetime) else value


@seeds(1, 8)
def test_the_records_and_the_view_plays_are_those_of_the_events_up_to_then(graph, seed):
    dice, outputs = random.Random(seed), open_records("out")
    events = disputed_history(dice)
    events += [install(day(0), day(30), game="renewed"), install(day(50), day(90), game="renewed")]
    dice.shuffle(events)

    for part in range(2):  # The second snapshot is made from the first and the change log.
        writer.write(graph, events[part::2], NOW)
        take(graph, outputs, is_live=False)
    for moment in [day(40), *(day(dice.randrange(DAYS)) for _ in range(3))]:
        snapshot, _ = take(graph, outputs, moment, is_live=False)
        expected = expected_at(events, moment)

        (build := build_of(outputs, snapshot)).stage("records")
        records = {(r["user_id"], r["app_id"]): r for r in build.document("records")}
        assert records.keys() == expected.keys()
        for pair, edge in expected.items():
            shown = {name: value for name, value in records[pair].items() if value is not None}
            assert shown == dict(zip(("user_id", "app_id"), pair, strict=True)) | as_written(edge)
        with open_snapshot(outputs, snapshot, 256, ()) as opened:
            rows = opened.database.connection.table("plays").to_arrow_table().to_pylist()
        assert {(r["user_id"], r["app_id"]): [r[name] for name in IN_SQL] for r in rows} == {
            pair: [edge.get(name) for name in IN_SQL] for pair, edge in expected.items()
        }
