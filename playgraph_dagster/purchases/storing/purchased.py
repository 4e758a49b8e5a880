"""PURCHASED edges and their archive. The caller holds the users' locks."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import DataError, Transaction
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.storing.edge import PurchaseHistory, StoredPurchased

UserProduct = tuple[str, str]
"""A user's id and a product's."""


def append(
    transaction: Transaction, items: Iterable[LineItem], outcomes: Outcomes, now: datetime
) -> set[str]:
    """Add the purchases that are new, and return the users whose edges changed."""
    by_key: dict[UserProduct, list[LineItem]] = {}
    for item in items:
        by_key.setdefault((item.user_id, item.product_id), []).append(item)
    histories = read(transaction, by_key)
    of_gaps = [item for key, history in histories.items() if history.gap for item in by_key[key]]
    seen_before = _receipts_seen_before(transaction, of_gaps) if of_gaps else set()
    for key, history in histories.items():
        for item in by_key[key]:
            history.add(item, outcomes, (item.user_id, item.receipt_id) in seen_before)
    changed = [history for history in histories.values() if history.changed]
    store(transaction, changed, now)
    return {history.user_id for history in changed}


def _receipts_seen_before(
    transaction: Transaction, items: Sequence[LineItem]
) -> set[tuple[str, str]]:
    """Only these can hold a lost purchase: those with a visit, or any if visits are lost too."""
    receipts = {(item.user_id, item.receipt_id) for item in items}
    user_ids = sorted({user_id for user_id, _ in receipts})
    gaps = transaction.run("purchases/repair/visit_gaps", user_ids=user_ids)
    lack_visits = {row["user_id"] for row in gaps}
    visits = transaction.value("purchases/read_visits", visits=list(receipts))
    return {(row[0], row[1]) for row in visits} | {r for r in receipts if r[0] in lack_visits}


def read(
    transaction: Transaction, by_key: Mapping[UserProduct, Sequence[LineItem]]
) -> dict[UserProduct, PurchaseHistory]:
    """Each key's history, with as much of its archive as it takes to add the key's items."""
    stored: dict[UserProduct, list[StoredPurchased]] = {key: [] for key in by_key}
    bought: defaultdict[str, list[str]] = defaultdict(list)
    for user_id, product_id in by_key:
        bought[user_id].append(product_id)
    users = list(bought.items())
    for user_id, product_id, edge in transaction.value("purchases/read_edges", users=users):
        stored[user_id, product_id].append(StoredPurchased(*edge))
    histories = {key: PurchaseHistory(*key, edges) for key, edges in stored.items()}

    whole, single = [], []
    for key, history in histories.items():
        if not history.archive_size:
            history.look_for_gap()
        elif history.needs_whole_archive(by_key[key]):
            whole.append(key)
        else:
            single += [(*key, item.receipt_id) for item in by_key[key]]
    if whole or single:
        for row in transaction.value("purchases/find_archived", pairs=whole, purchases=single):
            histories[row[0], row[1]].take_archived([(row[2], row[3])])
    for key in whole:
        histories[key].look_for_gap()
    return histories


def store(transaction: Transaction, histories: Iterable[PurchaseHistory], now: datetime) -> None:
    edges, surplus, archived, restored = [], [], [], []
    for history in histories:
        key = (history.user_id, history.product_id)
        values, overflow, returning = history.result()
        edges.append((*key, history.edges[0].id if history.edges else None, *values))
        surplus += [edge.id for edge in history.edges[1:]]
        archived += [(*key, *entry) for entry in overflow]
        restored += [(*key, receipt_id) for receipt_id in returning]
    transaction.note(Changed.PURCHASED, (edge[:2] for edge in edges))
    transaction.note(
        Changed.ARCHIVED_PURCHASES,
        ((user_id, product_id, id, at_ms) for user_id, product_id, at_ms, id in archived),
    )
    new = sum(edge[2] is None for edge in edges)
    if edges and transaction.value("purchases/store_edges", edges=edges, now=now) < new:
        raise DataError("A product was removed while it was being bought. Send this again.")
    if surplus:
        transaction.run("purchases/delete_relationships", ids=surplus)
    if archived or restored:
        transaction.run("purchases/archive", archived=archived, restored=restored)
