"""Protobuf messages as plain dictionaries, by a descriptor set that is read at run time."""

import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError

from playgraph_dagster.errors import PlayGraphError

_REGISTRY_HEADER = struct.Struct(">BI")


class UndecodableError(ValueError):
    """One message's bytes are not what its schema says."""


class Decoder:
    def __init__(self, descriptor_set: Path, message_name: str) -> None:
        self._pool = DescriptorPool()
        try:
            for file in FileDescriptorSet.FromString(descriptor_set.read_bytes()).file:
                self._pool.Add(file)
            self._descriptor = self._pool.FindMessageTypeByName(message_name)
        except (DecodeError, OSError, TypeError) as error:
            raise PlayGraphError(
                f"{descriptor_set} cannot be read as a descriptor set. Make one with "
                f"`protoc --include_imports --descriptor_set_out=FILE`. {error}"
            ) from error
        except KeyError:
            raise PlayGraphError(
                f"{descriptor_set} has no message {message_name}. Give its package too."
            ) from None
        self.message_class = message_factory.GetMessageClass(self._descriptor)

    def require(self, paths: Iterable[str]) -> None:
        """With a wrong schema every message would be set aside, or worse, look empty."""
        if missing := [path for path in paths if not _has(self._descriptor, path.split("."))]:
            raise PlayGraphError(f"{self._descriptor.full_name} has no field {', '.join(missing)}.")

    def decode(self, payload: bytes) -> dict[str, Any]:
        try:
            return json_format.MessageToDict(
                self.message_class.FromString(payload),
                preserving_proto_field_name=True,
                descriptor_pool=self._pool,
            )
        except (DecodeError, json_format.Error, TypeError, ValueError) as error:
            raise UndecodableError(f"Not a valid {self._descriptor.full_name}: {error}") from error

    def has_unknown_fields(self, payload: bytes) -> bool:
        message = self.message_class.FromString(payload)
        size = message.ByteSize()
        message.DiscardUnknownFields()
        return message.ByteSize() != size


def without_registry_framing(value: bytes) -> bytes:
    """What follows a zero byte, a schema id, and the message's path within its .proto file."""
    if len(value) <= _REGISTRY_HEADER.size or value[0] != 0:
        raise UndecodableError("Not in schema-registry framing, which starts with a zero byte.")
    path_length, position = _varint(value, _REGISTRY_HEADER.size)
    for _ in range(path_length >> 1):  # The count is zigzag-encoded.
        _, position = _varint(value, position)
    return value[position:]


def _varint(data: bytes, start: int) -> tuple[int, int]:
    number = 0
    for count, byte in enumerate(data[start : start + 10]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, start + count + 1
    raise UndecodableError("The schema-registry framing is cut short.")


def _has(message: Descriptor | None, names: list[str]) -> bool:
    # These two say nothing of their contents until a message arrives.
    if not names or (
        message and message.full_name in {"google.protobuf.Any", "google.protobuf.Struct"}
    ):
        return True
    field = message.fields_by_name.get(names[0]) if message else None
    return field is not None and _has(field.message_type, names[1:])
