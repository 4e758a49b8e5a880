"""One file of records: opening it, telling its format, and following the progress through it."""

import gzip
import io
import shutil
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, cast

from playgraph_dagster.sources.files.folders import partition_values, with_partition
from playgraph_dagster.sources.files.id_lists import read_id_list
from playgraph_dagster.sources.files.json_records import read_json
from playgraph_dagster.sources.files.reading import (
    MAX_PACKING_RATIO,
    KnowsName,
    UnreadableFileError,
)
from playgraph_dagster.sources.files.tables import read_table
from playgraph_dagster.sources.records import Record, Rejection

MAX_UNPACKED_BYTES = 2**30

_GZIP_MARK = b"\x1f\x8b"
_PARQUET_MARK = b"PAR1"
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
TABLE_SUFFIXES = {".csv", ".tsv"}
_START_BYTES = 512
_CHUNK_BYTES = 2**20


class RemoteFile(NamedTuple):
    address: str
    size: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    """Gives a buffered stream that can seek."""


class DataFile:
    """A bad record is a `Rejection`; a file that cannot be read at all is a `PlayGraphError`."""

    def __init__(
        self, path: Path | RemoteFile, knows: KnowsName, id_column: str | None = None
    ) -> None:
        """With `id_column` it is a list of ids, whose text needs no other column and no header."""
        self.path = path
        self.fraction_read = 0.0
        self.is_table = False
        self._knows, self._id_column = knows, id_column
        self._begun: Iterator[Record | Rejection] | None = None
        address = str(path) if isinstance(path, Path) else path.address
        self.name = address.encode(errors="backslashreplace").decode()
        with self._translated_errors():
            self.size = path.stat().st_size if isinstance(path, Path) else path.size

    def check(self) -> bool:
        """Fail now, before anything is written, if the file is unreadable. False if it is empty."""
        if isinstance(self.path, Path) and not self.path.is_file():
            records = self._read()
            first = list(islice(records, 1))
            self._begun = chain(first, records)  # A pipe cannot be read twice.
            return bool(first)
        # Damage shows only in the checksum at the end, too late for wrong points already stored.
        with self._opened() as (raw, content):
            while content is not raw and content.read(_CHUNK_BYTES):
                pass
        with closing(self._read()) as records:
            has_records = next(records, None) is not None
        self.fraction_read = 0.0
        return has_records

    def __iter__(self) -> Iterator[Record | Rejection]:
        return self._begun or self._read()

    def _read(self) -> Generator[Record | Rejection, None, None]:
        partition = partition_values(self.name)
        with self._opened() as (raw, content), ExitStack() as stack:
            start = content.peek(_START_BYTES)[:_START_BYTES]
            if start.startswith(_PARQUET_MARK):
                records = self._read_parquet(
                    content if content.seekable() else _copy(content, stack)
                )
            else:
                records = self._read_text(raw, content, start)
            for record in stack.enter_context(closing(records)):
                yield with_partition(record, partition) if partition else record
        self.fraction_read = 1.0

    def _read_text(
        self, raw: IO[bytes], content: IO[bytes], start: bytes
    ) -> Generator[Record | Rejection, None, None]:
        if b"\0" in start.partition(b"\n")[0]:
            raise UnreadableFileError(
                self.name,
                "it is not UTF-8 text, gzip or Parquet. Save text as UTF-8, a workbook as CSV",
            )
        suffix = PurePosixPath(self.name.lower().removesuffix(".gz")).suffix
        opens_as_json = start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
        self.is_table = suffix in TABLE_SUFFIXES or not (opens_as_json or suffix in _JSON_SUFFIXES)
        read: Callable[[IO[str], str, KnowsName], Iterator[Record | Rejection]] = read_json
        if self.is_table:
            read = partial(read_id_list, column=self._id_column) if self._id_column else read_table
        with io.TextIOWrapper(content, encoding="utf-8-sig", errors="surrogateescape") as text:
            for count, record in enumerate(read(text, self.name, self._knows)):
                if count % 500 == 0 and self.size and raw.seekable():
                    self.fraction_read = raw.tell() / self.size
                yield record

    def _read_parquet(self, content: IO[bytes]) -> Generator[Record | Rejection, None, None]:
        from playgraph_dagster.sources.files.parquet import read_parquet

        with closing(read_parquet(content, self.name)) as rows:
            for record, fraction_read in rows:
                self.fraction_read = fraction_read
                yield record

    @contextmanager
    def _opened(self) -> Iterator[tuple[io.BufferedReader, io.BufferedReader]]:
        """The file as it is stored, and unpacked."""
        with (
            self._translated_errors(),
            self.path.open("rb") if isinstance(self.path, Path) else self.path.open() as opened,
        ):
            raw = cast(io.BufferedReader, opened)
            is_packed = raw.peek(2).startswith(_GZIP_MARK)
            yield raw, io.BufferedReader(_Unpacking(raw, self.name)) if is_packed else raw

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UnreadableFileError(
                self.name, f"the gzip data is cut short or damaged. Fetch the file again ({error})"
            ) from error
        except OSError as error:
            raise UnreadableFileError(self.name, error.strerror or str(error)) from error


class _Counting:
    """Counts the bytes read, since a pipe has no `tell`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self.count = stream, 0

    def read(self, size: int) -> bytes:
        data = self._stream.read(size)
        self.count += len(data)
        return data


class _Unpacking(io.RawIOBase):
    """Gzip's content, up to the limit on how far a file may unpack."""

    def __init__(self, packed: IO[bytes], name: str) -> None:
        self._packed, self._name = _Counting(packed), name
        self._content = gzip.GzipFile(fileobj=cast(IO[bytes], self._packed), mode="rb")
        self._count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._content.readinto(buffer)
        self._count += count
        if self._count > max(MAX_UNPACKED_BYTES, MAX_PACKING_RATIO * self._packed.count):
            raise UnreadableFileError(
                self._name,
                f"it unpacks to over {MAX_UNPACKED_BYTES // 2**30} GiB and over "
                f"{MAX_PACKING_RATIO} times its size, the limit. Look for a huge value that "
                "repeats, or split the file",
            )
        return count


def _copy(content: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """Parquet is read from its end, which gzip and pipes do not allow."""
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(content, copy)
    return copy
