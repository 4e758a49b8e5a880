"""A transaction of a long load can hold thousands of one pair's milestones."""

from playgraph_dagster.play import writer
from tests.support.play_histories import milestones
from tests.support.play_model import NOW, assert_graph_is


def test_a_long_history_that_comes_again_fits_a_small_servers_memory(graph):
    events = milestones(8_000)

    for _ in range(2):
        writer.write(graph, events, NOW, len(events))

    assert_graph_is(graph, events)
