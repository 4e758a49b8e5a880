import json
from dataclasses import replace

import pytest

from playgraph_dagster.clock import from_ms
from playgraph_dagster.sources.files import DataFile
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.records import Record, Rejection
from playgraph_dagster.sources.sns import unwrap, wrap
from tests.support.published import MILESTONE, NOON_MS

BODY = json.dumps(MILESTONE)


def test_a_bare_event_has_sqs_attributes_and_time():
    attributes = {
        "EventType": {"DataType": "String", "StringValue": "POINTS_AWARDED"},
        "trace": {"DataType": "Binary", "BinaryValue": "AAE="},
    }
    assert unwrap(Message(BODY, attributes, id="m1", sent_at_ms=5)) == Record(
        "m1", MILESTONE, {"EventType": "POINTS_AWARDED"}, 5
    )


def test_an_enveloped_event_has_the_envelopes_attributes_and_time():
    message = replace(wrap(BODY, "POINTS_AWARDED", from_ms(NOON_MS)), id="m1", sent_at_ms=5)
    assert unwrap(message) == Record("m1", MILESTONE, {"EventType": "POINTS_AWARDED"}, NOON_MS)


def test_a_damaged_envelope_still_gives_its_event():
    envelope = {"Type": "Notification", "Message": BODY, "Timestamp": "?", "MessageAttributes": [1]}
    assert unwrap(Message(json.dumps(envelope), sent_at_ms=5)) == Record("", MILESTONE, {}, 5)


def test_a_subscription_confirmation_says_what_to_do_without_its_token():
    notice = {"Type": "SubscriptionConfirmation", "Token": "s3cret", "SubscribeURL": "x?s3cret"}
    reason = unwrap(Message(json.dumps(notice))).reason
    assert "Open the SubscribeURL" in reason
    assert "s3cret" not in reason


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"userId": "\ud800', "not valid JSON"),
        ("", "not valid JSON"),
        ("[]", "not a JSON object"),
        ("NaN", "not a JSON object"),
        ("[" * 200_000, "nested too deeply"),
        ('{"points": ' + "9" * 200_000 + "}", "thousands of digits"),
    ],
    ids=range(6),
)
def test_bad_json_is_rejected_bare_or_enveloped(body, cause):
    for message in (Message(body), wrap(body, None, from_ms(NOON_MS))):
        rejection = unwrap(message)
        assert isinstance(rejection, Rejection)
        assert cause.encode() in rejection.reason.encode()


def deliveries(node):
    """Every SQS message anywhere in a recording."""
    if isinstance(node, dict) and ("Body" in node or "body" in node):
        yield node
    elif isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from deliveries(child)


def carrying_an_event(body):
    """A recorded body, with a Play event in place of its payload, and the attributes it names."""
    if isinstance(body, str) and body.startswith("{"):
        body = json.loads(body)
    if not (isinstance(body, dict) and body.get("Type") == "Notification"):
        return BODY, {}
    attributes = body.get("MessageAttributes", {}).items()
    texts = {name: value["Value"] for name, value in attributes if value["Type"] != "Binary"}
    return json.dumps(body | {"Message": BODY}), texts


@pytest.mark.parametrize(
    "name",
    [
        "localstack_sns_to_sqs",
        "powertools_snsSqsEvent",
        "powertools_snsSqsFifoEvent",
        "powertools_sqsEvent",
    ],
)
def test_every_recorded_delivery_unwraps_from_the_queue_and_from_a_file(
    shared_data, tmp_path, name
):
    recorded = list(deliveries(json.loads((shared_data / "sns_sqs" / f"{name}.json").read_text())))
    assert recorded
    for delivery in recorded:
        key = "Body" if "Body" in delivery else "body"
        delivery[key], attributes = carrying_an_event(delivery[key])
        record = unwrap(Message(delivery[key], delivery.get("MessageAttributes", {})))
        assert record.fields == MILESTONE
        assert attributes.items() <= record.attributes.items()

    capture = tmp_path / "capture.json"
    capture.write_text(json.dumps({"Messages" if key == "Body" else "Records": recorded}, indent=2))
    records = DataFile(capture, MILESTONE.__contains__)
    assert [record.fields for record in records] == [MILESTONE] * len(recorded)
