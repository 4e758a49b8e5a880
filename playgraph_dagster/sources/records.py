"""What every source hands to a parser."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(slots=True)
class Record:
    """One record's fields, under the names and in the types that its source gave them."""

    origin: str
    """Where to find it again: `events.csv:17`, or a message id."""
    fields: Mapping[str, object]
    attributes: Mapping[str, str] = field(default_factory=dict)
    """The text attributes of the message that carried it."""
    published_at_ms: int | None = None
    """When SNS, or failing that SQS, took the message."""


@dataclass(frozen=True, slots=True)
class Rejection:
    """A record that is set aside."""

    origin: str
    reason: str
