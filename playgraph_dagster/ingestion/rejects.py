"""The file of rejected records, which loads again once it is mended.

A record keeps its own names and values, so the same flags read it. What gave no record is kept
as text, which goes through the reader again.
"""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import IO

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.fields import is_absent
from playgraph_dagster.sources.files.data_file import TABLE_SUFFIXES, DataFile
from playgraph_dagster.sources.files.folders import partition_values, with_partition
from playgraph_dagster.sources.files.json_records import read_json
from playgraph_dagster.sources.files.reading import (
    NOT_UTF8,
    Dialect,
    KnowsName,
    UnreadableFileError,
)
from playgraph_dagster.sources.files.tables import read_table
from playgraph_dagster.sources.records import Record, Rejection, Unreadable, as_json
from playgraph_dagster.storage.spreadsheets import inert

ORIGIN, CAUSE = "_rejected_at", "_rejected_because"
HEADER, TEXT = "_rejected_header", "_rejected_text"
OWNER = "_rejected_owner"
OWN_COLUMNS = (ORIGIN, CAUSE, HEADER, TEXT, OWNER)

_FILE_MODE = 0o640
_FIRST_AT = ", first at "
_UUID_BYTES = 16
_REPLACEMENT = "\ufffd"
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNFIT_FOR_CELL = re.compile("[\0\r\n\ud800-\udfff]")


def check_target(path: Path, inputs: Iterable[Path]) -> None:
    """Refuses a path whose writing would destroy data, or change what the next load reads."""
    if path.suffix.lower() in (".gz", ".parquet", ".xlsx"):
        raise PlayGraphError(f"--rejects writes plain text, not {path.suffix}. Use .csv or .jsonl.")
    target = path.resolve()
    for given in inputs:
        if target.is_relative_to(given.resolve()) or (path.is_file() and path.samefile(given)):
            raise PlayGraphError(f"--rejects {path} is an input, or inside one. Name another file.")
    with _translated_errors(path):
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as earlier:
                if ORIGIN.encode() not in earlier.read(4096):
                    raise PlayGraphError(
                        f"--rejects {path} exists, and is not a file of rejected records. "
                        "Name another file, or delete it."
                    )


class RejectsFile:
    """A table if its name ends in `.csv` or `.tsv`, and otherwise JSON Lines."""

    def __init__(self, path: Path) -> None:
        self._path, suffix = path, path.suffix.lower()
        with _translated_errors(path):
            self._file: IO[str] = open(  # noqa: SIM115
                path,
                "w",
                # Without the mark, Excel takes the text for another encoding.
                encoding="utf-8-sig" if suffix in TABLE_SUFFIXES else "utf-8",
                errors="backslashreplace",
                newline="",
                opener=lambda name, flags: os.open(name, flags, _FILE_MODE),
            )
        self._is_table = suffix in TABLE_SUFFIXES
        self._table = csv.writer(self._file, "excel-tab" if suffix == ".tsv" else "excel")
        self._columns: list[str] = []

    def write(
        self, rejected: Iterable[tuple[Rejection, Record | None]], owners: Mapping[str, str]
    ) -> None:
        """Each rejection with its record, if there was one. `owners` are by origin."""
        write = self._write_row if self._is_table else self._write_line
        with _translated_errors(self._path):
            for rejection, record in rejected:
                write(rejection, record, owners.get(rejection.origin))
            self._file.flush()

    def close(self) -> None:
        with _translated_errors(self._path):
            self._file.close()

    def _write_line(self, rejection: Rejection, record: Record | None, owner: str | None) -> None:
        self._file.write(json_line(rejection, record, owner))

    def _write_row(self, rejection: Rejection, record: Record | None, owner: str | None) -> None:
        cells = _as_cells(record) if record else None
        row = {ORIGIN: rejection.origin, CAUSE: rejection.reason}
        if cells is not None:
            row |= cells
        else:
            row |= {TEXT: _as_line(record, {}, rejection)} if record else _unread(rejection)
        row[OWNER] = owner or ""
        columns = [ORIGIN, CAUSE, *(cells or ()), HEADER, TEXT, OWNER]
        # Start a new header instead of leaving cells blank: a blank mapped column hides ours.
        if not self._columns or (cells is not None and columns != self._columns):
            self._columns = columns
            self._table.writerow(map(_escaped, columns))
        self._table.writerow(_escaped(row.get(column, "")) for column in self._columns)


def json_line(rejection: Rejection, record: Record | None, owner: str | None) -> str:
    notes = {ORIGIN: rejection.origin, CAUSE: rejection.reason} | ({OWNER: owner} if owner else {})
    if record:
        return _as_line(record, notes, rejection) + "\n"
    return as_json(notes | _unread(rejection), ascii_only=False) + "\n"


