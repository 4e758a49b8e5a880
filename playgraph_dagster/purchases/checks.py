"""Checks all the purchase data, a page at a time, while others write to it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial

from playgraph_dagster.graph import schema
from playgraph_dagster.graph.client import Graph, Row, Transaction
from playgraph_dagster.graph.rules import PURCHASES
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.ingestion.checks import OFFENDERS_SHOWN, CheckReport
from playgraph_dagster.purchases import check_rules as rules
from playgraph_dagster.purchases import ownership, pages
from playgraph_dagster.purchases.descriptions import UNCATEGORIZED
from playgraph_dagster.purchases.ids import category_id
from playgraph_dagster.purchases.product_ids import to_uuid
from playgraph_dagster.purchases.recount import COMMUNITIES_PER_USER
from playgraph_dagster.purchases.settings import PurchaseSettings

Find = Callable[[list[str], Transaction], list[Row]]
"""The offenders among the nodes with these ids."""

_IDS_PER_PAGE = 200
_RECOUNT_GRACE = timedelta(minutes=15)


def size_of(graph: Graph) -> Row:
    return graph.read("purchases/size")[0]


def check_graph(graph: Graph, now: datetime) -> list[CheckReport]:
    """One report for each of `RULES`. All only warn until purchases are handed over."""
    counts: Counter[str] = Counter()
    shown: defaultdict[str, list[Row]] = defaultdict(list)
    for name, offenders in _offenders(graph):
        counts[name] += len(offenders)
        shown[name] += offenders[: OFFENDERS_SHOWN - len(shown[name])]
    (waiting,) = graph.read(
        "purchases/checks/waiting", since=now - _RECOUNT_GRACE, limit=OFFENDERS_SHOWN
    )
    counts[rules.UP_TO_DATE] = waiting["offender_count"]
    shown[rules.UP_TO_DATE] = waiting["offenders"]

    is_ours = PurchaseSettings.load().owns_purchases
    return [
        CheckReport(name, rule, counts[name], shown[name], not is_ours or name in rules.ADVISORY)
        for name, rule in rules.RULES.items()
    ]


def _offenders(graph: Graph) -> Iterator[tuple[str, list[Row]]]:
    # Only our own writers take the lock, and they leave visits behind.
    may_be_writing = size_of(graph)["visits"] > 0
    for kind, finders in _FINDERS.items():
        for ids in pages.ids(graph, kind, _IDS_PER_PAGE):
            for name, find in finders.items():
                offenders = graph.read_with(partial(find, ids), ownership.SCAN_SECONDS)
                if offenders and may_be_writing:
                    offenders = graph.rehearse(partial(_find_locked, find, ids))
                yield name, offenders
    yield rules.NO_DUPLICATES, schema.find_duplicates(graph, schema.plan(graph, PURCHASES))
    for page in pages.rows(graph, "adoption/old_ids"):
        yield rules.PRODUCT_IDS, [{"product_id": r["id"], "uuid": to_uuid(r["id"])} for r in page]


def _find_locked(find: Find, ids: list[str], transaction: Transaction) -> list[Row]:
    """A read can see half of a commit, so nothing is blamed before a second one under the lock."""
    ownership.lock(transaction)
    return find(ids, transaction)


def _statement(name: str, **parameters: object) -> Find:
    return lambda ids, tx: tx.run(f"purchases/checks/{name}", ids=ids, **parameters)


def _wrong_links(ids: list[str], transaction: Transaction) -> list[Row]:
    return [
        row
        for row in transaction.run("purchases/checks/links", ids=ids)
        if row["linked_to"] != [category_id(str(row["category"] or UNCATEGORIZED))]
    ]


_FINDERS: dict[str, dict[str, Find]] = {
    "shoppers": {
        rules.EDGES: _statement("edges", cap=CAP),
        rules.PURCHASE_COUNTS: _statement("purchase_counts"),
        rules.VISIT_COUNTS: _statement("visit_counts"),
        rules.MEMBERSHIPS: _statement("memberships", communities=COMMUNITIES_PER_USER),
    },
    "products": {rules.LINKS: _wrong_links},
    "categories": {rules.PRODUCT_COUNTS: _statement("product_counts")},
    "communities": {rules.MEMBER_COUNTS: _statement("member_counts")},
}
