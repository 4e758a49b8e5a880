"""Rows of purchases. Our own edges must add up. Another service's are taken as they are."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from operator import itemgetter
from typing import Any

from more_itertools import map_reduce, unique_justseen

from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import SCAN_TIMEOUT_SECONDS, Graph
from playgraph_dagster.graph.pages import row_pages
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.purchases import pages
from playgraph_dagster.purchases.ids import category_id
from playgraph_dagster.purchases.pages import size_of
from playgraph_dagster.purchases.storing.descriptions import UNCATEGORIZED
from playgraph_dagster.snapshots import tables
from playgraph_dagster.snapshots.reading.play import Page, UnbalancedPairError, read_until_balanced
from playgraph_dagster.snapshots.tables import Rows

# A user brings all their purchases, which may be thousands.
USERS_PER_PAGE = 100


def everything(graph: Graph) -> Iterator[Page]:
    if size_of(graph)["purchased_edges"]:
        for user_ids in pages.ids(graph, "shoppers", USERS_PER_PAGE):
            yield from histories(graph, user_ids)
            yield from shoppers(graph, user_ids)
    for ids in pages.ids(graph, "products"):
        yield from products(graph, ids)
    yield from retailers(graph)


def histories(graph: Graph, user_ids: Sequence[str]) -> Iterator[Page]:
    """All purchases and visits of these users."""
    user_ids = list(dict.fromkeys(user_ids))
    yield from _whole_pairs(graph, user_ids)
    yield tables.VISITS, _value(graph, "visits", user_ids=user_ids, keys=[])


@read_until_balanced
def _whole_pairs(graph: Graph, user_ids: Sequence[str]) -> list[Page]:
    edges = _value(graph, "purchased", user_ids=user_ids, pairs=[])
    # The archive is read after the edges: an entry that moves meanwhile is seen twice, not missed.
    archived = _value(graph, "archived_purchases", user_ids=user_ids)
    pages = list(_pages(edges, archived))
    (_, listed), (_, counted) = pages
    receipts = Counter((row[0], row[1]) for row in listed)
    # Another service counts a receipt as often as it lists it, also on an edge of ours.
    entries = Counter((row[0], row[1]) for row in (*archived, *(e for e in edges for _ in e[7])))
    unadopted = {(user_id, product_id) for user_id, product_id, _, ours, *_ in edges if not ours}
    for user_id, product_id, times, unlisted, *_ in counted:
        found, with_repeats = (n[user_id, product_id] + unlisted for n in (receipts, entries))
        is_wrong = not found <= times <= with_repeats and (user_id, product_id) not in unadopted
        if is_wrong and not erasures.among(graph, [user_id]):
            raise UnbalancedPairError(
                f"User {user_id!r} has {found} purchases of product {product_id!r}, but the edge "
                f"says times={times}. No snapshot was saved. `playgraph repair` mends it, or "
                "says how to bring lost purchases back."
            )
    return pages


def pairs(graph: Graph, keys: Rows) -> Iterator[Page]:
    """The edges with the purchases in their arrays, and none of their archives."""
    yield from _pages(_value(graph, "purchased", user_ids=[], pairs=keys), [])


def visits(graph: Graph, keys: Rows) -> Iterator[Page]:
    yield tables.VISITS, _value(graph, "visits", user_ids=[], keys=keys)


def shoppers(graph: Graph, user_ids: Sequence[str]) -> Iterator[Page]:
    found = _value(graph, "shoppers", user_ids=list(dict.fromkeys(user_ids)))
    yield tables.SHOPPERS, [shopper[:3] for shopper in found]
    yield tables.SHOPS_AT, [row for shopper in found for row in shopper[3]]


def products(graph: Graph, ids: Sequence[str]) -> Iterator[Page]:
    found = _value(graph, "products", ids=ids)
    for product in found:
        product[4] = product[4] or category_id(product[3] or UNCATEGORIZED)
    yield tables.PRODUCTS, found


def retailers(graph: Graph) -> Iterator[Page]:
    for page in row_pages(graph, "snapshots/retailers", BATCH_SIZE):
        rows = unique_justseen(page, key=lambda row: row["retailer_id"])
        yield tables.RETAILERS, [tuple(row.values()) for row in rows]


def _pages(edges: Rows, archived: Iterable[Sequence[Any]]) -> Iterator[Page]:
    """As the writer has it, a receipt counts once, at its earliest time."""
    listed = (
        (user_id, product_id, receipt_id or f"unknown:{at_ms}", at_ms)
        for user_id, product_id, *_, times_ms, receipt_ids in edges
        for at_ms, receipt_id in zip_longest(times_ms, receipt_ids[: len(times_ms)])
    )
    earliest = map_reduce((*listed, *archived), lambda row: tuple(row[:3]), itemgetter(3), min)
    yield tables.PURCHASES, [(*key, at_ms) for key, at_ms in earliest.items()]
    by_pair = map_reduce(edges, itemgetter(0, 1))
    yield tables.PURCHASED, [(*pair, *_joined(parallel)) for pair, parallel in by_pair.items()]


def _joined(edges: Rows) -> tuple[int, int, int | None, int | None]:
    times = unlisted = 0
    moments: list[int] = []
    for _, _, count, is_ours, ours_unlisted, first_ms, last_ms, times_ms, _ in edges:
        times += count
        unlisted += ours_unlisted if is_ours else max(0, count - len(times_ms))
        moments += (at_ms for at_ms in (first_ms, last_ms, *times_ms) if at_ms is not None)
    return times, unlisted, min(moments, default=None), max(moments, default=None)


def _value(graph: Graph, name: str, /, **parameters: object) -> list[list[Any]]:
    rows: list[list[Any]] = graph.read_with(
        lambda tx: tx.value(f"snapshots/{name}", **parameters), SCAN_TIMEOUT_SECONDS
    )
    return rows