def captured(origin: str, body: object, attributes: Mapping[str, str]) -> dict[str, object]:
    """A message as the AWS CLI prints it, which is how a file keeps its attributes."""
    spelled = {name: {"StringValue": text} for name, text in attributes.items()}
    return {"Body": body, "MessageId": origin, "MessageAttributes": spelled}


def records_of(file: DataFile, knows: KnowsName, has_escapes: bool) -> Iterator[Record | Rejection]:
    """Those of any file. For a file of rejected records, they are what its rows stand for."""
    for record in file:
        if isinstance(record, Record) and CAUSE in record.fields:
            yield from _restored(record, file.is_table, knows, Dialect(has_escapes=has_escapes))
        else:
            yield record


def _restored(
    record: Record, is_table: bool, knows: KnowsName, dialect: Dialect
) -> Iterator[Record | Rejection]:
    fields = dict(record.fields)
    if is_table:
        fields = {_unescaped(name): _unescaped(str(cell)) for name, cell in fields.items()}
    first_origin, cause, header, text, _ = (str(fields.pop(name, "")) for name in OWN_COLUMNS)
    if not text.strip():
        yield Record(record.origin, fields, record.attributes)
        return
    found: list[Record | Rejection] = []
    try:
        if not (cause.startswith(NOT_UTF8) and _REPLACEMENT in text):
            content = io.StringIO(f"{header}\n{text}\n" if header else f"{text}\n")
            found = list(
                read_table(content, "", knows, dialect) if header else read_json(content, "", knows)
            )
    except UnreadableFileError:
        cause = f"{HEADER} is not a header with known field names"
    if (
        len(found) > 1
        and isinstance(first := found[0], Rejection)
        and not any(isinstance(item, Record) for item in found)
    ):
        found, cause = [], first.reason  # One broken record, which spans lines.
    first_origin = first_origin.rpartition(_FIRST_AT)[2]
    partition = partition_values(first_origin)
    for number, item in enumerate(found or [Unreadable("", cause, text, header)], 1):
        origin = record.origin + (f"#{number}" if number > 1 else "")
        item = with_partition(item, partition)
        if isinstance(item, Record):
            item.origin = origin
            yield from (
                _restored(item, bool(header), knows, dialect) if CAUSE in item.fields else [item]
            )
        else:
            # Keep the original path, whose `key=value` folders supply some of its columns.
            origin += _FIRST_AT + first_origin if partition else ""
            unread = (item.text, item.header) if isinstance(item, Unreadable) else (text, header)
            yield Unreadable(origin, item.reason, *unread)


def _unread(rejection: Rejection) -> dict[str, str]:
    if not isinstance(rejection, Unreadable):
        return {}
    texts = {HEADER: rejection.header, TEXT: rejection.text}
    return {name: _SURROGATE.sub(_REPLACEMENT, text) for name, text in texts.items() if text}


def _as_line(record: Record, notes: Mapping[str, str], rejection: Rejection) -> str:
    document: dict[str, object] = dict(notes)
    for name, value in _their_fields(record):
        # Parquet keeps a UUID as its bytes, which JSON cannot hold.
        is_uuid = isinstance(value, bytes) and len(value) == _UUID_BYTES and not value.isascii()
        if is_uuid and "Unicode" not in rejection.reason:
            value = value.hex()  # type: ignore[attr-defined]
        document[name] = None if isinstance(value, float) and is_absent(value) else value
    if record.attributes:
        document = captured(record.origin, document, record.attributes)
    try:
        return as_json(document, ascii_only=False)
    except RecursionError:
        return as_json(notes)


def _as_cells(record: Record) -> dict[str, str] | None:
    """None for a record that a row of cells would not give back."""
    cells = {}
    for name, value in _their_fields(record):
        if value is None or (not isinstance(value, str) and is_absent(value)):
            cell = ""
        elif isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
            cell = str(int(value))
        elif isinstance(value, str):
            cell = value
        elif isinstance(value, int | float | Decimal | date):
            cell = as_json(value).strip('"')
        else:
            return None
        if _UNFIT_FOR_CELL.search(name + cell):
            return None
        cells[name] = cell
    return None if record.attributes else cells


def _their_fields(record: Record) -> Iterator[tuple[str, object]]:
    """Without the owner column of a backfill's rejected rows, which may be out of date."""
    return ((name, value) for name, value in record.fields.items() if name != OWNER)


def _escaped(text: str) -> str:
    """Text that has its own apostrophe gets another, so that exactly one can be taken off."""
    return f"'{text}" if text.startswith("'") else inert(text)


def _unescaped(cell: str) -> str:
    return cell[1:] if cell and _escaped(cell[1:]) == cell else cell


@contextmanager
def _translated_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlayGraphError(f"Cannot write {path}: {error.strerror}. Check --rejects.") from error
