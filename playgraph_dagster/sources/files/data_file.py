"""One file of records: opening it, telling its format, and following the progress through it."""

import gzip
import io
import shutil
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, cast

from playgraph_dagster.sources.files.json_records import read_json
from playgraph_dagster.sources.files.reading import KnowsName, UnreadableFileError
from playgraph_dagster.sources.files.tables import read_table
from playgraph_dagster.sources.records import Record, Rejection

_GZIP_MARK = b"\x1f\x8b"
_PARQUET_MARK = b"PAR1"
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_TABLE_SUFFIXES = {".csv", ".tsv"}
_START_BYTES = 512


class DataFile:
    """A bad record is a `Rejection`; a file that cannot be read at all is a `PlayGraphError`."""

    def __init__(self, path: Path, knows: KnowsName) -> None:
        self.path = path
        self.name = str(path).encode(errors="backslashreplace").decode()
        self.fraction_read = 0.0
        self._knows = knows
        self._begun: Iterator[Record | Rejection] | None = None
        with self._translated_errors():
            self.size = path.stat().st_size

    def check(self) -> bool:
        """Fail now, before anything is written, if the file is unreadable. False if it is empty."""
        records = self._read()
        first = list(islice(records, 1))
        if not self.path.is_file():
            self._begun = chain(first, records)  # A pipe cannot be read twice.
            return bool(first)
        records.close()
        self.fraction_read = 0.0
        # Damage shows only in the checksum at the end, too late for wrong points already stored.
        with self._translated_errors(), self.path.open("rb") as raw:
            if raw.peek(2).startswith(_GZIP_MARK):
                with gzip.GzipFile(fileobj=raw) as content:
                    content.seek(0, io.SEEK_END)
        return bool(first)

    def __iter__(self) -> Iterator[Record | Rejection]:
        return self._begun or self._read()

    def _read(self) -> Generator[Record | Rejection, None, None]:
        with self._translated_errors(), ExitStack() as stack:
            raw = content = stack.enter_context(self.path.open("rb"))
            if raw.peek(2).startswith(_GZIP_MARK):
                content = cast(io.BufferedReader, stack.enter_context(gzip.GzipFile(fileobj=raw)))
            start = content.peek(_START_BYTES)[:_START_BYTES]
            if start.startswith(_PARQUET_MARK):
                is_seekable = content is raw and raw.seekable()
                yield from self._read_parquet(raw if is_seekable else _unpacked(content, stack))
            else:
                text = stack.enter_context(
                    io.TextIOWrapper(content, encoding="utf-8-sig", errors="surrogateescape")
                )
                for count, record in enumerate(self._read_text(text, start)):
                    if count % 500 == 0 and self.size and raw.seekable():
                        self.fraction_read = raw.tell() / self.size
                    yield record
        self.fraction_read = 1.0

    def _read_text(self, text: IO[str], start: bytes) -> Iterator[Record | Rejection]:
        if b"\0" in start.partition(b"\n")[0]:
            raise UnreadableFileError(
                self.name,
                "it is not UTF-8 text, gzip or Parquet. Save text as UTF-8, a workbook as CSV",
            )
        suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        opens_as_json = start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
        is_json = suffix in _JSON_SUFFIXES or (opens_as_json and suffix not in _TABLE_SUFFIXES)
        return (read_json if is_json else read_table)(text, self.name, self._knows)

    def _read_parquet(self, content: IO[bytes]) -> Iterator[Record | Rejection]:
        from playgraph_dagster.sources.files.parquet import read_parquet

        with closing(read_parquet(content, self.name)) as rows:
            for record, fraction_read in rows:
                self.fraction_read = fraction_read
                yield record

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


def _unpacked(content: IO[bytes], stack: ExitStack) -> IO[bytes]:
    """Parquet is read from its end, which gzip and pipes do not allow."""
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    shutil.copyfileobj(content, copy)
    return copy
