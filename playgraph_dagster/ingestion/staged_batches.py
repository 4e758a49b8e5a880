"""The staged form of a batch of messages: gzipped JSON that names its format."""

import gzip
import json
import zlib
from collections.abc import Sequence
from dataclasses import fields

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.sources.messages import Message, first_received
from playgraph_dagster.storage.staging import Staging

FORMAT = 1

# Stored once, beside the messages, so that the batch's format stays the same.
_RECEIVED = "received_at_ms"
_FIELDS = [field.name for field in fields(Message) if field.name != _RECEIVED]


def stage(staging: Staging, messages: Sequence[Message]) -> str:
    return staging.put(packed(messages))


def load(staging: Staging, pointer: str) -> list[Message]:
    return unpacked(staging.get(pointer), pointer)


def packed(messages: Sequence[Message]) -> bytes:
    entries = [{name: getattr(message, name) for name in _FIELDS} for message in messages]
    text = json.dumps({"format": FORMAT, "messages": entries, _RECEIVED: first_received(messages)})
    return gzip.compress(text.encode(), compresslevel=1)


def unpacked(payload: bytes, pointer: str) -> list[Message]:
    try:
        batch = json.loads(gzip.decompress(payload))
        if batch["format"] == FORMAT:
            return [Message(**m, received_at_ms=batch.get(_RECEIVED)) for m in batch["messages"]]
        problem = f"has format {batch['format']}, and this release reads format {FORMAT}"
    except (EOFError, KeyError, OSError, TypeError, ValueError, zlib.error):
        problem = "is damaged"
    raise PlayGraphError(
        f"The staged batch {pointer} {problem}. Its messages return from SQS by themselves."
    )
