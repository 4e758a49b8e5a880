import itertools
import socket
import threading
from base64 import b64encode
from dataclasses import replace
from datetime import timedelta

import pytest
from botocore.exceptions import EndpointConnectionError

from playgraph_dagster.clock import utc_now
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.sources import sqs_calls
from playgraph_dagster.sources.messages import Message, text_attribute
from playgraph_dagster.sources.sqs import Queue, QueueDepth, Queues
from tests.support.aws import client_error


@pytest.fixture
def queue(queues):
    return queues.main


def numbered(count):
    return [Message(str(n)) for n in range(count)]


def intercept(monkeypatch, queue, operation, stand_in):
    """`stand_in(real, call_number, parameters)` answers in SQS's place."""
    real, numbers = getattr(queue.client, operation), itertools.count()
    monkeypatch.setattr(queue.client, operation, lambda **p: stand_in(real, next(numbers), p))


def test_a_message_arrives_as_it_was_sent(queue):
    attributes = {
        "EventType": text_attribute("APP_INSTALL"),
        "n": {"DataType": "Number", "StringValue": "7"},
        "raw": {"DataType": "Binary", "BinaryValue": b64encode(b"\x00\xff").decode()},
    }
    assert queue.send([Message(" é\r\n🎲 ", attributes)]) == []

    [message] = queue.receive(1, 30, 60)

    assert (message.body, message.attributes) == (" é\r\n🎲 ", attributes)
    assert message.receive_count == 1
    assert message.sent_at_ms > 1_600_000_000_000


def test_a_receive_takes_its_limit_and_hides_no_more(queue):
    queue.send(numbered(200))

    received = queue.receive(137, 60, 60)

    assert len({message.body for message in received}) == 137
    assert queue.depth() == QueueDepth(waiting=63, in_flight=137)
    assert queue.delete(received) == []
    assert queue.depth() == QueueDepth(waiting=63, in_flight=0)


def test_an_idle_queue_costs_one_long_poll(queue, monkeypatch):
    waits = []
    intercept(
        monkeypatch,
        queue,
        "receive_message",
        lambda real, _, p: waits.append(p["WaitTimeSeconds"]) or real(**p),
    )

    assert queue.receive(1000, 600, 60) == []
    assert waits == [1]


def test_short_answers_do_not_end_a_receive_and_an_empty_one_does(queue, monkeypatch, quick_polls):
    queue.send(numbered(12))
    intercept(
        monkeypatch,
        queue,
        "receive_message",
        lambda real, _, p: real(**{**p, "MaxNumberOfMessages": 3}),
    )

    assert len(queue.receive(1000, 600, 60)) == 12


def test_a_queue_that_runs_dry_just_under_the_limit_is_not_polled_again(
    queue, monkeypatch, quick_polls
):
    queue.send(numbered(10))
    calls = []
    intercept(monkeypatch, queue, "receive_message", lambda r, n, p: calls.append(n) or r(**p))

    assert len(queue.receive(15, 600, 60)) == 10
    assert len(calls) == 2


def test_no_call_starts_after_the_time_is_up(queue):
    queue.send(numbered(50))

    assert len(queue.receive(50, 0, 60)) == 10


@pytest.fixture
def half_full(queue, monkeypatch):
    """Every answer has five messages. Calling it says how many seconds they have waited."""
    queue.send(numbered(100))
    intercept(
        monkeypatch,
        queue,
        "receive_message",
        lambda real, _, p: real(**{**p, "MaxNumberOfMessages": min(5, p["MaxNumberOfMessages"])}),
    )
    return lambda seconds: monkeypatch.setattr(
        sqs_calls, "utc_now", lambda: utc_now() + timedelta(seconds=seconds)
    )


