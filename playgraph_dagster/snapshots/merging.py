"""Makes a table's next version from its last one and fresh rows, and writes only what differs."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain

import pyarrow as pa

from playgraph_dagster.snapshots import parts
from playgraph_dagster.snapshots.changed import SCOPES
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.marker import Part, TableParts
from playgraph_dagster.snapshots.parts import ROW, PartWriter
from playgraph_dagster.snapshots.tables import SnapshotTable
from playgraph_dagster.snapshots.views import Views
from playgraph_dagster.storage.store import Store

# Rewriting a part only after this much of it is outdated keeps the cost in line with the change.
OUTDATED_SHARE = 0.3
SMALL_PARTS = 16
UNNAMED = "in the making"
"""Stands for the id in an error about a snapshot that has none yet."""


def merge(database: Database, outputs: Store, table: SnapshotTable, last: TableParts) -> TableParts:
    _compare(database, table)
    first_rows = [part.first_row for part in last.parts]
    outdated = dict(database.tuples("snapshots/outdated_by_part", first_rows=first_rows))
    to_rewrite = _worth_rewriting(last.parts, outdated)
    stored = _rewritten(
        database, outputs, table, last, to_rewrite, database.batches("snapshots/added")
    )
    if not to_rewrite and sum(outdated.values()) == sum(part.rows for part in last.outdated):
        return TableParts(parts=stored, outdated=last.outdated)
    return TableParts(parts=stored, outdated=_listed(database, outputs, table, last, to_rewrite))


def purge(
    views: Views, table: SnapshotTable, stored: TableParts, clean: Collection[str]
) -> TableParts:
    """Rewrite every part that names an erased user, even in a row that no longer counts.

    The view `erasures` is open. The parts with the paths in `clean` are known to name none.
    """
    database, suspects = views.database, [p for p in stored.parts if p.path not in clean]
    if not suspects:
        return stored
    views.open_parts(table, TableParts(parts=suspects), UNNAMED)
    _shape(database, table, "held", f"numbered_{table.name}", ROW)
    database.run("snapshots/erased_rows")
    first_rows = [part.first_row for part in stored.parts]
    with_erased = dict(database.tuples("snapshots/outdated_by_part", first_rows=first_rows))
    if not (to_rewrite := [part for part in suspects if part.first_row in with_erased]):
        return stored
    views.open_parts(table, stored, UNNAMED)
    _shape(database, table, "held", f"numbered_{table.name}", ROW)
    database.view("outdated_before", f"outdated_{table.name}")
    database.run("snapshots/also_outdated_before")
    return TableParts(
        parts=_rewritten(database, views.outputs, table, stored, to_rewrite, ()),
        outdated=_listed(database, views.outputs, table, stored, to_rewrite),
    )


def _rewritten(
    database: Database,
    outputs: Store,
    table: SnapshotTable,
    last: TableParts,
    to_rewrite: Sequence[Part],
    new_rows: Iterable[pa.RecordBatch],
) -> list[Part]:
    added = PartWriter(outputs, table.name, last.next_row)
    sources = [
        database.batches(
            "snapshots/rows_of_part", first_row=p.first_row, last_row=p.first_row + p.rows - 1
        )
        for p in to_rewrite
    ]
    for batch in chain(*sources, new_rows):
        added.add(pa.table(batch).cast(table.schema))
    return [part for part in last.parts if part not in to_rewrite] + added.finish()


def _listed(
    database: Database,
    outputs: Store,
    table: SnapshotTable,
    last: TableParts,
    to_rewrite: Sequence[Part],
) -> list[Part]:
    """The outdated rows of the parts that stay."""
    listed = PartWriter(outputs, f"outdated_{table.name}")
    for batch in database.batches(
        "snapshots/outdated_in_parts",
        first_rows=[part.first_row for part in last.parts],
        kept=[part.first_row for part in last.parts if part not in to_rewrite],
    ):
        listed.add(pa.table(batch))
    return listed.finish()


def _shape(database: Database, table: SnapshotTable, name: str, source: str, *more: str) -> None:
    key = zip((*table.key, "''", "''"), ("owner", "item", "entry"), strict=False)
    fields = ", ".join(f'"{column}" := "{column}"' for column in table.schema.names)
    keys = (f"{column} AS {role}" for column, role in key)
    database.view(name, source, *more, *keys, f"struct_pack({fields}) AS content")


def _compare(database: Database, table: SnapshotTable) -> None:
    _shape(database, table, "held", f"numbered_{table.name}", ROW)
    _shape(database, table, "fresh", f"fresh_{table.name}")
    scope = SCOPES[table.name]
    database.view("whole", f"noted_{scope}" if scope else "held", "owner")
    database.view("outdated_before", f"outdated_{table.name}")
    database.run("snapshots/compare")
    database.run("snapshots/outdated")


def _worth_rewriting(held: Sequence[Part], outdated: Mapping[int, int]) -> list[Part]:
    small = [part for part in held if part.rows * SMALL_PARTS < parts.PART_ROWS]
    return [
        part
        for part in held
        if outdated.get(part.first_row, 0) >= part.rows * OUTDATED_SHARE
        or (len(small) >= SMALL_PARTS and part in small)
    ]
