"""A snapshot that is open for a user's own SQL, which can read it and nothing else."""

import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple, TypeVar

import duckdb
import pyarrow as pa

from playgraph_dagster.clock import iso, to_ms
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.snapshots import marker
from playgraph_dagster.snapshots.database import open_database
from playgraph_dagster.snapshots.hiding import HidingViews
from playgraph_dagster.snapshots.marker import Snapshot
from playgraph_dagster.snapshots.tables import TABLES, TEXT, TIME, columns
from playgraph_dagster.storage.store import Store

Result = TypeVar("Result")

VIEWS = ("plays", "ledger", *(table.name for table in TABLES), "twins", "snapshot")
BY_HAND = "reversals_by_hand"
"""The journal's part of `ledger`. It is empty unless a late view takes its place."""
BY_HAND_COLUMNS = columns(
    "user_id", "app_id", "transaction_id", made_at=TIME, is_undo=pa.bool_(), reason=TEXT
)

_ROWS_IN_HAND = 20_000
_MB = 10**6
# Room to sort all of a snapshot, whose Parquet is far smaller than its rows.
_LEAST_SPILL_MB, _SPILL_PER_STORED_BYTE = 4_000, 20
# A PIVOT is several statements to DuckDB.
_READS = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN, duckdb.StatementType.MULTI)


class LateView(NamedTuple):
    """A view of files that are no part of the snapshot, fetched once a statement names it."""

    name: str
    schema: pa.Schema
    fetch: Callable[["OpenSnapshot"], tuple[list[Path], str]]
    """Returns the files and what their reader should know."""
    part_of: str | None = None
    """A view that reads it, and whose name fetches it too."""


class OpenSnapshot:
    def __init__(
        self, snapshot: Snapshot, views: HidingViews, erased: set[str], late: Iterable[LateView]
    ) -> None:
        self.erased = erased
        """The digests of all erased users, for files that may be older than the snapshot."""
        self.snapshot, self.database, self._hiding = snapshot, views.database, views
        self._late = list(late)
        self._remarks: dict[str, str] = {}
        for view in self._late:
            # A statement that builds the name from pieces must not take the view for empty.
            refusal = f"error('Write out the name {view.part_of or view.name} in the statement.')"
            nulls = pa.table([pa.nulls(1, field.type) for field in view.schema], view.schema.names)
            self.database.connection.from_arrow(nulls).filter(refusal).create_view(view.name)

    def fetch_views_of(self, query: str) -> list[str]:
        """Returns what the reader of its result should know. Running it fetches them too."""
        text = query.lower()
        named = [v for v in self._late if v.name in text or (v.part_of and v.part_of in text)]
        for view in (view for view in named if view.name not in self._remarks):
            files, remark = view.fetch(self)
            self._hiding.of_files(files, view.schema).create_view(view.name)
            self._remarks[view.name] = remark
        return [*filter(None, (self._remarks[view.name] for view in named))]

    def age(self, now: datetime) -> str:
        hours = (now - self.snapshot.at) / timedelta(hours=1)
        age = f"{hours * 60:.0f} min" if hours < 1 else f"{hours:,.1f} hours"
        return f"The snapshot is of {iso(self.snapshot.at)}, and {age} old."

    def parameters_of(self, query: str) -> set[str]:
        with self._mistakes():
            statements = self.database.connection.extract_statements(query)
        if len(statements) != 1 or statements[0].type not in _READS:
            raise PlayGraphError(f"Give one SELECT statement. {self._views()}")
        self.fetch_views_of(query)
        return set(statements[0].named_parameters)

    def batches(
        self, query: str, limit_seconds: float | None = None, /, **parameters: object
    ) -> Iterator[pa.RecordBatch]:
        """A stream. The first is empty, so that even a result without rows has its columns."""
        self.parameters_of(query)
        connection = self.database.connection
        watch = _Stopwatch(connection, limit_seconds)
        with self._mistakes():
            reader: pa.RecordBatchReader = watch.run(
                lambda: connection.sql(query, params=parameters).to_arrow_reader(_ROWS_IN_HAND)
            )
            yield pa.RecordBatch.from_pylist([], reader.schema)
            while (batch := watch.run(lambda: next(reader, None))) is not None:
                yield batch

    def keep(
        self, table: str, query: str, parameters: Mapping[str, object], limit_seconds: float | None
    ) -> None:
        """Make one of our tables of its result. The parameters are bound."""
        connection = self.database.connection
        connection.execute(f"DROP TABLE IF EXISTS {table}")
        with self._mistakes():
            _Stopwatch(connection, limit_seconds).run(
                lambda: connection.execute(f"CREATE TABLE {table} AS\n{query}", parameters)
            )

    @contextmanager
    def _mistakes(self) -> Iterator[None]:
        try:
            with self.database.faults():
                yield
        except duckdb.PermissionException as error:
            raise PlayGraphError(f"Only the snapshot can be read. {error}") from None
        except (duckdb.Error, pa.ArrowException) as error:
            raise PlayGraphError(f"{error}\n{self._views()}") from None

    def _views(self) -> str:
        names = (*VIEWS, *(view.name for view in self._late))
        listed = (f"  {v}: {', '.join(self.database.connection.table(v).columns)}" for v in names)
        return "\n".join(["The views and their columns are:", *listed])


