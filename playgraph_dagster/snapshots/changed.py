"""Reads what has changed since the last snapshot, whose views are open, into DuckDB.

Each table gets a `fresh_` table of rows. They replace the held rows with the same key, and all held
rows of a user or product that was read whole, since those may also have lost rows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from more_itertools import chunked

from playgraph_dagster.graph import changes
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.laps import Lap
from playgraph_dagster.graph.pages import id_pages
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.play import pages as play_pages
from playgraph_dagster.purchases import pages as purchase_pages
from playgraph_dagster.snapshots import tables
from playgraph_dagster.snapshots.database import Database
from playgraph_dagster.snapshots.reading import play, purchases
from playgraph_dagster.snapshots.reading.play import Page
from playgraph_dagster.snapshots.tables import arrow_table, columns

# Each snapshot reads this share of the rest again, so that changes made by hand are found.
ROLLING_SHARE, ROLLING_AT_LEAST, ROLLING_AT_MOST = 0.01, 100, 20_000

_ROLLED = {
    "users": (
        "play/pages/users",
        {
            tables.EDGES: Changed.WHOLE_PLAYERS,
            tables.ANNOTATIONS: Changed.ANNOTATIONS,
            tables.SHOPPERS: Changed.WHOLE_SHOPPERS,
        },
    ),
    "products": ("purchases/pages/products", {tables.PRODUCTS: Changed.PRODUCTS}),
}

# For each table, the kind of change after which an owner's rows are replaced whole.
SCOPES: dict[str, Changed | None] = {
    **dict.fromkeys(("edges", "milestones"), Changed.WHOLE_PLAYERS),
    **dict.fromkeys(("purchased", "purchases", "visits"), Changed.WHOLE_SHOPPERS),
    **dict.fromkeys(("shoppers", "shops_at"), Changed.SHOPPERS),
    "products": Changed.PRODUCTS,
    "annotations": Changed.ANNOTATIONS,
    "erasures": Changed.ERASURES,
    **dict.fromkeys(("games", "retailers")),  # They are few, and all are read.
}

_OWNERS = columns("owner")
_NOTED = dict.fromkeys(Changed, _OWNERS) | {
    **dict.fromkeys((Changed.PLAYS, Changed.PURCHASED, Changed.VISITS), columns("owner", "item")),
    Changed.ARCHIVED_MILESTONES: tables.MILESTONES.schema,
    Changed.ARCHIVED_PURCHASES: tables.PURCHASES.schema,
}
_CAUGHT_UP_ON = (
    Changed.ARCHIVED_MILESTONES,
    Changed.ARCHIVED_PURCHASES,
    Changed.ANNOTATIONS,
    Changed.ERASURES,
)


class ChangedRows:
    def __init__(self, graph: Graph, database: Database, after: int, until: int) -> None:
        self._graph, self._database = graph, database
        self.rows_read = 0
        for kind, schema in _NOTED.items():
            database.create(f"noted_{kind}", schema)
        for table in tables.TABLES:
            database.create(f"fresh_{table.name}", table.schema)
        self._load_log(after, until, list(Changed))
        self._until = until

    def reasons_to_read_everything(self) -> list[str]:
        return [reason for (reason,) in self._noted(Changed.EVERYTHING)]

    def add_rolling_share(self, reader: str) -> dict[Lap, str]:
        """Returns where each lap is to stand once the snapshot is complete."""
        reached = {}
        for name, count in (
            ("users", play_pages.size_of(self._graph).users),
            ("products", purchase_pages.size_of(self._graph)["products"]),
        ):
            statement, kinds = _ROLLED[name]
            size = min(max(ROLLING_AT_LEAST, round(count * ROLLING_SHARE)), ROLLING_AT_MOST)
            lap = Lap(self._graph, f"{reader}/{name}", statement, size)
            ids = next(id_pages(self._graph, statement, size, lap.after), [])
            reached[lap] = last = ids[-1] if len(ids) == size else ""
            for table, kind in kinds.items():
                # Also the ids in the same range that only the snapshot still has.
                self._database.view("owners", table.name, f"{table.key[0]} AS owner")
                held = self._database.tuples("snapshots/owners_between", after=lap.after, last=last)
                self._note(kind, [*held, *((id,) for id in ids)])
        return reached

    def read_play(self) -> None:
        self._read(play.pairs, self._noted(Changed.PLAYS), BATCH_SIZE)
        # A copy that moves an archived milestone in time leaves the counters as they were.
        self._catch_up([*_CAUGHT_UP_ON, Changed.WHOLE_PLAYERS])
        self._database.run("snapshots/balance_play")
        self._read(play.players, self._owners(Changed.WHOLE_PLAYERS), play.USERS_PER_PAGE)
        self._insert(play.games(self._graph))
        self._catch_up(_CAUGHT_UP_ON)  # Their rows may show a correction from after the window.
        self._read(play.annotations, self._owners(Changed.ANNOTATIONS), BATCH_SIZE)
        self._read(play.erased, self._owners(Changed.ERASURES), BATCH_SIZE)

    def read_purchases(self) -> None:
        self._read(purchases.pairs, self._noted(Changed.PURCHASED), BATCH_SIZE)
        self._read(purchases.visits, self._noted(Changed.VISITS), BATCH_SIZE)
        self._catch_up([Changed.ARCHIVED_PURCHASES])
        self._database.run("snapshots/balance_purchases")
        whole = self._owners(Changed.WHOLE_SHOPPERS)
        self._read(purchases.histories, whole, purchases.USERS_PER_PAGE)
        self._read(purchases.shoppers, self._owners(Changed.SHOPPERS), BATCH_SIZE)
        self._read(purchases.products, self._owners(Changed.PRODUCTS), BATCH_SIZE)
        self._insert(purchases.retailers(self._graph))

    def _catch_up(self, kinds: Sequence[Changed]) -> None:
        """An entry may have left a busy edge's arrays between the window's end and our reading."""
        last = changes.number_new(self._graph)
        self._load_log(self._until, last, kinds)
        self._until = last

    def _load_log(self, after: int, until: int, kinds: Sequence[Changed]) -> None:
        waiting: dict[Changed, list[Any]] = {kind: [] for kind in kinds}
        for entry in changes.entries(self._graph, after, until):
            for kind, keys in waiting.items():
                keys += ([key] if isinstance(key, str) else key for key in entry.get(kind, ()))
                if len(keys) >= 20 * BATCH_SIZE:
                    self._note(kind, keys)
                    keys.clear()
        for kind, keys in waiting.items():
            self._note(kind, keys)

    def _note(self, kind: Changed, keys: tables.Rows) -> None:
        if keys:
            self._database.insert(f"noted_{kind}", arrow_table(_NOTED[kind], keys))

    def _noted(self, kind: Changed) -> Iterator[tuple[Any, ...]]:
        self._database.view("noted", f"noted_{kind}")
        return self._database.tuples("snapshots/noted")

    def _owners(self, kind: Changed) -> Iterator[str]:
        return (owner for (owner,) in self._noted(kind))

    def _read(
        self, read: Callable[[Graph, Any], Iterator[Page]], keys: Iterable[Any], size: int
    ) -> None:
        for some in chunked(keys, size):
            self._insert(read(self._graph, some))

    def _insert(self, pages: Iterable[Page]) -> None:
        for table, rows in pages:
            self.rows_read += len(rows)
            if rows:
                self._database.insert(f"fresh_{table.name}", table.of(rows))
