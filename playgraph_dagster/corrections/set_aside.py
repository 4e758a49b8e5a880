"""The records that PlayGraph has set aside, each with its owner."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import cache
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple

from playgraph_dagster.ingestion import discarding, rejects
from playgraph_dagster.ingestion.dead_letter_format import DeadLetter
from playgraph_dagster.ingestion.names import FieldMatcher
from playgraph_dagster.ingestion.report import owner_of
from playgraph_dagster.play.feeds.backfill.settings import BackfillSettings
from playgraph_dagster.play.feeds.backfill.tables import TableKind
from playgraph_dagster.play.models import ALIASES, FIELDS
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.purchases.feeds.settings import KafkaSettings
from playgraph_dagster.sources import sns
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.records import Record, Rejection
from playgraph_dagster.storage.spreadsheets import inert
from playgraph_dagster.storage.store import Store, StoredFile

_MADE_AT = re.compile(r"[/-]([0-9]{8}T[0-9]{6})-[0-9a-f]+[./]")
_LONGEST_CELL = 2**31 - 1


class OwnerReader:
    """Reads the user field as the parsers do, for a record whose owner is not on record.

    `settings` gives those of a kind, and is asked only for what a record needs. Without it the
    defaults apply.
    """

    def __init__(
        self, settings: Callable[[Any], Any] = lambda kind: kind.model_construct()
    ) -> None:
        # It brings in Kafka and protobuf, which no other command should wait for.
        from playgraph_dagster.purchases.feeds.discarding import LetterReader

        self._settings = settings
        self._of_purchases = LetterReader(lambda: settings(KafkaSettings))
        self._matcher_for = cache(self._matcher)

    def of_letter(self, letter: DeadLetter) -> str | None:
        return letter.owner or self.of_message(letter.original)

    def of_message(self, message: Message) -> str | None:
        return self.of_record(sns.unwrap(message))

    def of_record(self, record: Record | Rejection, file_name: str = "") -> str | None:
        if isinstance(record, Rejection):
            return None
        if self._of_purchases.knows(record) or file_name in discarding.OF_PURCHASES:
            return owner_of(self._of_purchases.user_of(record))
        table = next((kind for kind in TableKind if file_name.startswith(f"{kind}-")), None)
        return owner_of(self._matcher_for(table).match(record.fields).values.get("userId"))

    def _matcher(self, table: TableKind | None) -> FieldMatcher:
        if table is None:
            return FieldMatcher(FIELDS, ALIASES, self._settings(ParsingSettings).field_map)
        columns = getattr(self._settings(BackfillSettings), f"{table}_columns")
        return FieldMatcher(FIELDS, ALIASES, columns)


class KeptRecord(NamedTuple):
    text: str
    """As it stands in the file, with its line end."""
    owner: str | None
    is_header: bool = False


def set_aside_at(file: StoredFile) -> datetime:
    """By its path, because an erasure rewrites the file."""
    made = _MADE_AT.search(file.path)
    return datetime.fromisoformat(made[1]).replace(tzinfo=UTC) if made else file.written_at


def records(staging: Store, path: str, reader: OwnerReader | None) -> Iterator[KeptRecord]:
    """A file of another kind gives none. With a `reader`, unrecorded owners are worked out."""
    name = PurePosixPath(path).name
    is_table = name.endswith(".csv") or name == discarding.USER_LIST
    if is_table or name.endswith(".jsonl"):
        with (
            staging.reading(path) as stream,
            io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline="") as text,
        ):
            if is_table:
                yield from _rows(text, name, reader)
            else:
                yield from (KeptRecord(line, _owner_of_line(line, name, reader)) for line in text)


def _owner_of_line(line: str, name: str, reader: OwnerReader | None) -> str | None:
    try:
        fields = json.loads(line.removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return None
    if isinstance(fields, dict) and fields.keys() == {"Body", "MessageId", "MessageAttributes"}:
        fields = fields["Body"]  # As `rejects.captured` keeps a record with attributes.
    if not isinstance(fields, dict):
        return None
    if isinstance(recorded := fields.get(rejects.OWNER), str):
        return recorded
    if reader and name == discarding.ORIGINALS:
        return reader.of_record(sns.unwrap_body(name, fields.get("body")))
    return reader.of_record(Record(name, fields), name) if reader else None


def _rows(text: IO[str], name: str, reader: OwnerReader | None) -> Iterator[KeptRecord]:
    header: list[str] = []
    for raw, cells in _raw_rows(text):
        if not header or cells[:1] == [rejects.ORIGIN]:  # --rejects starts anew for other columns.
            header = cells
            yield KeptRecord(raw, None, is_header=True)
            continue
        row = dict(zip(header, cells, strict=False))
        if rejects.OWNER in row or not reader:
            yield KeptRecord(raw, row.get(rejects.OWNER) or None)
            continue
        if name != discarding.USER_LIST:
            row = {_unguarded(column): _unguarded(cell) for column, cell in row.items()}
        yield KeptRecord(raw, reader.of_record(Record(name, row), name))


def _raw_rows(text: IO[str]) -> Iterator[tuple[str, list[str]]]:
    """Each row's text and its cells. A row may span lines."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for number, line in enumerate(text):
            taken.append(line)
            yield line if number else line.removeprefix("\ufeff")

    limit = csv.field_size_limit(_LONGEST_CELL)  # A row may have been rejected for its length.
    try:
        for cells in csv.reader(lines()):
            yield "".join(taken), cells
            taken.clear()
    finally:
        csv.field_size_limit(limit)


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if inert(cell[1:]) == cell else cell