def test_behind_a_backlog_calls_overlap_although_answers_are_half_full(
    queue, half_full, monkeypatch
):
    half_full(5)
    queue.receive(60, 60, 60)
    three_at_once = threading.Barrier(3, timeout=30)

    def wait_for_the_others(real, number, parameters):
        if number < 3:
            three_at_once.wait()
        return real(**parameters)

    intercept(monkeypatch, queue, "receive_message", wait_for_the_others)

    assert len(queue.receive(30, 60, 60)) == 30


@pytest.mark.parametrize(("waited_seconds", "taken"), [(-600, 5), (600, 100)])
def test_only_a_reader_that_is_far_behind_works_overtime(queue, half_full, waited_seconds, taken):
    half_full(waited_seconds)

    assert len(queue.receive(100, 0, 60, overtime_seconds=60)) == taken


@pytest.mark.parametrize("operation", ["receive_message", "delete_message_batch"])
def test_behind_a_backlog_a_batchs_calls_overlap_from_the_first(queue, monkeypatch, operation):
    queue.send(numbered(130))
    queue.receive(100, 60, 60)
    three_at_once = threading.Barrier(3, timeout=30)

    def wait_for_the_others(real, _, parameters):
        three_at_once.wait()
        return real(**parameters)

    intercept(monkeypatch, queue, operation, wait_for_the_others)

    assert queue.delete(queue.receive(30, 60, 60)) == []
    assert queue.depth() == QueueDepth(waiting=0, in_flight=100)


def test_after_a_backlog_an_idle_queue_costs_one_poll_again(queue, monkeypatch, quick_polls):
    queue.send(numbered(200))
    assert len(queue.receive(1000, 600, 60)) == 200
    calls = []
    intercept(monkeypatch, queue, "receive_message", lambda r, n, p: calls.append(n) or r(**p))

    assert queue.receive(1000, 600, 60) == []
    assert len(calls) == 1


def test_a_receive_stops_at_its_byte_cap(queue):
    queue.send([Message("x" * 1000)] * 100)

    assert len(queue.receive(100, 60, 60, max_bytes=15_000)) == 20


def test_a_failure_halfway_keeps_what_was_received(queue, monkeypatch):
    queue.send(numbered(50))

    def fail_after_the_first(real, number, parameters):
        if number > 0:
            raise EndpointConnectionError(endpoint_url=queue.url)
        return real(**parameters)

    intercept(monkeypatch, queue, "receive_message", fail_after_the_first)

    assert len(queue.receive(50, 60, 60)) == 10
    with pytest.raises(OutageError, match="could not be reached"):
        queue.receive(50, 60, 60)


def test_a_delete_retries_the_entries_that_sqs_failed_and_reports_the_rest(queue, monkeypatch):
    monkeypatch.setattr(sqs_calls, "_RETRY_PAUSES_SECONDS", (0, 0))
    queue.send(numbered(4))
    fine, flaky, hopeless, our_fault = messages = queue.receive(4, 60, 60)
    attempts = []

    def answer_200_with_failures(real, number, parameters):
        failed, passed = [], []
        for entry in parameters["Entries"]:
            attempts.append(handle := entry["ReceiptHandle"])
            if handle == fine.receipt_handle or (handle == flaky.receipt_handle and number):
                passed.append(entry)
            else:
                ours = handle == our_fault.receipt_handle
                failed.append({"Id": entry["Id"], "Code": "Nope", "SenderFault": ours})
        if passed:
            real(**{**parameters, "Entries": passed})
        return {"Failed": failed}

    intercept(monkeypatch, queue, "delete_message_batch", answer_200_with_failures)

    refusals = queue.delete(messages)

    assert [(r.message, r.reason) for r in refusals] == [(our_fault, "Nope"), (hopeless, "Nope")]
    assert [attempts.count(message.receipt_handle) for message in messages] == [1, 2, 3, 1]
    assert queue.depth().total == 2


def test_one_message_twice_in_a_batch_is_deleted_without_complaint(queue):
    queue.send(numbered(1))
    [first] = queue.receive(1, 60, 60)
    assert queue.set_visibility([first], 0) == []
    [second] = queue.receive(1, 60, 60)

    assert queue.delete([first, second, second]) == []
    assert queue.depth().total == 0


