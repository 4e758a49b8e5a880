"""One file of records: opening it, telling its format, and following the progress through it."""

import codecs
import gzip
import io
import re
import shutil
import weakref
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, cast

from playgraph_dagster.sources.files.folders import partition_values, with_partition
from playgraph_dagster.sources.files.id_lists import read_id_list
from playgraph_dagster.sources.files.json_records import read_json
from playgraph_dagster.sources.files.reading import (
    MAX_PACKING_RATIO,
    PLAIN,
    Dialect,
    KnowsName,
    UnreadableFileError,
)
from playgraph_dagster.sources.files.survey import as_utf8, may_hold_year_last_date
from playgraph_dagster.sources.files.tables import read_table
from playgraph_dagster.sources.records import Record, Rejection

MAX_UNPACKED_BYTES = 2**30

_GZIP_MARK = b"\x1f\x8b"
_PARQUET_MARK = b"PAR1"
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
TABLE_SUFFIXES = {".csv", ".tsv"}
# How `ingestion.rejects` begins a file, which is written our way whatever its source was.
_OUR_REJECTS = re.compile(rb"\W*(?:Body\W+)?_rejected_at")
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
        self,
        path: Path | RemoteFile,
        knows: KnowsName,
        id_column: str | None = None,
        dialect: Dialect = PLAIN,
    ) -> None:
        """With `id_column` it is a list of ids, whose text needs no other column and no header."""
        self.path = path
        self.fraction_read = 0.0
        self.is_table = False
        self.may_hold_year_last_date = False
        """Known after `check`."""
        self._knows, self._id_column, self._dialect = knows, id_column, dialect
        self._copy_of_pipe: IO[bytes] | None = None
        address = str(path) if isinstance(path, Path) else path.address
        self.name = address.encode(errors="backslashreplace").decode()
        with self._translated_errors():
            self.size = path.stat().st_size if isinstance(path, Path) else path.size

    def check(self) -> bool:
        """Fail now, before anything is written, if the file is unreadable. False if it is empty."""
        if isinstance(self.path, Path) and not self.path.is_file() and not self._copy_of_pipe:
            self._keep_pipe()
        # Gzip's checksum or a bad byte may come last, too late for records already stored.
        with closing(self._content()) as chunks:
            folders = " ".join(partition_values(self.name).values()).encode(errors="replace")
            self.may_hold_year_last_date = may_hold_year_last_date(chain([folders], chunks))
        with closing(self._read()) as records:
            return next(records, None) is not None

    def __iter__(self) -> Iterator[Record | Rejection]:
        return self._read()

    def _keep_pipe(self) -> None:
        """A pipe cannot be read twice."""
        with self._opened() as (raw, content):
            if content is raw and not (start := _start(raw)).startswith(_PARQUET_MARK):
                self._dialect_of(start)  # Before a device's endless bytes fill the disk.
            copy = TemporaryFile()  # noqa: SIM115
            weakref.finalize(self, copy.close)
            shutil.copyfileobj(raw, copy)
            copy.flush()
        self._copy_of_pipe, self.size = copy, copy.tell()

    def _content(self) -> Generator[bytes, None, None]:
        with self._opened() as (_, content), ExitStack() as stack:
            if (start := _start(content)).startswith(_PARQUET_MARK):
                from playgraph_dagster.sources.files.parquet import unpacked

                yield from unpacked(_seekable(content, stack), self.name)
            else:
                chunks = iter(partial(content.read, _CHUNK_BYTES), b"")
                yield from as_utf8(chunks, self._dialect_of(start), self.name)

    def _dialect_of(self, start: bytes) -> Dialect:
        if _OUR_REJECTS.match(start):
            return Dialect("utf-8")
        if start.startswith(codecs.BOM_UTF8) and not self._dialect.is_utf8:
            raise UnreadableFileError(self.name, "it is marked as UTF-8. Leave out --encoding")
        if "\0" in start.decode(self._dialect.codec, "replace").partition("\n")[0]:
            raise UnreadableFileError(
                self.name,
                f"it is not {self._dialect.encoding or 'UTF-8'} text, gzip or Parquet. Name the "
                "encoding of text, such as --encoding utf-16 for Excel's Unicode text. "
                "Save a workbook as CSV",
            )
        return self._dialect

    def _read(self) -> Generator[Record | Rejection, None, None]:
        partition = partition_values(self.name)
        with self._opened() as (raw, content), ExitStack() as stack:
            if (start := _start(content)).startswith(_PARQUET_MARK):
                records = self._read_parquet(_seekable(content, stack))
            else:
                records = self._read_text(raw, content, start)
            for record in stack.enter_context(closing(records)):
                yield with_partition(record, partition) if partition else record
        self.fraction_read = 1.0

    def _read_text(
        self, raw: IO[bytes], content: IO[bytes], start: bytes
    ) -> Generator[Record | Rejection, None, None]:
        dialect = self._dialect_of(start)
        suffix = PurePosixPath(self.name.lower().removesuffix(".gz")).suffix
        opening = start.decode(dialect.codec, "replace").lstrip("\ufeff \t\r\n")
        is_json = opening.startswith(("{", "[")) or suffix in _JSON_SUFFIXES
        self.is_table = suffix in TABLE_SUFFIXES or not is_json
        read: Callable[[IO[str], str, KnowsName], Iterator[Record | Rejection]] = read_json
        if self.is_table and self._id_column and not dialect.columns:
            read = partial(read_id_list, column=self._id_column, dialect=dialect)
        elif self.is_table:
            read = partial(read_table, dialect=dialect)
        with io.TextIOWrapper(content, dialect.codec, dialect.errors) as text:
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
        with self._translated_errors(), self._open() as opened:
            raw = cast(io.BufferedReader, opened)
            is_packed = raw.peek(2).startswith(_GZIP_MARK)
            yield raw, io.BufferedReader(_Unpacking(raw, self.name)) if is_packed else raw

    def _open(self) -> AbstractContextManager[IO[bytes]]:
        if self._copy_of_pipe:
            stream = open(self._copy_of_pipe.fileno(), "rb", closefd=False)  # noqa: SIM115
            stream.seek(0)
            return stream
        return self.path.open("rb") if isinstance(self.path, Path) else self.path.open()

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise UnreadableFileError(
                self.name, f"the gzip data is cut short or damaged. Fetch the file again ({error})"
            ) from error
        except UnicodeError as error:
            raise UnreadableFileError(self.name, f"{error}. Check --encoding") from error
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


def _start(content: io.BufferedReader) -> bytes:
    return content.peek(_START_BYTES)[:_START_BYTES]


def _seekable(content: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """Parquet is read from its end, which gzip does not allow."""
    if content.seekable():
        return content
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(content, copy)
    return copy
