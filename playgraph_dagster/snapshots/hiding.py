"""Views for a user's SQL, in which erased users' rows never reach DuckDB.

A join in DuckDB would not do. Its table of ids could be read, and a filter that runs before it
could put a hidden id into an error message.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import duckdb
import pyarrow as pa
from pyarrow.dataset import Dataset, dataset, field

from playgraph_dagster.snapshots.database import Database, open_database
from playgraph_dagster.snapshots.marker import Part, Snapshot, TableParts
from playgraph_dagster.snapshots.tables import ERASURES, TABLES, columns
from playgraph_dagster.snapshots.views import Views
from playgraph_dagster.storage.store import Store

_USER = "user_id"


class HidingViews(Views):
    def __init__(self, database: Database, outputs: Store) -> None:
        super().__init__(database, outputs, through_arrow=True)
        self._hidden: list[str] = []

    @property
    def stored_bytes(self) -> int:
        return sum(Path(file).stat().st_size for file in self._local.values())

    def hide(self, snapshot: Snapshot, digests: Iterable[str], memory_mb: int) -> None:
        """From the views that are opened afterwards. The ids are found in another database."""
        self._verify(snapshot.files(), snapshot.id)
        with open_database(memory_mb) as other:
            for view, column, tables in (
                ("erasures", "sha256", [ERASURES]),
                ("stored_users", _USER, [table for table in TABLES if _USER in table.key]),
            ):
                stored = (snapshot.tables.get(table.name, TableParts()) for table in tables)
                files = [self._local[part.path] for table in stored for part in table.parts]
                other.connection.from_arrow(dataset(files, columns(column))).create_view(view)
            other.create("newly_erased", columns("sha256"), ((digest,) for digest in digests))
            other.run("snapshots/newly_erased")
            if len(other.connection.table("newly_erased")):
                self._hidden = [id for (id,) in other.tuples("snapshots/erased_since")]

    def of_files(self, files: Sequence[Path], schema: pa.Schema) -> duckdb.DuckDBPyRelation:
        """Parquet files that are no part of the snapshot."""
        return self._without_hidden(dataset([*map(str, files)], schema))

    def _read(
        self, parts: Sequence[Part], if_none: str, schema: pa.Schema
    ) -> duckdb.DuckDBPyRelation:
        if not (parts and _USER in schema.names):
            return super()._read(parts, if_none, schema)
        return self._without_hidden(dataset([self._local[part.path] for part in parts]))

    def _without_hidden(self, rows: Dataset) -> duckdb.DuckDBPyRelation:
        shown = rows.filter(~field(_USER).isin(self._hidden)) if self._hidden else rows
        return self.database.connection.from_arrow(shown)
