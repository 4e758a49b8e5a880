"""Replaces fallbacks with what the product and retailer services know now.

A repair fills gaps. It never displaces a real value that a line item brought.
"""

from collections.abc import Mapping
from datetime import datetime
from functools import partial

from playgraph_dagster.graph.client import Graph, Transaction
from playgraph_dagster.ingestion.splitting import BATCH_SIZE, batched
from playgraph_dagster.purchases import catalogue, ownership, retailers, writer
from playgraph_dagster.purchases.claims import REAL, REPAIRED_MS, Claim
from playgraph_dagster.purchases.descriptions import UNCATEGORIZED, UNKNOWN_BRAND, Description
from playgraph_dagster.purchases.line_items import ProductDetails


def products_on_fallbacks(graph: Graph, after: str = "", limit: int = BATCH_SIZE) -> list[str]:
    """UUIDs in order. Pass the last as `after` for the next page."""
    rows = graph.read_with(
        lambda transaction: transaction.run(
            "purchases/products_on_fallbacks",
            after=after,
            limit=limit,
            real_rank=REAL,
            brand=UNKNOWN_BRAND,
            category=UNCATEGORIZED,
        ),
        ownership.SCAN_SECONDS,
    )
    return [row["product_id"] for row in rows]


def retailers_on_fallbacks(graph: Graph, after: str = "", limit: int = BATCH_SIZE) -> list[str]:
    """Store names in order. Pass the last as `after` for the next page."""
    rows = graph.read(
        "purchases/retailers_on_fallbacks",
        after=after,
        limit=limit,
        venue_type=retailers.DEFAULT_VENUE_TYPE,
    )
    return [row["name"] for row in rows]


def repair_products(graph: Graph, details: Mapping[str, ProductDetails], now: datetime) -> int:
    """Returns how many products changed. Their buyers' counts and communities follow."""

    def repair(product_ids: list[str], transaction: Transaction) -> int:
        ownership.lock(transaction)
        claims = {}
        for node in transaction.value("adoption/read_products", ids=product_ids):
            id, known = node["product_id"], details[node["product_id"]]
            claims[id] = Description.of(id, REPAIRED_MS, known.name, known.brand, known.category)
        return catalogue.describe(transaction, claims, now)

    changed = sum(graph.write_with(partial(repair, batch)) for batch in batched(details))
    writer.recompute(graph, now)
    return changed


def repair_retailers(graph: Graph, venue_types: Mapping[str, str]) -> int:
    """By store name. Returns how many retailers took a venue type."""

    def repair(names: list[str], transaction: Transaction) -> int:
        ownership.lock(transaction)
        claims = {name: Claim(REAL, REPAIRED_MS, venue_types[name]) for name in names}
        return retailers.describe(transaction, claims)

    return sum(graph.write_with(partial(repair, batch)) for batch in batched(venue_types))
