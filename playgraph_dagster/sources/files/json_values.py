"""The values in a JSON file with their lines: one a line, in an array, or pretty-printed in a row.

Each goes through the decoder that reads messages, so a file and the queue cannot disagree, and a
broken value costs only itself. Streaming parsers give neither that nor line numbers.
"""

import json
import re
from collections.abc import Iterator
from typing import IO

from playgraph_dagster.sources.files.reading import (
    MAX_RECORD_CHARACTERS,
    NOT_UTF8,
    TOO_LONG,
    has_bad_bytes,
)
from playgraph_dagster.sources.records import Rejection
from playgraph_dagster.sources.sns import json_fault

_CHUNK = 65_536
_WINDOW = 2_048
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

    def skip(self, run: re.Pattern[str]) -> None:
        while (match := run.match(self.peek(_WINDOW))) and match.end():
            self.advance(match.end())


def read_values(text: IO[str], name: str) -> Iterator[tuple[str, object] | Rejection]:
    """Each value with its origin: `name:line`, or `name:line#2` for the second on that line."""
    cursor = _Cursor(text)
    in_array = expects_end = False
    line = place = array_line = 0
    while True:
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
            yield Rejection(origin, f"{error}{_skip_broken_value(cursor, in_array)}")
            # The array's end may have gone with what was skipped.
            cursor.skip(_BETWEEN_VALUES)
            if line == array_line or not cursor.peek(1):
                expects_end = False
        else:
            cursor.advance(len(source))
            yield Rejection(origin, NOT_UTF8) if has_bad_bytes(source) else (origin, value)
    if expects_end:
        yield Rejection(f"{name}:{cursor.line}", "the file ends inside an array: it is cut short")


def _decode_value(cursor: _Cursor) -> tuple[object, str]:
    """The value at the cursor, and its text. The window on the text grows until the value fits."""
    length = _WINDOW
    while True:
        window = cursor.peek(length)
        try:
            value, end = _decode(window)
            return value, window[:end]
        except json.JSONDecodeError as error:
            is_cut = error.pos > length - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
            if len(window) < length or not is_cut:
                raise _BadValueError(_located_fault(error, cursor.line)) from None
        except (ValueError, RecursionError) as error:
            raise _BadValueError(json_fault(error)) from None
        if length == MAX_RECORD_CHARACTERS:
            raise _BadValueError(TOO_LONG)
        length = min(length * 8, MAX_RECORD_CHARACTERS)


def _located_fault(error: json.JSONDecodeError, line: int) -> str:
    if error.doc[error.pos : error.pos + 1] == "\n":
        return f"not valid JSON: line {line + error.lineno - 1} ends inside a string"
    return json_fault(error) + (f" of line {line + error.lineno - 1}" if error.lineno > 1 else "")


def _skip_broken_value(cursor: _Cursor, in_array: bool) -> str:
    """Moves to the next line that can begin a record, and says what else that passed over."""
    first = cursor.line
    shares_line = _NEXT_IN_LINE.search(cursor.peek(_CHUNK).partition("\n")[0])
    cursor.skip(_UNTIL_LINE_END)
    while _CONTINUATION.match(cursor.peek(_WINDOW)):
        cursor.advance(1)
        cursor.skip(_UNTIL_LINE_END)
    if cursor.line > first:
        return f". Lines {first} to {cursor.line} were not read"
    return ". The records after it on this line were not read" if shares_line else ""