def test_a_handle_that_sqs_does_not_know_is_refused_alone(queue):
    queue.send(numbered(2))
    good, other = queue.receive(2, 60, 60)
    stale = replace(other, receipt_handle="stale")

    assert [refusal.message for refusal in queue.delete([good, stale])] == [stale]
    assert queue.depth().total == 1


def test_large_messages_are_spread_over_calls(queue, monkeypatch):
    sizes = []
    intercept(
        monkeypatch,
        queue,
        "send_message_batch",
        lambda real, _, p: sizes.append(len(p["Entries"])) or real(**p),
    )

    assert queue.send([Message("é" * 200_000)] * 3) == []
    assert sorted(sizes) == [1, 2]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (Message(""), "empty"),
        (Message("a\x00b"), "U+0000"),
        (Message("\ud800"), "U+D800"),
        (Message("x" * (1024 * 1024 + 1)), "1,048,577 bytes"),
        (Message("x", {f"a{n}": text_attribute("v") for n in range(11)}), "10 attributes"),
    ],
)
def test_an_unsendable_message_does_not_hold_up_its_neighbours(queue, bad, cause):
    [refusal] = queue.send([Message("a"), bad, Message("b")])

    assert refusal.message is bad
    assert cause in refusal.reason
    assert queue.depth().waiting == 2


def test_an_entry_that_fails_its_whole_call_is_found(queue, monkeypatch):
    def refuse_calls_with_the_third(real, _, parameters):
        if any(entry["MessageBody"] == "2" for entry in parameters["Entries"]):
            raise client_error("InvalidParameterValue")
        return real(**parameters)

    intercept(monkeypatch, queue, "send_message_batch", refuse_calls_with_the_third)

    assert [refusal.message.body for refusal in queue.send(numbered(5))] == ["2"]
    assert queue.depth().waiting == 4


def test_a_missing_queue_names_the_fix(queue):
    with pytest.raises(OutageError, match=r"does not exist.*playgraph provision"):
        Queue(queue.url + "-gone").depth()


def test_a_server_that_is_away_is_an_outage(monkeypatch):
    monkeypatch.setattr("botocore.endpoint.time.sleep", lambda _: None)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        queue = Queue(f"http://127.0.0.1:{reserved.getsockname()[1]}/000000000000/events")

        with pytest.raises(OutageError, match="events could not be reached"):
            queue.send(numbered(25))


@pytest.mark.parametrize(
    ("host", "region"),
    [
        ("sqs.eu-west-2.amazonaws.com", "eu-west-2"),
        ("ap-south-1.queue.amazonaws.com", "ap-south-1"),
        ("sqs.us-gov-west-1.amazonaws.com", "us-gov-west-1"),
        ("sqs.cn-north-1.amazonaws.com.cn", "cn-north-1"),
    ],
)
def test_the_region_comes_from_the_url(host, region):
    assert Queue(f"https://{host}/123456789012/events").client.meta.region_name == region


@pytest.mark.parametrize(
    ("main", "dead", "cause"),
    [
        (None, "dlq", "PLAYGRAPH_QUEUE_URL is not set"),
        ("events", None, "PLAYGRAPH_DLQ_URL is not set"),
        ("events", "events/", "the same queue"),
        ("events.fifo", "dlq", "FIFO"),
    ],
)
def test_unusable_settings_are_refused(queue_server, main, dead, cause):
    main, dead = (name and f"{queue_server.address}/000000000000/{name}" for name in (main, dead))

    with pytest.raises(PlayGraphError, match=cause):
        Queues.from_settings(QueueSettings(queue_url=main, dlq_url=dead))


@pytest.mark.parametrize("address", ["events", "arn:aws:sqs:us-east-1:123456789012:events"])
def test_a_name_or_arn_is_not_taken_for_a_url(address):
    with pytest.raises(PlayGraphError, match="must be its URL"):
        Queue(address)
