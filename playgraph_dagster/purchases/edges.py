"""PURCHASED edges and their archive. The caller holds the purchase lock."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.purchases.history import History, StoredEdge
from playgraph_dagster.purchases.line_items import LineItem

Pair = tuple[str, str]
"""A user's id and a product's."""


def append(
    transaction: Transaction, items: Iterable[LineItem], outcomes: Outcomes, now: datetime
) -> set[str]:
    """Add the purchases that are new, and return the users whose edges changed."""
    by_pair: dict[Pair, list[LineItem]] = {}
    for item in items:
        by_pair.setdefault((item.user_id, item.product_id), []).append(item)
    histories = read(transaction, by_pair)
    for pair, history in histories.items():
        for item in by_pair[pair]:
            history.add(item, outcomes)
    changed = [history for history in histories.values() if history.changed]
    store(transaction, changed, now)
    return {history.user_id for history in changed}


def read(
    transaction: Transaction, by_pair: Mapping[Pair, Sequence[LineItem]]
) -> dict[Pair, History]:
    """Each pair's history, with as much of its archive as it takes to add the pair's items."""
    stored: dict[Pair, list[StoredEdge]] = {pair: [] for pair in by_pair}
    bought: defaultdict[str, list[str]] = defaultdict(list)
    for user_id, product_id in by_pair:
        bought[user_id].append(product_id)
    users = list(bought.items())
    for user_id, product_id, edge in transaction.value("purchases/read_edges", users=users):
        stored[user_id, product_id].append(StoredEdge(*edge))
    histories = {pair: History(*pair, edges) for pair, edges in stored.items()}

    whole, single = [], []
    for pair, history in histories.items():
        if not history.archive_size:
            continue
        if history.needs_whole_archive(by_pair[pair]):
            whole.append(pair)
        else:
            single += [(*pair, item.receipt_id) for item in by_pair[pair]]
    if whole or single:
        for row in transaction.value("purchases/find_archived", pairs=whole, purchases=single):
            histories[row[0], row[1]].take_archived([(row[2], row[3])])
    return histories


def store(transaction: Transaction, histories: Iterable[History], now: datetime) -> None:
    edges, surplus, archived, restored = [], [], [], []
    for history in histories:
        pair = (history.user_id, history.product_id)
        values, overflow, returning = history.result()
        edges.append((*pair, history.edges[0].id if history.edges else None, *values))
        surplus += [edge.id for edge in history.edges[1:]]
        archived += [(*pair, *entry) for entry in overflow]
        restored += [(*pair, receipt_id) for receipt_id in returning]
    if edges:
        transaction.run("purchases/store_edges", edges=edges, now=now)
    if surplus:
        transaction.run("purchases/delete_relationships", ids=surplus)
    if archived or restored:
        transaction.run("purchases/archive", archived=archived, restored=restored)
