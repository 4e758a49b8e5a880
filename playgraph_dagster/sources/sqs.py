"""An SQS queue, worked in whole batches. Every method is concurrent and thread-safe."""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Self
from urllib.parse import urlsplit

import boto3
from more_itertools import chunked, constrained_batches

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.settings import QueueSettings
from playgraph_dagster.sources import aws
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.messages import Refusal as Refusal
from playgraph_dagster.sources.sqs_calls import (
    MAX_MESSAGE_BYTES,
    MESSAGES_PER_CALL,
    Gatherer,
    call_for_all,
)

MAX_ATTRIBUTES = 10
MAX_BATCH_BYTES = 32 * 1024 * 1024
FORBIDDEN_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

# The shortest long poll. A short one samples some of SQS's servers, and can miss messages.
_POLL_SECONDS = 1
_AWS_DOMAINS = (".amazonaws.com", ".amazonaws.com.cn", ".api.aws")
_REGION = re.compile(r"(?:^|\.)([a-z]{2,4}(?:-[a-z]+)+-\d+)\.")


@dataclass(frozen=True)
class QueueDepth:
    """SQS's own estimates, which can trail by a minute."""

    waiting: int
    in_flight: int

    @property
    def total(self) -> int:
        return self.waiting + self.in_flight


class Queue:
    def __init__(self, url: str, session: boto3.Session | None = None) -> None:
        self.url = url.strip().rstrip("/")
        self.name = self.url.rpartition("/")[2]
        self.region, endpoint = _region_and_endpoint(self.url)
        if self.name.endswith(".fifo"):
            raise PlayGraphError(
                f"{self.name} is a FIFO queue, which holds back a group while part of it is in "
                "flight. Use a standard queue: order and duplicates do not change the graph."
            )
        self.is_on_aws = (urlsplit(self.url).hostname or "").endswith(_AWS_DOMAINS)
        self.client = aws.client("sqs", self.region, endpoint, session)
        self._gatherer = Gatherer()

    def receive(
        self,
        limit: int,
        seconds: float,
        visibility_seconds: int,
        max_bytes: int = MAX_BATCH_BYTES,
        overtime_seconds: float = 0,
    ) -> list[Message]:
        """Up to `limit` messages, hidden from others for `visibility_seconds`.

        No call starts after `seconds`, past `max_bytes` or once the queue is dry; those under way
        take up to a second more. `overtime_seconds` are added while the reader is far behind.
        A failure is raised only if nothing was received before it.
        """

        def poll(count: int) -> list[Message]:
            asked_at_ms = to_ms(utc_now())
            with self._translated_errors():
                answer = self.client.receive_message(
                    QueueUrl=self.url,
                    MaxNumberOfMessages=count,
                    WaitTimeSeconds=_POLL_SECONDS,
                    VisibilityTimeout=visibility_seconds,
                    MessageAttributeNames=["All"],
                    MessageSystemAttributeNames=["SentTimestamp", "ApproximateReceiveCount"],
                )
            return [_from_sqs(entry, asked_at_ms) for entry in answer.get("Messages", ())]

        return self._gatherer.gather(poll, limit, seconds, max_bytes, overtime_seconds)

    def send(self, messages: Sequence[Message]) -> list[Refusal]:
        """Send each body with its attributes. After an error, any of them may have been sent."""

        def call(batch: Sequence[Message]) -> Any:
            entries = [{"Id": str(n), **_to_sqs(message)} for n, message in enumerate(batch)]
            return self.client.send_message_batch(QueueUrl=self.url, Entries=entries)

        sendable, refusals = [], []
        for message in messages:
            if reason := why_unsendable(message):
                refusals.append(Refusal(message, reason))
            else:
                sendable.append(message)
        batches = constrained_batches(
            sendable, MAX_MESSAGE_BYTES, MESSAGES_PER_CALL, attrgetter("size")
        )
        with self._translated_errors():
            return refusals + call_for_all(call, list(batches))

    def delete(self, messages: Sequence[Message]) -> list[Refusal]:
        """A message that was received again since may come back, although SQS reports success."""
        return self._call_with_handles(self.client.delete_message_batch, messages)

    def set_visibility(self, messages: Sequence[Message], seconds: int) -> list[Refusal]:
        """Hide received messages for `seconds` from now; 0 hands them back."""
        return self._call_with_handles(
            self.client.change_message_visibility_batch, messages, VisibilityTimeout=seconds
        )

    def depth(self) -> QueueDepth:
        names = "ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"
        values = self.attributes(*names)
        return QueueDepth(*(int(values[name]) for name in names))

    def attributes(self, *names: str) -> dict[str, str]:
        with self._translated_errors():
            answer = self.client.get_queue_attributes(QueueUrl=self.url, AttributeNames=names)
        return dict(answer.get("Attributes", {}))

    def _call_with_handles(
        self, operation: Any, messages: Sequence[Message], **fields: int
    ) -> list[Refusal]:
        def call(batch: Sequence[Message]) -> Any:
            entries = [
                {"Id": str(n), "ReceiptHandle": message.receipt_handle, **fields}
                for n, message in enumerate(batch)
            ]
            return operation(QueueUrl=self.url, Entries=entries)

        distinct = list({message.receipt_handle: message for message in messages}.values())
        with self._translated_errors():
            refusals = call_for_all(call, list(chunked(distinct, MESSAGES_PER_CALL)))
        # A message received twice has two handles, and only one of them has to work.
        failed = {refusal.message.receipt_handle for refusal in refusals}
        done = {m.id for m in distinct if m.id and m.receipt_handle not in failed}
        return [refusal for refusal in refusals if refusal.message.id not in done]

    def _translated_errors(self) -> Any:
        return aws.translated_errors(f"The queue {self.name}")


