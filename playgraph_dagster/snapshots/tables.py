"""The tables of a snapshot. A change to them is a new format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

TEXT, NUMBER, TIME = pa.string(), pa.int64(), pa.timestamp("ms", tz="UTC")

Rows = Sequence[Sequence[Any]]
"""With times as epoch milliseconds."""


@dataclass(frozen=True)
class SnapshotTable:
    name: str
    schema: pa.Schema
    key: tuple[str, ...]
    """The columns that tell rows apart. The first is the row's owner, such as a user."""

    def of(self, rows: Rows) -> pa.Table:
        return arrow_table(self.schema, rows)


def arrow_table(schema: pa.Schema, rows: Rows) -> pa.Table:
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    return pa.Table.from_arrays(columns, schema=schema)


def columns(*texts: str, **others: pa.DataType) -> pa.Schema:
    return pa.schema([*((name, TEXT) for name in texts), *others.items()])


def _table(name: str, /, *key: str, **others: pa.DataType) -> SnapshotTable:
    return SnapshotTable(name, columns(*key, **others), key)


# What else an edge holds follows from these columns and its milestones, for any moment.
EDGES = _table(
    "edges",
    "user_id",
    "app_id",
    times=NUMBER,
    total_points=NUMBER,
    first=TIME,
    install_date=TIME,
    expires_at=TIME,
    completed_at=TIME,
    offered_at=pa.list_(TIME),
    offered_until=pa.list_(TIME),
)
MILESTONES = _table(
    "milestones", "user_id", "app_id", "transaction_id", timestamp=TIME, points=NUMBER
)
# A column that ends in `_at_ms` dates the event that gave a value, which a newer one replaces.
GAMES = _table(
    "games",
    "app_id",
    app_name=TEXT,
    platform=TEXT,
    app_category=TEXT,
    app_name_at_ms=NUMBER,
    platform_at_ms=NUMBER,
    app_category_at_ms=NUMBER,
)
ANNOTATIONS = _table(
    "annotations",
    "user_id",
    "app_id",
    "transaction_id",
    completed_at=TIME,
    reversed_at=TIME,
    reason=TEXT,
    made_at=TIME,
    by_hand_at=TIME,
    hand_reason=TEXT,
    points=NUMBER,
    reversed_points=NUMBER,
    reversals=TEXT,
)
ERASURES = _table("erasures", "sha256", erased_at=TIME)
PURCHASED = _table(
    "purchased", "user_id", "product_id", times=NUMBER, unlisted=NUMBER, first=TIME, last=TIME
)
PURCHASES = _table("purchases", "user_id", "product_id", "receipt_id", timestamp=TIME)
VISITS = _table(
    "visits",
    "user_id",
    "receipt_id",
    timestamp=TIME,
    retailer_id=TEXT,
    retailer_at_ms=NUMBER,
    is_inherited=pa.bool_(),
)
SHOPS_AT = _table(
    "shops_at",
    "user_id",
    "retailer_id",
    frequency=NUMBER,
    last_visit=TIME,
    inherited_visits=NUMBER,
    inherited_last_visit=TIME,
)
SHOPPERS = _table("shoppers", "user_id", zip=TEXT, zip_at_ms=NUMBER)
PRODUCTS = _table(
    "products",
    "product_id",
    name=TEXT,
    brand=TEXT,
    category=TEXT,
    category_id=TEXT,
    name_rank=NUMBER,
    name_at_ms=NUMBER,
    brand_at_ms=NUMBER,
    category_at_ms=NUMBER,
)
RETAILERS = _table("retailers", "retailer_id", name=TEXT, venue_type=TEXT, venue_at_ms=NUMBER)

# Erasures belong to both subjects. Like Play, they are always in the change log.
OF_PLAY = (EDGES, MILESTONES, GAMES, ANNOTATIONS, ERASURES)
OF_PURCHASES = (PURCHASED, PURCHASES, VISITS, SHOPS_AT, SHOPPERS, PRODUCTS, RETAILERS)
TABLES = OF_PLAY + OF_PURCHASES

DOCUMENTED = {
    EDGES.name: pa.schema(field for field in EDGES.schema if not field.name.startswith("offered_")),
    MILESTONES.name: MILESTONES.schema,
    GAMES.name: columns("app_id", "app_name", "platform", "app_category"),
}
"""The files in a snapshot's own folder, which other programs read. Format 1 had only these."""
