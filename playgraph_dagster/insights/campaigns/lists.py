"""A list's two files: the users to address, and beside it those who are held out."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, BinaryIO, Self

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import chunked

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.insights.audiences import withdrawing
from playgraph_dagster.snapshots.database import plain_rows
from playgraph_dagster.snapshots.tables import arrow_table, columns
from playgraph_dagster.sources.files.tables import unguarded
from playgraph_dagster.storage.spreadsheets import cell
from playgraph_dagster.storage.store import Store, StoredFile, file_in_store

FORMATS = ("csv", "parquet")
LISTED = columns("user_id", "app_id", "product_id")

_ROWS_IN_HAND = 20_000


@dataclass(frozen=True)
class ListFiles:
    store: Store
    stem: str
    suffix: str
    is_daily: bool = False

    @classmethod
    def at(cls, location: str) -> Self:
        store, name = file_in_store(location)
        stem, _, suffix = name.rpartition(".")
        if suffix.lower() not in FORMATS:
            raise PlayGraphError(f"--save {location} must end in .csv or .parquet.")
        return cls(store, stem, suffix)

    @classmethod
    def daily(cls, outputs: Store, name: str, suffix: str = FORMATS[0]) -> Self:
        return cls(outputs, f"{withdrawing.FOLDER}/{name}", suffix, is_daily=True)

    @property
    def place(self) -> str:
        """As a campaign remembers it. The records' output may move, and take its lists along."""
        return self.stem if self.is_daily else self.store.address(self.stem)

    def path(self, held_out: bool, suffix: str = "") -> str:
        return f"{self.stem}{'.holdout' * held_out}.{suffix or self.suffix}"

    def present(self, held_out: bool) -> list[StoredFile]:
        """In either format. A daily list may have been withdrawn."""
        paths = {self.path(held_out, suffix) for suffix in (*FORMATS, self.suffix)}
        if self.is_daily:
            paths |= {withdrawing.copy_of(path) for path in paths}
        if not self.store.existing(paths):
            return []
        found = self.store.files(withdrawing.FOLDER * self.is_daily, recursive=self.is_daily)
        return [file for file in found if file.path in paths]

    def write(self, file: BinaryIO, batches: Iterator[pa.RecordBatch]) -> None:
        """The first batch has the columns."""
        (_write_parquet if self.suffix.lower() == "parquet" else _write_csv)(file, batches)

    def read(self, path: str) -> Iterator[pa.RecordBatch]:
        """The columns of `LISTED`."""
        for some in chunked(self.rows(path), _ROWS_IN_HAND):
            listed = [[row.get(name) for name in LISTED.names] for row in some]
            texts = [[None if value is None else str(value) for value in row] for row in listed]
            yield from arrow_table(LISTED, texts).to_batches()

    def rows(self, path: str) -> Iterator[dict[str, Any]]:
        """Of a file that PlayGraph wrote."""
        is_parquet = path.lower().removesuffix(".old").endswith(".parquet")
        try:
            with self.store.reading(path) as file:
                for row in _parquet_rows(file) if is_parquet else _csv_rows(file):
                    yield row | {"user_id": str(row["user_id"])}
        except (pa.ArrowException, csv.Error, UnicodeError, KeyError) as error:
            raise PlayGraphError(
                f"{self.store.address(path)} is not a list as PlayGraph wrote it, so nothing tells "
                "who was held out. Put the original back, or move the file away."
            ) from error


def _write_csv(file: BinaryIO, batches: Iterator[pa.RecordBatch]) -> None:
    def write(rows: Iterable[Iterable[object]]) -> None:
        csv.writer(text := io.StringIO()).writerows(map(cell, row) for row in rows)
        file.write(text.getvalue().encode())

    write([next(batches).schema.names])
    for batch in batches:
        write(plain_rows(batch))


def _write_parquet(file: BinaryIO, batches: Iterator[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(file, next(batches).schema, compression="zstd") as writer:
        for batch in batches:
            writer.write_batch(batch)


def _csv_rows(file: BinaryIO) -> Iterator[dict[str, Any]]:
    rows = csv.reader(io.TextIOWrapper(file, "utf-8-sig", newline=""))
    names = next(rows, [])
    for cells in filter(None, rows):
        yield dict(zip(names, (unguarded(cell) or None for cell in cells), strict=False))


def _parquet_rows(file: BinaryIO) -> Iterator[dict[str, Any]]:
    for batch in pq.ParquetFile(file).iter_batches(_ROWS_IN_HAND):
        yield from (dict(zip(batch.schema.names, row, strict=True)) for row in plain_rows(batch))
