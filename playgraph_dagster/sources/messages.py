"""An SQS message, in a form that survives being staged as JSON."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Message:
    body: str
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)
    """By name: `DataType` with `StringValue`, or with `BinaryValue` in base64."""
    id: str = ""
    receipt_handle: str = ""
    sent_at_ms: int | None = None
    receive_count: int = 0
