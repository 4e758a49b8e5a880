"""A snapshot's tables as views in DuckDB, over parts whose checksums have been compared."""

import glob
import hashlib
from collections.abc import Iterable, Sequence

import duckdb
import pyarrow as pa
from pyarrow.dataset import dataset

from playgraph_dagster.purchases.ids import to_uuid
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.marker import DamagedSnapshotError, Part, Snapshot, TableParts
from playgraph_dagster.snapshots.parts import ROW
from playgraph_dagster.snapshots.tables import ERASURES, NUMBER, SnapshotTable, columns
from playgraph_dagster.storage.store import Store, in_parallel


class Views:
    def __init__(self, database: Database, outputs: Store, through_arrow: bool = False) -> None:
        """With `through_arrow`, the views are for a user's SQL: DuckDB needs access to no file."""
        self.hidden_users: str | None = None
        """A table of the `user_id` that views opened from now on leave out."""
        self._through_arrow = through_arrow
        self.database = database
        self.outputs = outputs
        self._local: dict[str, str] = {}

    def open(self, snapshot: Snapshot, tables: Iterable[SnapshotTable]) -> None:
        for table in tables:
            self.open_parts(table, snapshot.tables.get(table.name, TableParts()), snapshot.id)

    def open_parts(self, table: SnapshotTable, stored: TableParts, snapshot_id: str) -> None:
        """Beside the table's view come `numbered_`, with `_row`, and `outdated_`."""
        self._verify(stored.parts + stored.outdated, snapshot_id)
        outdated = self._read(stored.outdated, "no_rows", columns(**{ROW: NUMBER}))
        numbered = table.schema.append(pa.field(ROW, NUMBER))
        rows = self._read(stored.parts, f"no_{table.name}", numbered)
        if stored.outdated:
            rows = rows.join(outdated, ROW, how="anti")
        # Older formats lack some columns.
        types = self.database.connection.from_arrow(numbered.empty_table()).types
        names = [
            f'"{name}"' if name in rows.columns else f"NULL::{kind} AS {name}"
            for name, kind in zip(numbered.names, types, strict=True)
        ]
        if self.hidden_users and table.key[0] == "user_id":
            rows = rows.join(self.database.connection.table(self.hidden_users), "user_id", "anti")
        if not self._through_arrow:
            outdated.create_view(f"outdated_{table.name}")
            rows.project(", ".join(names)).create_view(f"numbered_{table.name}")
        rows.project(", ".join(names[:-1])).create_view(table.name)

    def erased_in(self, snapshot: Snapshot) -> set[str]:
        """The digests of the users that it knows to be erased."""
        self.open(snapshot, [ERASURES])
        return {digest for (digest,) in self.database.tuples("snapshots/erased")}

    def add_twins(self) -> None:
        """The table `twins`: each `product_id` in an older form, with its `uuid`."""
        ids = self.database.tuples("snapshots/old_product_ids")
        rows = ((id, to_uuid(id) or id) for (id,) in ids)
        self.database.create("twins", columns("product_id", "uuid"), rows)

    def _read(
        self, parts: Sequence[Part], if_none: str, schema: pa.Schema
    ) -> duckdb.DuckDBPyRelation:
        connection = self.database.connection
        files = [self._local[part.path] for part in parts]
        if files and self._through_arrow:
            return connection.from_arrow(dataset(files))
        if files:
            return connection.read_parquet([*map(glob.escape, files)], hive_partitioning=False)
        self.database.create(if_none, schema)
        return connection.table(if_none)

    def _verify(self, parts: Sequence[Part], snapshot_id: str) -> None:
        new = [part for part in parts if part.path not in self._local]
        present = self.outputs.existing([part.path for part in new])

        def verify(part: Part) -> None:
            if part.path in present:
                file = self.outputs.on_disk(part.path, self.database.folder)
                with self.outputs.guard(part.path, "read"), file.open("rb") as content:
                    if hashlib.file_digest(content, "sha256").hexdigest() == part.sha256:
                        self._local[part.path] = str(file)
                        return
            address = self.outputs.address(part.path)
            raise DamagedSnapshotError(snapshot_id, f"has a missing or damaged part, {address}")

        in_parallel(verify, new)
