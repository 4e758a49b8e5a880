"""The purchases that came after the snapshot return without a step by hand."""

import json
import os

import pytest

from playgraph_dagster.purchases import writer
from playgraph_dagster.purchases.feeds import full_load, load_requests, stream
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings, ServiceSettings
from playgraph_dagster.records.layout import open_records
from tests.support.corrected import erase, journal, restore, traces_of
from tests.support.play_model import NOW, query
from tests.support.purchase_feeds import as_receipts
from tests.support.purchase_model import line
from tests.support.records import take_now

ITEMS = [line(n, n, item=n, user="u1", store_name="Corner") for n in range(9)]


def purchases(graph):
    return query(graph, "MATCH ()-[r:PURCHASED]->() RETURN sum(r.times) AS n")[0]["n"]


def begin_run(graph):
    batch = stream.append(graph, stream.read(graph, Feed.RECEIPTS, KafkaSettings.load()))
    return stream.recompute(graph, batch)


def end_run(graph, queues, batch):
    stream.commit(graph, queues.dead_letters, batch, KafkaSettings.load())


def answer_requests(graph, queues, count):
    messages = queues.main.receive(count, 5, 60)
    settings = ServiceSettings.load()
    full_load.load(graph, queues, journal().store, messages, settings, KafkaSettings.load)
    return [json.loads(message.body) for message in messages]


@pytest.mark.parametrize("in_snapshot", [0, 3])
@pytest.mark.parametrize("is_emptied", [False, True])
def test_a_kafka_run_that_spans_the_restore_skips_nothing(
    database, graph, kafka, purchase_queues, in_snapshot, is_emptied
):
    if in_snapshot:
        kafka.send_receipts(ITEMS[:in_snapshot])
        end_run(graph, purchase_queues, begin_run(graph))
    take_now(graph, outputs := open_records("out"))
    kafka.send_receipts(ITEMS[in_snapshot:6])
    end_run(graph, purchase_queues, begin_run(graph))
    kafka.send_receipts(ITEMS[6:])
    spanning = begin_run(graph)
    if is_emptied:
        database.reset_with_schema()
    else:
        query(graph, "MATCH (user:User) DETACH DELETE user")

    restore(graph, outputs)
    end_run(graph, purchase_queues, spanning)
    end_run(graph, purchase_queues, begin_run(graph))

    assert purchases(graph) == len(ITEMS)


def test_full_loads_are_asked_for_again_except_an_erased_users(
    database, graph, services, purchase_queues, cli, wait_days
):
    os.environ["PLAYGRAPH_RECORDS_OUT"] = "out"
    users = ["before", "after", "forget-me"]
    services.histories = {user: as_receipts([line(1, 1, user=user)]) for user in users}
    writer.write(graph, ITEMS[:1], NOW)
    full_load.enqueue(purchase_queues.main, users[:1], 30, 1000)
    answer_requests(graph, purchase_queues, 1)
    wait_days(1)
    take_now(graph, outputs := open_records("out"))
    full_load.enqueue(purchase_queues.main, users[1:], 30, 1000)
    answer_requests(graph, purchase_queues, 2)
    erase(graph, "forget-me")
    assert traces_of("forget-me", graph) == []
    wait_days(2)
    database.reset_with_schema()

    address = os.environ.pop("PLAYGRAPH_PURCHASE_QUEUE_URL")
    rehearsed = cli("records", "restore", "--dry-run")
    assert (rehearsed.exit_code, "PURCHASE_QUEUE_URL" in rehearsed.stderr) == (1, True)
    os.environ["PLAYGRAPH_PURCHASE_QUEUE_URL"] = address
    assert cli("records", "restore", "--yes").exit_code == 0

    asked = answer_requests(graph, purchase_queues, 1)
    assert asked == [{"type": "user_load_request", "user_id": "after", "lookback_days": 33}]
    assert (purchases(graph), purchase_queues.main.depth().total) == (3, 0)
    wait_days(16)
    take_now(graph, outputs)
    assert list(journal().store.files(load_requests.FOLDER)) == []
