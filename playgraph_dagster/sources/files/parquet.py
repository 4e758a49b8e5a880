"""Parquet rows, with their values in Python's own types."""

from collections.abc import Generator, Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from playgraph_dagster.sources.files.reading import UnreadableFileError
from playgraph_dagster.sources.records import Record, Rejection

_ROWS_AT_ONCE = 2_000
_BUFFER_BYTES = 1024 * 1024


def read_parquet(
    content: IO[bytes], name: str
) -> Generator[tuple[Record | Rejection, float], None, None]:
    """Each row, with the fraction of the file that has been read."""
    number = 0
    try:
        file = pq.ParquetFile(
            content,
            buffer_size=_BUFFER_BYTES,
            page_checksum_verification=True,
            # As nanoseconds, Spark's year 9999 would wrap round to a plausible date.
            coerce_int96_timestamp_unit="ms",
        )
        total = file.metadata.num_rows
        for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            for row in _rows(batch):
                number += 1
                origin = f"{name}:{number}"
                record = Record(origin, row) if isinstance(row, dict) else Rejection(origin, row)
                yield record, number / total
    except (pa.ArrowException, OSError) as error:
        raise UnreadableFileError(
            name, f"the Parquet data is cut short or damaged. Fetch the file again ({error})"
        ) from error


def _rows(batch: pa.RecordBatch) -> Iterator[dict[str, object] | str]:
    """A row's fields, or why Python cannot hold one of them."""
    try:
        yield from batch.to_pylist()
    except (ValueError, OverflowError):
        for index in range(batch.num_rows):
            yield _row(batch, index)


def _row(batch: pa.RecordBatch, index: int) -> dict[str, object] | str:
    row = {}
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            row[name] = column[index].as_py()
        except (ValueError, OverflowError) as error:
            return f"{name} cannot be read: {error}"
    return row
