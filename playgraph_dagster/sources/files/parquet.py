"""Parquet rows, with their values in Python's own types."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from playgraph_dagster.sources.files.reading import (
    MAX_COLUMNS,
    MAX_PACKING_RATIO,
    MAX_RECORD_CHARACTERS,
    TOO_LONG,
    TOO_MANY_COLUMNS,
    UnreadableFileError,
)
from playgraph_dagster.sources.records import Record, Rejection, Unreadable, as_json

MAX_GROUP_BYTES = 128 * 2**20

# Few, because Parquet stores a repeated value once, and each row that is read gets a copy of it.
_ROWS_AT_ONCE = 32
_BUFFER_BYTES = 2**16
_BYTES_PER_LIST_ITEM = 64  # Once it is in Python.
# A value takes many times more room in Python than in Arrow.
_BYTES_CONVERTED_AT_ONCE = 2**20
_AS_BYTES = {pa.string().id: pa.binary(), pa.large_string().id: pa.large_binary()}


def read_parquet(
    content: IO[bytes], name: str
) -> Generator[tuple[Record | Rejection, float], None, None]:
    """Each row, with the fraction of the file that has been read."""
    with _opened(content, name) as file:
        rows, count = (
            (row for batch in _batches(file) for row in _rows(batch)),
            file.metadata.num_rows,
        )
        for number, row in enumerate(rows, 1):
            origin = f"{name}:{number}"
            record = Record(origin, row) if isinstance(row, dict) else Unreadable(origin, *row)
            yield record, number / count


def unpacked(content: IO[bytes], name: str) -> Iterator[bytes]:
    """The text in the file, to be searched without converting a row."""
    with _opened(content, name) as file:
        for batch in _batches(file):
            for column in batch.columns:
                yield from _text_in(column)


def _text_in(column: pa.Array) -> Iterator[bytes]:
    """Arrow keeps values end to end, where two prices can look like a date."""
    if column.type.id in _AS_BYTES and column.nbytes <= _BYTES_CONVERTED_AT_ONCE:
        yield b"\n".join([*filter(None, column.view(_AS_BYTES[column.type.id]).to_pylist()), b""])
    elif not pa.types.is_primitive(column.type):
        for buffer in filter(None, column.buffers()):
            for start in range(0, buffer.size, _BYTES_CONVERTED_AT_ONCE):
                yield buffer[start : start + _BYTES_CONVERTED_AT_ONCE].to_pybytes()


@contextmanager
def _opened(content: IO[bytes], name: str) -> Iterator[pq.ParquetFile]:
    try:
        file = pq.ParquetFile(
            content,
            buffer_size=_BUFFER_BYTES,
            page_checksum_verification=True,
            # As nanoseconds, Spark's year 9999 would wrap round to a plausible date.
            coerce_int96_timestamp_unit="ms",
        )
        _check_limits(file.metadata, name)
        yield file
    except (pa.ArrowException, OSError) as error:
        raise UnreadableFileError(
            name, f"the Parquet data is cut short or damaged. Fetch the file again ({error})"
        ) from error


def _check_limits(metadata: pq.FileMetaData, name: str) -> None:
    """A page or a list is unpacked whole, however few rows are asked for."""
    if metadata.num_columns > MAX_COLUMNS:
        raise UnreadableFileError(name, TOO_MANY_COLUMNS)
    for number, group in enumerate(map(metadata.row_group, range(metadata.num_row_groups)), 1):
        packed = unpacked = 0
        for chunk in map(group.column, range(group.num_columns)):
            list_items = chunk.num_values - group.num_rows
            packed += chunk.total_compressed_size
            unpacked += chunk.total_uncompressed_size + _BYTES_PER_LIST_ITEM * list_items
        if unpacked > max(MAX_GROUP_BYTES, MAX_PACKING_RATIO * packed):
            raise UnreadableFileError(
                name,
                f"row group {number} unpacks to over {MAX_GROUP_BYTES // 2**20} MiB and over "
                f"{MAX_PACKING_RATIO} times its size, the limit. Look for a huge value or list",
            )


def _batches(file: pq.ParquetFile) -> Iterator[pa.RecordBatch]:
    instants = {column.path for column in file.schema if column.physical_type == "INT96"}
    schema = pa.schema(_plain(field, field.name in instants) for field in file.schema_arrow)
    needs_cast = not schema.equals(file.schema_arrow)
    for group in range(file.num_row_groups):
        for batch in file.iter_batches(_ROWS_AT_ONCE, [group], use_threads=False):
            yield batch.cast(schema) if needs_cast else batch


def _plain(field: pa.Field, is_instant: bool) -> pa.Field:
    """Spark's INT96 times are in UTC without saying so. A dictionary would hide a row's size."""
    if is_instant:
        return field.with_type(pa.timestamp("ms", "UTC"))
    return field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field


def _rows(batch: pa.RecordBatch) -> Iterator[dict[str, object] | tuple[str, str]]:
    """A row's fields, or why Python cannot hold them and what can be kept of them."""
    if batch.num_rows > 1 and batch.nbytes > _BYTES_CONVERTED_AT_ONCE:
        yield from _rows(batch[: batch.num_rows // 2])
        yield from _rows(batch[batch.num_rows // 2 :])
    elif batch.nbytes > MAX_RECORD_CHARACTERS:
        yield TOO_LONG, ""
    else:
        try:
            yield from batch.to_pylist()
        except (ValueError, OverflowError):
            for index in range(batch.num_rows):
                yield _row(batch, index)


def _row(batch: pa.RecordBatch, index: int) -> dict[str, object] | tuple[str, str]:
    row, faults = {}, []
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        try:
            row[name] = column[index].as_py()
        except (ValueError, OverflowError) as error:
            # An object is valid in no field, so the row cannot load until this is replaced.
            row[name] = {"unreadable": str(error)}
            faults.append(f"{name} cannot be read: {error}")
    return (faults[0], as_json(row)) if faults else row
