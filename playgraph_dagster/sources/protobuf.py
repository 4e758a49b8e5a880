"""Protobuf messages as plain dictionaries, by a descriptor set that is read at run time.

Confluent's schema registry puts a *framing* before a message: a schema's id and a message index.
"""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool
from google.protobuf.message import DecodeError, Message

from playgraph_dagster.errors import PlayGraphError

_ANY, _STRUCT, _VALUE = "google.protobuf.Any", "google.protobuf.Struct", "google.protobuf.Value"
_WIDE_INTEGERS = (FieldDescriptor.CPPTYPE_INT64, FieldDescriptor.CPPTYPE_UINT64)

# By the framing's first byte, a 4-byte id or a 16-byte GUID follows. No message starts with either.
_INDEX_STARTS = {b"\x00": 5, b"\x01": 17}

_Wanted = dict[str, "_Wanted"]


class UndecodableError(ValueError):
    """One message's bytes are not what its schema says."""


class Decoder:
    """Decodes only the fields at `paths`, so that nothing in another field can spoil a message."""

    def __init__(
        self,
        descriptor_set: Path,
        message_name: str,
        paths: Sequence[str] = (),
        optional_paths: Sequence[str] = (),
    ) -> None:
        """A schema may lack the fields at `optional_paths`."""
        self._pool = DescriptorPool()
        try:
            files = FileDescriptorSet.FromString(descriptor_set.read_bytes()).file
            for file in files:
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
        # With a wrong schema every message would be set aside, or worse, look empty.
        if missing := [path for path in paths if not _has(self._descriptor, path.split("."))]:
            raise PlayGraphError(f"{message_name} has no field {', '.join(missing)}.")
        self.source, self.name = descriptor_set, message_name
        self.message_class = message_factory.GetMessageClass(self._descriptor)
        self._file = next(file for file in files if file.name == self._descriptor.file.name)
        self._wanted = _as_tree([*paths, *optional_paths])

    def decode(self, payload: bytes) -> dict[str, Any]:
        """The values are those of protobuf's JSON. A field that is not set is absent."""
        try:
            return dict(self._fields(self.message_class.FromString(payload), self._wanted))
        except (DecodeError, TypeError, ValueError) as error:
            raise UndecodableError(f"Not a valid {self.name}: {error}") from error

    def has_unknown_fields(self, payload: bytes) -> bool:
        message = self.message_class.FromString(payload)
        size = message.ByteSize()
        message.DiscardUnknownFields()
        return message.ByteSize() != size

    def name_at(self, index: Sequence[int]) -> str:
        """The type at a framing's message index, in the .proto file of this decoder's type."""
        names, types = [self._file.package], self._file.message_type
        for step in index:
            if step >= len(types):
                raise UndecodableError(
                    f"{self._file.name} has no message at index {list(index)}. "
                    "Is the descriptor set that of the publisher's whole file?"
                )
            names.append(types[step].name)
            types = types[step].nested_type
        return ".".join(filter(None, names))

    def _fields(self, message: Any, wanted: _Wanted) -> Any:
        kind = message.DESCRIPTOR.full_name
        if not wanted:
            return self._whole(message)
        if kind == _ANY:
            return self._fields(self._unpacked(message), wanted) if message.type_url else {}
        if kind == _STRUCT:
            present = (name for name in wanted if name in message.fields)
            return {name: self._fields(message.fields[name], wanted[name]) for name in present}
        if kind == _VALUE:
            if message.HasField("list_value"):
                return [self._fields(value, wanted) for value in message.list_value.values]
            is_object = message.HasField("struct_value")
            return self._fields(message.struct_value, wanted) if is_object else self._whole(message)
        return {
            field.name: self._value(field, value, wanted[field.name])
            for field, value in message.ListFields()
            if field.name in wanted
        }

    def _value(self, field: FieldDescriptor, value: Any, wanted: _Wanted) -> Any:
        if isinstance(value, str):
            return value
        if isinstance(value, Message):
            return self._fields(value, wanted)
        if isinstance(value, bytes):
            return b64encode(value).decode()
        if isinstance(value, Iterable):
            return [self._value(field, element, wanted) for element in value]
        if field.enum_type and (named := field.enum_type.values_by_number.get(value)):
            return named.name
        return str(value) if field.cpp_type in _WIDE_INTEGERS else value

    def _whole(self, message: Message) -> Any:
        try:
            return json_format.MessageToDict(
                message, preserving_proto_field_name=True, descriptor_pool=self._pool
            )
        except (json_format.Error, OverflowError, TypeError, ValueError):
            # Such as a wild scan date, which matters only to a receipt without a purchase date.
            return {"unreadable": " ".join(str(message).split())}

    def _unpacked(self, message: Any) -> Message:
        name = message.type_url.rpartition("/")[2]
        try:
            packed = self._pool.FindMessageTypeByName(name)
        except KeyError:
            raise ValueError(f"the descriptor set lacks {name}.") from None
        return message_factory.GetMessageClass(packed).FromString(message.value)


def is_framed(value: bytes) -> bool:
    return value[:1] in _INDEX_STARTS


def split_framing(value: bytes) -> tuple[tuple[int, ...], bytes]:
    """The path to the message's type within its .proto file, and the message."""
    if not is_framed(value):
        raise UndecodableError("Has no schema-registry framing, in the value or in a header.")
    rest = BytesIO(value[_INDEX_STARTS[value[:1]] :])
    index = tuple(_read_varint(rest) for _ in range(_read_varint(rest)))
    return index or (0,), rest.read()


def _read_varint(data: BytesIO) -> int:
    number = 0
    for shift in range(0, 64, 7):
        if not (byte := data.read(1)):
            break
        number |= (byte[0] & 0x7F) << shift
        if byte[0] < 0x80:
            return number >> 1  # It is zigzag-encoded.
    raise UndecodableError("The schema-registry framing is cut short.")


def _as_tree(paths: Iterable[str]) -> _Wanted:
    tree: _Wanted = {}
    for path in paths:
        branch = tree
        for name in path.split("."):
            branch = branch.setdefault(name, {})
    return tree


def _has(message: Descriptor | None, names: list[str]) -> bool:
    # An Any or a Struct may hold any field.
    if not names or (message and message.full_name in {_ANY, _STRUCT}):
        return True
    field = message.fields_by_name.get(names[0]) if message else None
    return field is not None and _has(field.message_type, names[1:])
