"""From an SQS message to a record, whether SNS delivered the event bare or in its envelope."""

import json
from collections.abc import Mapping
from datetime import datetime
from uuid import uuid4

from playgraph_dagster.clock import iso, to_ms
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.records import Record, Rejection

EVENT_TYPE_ATTRIBUTE = "EventType"

_LOCAL_TOPIC = "arn:aws:sns:us-east-1:000000000000:local-gameplay-service-events"
# Whoever holds these messages' token can act on the subscription, so a reason never quotes them.
_SUBSCRIPTION_NOTICES = {
    "SubscriptionConfirmation": (
        "SNS asks for the subscription to be confirmed, and sends no events until then. "
        "Open the SubscribeURL in this message's body"
    ),
    "UnsubscribeConfirmation": (
        "SNS says that the subscription was deleted, and sends no more events. "
        "To restore it, open the SubscribeURL in this message's body"
    ),
}


def unwrap(message: Message) -> Record | Rejection:
    return unwrap_body(
        message.id, message.body, text_attributes(message.attributes), message.sent_at_ms
    )


def unwrap_body(
    origin: str,
    body: object,
    attributes: Mapping[str, str] | None = None,
    sent_at_ms: int | None = None,
) -> Record | Rejection:
    """`body` is JSON text, or what was decoded from it."""
    document = _as_object(origin, body)
    if isinstance(document, Rejection):
        return document
    kind = document.get("Type")
    if kind == "Notification" and "Message" in document:
        event = _as_object(origin, document["Message"], "the Message in SNS's envelope is ")
        if isinstance(event, Rejection):
            return event
        return Record(
            origin,
            event,
            {**(attributes or {}), **text_attributes(document.get("MessageAttributes"))},
            _published_at_ms(document.get("Timestamp")) or sent_at_ms,
        )
    if isinstance(kind, str) and kind in _SUBSCRIPTION_NOTICES:
        return Rejection(origin, _SUBSCRIPTION_NOTICES[kind])
    return Record(origin, document, attributes or {}, sent_at_ms)


def wrap(body: str, event_type: str | None, published_at: datetime) -> Message:
    """The message that SNS would deliver for this body, but unsigned."""
    envelope: dict[str, object] = {
        "Type": "Notification",
        "MessageId": str(uuid4()),
        "TopicArn": _LOCAL_TOPIC,
        "Message": body,
        "Timestamp": iso(published_at),
    }
    if event_type:
        envelope["MessageAttributes"] = {
            EVENT_TYPE_ATTRIBUTE: {"Type": "String", "Value": event_type}
        }
    return Message(json.dumps(envelope))


def text_attributes(attributes: object) -> dict[str, str]:
    """Message attributes as SQS, Lambda or SNS's envelope spells them, without the binary ones."""
    texts = {}
    for name, attribute in attributes.items() if isinstance(attributes, dict) else ():
        if isinstance(attribute, dict) and attribute.get("Type") != "Binary":
            text = (
                attribute.get("Value")
                or attribute.get("StringValue")
                or attribute.get("stringValue")
            )
            if isinstance(text, str):
                texts[name] = text
    return texts


def json_fault(error: ValueError | RecursionError) -> str:
    """Why text could not be decoded, without quoting it."""
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    if isinstance(error, RecursionError):
        return "JSON that is nested too deeply"
    return "JSON with a number of thousands of digits"


def _as_object(origin: str, body: object, subject: str = "") -> dict[str, object] | Rejection:
    if isinstance(body, str):
        try:
            body = json.loads(body.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            return Rejection(origin, subject + json_fault(error))
    return body if isinstance(body, dict) else Rejection(origin, f"{subject}not a JSON object")


def _published_at_ms(timestamp: object) -> int | None:
    try:
        return to_ms(datetime.fromisoformat(timestamp)) if isinstance(timestamp, str) else None
    except ValueError:
        return None
