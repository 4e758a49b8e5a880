"""A backlog, a restored graph and a quiet topic: how a run, health and the doctor meet them."""

import os
from collections import Counter
from datetime import timedelta

import pytest
from confluent_kafka import Consumer, TopicPartition

from playgraph_dagster.cli.connections import LocalUnlessSet
from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.operations import doctor, health
from playgraph_dagster.purchases.feeds import offsets, stream
from playgraph_dagster.purchases.feeds.settings import Feed, KafkaSettings, ServiceSettings
from tests.support.purchase_feeds import FRAMING, as_receipts, factoid_bytes
from tests.support.purchase_model import assert_purchases_are, line
from tests.support.streaming import execute, reported, tick

ITEMS = [line(n, n, item=n % 5, user=f"u{n % 3}", store_name="Corner") for n in range(20)]
SENSOR = "purchase_kafka_sensor"


@pytest.fixture(autouse=True)
def _only_receipts(kafka):
    del os.environ["PLAYGRAPH_KAFKA_FACTOID_BROKERS"]


def topic():
    return KafkaSettings.load().topic(Feed.RECEIPTS)


def drained(graph):
    settings = KafkaSettings.load()
    first = stream.append(graph, stream.read(graph, Feed.RECEIPTS, settings))
    return stream.recompute(graph, stream.drain(graph, first, settings, ServiceSettings.load()))


def catch_up(graph):
    batch = drained(graph)
    offsets.commit(graph, Feed.RECEIPTS, KafkaSettings.load(), batch.reading, batch.kept_offsets)


def red():
    with LocalUnlessSet() as connections:
        checks = health.measure(connections, None, utc_now()).checks
    return {check.name for check in checks if not check.passed and "kafka" in check.name}


def diagnosis():
    with LocalUnlessSet() as connections:
        found = doctor.examine(connections, "Kafka receipts")
    return f"{found.verdict}: {found.detail}"


def test_one_run_drains_many_batches_and_keeps_their_dead_letters(
    kafka, graph, instance, purchase_queues
):
    os.environ["PLAYGRAPH_KAFKA_BATCH_SIZE"] = "8"
    kafka.send_receipts(ITEMS)
    kafka.send(Feed.RECEIPTS, [b"\xff\xff"])

    execute(instance, *tick(instance, SENSOR))

    (report,) = reported(instance, "purchase_stream")
    assert [report[n] for n in ("records", "written", "dead_lettered")] == [21, 20, 1]
    assert (topic().backlog(), purchase_queues.dead_letters.depth().total) == (0, 1)
    assert_purchases_are(graph, ITEMS, utc_now())


@pytest.mark.long
def test_a_run_that_is_out_of_time_leaves_the_rest(kafka, graph):
    os.environ.update(PLAYGRAPH_KAFKA_BATCH_SIZE="8", PLAYGRAPH_KAFKA_DRAIN_SECONDS="0")
    kafka.send_receipts(ITEMS)

    batch = drained(graph)

    assert (batch.records_read, batch.reading.left) == (8, 12)


@pytest.mark.long
def test_good_batches_do_not_hide_one_in_another_schema(kafka, instance):
    os.environ["PLAYGRAPH_KAFKA_BATCH_SIZE"] = "10"
    kafka.send_receipts(ITEMS)
    kafka.send(Feed.RECEIPTS, [b"\xff\xff"] * 10)

    result = execute(instance, *tick(instance, SENSOR))

    failed = [
        check.check_name for check in result.get_asset_check_evaluations() if not check.passed
    ]
    assert failed == ["records_understood"]


def test_each_partition_gets_its_share_of_a_batch(kafka):
    kafka.send(Feed.RECEIPTS, [b"x"] * 4000)

    reading = topic().read(100, None)

    assert Counter(r.position.split("/")[1] for r in reading.records) == {"0": 50, "1": 50}
    assert (reading.next_offsets, reading.left) == ({0: 50, 1: 50}, 3900)


