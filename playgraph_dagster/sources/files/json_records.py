"""Records from a JSON file: one a line, in an array, or pretty-printed one after another.

A record may be bare, in SNS's envelope, or in a message captured by Lambda or the AWS CLI.
The standard decoder reads one value at a time, so a file and the queue cannot disagree, and a
broken value costs only itself. ijson would stop at the first fault, and gives no line numbers.
"""

import json
import re
from collections.abc import Iterator
from typing import IO

from playgraph_dagster.sources.files.reading import (
    MAX_RECORD_CHARACTERS,
    MAX_RECORD_VALUES,
    NOT_UTF8,
    TOO_LONG,
    TOO_MANY_VALUES,
    KnowsName,
    has_bad_bytes,
)
from playgraph_dagster.sources.records import Record, Rejection, Unreadable
from playgraph_dagster.sources.sns import json_fault, text_attributes, unwrap_body

_CHUNK = 65_536
_WINDOW = 2_048
_LARGE_WINDOW = 1_000_000
# A token that a window cuts, such as an escape or -Infinity, fails this close to its end.
_LONGEST_TOKEN = 16

_BETWEEN_VALUES = re.compile(r"[\s,\ufeff]*")
_UNTIL_LINE_END = re.compile(r"[^\n]*")
_OPENS_RECORDS = re.compile(r"\[\s*(?:[{\]]|$)|\[[^\S\n]*\n")
# The inside or the end of a value that began on an earlier line.
_CONTINUATION = re.compile(r'\n[^\S\n]*(?:"[^"\n]*"\s*:|[}\]])|\n[^\S\n]+[^\s{]')
_NEXT_IN_LINE = re.compile(r"\}\s*,?\s*\{")

_decode = json.JSONDecoder().raw_decode


class _BadValueError(Exception):
    pass


