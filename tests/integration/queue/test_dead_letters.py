import json
from base64 import b64encode

import pytest

from playgraph_dagster.errors import OutageError
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.ingestion.dead_letter_format import MOVED_BY_AWS
from playgraph_dagster.sources.messages import Message, Refusal, text_attribute
from playgraph_dagster.sources.sqs import QueueDepth
from playgraph_dagster.sources.sqs_calls import MAX_MESSAGE_BYTES
from tests.support.aws import drain

pytestmark = pytest.mark.usefixtures("quick_polls")

TEN_ATTRIBUTES = {
    **{f"a{n}": text_attribute(f"é{n}") for n in range(9)},
    "raw": {"DataType": "Binary", "BinaryValue": b64encode(b"\x00\xff").decode()},
}
AWKWARD = {
    "plain": Message(' {"broken\r\n 🎲', {"EventType": text_attribute("APP_INSTALL")}),
    "ten attributes": Message("x", TEN_ATTRIBUTES),
    "at the size limit": Message("x" * MAX_MESSAGE_BYTES),
    "both": Message("x" * (MAX_MESSAGE_BYTES - Message("", TEN_ATTRIBUTES).size), TEN_ATTRIBUTES),
}


def set_aside(queues, count):
    letters = [(Message(f"body {n}"), f"reason {n}") for n in range(count)]
    assert dead_letters.send(queues.dead_letters, letters) == []


@pytest.mark.parametrize("message", AWKWARD.values(), ids=AWKWARD)
def test_a_letter_keeps_its_body_and_reason_and_returns_as_it_came(queues, message):
    assert dead_letters.send(queues.dead_letters, [(message, "userId is missing")]) == []

    [letter] = dead_letters.peek(queues.dead_letters).letters
    assert letter.stored.body == message.body
    assert letter.reason == "userId is missing"

    assert dead_letters.redrive(queues).sent == 1
    [returned] = drain(queues.main)
    assert (returned.body, returned.attributes) == (message.body, message.attributes)
    assert queues.dead_letters.depth().total == 0


def test_a_reason_may_quote_what_sqs_forbids(queues):
    dead_letters.send(queues.dead_letters, [(Message("x"), "bad \x00\ud800 " + "y" * 2_000_000)])

    [letter] = dead_letters.peek(queues.dead_letters).letters

    assert letter.reason.startswith("bad \\x00\\ud800 yyy")


def test_a_letter_that_cannot_be_sent_comes_back_as_the_message_not_to_delete(queues):
    unsendable = Message("a\x00", id="1", receipt_handle="handle")

    refusals = dead_letters.send(queues.dead_letters, [(Message("b"), "r"), (unsendable, "r")])

    assert [refusal.message for refusal in refusals] == [unsendable]
    assert queues.dead_letters.depth().total == 1


def test_a_letter_redriven_by_the_aws_console_is_labelled_afresh(queues):
    dead_letters.send(queues.dead_letters, [(AWKWARD["ten attributes"], "first")])
    [still_labelled] = drain(queues.dead_letters)

    dead_letters.send(queues.dead_letters, [(still_labelled, "second")])

    [letter] = dead_letters.peek(queues.dead_letters).letters
    assert (letter.reason, letter.original.attributes) == ("second", TEN_ATTRIBUTES)


def test_listing_pages_through_all_and_leaves_them_visible(queues, cli, monkeypatch):
    monkeypatch.setattr(dead_letters, "_PAGE", 40)
    set_aside(queues, 130)

    rows = cli("dlq", "list", "--json").json

    assert {(r["body"], r["reason"]) for r in rows} == {
        (f"body {n}", f"reason {n}") for n in range(130)
    }
    assert queues.dead_letters.depth() == QueueDepth(waiting=130, in_flight=0)


def test_a_shortened_listing_says_so(queues, cli):
    set_aside(queues, 5)

    result = cli("dlq", "list", "--limit", "2")

    assert result.stdout.count("reason ") == 3  # With the heading.
    assert "may hold more" in result.stderr


@pytest.mark.parametrize(("empty_answers", "found", "complete"), [(2, 3, True), (99, 0, False)])
def test_an_empty_answer_does_not_end_a_listing_that_falls_short_of_the_depth(
    queues, monkeypatch, empty_answers, found, complete
):
    set_aside(queues, 3)
    sqs, answers = queues.dead_letters.client, [{}] * empty_answers
    receive = sqs.receive_message
    monkeypatch.setattr(
        sqs, "receive_message", lambda **p: answers.pop() if answers else receive(**p)
    )

    listing = dead_letters.peek(queues.dead_letters)

    assert (len(listing.letters), listing.complete) == (found, complete)


def test_a_letter_that_sqs_moved_is_explained(queues):
    arn = queues.dead_letters.attributes("QueueArn")["QueueArn"]
    policy = json.dumps({"deadLetterTargetArn": arn, "maxReceiveCount": 1})
    queues.main.client.set_queue_attributes(
        QueueUrl=queues.main.url, Attributes={"RedrivePolicy": policy}
    )
    queues.main.send([Message("good")])
    queues.main.set_visibility(queues.main.receive(1, 30, 60), 0)
    assert queues.main.receive(1, 30, 60) == []

    [letter] = dead_letters.peek(queues.dead_letters).letters

    assert (letter.original.body, letter.reason) == ("good", MOVED_BY_AWS)


def test_redrive_ends_although_every_letter_comes_straight_back(queues, monkeypatch):
    monkeypatch.setattr(dead_letters, "_PAGE", 10)
    set_aside(queues, 25)

    def reject_at_once(messages):
        return dead_letters.send(queues.dead_letters, [(m, "still bad") for m in messages])

    monkeypatch.setattr(queues.main, "send", reject_at_once)

    assert dead_letters.redrive(queues).sent == 25
    assert queues.dead_letters.depth() == QueueDepth(waiting=25, in_flight=0)


def test_redrive_deletes_only_what_it_sent(queues, monkeypatch):
    set_aside(queues, 3)
    monkeypatch.setattr(queues.main, "send", lambda messages: [Refusal(messages[0], "No.")])

    result = dead_letters.redrive(queues)

    assert (result.sent, len(result.refusals)) == (2, 1)
    assert [m.id for m in drain(queues.dead_letters)] == [result.refusals[0].message.id]


def test_redrive_to_a_missing_queue_hands_every_letter_back(queues):
    set_aside(queues, 3)
    queues.main.client.delete_queue(QueueUrl=queues.main.url)

    with pytest.raises(OutageError, match="does not exist"):
        dead_letters.redrive(queues)

    assert queues.dead_letters.depth() == QueueDepth(waiting=3, in_flight=0)


def test_chosen_letters_are_redriven_and_an_unknown_id_sends_none(queues, cli):
    set_aside(queues, 3)
    chosen = cli("dlq", "list", "--json").json[0]

    assert cli("dlq", "redrive", "--id", chosen["id"], "--id", "typo").exit_code == 2
    assert cli("dlq", "redrive", "--id", chosen["id"], "--json").json == {
        "redriven": 1,
        "refused": 0,
    }
    assert [message.body for message in drain(queues.main)] == [chosen["body"]]
    assert queues.dead_letters.depth() == QueueDepth(waiting=2, in_flight=0)
