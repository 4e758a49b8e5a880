from contextlib import contextmanager

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.local import traffic
from playgraph_dagster.local.warm_up import warm_up_graph, warm_up_queue
from playgraph_dagster.play.checks.batch import check_batch
from playgraph_dagster.play.feeds import stream
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.messages import Message
from tests.support.play_histories import everything


@contextmanager
def plans_used(monkeypatch):
    """Each statement, with whether its transaction had changed anything before it."""
    used, results, start = set(), {}, Transaction._start

    def record(transaction, name, parameters):
        earlier = results.setdefault(transaction, [])
        used.add((name, any(result.consume().counters.contains_updates for result in earlier)))
        earlier.append(start(transaction, name, parameters))
        return earlier[-1]

    with monkeypatch.context() as patched:
        patched.setattr(Transaction, "_start", record)
        yield used


def stream_a_batch(graph, seed):
    made_up = traffic.generate(seed, utc_now(), players=150)
    posts = [post for post in made_up.posts if post not in made_up.bad_posts]
    batch = stream.append(graph, stream.parse(traffic.as_messages(posts), ParsingSettings.load()))
    check_batch(graph, stream.recompute(graph, batch), utc_now())


def test_the_stream_needs_no_plan_that_the_warm_up_has_not_made(graph, monkeypatch):
    with plans_used(monkeypatch) as warmed:
        warm_up_graph(graph)
    with plans_used(monkeypatch) as needed:
        stream_a_batch(graph, seed=1)
        stream_a_batch(graph, seed=2)  # The games are popular by now, and are no longer locked.

    assert {("play/lock_edges", True), ("play/lock_pairs", False)} < needed
    assert needed - warmed == set()


def test_the_warm_up_leaves_the_graph_as_it_was(graph):
    stream_a_batch(graph, seed=0)
    before = everything(graph)

    warm_up_graph(graph)

    assert everything(graph) == before


def test_the_warm_up_leaves_the_queues_as_they_were(queues):
    client, sent = queues.main.client, Message("the user's")
    queues.main.send([sent])
    before = set(client.list_queues()["QueueUrls"])

    warm_up_queue(queues.main)

    assert set(client.list_queues()["QueueUrls"]) == before
    assert [(m.body, m.receive_count) for m in queues.main.receive(10, 1, 30)] == [(sent.body, 1)]
