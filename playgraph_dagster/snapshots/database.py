"""DuckDB within a memory limit. It runs statements from `sql/` by name, and spills to disk."""

import math
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from filelock import FileLock
from more_itertools import chunked

from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph.client import Row
from playgraph_dagster.snapshots.tables import arrow_table

SQL_FOLDER = Path(__file__).parent.parent / "sql"

_ROWS_IN_HAND = 20_000
_MB_PER_THREAD = 250
_PREFIX = "playgraph-duckdb-"


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection, folder: Path) -> None:
        self.connection = connection
        self.folder = folder
        """For any file that is too large to hold. It goes when the database closes."""
        self._spill_mb: int | None = None

    def run(self, name: str, /, **parameters: object) -> None:
        with self.faults():
            self.connection.execute(statement(name), parameters)

    def rows(self, name: str, /, **parameters: object) -> list[Row]:
        return [row for batch in self.batches(name, **parameters) for row in batch.to_pylist()]

    def tuples(self, name: str, /, **parameters: object) -> Iterator[tuple[Any, ...]]:
        for batch in self.batches(name, **parameters):
            yield from zip(*map(_values, batch.columns), strict=True)

    def batches(self, name: str, /, **parameters: object) -> Iterator[pa.RecordBatch]:
        """Other statements may run while these are read."""
        with self.faults(), self.connection.cursor() as cursor:
            result = cursor.sql(statement(name), params=parameters)
            yield from result.to_arrow_reader(_ROWS_IN_HAND)

    def create(self, table: str, schema: pa.Schema, rows: Iterable[Sequence[Any]] = ()) -> int:
        """In place of any table of that name, which must be one of ours. Returns the row count."""
        self.connection.execute(f"DROP TABLE IF EXISTS {table}")
        self.connection.from_arrow(schema.empty_table()).create(table)
        count = 0
        for some in chunked(rows, _ROWS_IN_HAND):
            self.insert(table, arrow_table(schema, some))
            count += len(some)
        return count

    def insert(self, table: str, rows: pa.Table) -> None:
        with self.faults():
            self.connection.from_arrow(rows).insert_into(table)

    def view(self, name: str, source: str, *expressions: str) -> None:
        """Give one of our tables the name, and the columns, that a statement expects."""
        self.connection.table(source).project(", ".join(expressions) or "*").create_view(name)

    def limit_spill(self, megabytes: int) -> None:
        """For a user's SQL. DuckDB's own limit is 90% of the free space."""
        self.connection.execute("SET max_temp_directory_size = ?", [f"{megabytes}MB"])
        self._spill_mb = megabytes

    @contextmanager
    def faults(self) -> Iterator[None]:
        try:
            yield
        # In the middle of a result, DuckDB's errors arrive as Arrow's.
        except (duckdb.OutOfMemoryException, duckdb.IOException, OSError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            if re.match("(?!IO |Out of Memory)[A-Z][\\w ]+ Error: ", cause):
                raise duckdb.Error(str(error)) from error
            if "Out of Memory" in cause and "offload" not in cause:
                raise PlayGraphError(
                    f"DuckDB ran out of memory. Raise PLAYGRAPH_RECORDS_MEMORY_MB. {cause}."
                ) from error
            if self._spill_mb is not None and "max_temp_directory_size" in str(error):
                raise PlayGraphError(
                    f"The statement needs more than {self._spill_mb:,} MB of disk and was stopped. "
                    "Narrow it or, if TMPDIR has the room, raise PLAYGRAPH_SQL_SPILL_MB."
                ) from error
            raise OutageError(
                f"{self.folder} could not be used: {cause}. Make room on its disk, or set TMPDIR "
                "to a folder on a larger one."
            ) from error


@contextmanager
def open_database(memory_mb: int) -> Iterator[Database]:
    _remove_folders_of_killed_builds()
    with tempfile.TemporaryDirectory(prefix=_PREFIX) as folder, FileLock(Path(folder, "lock")):
        config: dict[str, Any] = {
            "memory_limit": f"{memory_mb}MB",
            "threads": max(1, min(os.cpu_count() or 1, memory_mb // _MB_PER_THREAD)),
            "temp_directory": str(Path(folder, "spill")),
            "enable_external_file_cache": False,
            "autoinstall_known_extensions": False,
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("SET enable_progress_bar = false")  # It would go into our output.
            connection.execute(statement("snapshots/expiry"))
            yield Database(connection, Path(folder))


def plain_rows(batch: pa.RecordBatch) -> Iterator[tuple[Any, ...]]:
    """Whatever a user's SQL gave, as values that JSON and CSV can hold."""
    try:
        return zip(*map(_plain, batch.columns), strict=True)
    except (OverflowError, ValueError) as error:
        raise PlayGraphError(f"A value cannot be shown: {error}. Cast it to text.") from None


def _plain(column: pa.Array) -> Any:
    values = _values(column)
    if pa.types.is_decimal(column.type):  # The sum of whole numbers is one of these.
        kind = float if column.type.scale else int
        return [None if value is None else kind(value) for value in values]
    if pa.types.is_floating(column.type):
        return [value if value is None or math.isfinite(value) else str(value) for value in values]
    if pa.types.is_interval(column.type):
        return [v and f"P{v.months}M{v.days}DT{v.nanoseconds / 1e9:.3f}S" for v in values]
    return values


def _values(column: pa.Array) -> Any:
    """NumPy is several times faster, where it gives the same."""
    is_plain = column.type in (pa.string(), pa.binary(), pa.int32(), pa.int64())
    if is_plain and not column.null_count:
        return column.to_numpy(zero_copy_only=False).tolist()
    return column.to_pylist()


def _remove_folders_of_killed_builds() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):  # It is in use, or somebody else's.
            is_just_made = time.time() - folder.stat().st_mtime < 60
            if not is_just_made and not folder.is_symlink():
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder)


@cache
def statement(name: str) -> str:
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")