@contextmanager
def open_snapshot(
    outputs: Store,
    snapshot: Snapshot,
    memory_mb: int,
    erased: Iterable[str],
    spill_mb: int | None = None,
    late: Iterable[LateView] = (),
) -> Iterator[OpenSnapshot]:
    """No view has a row of a user whose digest is in `erased`."""
    with open_database(memory_mb) as database:
        views = HidingViews(database, outputs)
        views.hide(snapshot, digests := set(erased), memory_mb)
        digests |= views.erased_in(snapshot)
        views.open(snapshot, TABLES)
        room_mb = shutil.disk_usage(database.folder).free // 2 // _MB
        needed_mb = _LEAST_SPILL_MB + _SPILL_PER_STORED_BYTE * views.stored_bytes // _MB
        database.limit_spill(spill_mb or min(needed_mb, room_mb))
        views.add_twins()
        database.create("snapshot", columns("id", at=TIME), [(snapshot.id, to_ms(snapshot.at))])
        database.run("snapshots/as_of")
        database.connection.from_arrow(BY_HAND_COLUMNS.empty_table()).create_view(BY_HAND)
        database.run("snapshots/ledger")
        database.run("snapshots/confine")
        yield OpenSnapshot(snapshot, views, digests, late)


def newest(outputs: Store, now: datetime) -> Snapshot:
    if (id := marker.newest_complete(outputs, now)) is None:
        raise PlayGraphError(
            f"{outputs.location} has no snapshot. Run `playgraph records build`, or materialize "
            "daily_snapshot."
        )
    return marker.describe(outputs, id)


class _Stopwatch:
    """Ends a statement at its time limit or at Ctrl-C: DuckDB has no limit, and can miss a signal.

    It runs only while DuckDB does, so a slow reader of the rows uses up no time.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, limit_seconds: float | None) -> None:
        self._connection, self._limit_seconds = connection, limit_seconds
        self._used_seconds = 0.0

    def run(self, step: Callable[[], Result]) -> Result:
        """The step gets a thread, which leaves this one free to hear a signal."""
        left = None if self._limit_seconds is None else self._limit_seconds - self._used_seconds
        started = time.monotonic()
        with ThreadPoolExecutor(1) as pool:
            outcome = pool.submit(step)
            try:
                if not wait([outcome], left).done:
                    raise PlayGraphError(
                        f"The statement took more than {self._limit_seconds:g} s and was stopped. "
                        "Narrow it, or raise --timeout or PLAYGRAPH_SQL_TIMEOUT_SECONDS."
                    )
            finally:
                while not outcome.done():  # An interrupt before the statement starts is lost.
                    self._connection.interrupt()
                    wait([outcome], 0.05)
        self._used_seconds += time.monotonic() - started
        return outcome.result()