@dataclass(frozen=True)
class Queues:
    main: Queue
    dead_letters: Queue

    @classmethod
    def from_settings(cls, settings: QueueSettings, session: boto3.Session | None = None) -> Self:
        if not settings.queue_url or not settings.dlq_url:
            missing = "dlq_url" if settings.queue_url else "queue_url"
            raise PlayGraphError(
                f"{settings.variable(missing)} is not set. `playgraph provision --topic-arn ARN` "
                "creates the queues on AWS, and `playgraph local up` on this machine."
            )
        queues = cls(Queue(settings.queue_url, session), Queue(settings.dlq_url, session))
        if queues.main.url == queues.dead_letters.url:
            raise PlayGraphError(
                f"{settings.variable('queue_url')} and {settings.variable('dlq_url')} name the "
                "same queue, so a bad message would circle for ever. Give the dead letters a "
                "queue of their own."
            )
        return queues


def why_unsendable(message: Message) -> str | None:
    if not message.body:
        return "SQS takes no empty message."
    if (size := message.size) > MAX_MESSAGE_BYTES:
        return f"The message has {size:,} bytes, and SQS takes {MAX_MESSAGE_BYTES:,}."
    if len(message.attributes) > MAX_ATTRIBUTES:
        return f"SQS takes at most {MAX_ATTRIBUTES} attributes."
    if forbidden := FORBIDDEN_CHARACTERS.search(message.body):
        return f"SQS does not take the character U+{ord(forbidden[0]):04X}."
    return None


def _region_and_endpoint(url: str) -> tuple[str, str | None]:
    """boto3 ignores the URL's host, and would look for a local queue on AWS."""
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in {"http", "https"} or not parts.path or parts.username:
        raise PlayGraphError(
            "A queue's address must be its URL, such as "
            "https://sqs.us-east-1.amazonaws.com/123456789012/play-events, not its name or ARN. "
            "Check PLAYGRAPH_QUEUE_URL and PLAYGRAPH_DLQ_URL."
        )
    region = match[1] if (match := _REGION.search(host)) else "us-east-1"
    is_public = host.endswith(_AWS_DOMAINS) and ".vpce." not in host
    return region, None if is_public else f"{parts.scheme}://{parts.netloc}"


def _from_sqs(entry: Mapping[str, Any], asked_at_ms: int) -> Message:
    system = entry.get("Attributes", {})
    return Message(
        body=entry["Body"],
        attributes={
            name: {"DataType": value["DataType"], "StringValue": value["StringValue"]}
            if value.get("BinaryValue") is None
            else {
                "DataType": value["DataType"],
                "BinaryValue": b64encode(value["BinaryValue"]).decode(),
            }
            for name, value in entry.get("MessageAttributes", {}).items()
        },
        id=entry["MessageId"],
        receipt_handle=entry["ReceiptHandle"],
        sent_at_ms=int(system["SentTimestamp"]) if "SentTimestamp" in system else None,
        receive_count=int(system.get("ApproximateReceiveCount", 0)),
        received_at_ms=asked_at_ms,
    )


def _to_sqs(message: Message) -> dict[str, object]:
    if not message.attributes:
        return {"MessageBody": message.body}
    attributes = {
        name: {**value, "BinaryValue": b64decode(value["BinaryValue"])}
        if "BinaryValue" in value
        else value
        for name, value in message.attributes.items()
    }
    return {"MessageBody": message.body, "MessageAttributes": attributes}
