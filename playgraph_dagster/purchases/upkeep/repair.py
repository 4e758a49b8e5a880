"""Derives damaged values afresh from arrays, archives and visits. No purchase is removed.

A counter that says more than those may be the only sign of a lost purchase, so it stays.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from more_itertools import chunked

from playgraph_dagster.checks.gap import Gap
from playgraph_dagster.checks.repairs import Repairs
from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.graph import losses, schema
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import DataError, Graph, Transaction
from playgraph_dagster.graph.rules import PURCHASES
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.purchases import ownership, pages, writer
from playgraph_dagster.purchases.adoption import shoppers
from playgraph_dagster.purchases.checks import nodes
from playgraph_dagster.purchases.checks.rules import CHECKS, LOAD_AGAIN
from playgraph_dagster.purchases.locks import lock_shoppers, write_locked
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.purchases.storing import catalogue, purchased
from playgraph_dagster.purchases.storing.edge import (
    PurchaseHistory,
    ReceiptEntry,
    StoredPurchased,
    find_gap,
)
from playgraph_dagster.purchases.storing.recount import recount, settle_communities
from playgraph_dagster.purchases.storing.retailers import DEFAULT_VENUE_TYPE
from playgraph_dagster.purchases.upkeep.scores import refresh_scores_of

BY_HAND = (
    "These cannot be derived, because the purchases themselves are damaged. For each, set the "
    'damaged property right by hand, as "What repair cannot derive" in docs/checks.md shows, and '
    "repair again. Then run `playgraph dlq redrive --purchases`, for the lines that the damage "
    "turned away."
)


def repair(
    graph: Graph,
    settings: PurchaseSettings,
    user_ids: Sequence[str] | None = None,
    dry_run: bool = False,
    clock: Callable[[], datetime] = utc_now,
    accept_loss: bool = False,
) -> Repairs:
    """Safe beside the writers. A dry run only finds."""
    if (
        not settings.owns_purchases
        and graph.scan("purchases/repair/has_other_writer")[0]["is_shared"]
    ):
        raise ownership.NotHandedOverError(ownership.NOT_HANDED_OVER)
    if not dry_run:
        schema.ensure(graph, PURCHASES)
    repairs = Repairs(CHECKS.values(), BY_HAND, LOAD_AGAIN)
    # In this order, each kind is derived from what has been repaired already.
    for kind in (
        ("shoppers",) if user_ids else ("products", "shoppers", "categories", "communities")
    ):
        size = nodes.IDS_PER_PAGE
        for ids in chunked(user_ids, size) if user_ids else pages.ids(graph, kind, size):
            damaged = nodes.inspect(graph, kind, ids, clock(), repairs.found)
            if dry_run:
                continue
            for id in damaged:
                with suppress(DataError):  # The second inspection names it.
                    if kind != "shoppers":
                        write_locked(graph, _REBUILD[kind], [id], clock())
                    elif write_locked(graph, _rebuild_shopper, id, clock(), accept_loss):
                        repairs.users_with_losses.add(id)
            if damaged:
                writer.recompute(graph, clock())
            left = nodes.inspect(graph, kind, damaged, clock(), repairs.left) if damaged else []
            if kind == "shoppers":  # A wrong score can pass for an old one.
                refresh_scores_of(graph, sorted(set(ids) - set(left)), clock())
    if not dry_run:
        writer.recompute(graph, clock())
    return repairs


def _rebuild_shopper(
    transaction: Transaction, user_id: str, now: datetime, accept_loss: bool
) -> bool:
    """Returns whether it has left a loss to be seen."""
    user_ids = [user_id]
    lock_shoppers(transaction, user_ids)
    transaction.note(Changed.WHOLE_SHOPPERS, user_ids)
    writer.adopt_users_of_other_service(transaction, user_ids, now)
    has_lost_edge = bool(transaction.value("purchases/repair/lost_edges", user_ids=user_ids))
    lost_products = _rebuild_edges(transaction, user_ids, now, accept_loss)
    has_lost_visits = _recount_visits(transaction, user_ids, now, accept_loss)
    # A gap on an edge is a sign that lasts. Without one, a recount would remove the only sign.
    if accept_loss or lost_products or not has_lost_edge:
        transaction.run("purchases/repair/mark", user_ids=user_ids)
        recount(transaction, user_ids)
    lost = lost_products + [losses.VISITS] * has_lost_visits
    lost += [losses.ANY_PRODUCT] * has_lost_edge
    if accept_loss:
        losses.accept(transaction, ((user_id, what) for what in lost))
    return bool(lost) and not accept_loss


def _rebuild_edges(
    transaction: Transaction, user_ids: list[str], now: datetime, accept_loss: bool
) -> list[str]:
    """Returns the products whose edges have lost purchases."""
    rows = transaction.run("purchases/repair/read", user_ids=user_ids)
    shoppers.describe_products(transaction, {row["product_id"] for row in rows}, now)
    histories, emptied, lost = [], [], []
    for row in rows:
        edges = [StoredPurchased(*edge) for edge in row["edges"]]
        if not _are_certain(edges, row["archived"]):
            continue
        archived = [receipt_id for _, receipt_id in row["archived"]]
        gap = find_gap(edges, archived) if edges else Gap(0, to_ms(now), CAP)
        lost += [row["product_id"]] if gap else []
        # Only what another writer counted and did not list depends on the stored first time.
        edges = [edge if edge.unlisted else edge._replace(first_ms=None) for edge in edges]
        history = PurchaseHistory(row["user_id"], row["product_id"], edges)
        history.take_archived(row["archived"])
        history.gap = None if accept_loss else gap
        if history.receipts or any(edge.unlisted for edge in edges):
            histories.append(history)
        elif not history.gap:
            emptied += [edge.id for edge in edges]
    purchased.store(transaction, histories, now)
    transaction.run("purchases/delete_relationships", ids=emptied)
    return lost


def _are_certain(edges: list[StoredPurchased], archived: list[ReceiptEntry]) -> bool:
    entries = [(at_ms, receipt_id) for at_ms, receipt_id in archived]
    for edge in edges:
        if None in (edge.at_ms, edge.receipt_ids) or len(edge.at_ms) != len(edge.receipt_ids):
            return False
        entries += zip(edge.at_ms, edge.receipt_ids, strict=True)
    # One receipt with two times may be two purchases, of which one has lost its id.
    is_unambiguous = len(set(entries)) == len({receipt_id for _, receipt_id in entries})
    return is_unambiguous and all(None not in entry for entry in entries)


def _recount_visits(
    transaction: Transaction, user_ids: list[str], now: datetime, accept_loss: bool
) -> bool:
    """Returns whether a retailer has lost visits."""
    gaps = transaction.run("purchases/repair/visit_gaps", user_ids=user_ids)
    noted = {row["retailer_id"]: row["gap"] for row in gaps}
    counts, has_loss = [], False
    for row in transaction.run("purchases/checks/visit_counts", ids=user_ids):
        count = {key: row[key] for key in ("user_id", "retailer_id", "visits")}
        count["latest_ms"] = row["latest_visit"] and to_ms(row["latest_visit"])
        frequency, last = row["frequency"], row["last_visit"]
        if type(frequency) is int and (missing := frequency - row["visits"]) > 0:
            has_loss = True
            if not accept_loss:
                last_ms = to_ms(last if isinstance(last, datetime) else now)
                gap = Gap(0, max(last_ms, count["latest_ms"] or 0), missing)
                gap = gap.or_as_noted(noted.get(row["retailer_id"]))._replace(events=missing)
                count |= {"visits": frequency, "gap": list(gap)}
        counts.append(count)
    transaction.run(
        "purchases/repair/store_visit_counts", rows=counts, venue_type=DEFAULT_VENUE_TYPE
    )
    return has_loss


def _rebuild_products(transaction: Transaction, ids: list[str], now: datetime) -> None:
    shoppers.adopt_products(transaction, ids, now)


def _rebuild_categories(transaction: Transaction, ids: list[str], _now: datetime) -> None:
    catalogue.settle_categories(transaction, ids)
    transaction.run(
        "purchases/name_communities", category_ids=catalogue.name_categories(transaction, ids)
    )


def _rebuild_communities(transaction: Transaction, ids: list[str], _now: datetime) -> None:
    settle_communities(transaction, ids)
    rows = transaction.run("purchases/checks/community_names", ids=ids)
    named = [{key: row[key] for key in ("community_id", "category", "zip")} for row in rows]
    transaction.run("purchases/repair/name_communities", rows=named)


_REBUILD = {
    "products": _rebuild_products,
    "categories": _rebuild_categories,
    "communities": _rebuild_communities,
}