class _Cursor:
    """A position in a text of which only a stretch is in memory."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self._buffer, self._at = text, "", 0
        self.line = 1

    def peek(self, length: int) -> str:
        if self._at + length > len(self._buffer):
            self._buffer = self._buffer[self._at :] + self._text.read(max(length, _CHUNK))
            self._at = 0
        return self._buffer[self._at : self._at + length]

    def advance(self, length: int) -> None:
        self.line += self._buffer.count("\n", self._at, self._at + length)
        self._at += length

    def skip(self, run: re.Pattern[str], window: int = _WINDOW) -> None:
        while (match := run.match(self.peek(window))) and match.end():
            self.advance(match.end())

    def take_line(self) -> str:
        """The rest of the line, or as much of it as shows that it is over the limit."""
        parts, length = [], 0
        while length <= MAX_RECORD_CHARACTERS and (part := self.peek(_WINDOW).partition("\n")[0]):
            parts.append(part)
            length += len(part)
            self.advance(len(part))
        if length > MAX_RECORD_CHARACTERS:
            self.skip(_UNTIL_LINE_END, _CHUNK)
        return "".join(parts)


def read_json(text: IO[str], name: str, knows: KnowsName) -> Iterator[Record | Rejection]:
    for found in read_values(text, name):
        if isinstance(found, Rejection):
            yield found
            continue
        origin, value = found
        listed = _listed_records(value, knows)
        if listed is None:
            yield _unwrap(origin, value)
        else:
            yield from (_unwrap(f"{origin}#{n}", item) for n, item in enumerate(listed, 1))


def _listed_records(value: object, knows: KnowsName) -> list[object] | None:
    """The list in `{"Records": [...]}`, or in any such object that is not itself a record."""
    if not isinstance(value, dict) or any(map(knows, value)):
        return None
    lists = [item for item in value.values() if isinstance(item, list)]
    if len(lists) != 1:
        return None
    holds_records = any(isinstance(item, dict) for item in lists[0]) or len(value) == 1
    return lists[0] if holds_records else None


def _unwrap(origin: str, value: object) -> Record | Rejection:
    found = _unwrap_capture(origin, value)
    if isinstance(found, Record):
        return found
    try:
        return Unreadable(origin, found.reason, json.dumps(value))
    except RecursionError:
        return found


def _unwrap_capture(origin: str, value: object) -> Record | Rejection:
    if isinstance(value, dict):
        if "Body" in value and ("MessageId" in value or "ReceiptHandle" in value):
            attributes = text_attributes(value.get("MessageAttributes"))
            return unwrap_body(origin, value["Body"], attributes)
        if "body" in value and ("eventSource" in value or "messageId" in value):
            attributes = text_attributes(value.get("messageAttributes"))
            return unwrap_body(origin, value["body"], attributes)
        if value.get("EventSource") == "aws:sns":
            return unwrap_body(origin, value.get("Sns"))
    return unwrap_body(origin, value)


def read_values(text: IO[str], name: str) -> Iterator[tuple[str, object] | Rejection]:
    """Each value with its origin: `name:line`, or `name:line#2` for the second on that line."""
    cursor = _Cursor(text)
    in_array = expects_end = False
    line = place = array_line = 0
    while True:
        if (ahead := cursor.peek(_WINDOW)).startswith("\n{"):  # As in JSON Lines, and quicker.
            cursor.advance(1)
            ahead = "{"
        else:
            cursor.skip(_BETWEEN_VALUES)
            ahead = cursor.peek(_WINDOW)
        if not ahead:
            break
        if ahead[0] == "]" if in_array else _OPENS_RECORDS.match(ahead):
            in_array = expects_end = not in_array
            array_line = cursor.line
            cursor.advance(1)
            continue
        line, place = cursor.line, place + 1 if cursor.line == line else 1
        origin = f"{name}:{line}" if place == 1 else f"{name}:{line}#{place}"
        try:
            if not in_array and ahead[0] not in '{["':
                raise _BadValueError("not a JSON object")
            value, source = _decode_value(cursor)
        except _BadValueError as error:
            remark, skipped = _skip_broken_value(cursor, in_array)
            yield Unreadable(origin, f"{error}{remark}", skipped)
            # The array's end may have gone with what was skipped.
            cursor.skip(_BETWEEN_VALUES)
            if line == array_line or not cursor.peek(1):
                expects_end = False
        else:
            cursor.advance(len(source))
            yield Unreadable(origin, NOT_UTF8, source) if has_bad_bytes(source) else (origin, value)
    if expects_end:
        yield Rejection(f"{name}:{cursor.line}", "the file ends inside an array: it is cut short")


def _decode_value(cursor: _Cursor) -> tuple[object, str]:
    """The value at the cursor, and its text. The window on the text grows until the value fits."""
    length = _WINDOW
    while True:
        window = cursor.peek(length)
        try:
            value, end = _decode(window)
            return value, _within_limit(window[:end])
        except json.JSONDecodeError as error:
            is_cut = error.pos > length - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
            if len(window) < length or not is_cut:
                raise _BadValueError(_located_fault(error, cursor.line)) from None
        except (ValueError, RecursionError) as error:
            raise _BadValueError(json_fault(error)) from None
        if length == MAX_RECORD_CHARACTERS:
            raise _BadValueError(TOO_LONG)
        _within_limit(window)
        length = min(length * (8 if length < _LARGE_WINDOW else 2), MAX_RECORD_CHARACTERS)


def _within_limit(source: str) -> str:
    if len(source) > MAX_RECORD_VALUES and sum(map(source.count, ",[{")) > MAX_RECORD_VALUES:
        raise _BadValueError(TOO_MANY_VALUES)
    return source


def _located_fault(error: json.JSONDecodeError, line: int) -> str:
    if error.doc[error.pos : error.pos + 1] == "\n":
        return f"not valid JSON: line {line + error.lineno - 1} ends inside a string"
    return json_fault(error) + (f" of line {line + error.lineno - 1}" if error.lineno > 1 else "")


def _skip_broken_value(cursor: _Cursor, in_array: bool) -> tuple[str, str]:
    """Moves to the next line that can begin a record. Returns a remark, and the text passed."""
    first = cursor.line
    lines = [cursor.take_line()]
    length = len(lines[0])
    while _CONTINUATION.match(cursor.peek(_WINDOW)):
        cursor.advance(1)
        line = cursor.take_line()
        length += len(line) + 1
        if length <= MAX_RECORD_CHARACTERS:
            lines.append(line.strip())
    text = " ".join(lines).rstrip() if length <= MAX_RECORD_CHARACTERS else ""
    if in_array and text.removesuffix("]").rstrip().endswith("}"):
        text = text.removesuffix("]")
    if cursor.line > first:
        return f". Lines {first} to {cursor.line} were not read", text
    shares_line = _NEXT_IN_LINE.search(lines[0], 0, _CHUNK)
    return ". The records after it on this line were not read" if shares_line else "", text
