"""After a restore, a sensor backfills the days that the snapshot cannot have."""

from datetime import timedelta

from playgraph_dagster.clock import utc_now
from playgraph_dagster.corrections.restore import gap
from tests.support import streaming
from tests.support.play_model import assert_graph_is, milestone
from tests.support.warehouse import backfill

SENSOR = "restore_catch_up_sensor"


def days_of(requests):
    ends = ("start", "end")
    return [[r.tags[f"dagster/asset_partition_range_{end}"] for end in ends] for r in requests]


def test_each_day_is_loaded_once_it_is_over_even_if_it_was_loaded_before(
    tables, graph, instance, wait_days
):
    now = utc_now()
    today, yesterday, before = ((now - timedelta(days=n)).date() for n in range(3))
    backfill(str(before))
    events = [milestone(n, now - timedelta(days=n)) for n in (1, 2)]
    tables.add(*events)
    assert streaming.tick(instance, SENSOR) == []

    gap.note(graph, before, today, utc_now())

    requests = streaming.tick(instance, SENSOR)
    assert days_of(requests) == [[str(before), str(yesterday)]]
    assert streaming.execute(instance, requests[0]).success
    assert_graph_is(graph, events)
    assert gap.remaining(graph, before).days == [today]
    wait_days(1)
    assert days_of(streaming.tick(instance, SENSOR)) == [[str(today), str(today)]]
