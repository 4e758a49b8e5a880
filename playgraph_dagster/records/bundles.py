"""A step's files, staged as one Parquet file of paths and contents until they are published.

A step may have millions of files. Staging them is one write on S3, with little held in memory.
"""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import constrained_batches, sliced, spy

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.snapshots.tables import arrow_table, columns
from playgraph_dagster.storage.store import File, Store

# A large file takes several consecutive rows.
_SCHEMA = columns("path", content=pa.binary())
# Arrow makes several copies of a row group: groups of 8 MB and more doubled the peak memory.
_BYTES_IN_HAND, _ROWS_IN_HAND = 2 << 20, 20_000


def pack(files: Iterable[File], sink: BinaryIO) -> tuple[int, int]:
    """Returns the number of files and of their bytes."""
    count = size = checksum = 0

    def rows() -> Iterator[tuple[str, bytes]]:
        nonlocal count, size, checksum
        for file in files:
            count += 1
            for content in _in_rows(file):
                size, checksum = size + len(content), _crc(file.path, content, checksum)
                yield file.path, content

    options = {"use_dictionary": False, "write_statistics": False, "write_page_checksum": True}
    with pq.ParquetWriter(sink, _SCHEMA, compression="zstd", **options) as writer:
        for group in constrained_batches(
            rows(), _BYTES_IN_HAND, _ROWS_IN_HAND, lambda row: len(row[1])
        ):
            writer.write_table(arrow_table(_SCHEMA, group))
        # Parquet's own checksums cover the pages, and would not show that rows are missing.
        writer.add_key_value_metadata({"crc32": str(checksum)})
    return count, size


class Bundle:
    def __init__(self, outputs: Store, path: str, scratch: Path) -> None:
        self._address, self._file = outputs.address(path), outputs.on_disk(path, scratch)

    def files(self) -> Iterator[File]:
        """In the order packed. Some damage shows only after the last one."""
        for path, rows in groupby(self._rows(), itemgetter(0)):
            head, chunks = spy(map(itemgetter(1), rows), 2)
            yield File(path, head[0] if len(head) == 1 else chunks)

    def first_file(self) -> bytes:
        return b"".join(next(self.files()).chunks())

    def _rows(self) -> Iterator[tuple[str, bytes]]:
        checksum = 0
        try:
            with pq.ParquetFile(self._file, page_checksum_verification=True) as file:
                for number in range(file.num_row_groups):
                    group = file.read_row_group(number, use_threads=False).cast(_SCHEMA).to_pydict()
                    for path, content in zip(group["path"], group["content"], strict=True):
                        checksum = _crc(path, content, checksum)
                        yield path, content
                if (file.metadata.metadata or {}).get(b"crc32") != b"%d" % checksum:
                    raise ValueError("the checksum differs")
        except (pa.ArrowException, OSError, ValueError, TypeError) as error:
            raise PlayGraphError(
                f"The staged files in {self._address} cannot be read ({str(error).strip()}). "
                "Run `playgraph records build`, or launch build_daily_records."
            ) from error


def _in_rows(file: File) -> Iterator[bytes]:
    """A small file takes one row, so that a bucket gets it in one request."""
    pieces = (piece for chunk in file.chunks() for piece in sliced(chunk, _BYTES_IN_HAND))
    return map(b"".join, constrained_batches(chain([b""], pieces), _BYTES_IN_HAND))


def _crc(path: str, content: bytes, so_far: int) -> int:
    return zlib.crc32(content, zlib.crc32(bytes(path, "utf-8"), so_far))
