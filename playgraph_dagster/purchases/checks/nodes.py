"""Checks a page of shoppers, products, categories or communities, while others write to them."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from playgraph_dagster.checks.check import Inspection
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import SCAN_TIMEOUT_SECONDS, DataError, Graph, Row, Transaction
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.purchases.checks import rules
from playgraph_dagster.purchases.ids import category_id
from playgraph_dagster.purchases.locks import lock_shared, lock_shoppers
from playgraph_dagster.purchases.storing.catalogue import misnamed_categories
from playgraph_dagster.purchases.storing.descriptions import UNCATEGORIZED
from playgraph_dagster.purchases.storing.recount import COMMUNITIES_PER_USER

Find = Callable[[Transaction, list[str]], list[Row]]
"""The offenders among the nodes with these ids."""

IDS_PER_PAGE = 200
KEYS = {
    "shoppers": "user_id",
    "products": "product_id",
    "categories": "category_id",
    "communities": "community_id",
}
_CLOCKS_MAY_DIFFER = timedelta(hours=1)


def inspect(
    graph: Graph,
    kind: str,
    ids: list[str],
    now: datetime,
    inspection: Inspection,
    locks: bool = True,
) -> list[str]:
    """Blame the nodes that have problems, and return their ids.

    A read can see half of a commit, so nothing is blamed before a second one under the lock.
    Another service's data is only read: without `locks`.
    """
    damaged: set[str] = set()
    for name, find in _finders(kind, now):
        offenders = _isolating(graph.read_with, find, KEYS[kind], ids)
        if offenders and locks:
            suspects = sorted({row[KEYS[kind]] for row in offenders})
            locked = partial(_locked, graph, suspects if kind == "shoppers" else [])
            offenders = _isolating(locked, find, KEYS[kind], suspects)
        if kind == "shoppers":  # An erasure takes a user apart over several transactions.
            erased = erasures.among(graph, (row["user_id"] for row in offenders))
            offenders = [row for row in offenders if row["user_id"] not in erased]
        inspection.blame(name, *offenders)
        damaged.update(row[KEYS[kind]] for row in offenders)
    return sorted(damaged)


def _locked(
    graph: Graph, user_ids: list[str], work: Callable[[Transaction], list[Row]], _timeout: float
) -> list[Row]:
    def lock_then_work(transaction: Transaction) -> list[Row]:
        lock_shared(transaction)
        lock_shoppers(transaction, user_ids)
        return work(transaction)

    return graph.rehearse(lock_then_work)


def _isolating(read: Callable[..., list[Row]], find: Find, key: str, ids: list[str]) -> list[Row]:
    """A value of the wrong type fails a whole statement, so halve it down to its node."""
    try:
        return read(lambda transaction: find(transaction, ids), SCAN_TIMEOUT_SECONDS)
    except DataError as error:
        if len(ids) == 1:
            return [{key: ids[0], "problem": f"a value has the wrong type. {error}"}]
        halves = ids[: len(ids) // 2], ids[len(ids) // 2 :]
        return [row for half in halves for row in _isolating(read, find, key, half)]


def _finders(kind: str, now: datetime) -> list[tuple[str, Find]]:
    by_kind: dict[str, list[tuple[str, Find]]] = {
        "shoppers": [
            (rules.EDGES, _statement("edges", cap=CAP)),
            (rules.EDGES, _statement("scores", until=now + _CLOCKS_MAY_DIFFER)),
            (rules.EDGES, _statement("orphans", cap=CAP)),
            (rules.PURCHASE_COUNTS, _statement("purchase_counts")),
            (rules.VISIT_COUNTS, _statement("visit_counts")),
            (rules.MEMBERSHIPS, _statement("memberships", communities=COMMUNITIES_PER_USER)),
        ],
        "products": [(rules.LINKS, _wrong_links)],
        "categories": [
            (rules.PRODUCT_COUNTS, _statement("product_counts")),
            (rules.NAMES, _wrong_names),
        ],
        "communities": [
            (rules.MEMBER_COUNTS, _statement("member_counts")),
            (rules.NAMES, _statement("community_names")),
        ],
    }
    return by_kind[kind]


def _statement(name: str, **parameters: object) -> Find:
    return lambda tx, ids: tx.run(f"purchases/checks/{name}", ids=ids, **parameters)


def _wrong_links(transaction: Transaction, ids: list[str]) -> list[Row]:
    return [
        row
        for row in transaction.run("purchases/checks/links", ids=ids)
        if row["linked_to"] != [category_id(str(row["category"] or UNCATEGORIZED))]
    ]


def _wrong_names(transaction: Transaction, ids: list[str]) -> list[Row]:
    names = misnamed_categories(transaction, ids)
    return [{"category_id": id, "should_be_named": name} for id, name in names.items()]
