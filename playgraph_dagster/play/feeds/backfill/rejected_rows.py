"""The file of a day's rejected rows, made for a spreadsheet."""

import csv
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from tempfile import TemporaryFile
from typing import TextIO

from playgraph_dagster.clock import utc_now
from playgraph_dagster.ingestion.fields import is_absent
from playgraph_dagster.ingestion.outcomes import EXAMPLES_KEPT
from playgraph_dagster.ingestion.rejects import OWNER
from playgraph_dagster.play.feeds.backfill.tables import EventTable
from playgraph_dagster.sources.warehouse import Column, Values
from playgraph_dagster.storage.spreadsheets import inert
from playgraph_dagster.storage.store import Store


def as_stored(columns: Mapping[str, Column], row: Values) -> dict[str, str]:
    """A row as text, under the table's own column names."""
    return {
        column.name: "" if is_absent(row[field]) else str(row[field])
        for field, column in columns.items()
    }


class RejectedRows:
    """Collects on disk, because a wrong mapping rejects every row of a day."""

    def __init__(self, table: EventTable, file: TextIO) -> None:
        self.examples: list[dict[str, str]] = []
        self.first_owner: str | None = None
        self._table = table
        self._file = file
        self._writer = csv.writer(file, quoting=csv.QUOTE_ALL)

    @classmethod
    @contextmanager
    def of(cls, table: EventTable) -> Iterator["RejectedRows"]:
        # Without the byte order mark Excel guesses at the encoding.
        with TemporaryFile("w+", encoding="utf-8-sig", newline="") as file:
            yield cls(table, file)

    def add(self, row: Values, reason: str, owner: str | None) -> None:
        line = {"reason": reason, **as_stored(self._table.columns, row)}
        if not self.examples:
            self._writer.writerow([*map(inert, line), OWNER])
            self.first_owner = owner
        self._writer.writerow([*map(inert, line.values()), owner])
        if len(self.examples) < EXAMPLES_KEPT:
            self.examples.append({name: text[:200] for name, text in line.items()})

    def save(self, store: Store, day: date) -> str | None:
        """Each load has a file of its own, never pruned, so that every run's link holds."""
        if not self.examples:
            return None
        self._file.seek(0)
        load = f"{utc_now():%Y%m%dT%H%M%S}-{secrets.token_hex(3)}"
        with store.writing(path := f"rejected/{self._table.kind}-{day}-{load}.csv") as kept:
            shutil.copyfileobj(self._file.buffer, kept)
        return store.address(path)
