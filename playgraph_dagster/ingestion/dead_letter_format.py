"""How a dead letter carries its reason, its owner and its id. The body is never changed.

Each is one more attribute. If that makes over ten, the message's own are folded into one.
If even that does not fit, the reason travels as a note that names the body by its SHA-256.
"""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, replace

from pydantic import TypeAdapter, ValidationError

from playgraph_dagster.sources.messages import Message, text_attribute
from playgraph_dagster.sources.sqs import FORBIDDEN_CHARACTERS, MAX_ATTRIBUTES

REASON = "playgraph.reason"
OWNER = "playgraph.owner"
MESSAGE_ID = "playgraph.id"
FOLDED_ATTRIBUTES = "playgraph.attributes"
NOTE_FOR = "playgraph.note-for"

MOVED_BY_AWS = (
    "Moved here by AWS, not rejected: it was received too often without being written, or SNS "
    "could not deliver it. Redrive it once the pipeline is healthy."
)

_LONGEST_REASON = 1_000
_ATTRIBUTES = TypeAdapter(dict[str, dict[str, str]])


@dataclass(frozen=True)
class DeadLetter:
    stored: Message
    """As it lies in the dead-letter queue."""
    original: Message
    """With the attributes that it first arrived with."""
    reason: str
    owner: str | None = None
    """As the parser that rejected it read it, if one did."""
    first_id: str = ""
    """The rejected message's id. SQS gives the letter a new one, which no run has seen."""

    @property
    def id(self) -> str:
        return self.first_id or self.stored.id


def labelled(message: Message, reason: str, owner: str | None) -> Message:
    ours = {REASON: text_attribute(_sendable(reason))} | _id_attribute(message)
    ours |= {OWNER: text_attribute(owner)} if owner else {}
    attributes = _original_attributes(message)
    if len(attributes) + len(ours) > MAX_ATTRIBUTES:
        attributes = {FOLDED_ATTRIBUTES: text_attribute(json.dumps(attributes))}
    return Message(message.body, attributes | ours)


def note(message: Message, reason: str) -> Message:
    attributes = {NOTE_FOR: text_attribute(_digest(message))} | _id_attribute(message)
    return Message(_sendable(reason), attributes)


def read(messages: Collection[Message]) -> list[DeadLetter]:
    """The letters among a queue's messages, oldest first."""
    notes = {_text(m, NOTE_FOR): m for m in messages if NOTE_FOR in m.attributes}

    def letter(message: Message) -> DeadLetter:
        reason, first_id = _text(message, REASON), _text(message, MESSAGE_ID)
        if not reason and (its_note := notes.get(_digest(message))):
            reason, first_id = its_note.body, _text(its_note, MESSAGE_ID)
        original = replace(message, attributes=_original_attributes(message))
        owner = _text(message, OWNER) or None
        return DeadLetter(message, original, reason or MOVED_BY_AWS, owner, first_id)

    oldest_first = sorted(messages, key=lambda message: message.sent_at_ms or 0)
    return [letter(message) for message in oldest_first if NOTE_FOR not in message.attributes]


def spent_notes(messages: Collection[Message]) -> list[Message]:
    """The notes whose letter is gone."""
    digests = {_digest(message) for message in messages}
    return [m for m in messages if NOTE_FOR in m.attributes and _text(m, NOTE_FOR) not in digests]


def _id_attribute(message: Message) -> dict[str, dict[str, str]]:
    return {MESSAGE_ID: text_attribute(message.id)} if message.id else {}


def _original_attributes(message: Message) -> dict[str, dict[str, str]]:
    """The AWS console redrives a letter with our attributes on, so any message may have them."""
    ours = (REASON, OWNER, MESSAGE_ID)
    attributes = {name: value for name, value in message.attributes.items() if name not in ours}
    try:
        folded = _ATTRIBUTES.validate_json(_text(message, FOLDED_ATTRIBUTES))
    except ValidationError:
        return attributes
    return folded if all("DataType" in value for value in folded.values()) else attributes


def _sendable(reason: str) -> str:
    """A reason may quote the very character that spoiled the message."""
    text = FORBIDDEN_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], reason[:_LONGEST_REASON])
    return text.strip() or "No reason was given."


def _text(message: Message, attribute: str) -> str:
    return message.attributes.get(attribute, {}).get("StringValue", "")


def _digest(message: Message) -> str:
    return hashlib.sha256(message.body.encode(errors="surrogatepass")).hexdigest()