def test_a_factoid_may_have_its_framing_in_a_header(kafka, graph):
    os.environ["PLAYGRAPH_KAFKA_FACTOID_BROKERS"] = topic().brokers
    bare = factoid_bytes(as_receipts(ITEMS)[0], framing=b"")
    for framing in (FRAMING, b"\x01" + bytes(range(16)) + b"\x00"):
        kafka.send(Feed.FACTOIDS, [bare], headers={"__value_schema_id": framing})

    assert stream.read(graph, Feed.FACTOIDS, KafkaSettings.load()).events == [ITEMS[0]] * 2


def test_a_restored_graph_is_red_until_a_run_has_gone_back(kafka, graph, instance):
    kafka.send_receipts(ITEMS[:2], partition=0)
    catch_up(graph)
    kafka.send_receipts(ITEMS[2:5], partition=0)
    topic().commit({0: 5})  # By a run whose writes the backup lacks.

    assert red() == {"kafka_offsets_match_the_graph"}
    assert diagnosis().endswith("is 3 offsets ahead of the graph.")
    execute(instance, *tick(instance, SENSOR))

    assert_purchases_are(graph, ITEMS[:5], utc_now())
    assert "3 offsets ahead" in reported(instance, "purchase_stream")[0]["note"]
    assert red() == set()


def test_an_empty_graph_starts_where_a_person_said_but_not_where_a_lost_graph_ended(kafka):
    kafka.send_receipts(ITEMS[:5], partition=0)
    theirs = Consumer({**kafka.options, "group.id": topic().group})
    theirs.commit(offsets=[TopicPartition(topic().name, 0, 3)], asynchronous=False)
    theirs.close()
    assert topic().backlog({}) == 2

    topic().commit({0: 3})
    assert topic().backlog({}) == 5


def test_an_old_backlog_and_then_a_quiet_topic_are_red(kafka, graph):
    assert diagnosis().startswith("warning")
    kafka.send_receipts(ITEMS[:2], timestamp=to_ms(utc_now() - timedelta(hours=7)))

    assert red() == {"kafka_backlog_is_fresh", "kafka_feeds_are_alive"}
    assert "The oldest unread record has waited" in diagnosis()
    catch_up(graph)
    assert "no new record" in diagnosis()
    kafka.send_receipts(ITEMS[2:3])
    assert red() == set()


@pytest.mark.parametrize("unset", ["PLAYGRAPH_KAFKA_RECEIPT_BROKERS", "PLAYGRAPH_OWNS_PURCHASES"])
def test_health_leaves_kafka_alone_unless_it_is_ours_to_read(unset):
    del os.environ[unset]

    assert (
        health.measure(LocalUnlessSet(), None, utc_now(), only=["kafka_feeds_are_alive"]).figures
        == {}
    )


def test_a_recreated_topic_is_read_from_its_start_and_that_is_shown(kafka, graph, instance):
    kafka.send_receipts(ITEMS[:5], partition=0)
    execute(instance, *tick(instance, SENSOR))
    kafka.recreate(Feed.RECEIPTS)
    kafka.send_receipts(ITEMS[5:13], partition=0)
    before = diagnosis()

    result = execute(instance, *tick(instance, SENSOR))

    assert_purchases_are(graph, ITEMS[:13], utc_now())
    assert before.startswith("warning")
    assert "was recreated" in before
    assert "was recreated" in reported(instance, "purchase_stream")[-1]["note"]
    failed = [c.check_name for c in result.get_asset_check_evaluations() if not c.passed]
    assert failed == ["nothing_expired_unread"]
    assert not tick(instance, SENSOR)


@pytest.mark.parametrize(("is_recreated", "read"), [(False, 3), (True, 8)])
def test_offsets_without_ids_count_only_for_the_topic_that_they_came_from(
    kafka, graph, is_recreated, read
):
    kafka.send_receipts(ITEMS[:5], partition=0)
    key = f"{topic().group}/{topic().name}"
    graph.write("purchases/keep_offsets", key=key, partitions=[0], offsets=[5])
    released = Consumer({**kafka.options, "group.id": topic().group})
    released.commit(offsets=[TopicPartition(topic().name, 0, 5, "playgraph")], asynchronous=False)
    released.close()
    if is_recreated:
        kafka.recreate(Feed.RECEIPTS)
    kafka.send_receipts(ITEMS[5 : 5 + read], partition=0)

    assert drained(graph).records_read == read
