"""Visits, and the SHOPS_AT edges that count them. The caller holds the users' locks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import DataError, Transaction
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.ids import retailer_id
from playgraph_dagster.purchases.storing.claims import REAL, Claim, fallback, stronger

Key = tuple[str, str]
"""A user's id, and a receipt's or a retailer's."""

_NOWHERE = fallback("")


class Visit(NamedTuple):
    at_ms: int
    retailer: Claim

    def merged(self, other: "Visit") -> "Visit":
        return Visit(min(self.at_ms, other.at_ms), stronger(self.retailer, other.retailer))


def append(transaction: Transaction, items: Iterable[LineItem]) -> set[str]:
    """Count the visits that are new, and return the users whose visits changed."""
    return merge(transaction, _visits_of(items))


def merge(transaction: Transaction, offered: dict[Key, Visit]) -> set[str]:
    held: dict[Key, Visit] = {}
    for user_id, receipt_id, is_inherited, at_ms, retailer, named_ms in transaction.value(
        "purchases/read_visits", visits=list(offered)
    ):
        if is_inherited:
            # Another writer counted it, and did not record at which retailer.
            del offered[user_id, receipt_id]
        else:
            claim = Claim(REAL, named_ms, retailer) if retailer else _NOWHERE
            held[user_id, receipt_id] = Visit(at_ms, claim)

    added: list[tuple[Any, ...]] = []
    revised: list[tuple[Any, ...]] = []
    tally = _Tally()
    for key, visit in offered.items():
        before = held.get(key)
        after = before.merged(visit) if before else visit
        if after == before:
            continue
        where = (after.retailer.value, after.retailer.at_ms) if after.retailer.value else ()
        (revised if before else added).append((*key, after.at_ms, *where))
        tally.replace(key[0], before, after)
    if added or revised:
        transaction.run("purchases/store_visits", added=added, revised=revised)
        transaction.note(Changed.VISITS, (row[:2] for row in added + revised))
        tally.store(transaction)
    return {row[0] for row in added + revised}


def _visits_of(items: Iterable[LineItem]) -> dict[Key, Visit]:
    visits: dict[Key, Visit] = {}
    for item in items:
        store = item.store_name
        visit = Visit(
            item.at_ms, Claim(REAL, item.at_ms, retailer_id(store)) if store else _NOWHERE
        )
        held = visits.setdefault((item.user_id, item.receipt_id), visit)
        if held != visit:
            visits[item.user_id, item.receipt_id] = held.merged(visit)
    return visits


class _Tally:
    """The changes to SHOPS_AT. They commit with the visits, so each is made exactly once."""

    def __init__(self) -> None:
        self._gained: Counter[Key] = Counter()
        self._latest_ms: dict[Key, int] = {}
        self._new_ms: defaultdict[Key, list[int]] = defaultdict(list)
        self._to_redate: set[Key] = set()

    def replace(self, user_id: str, before: Visit | None, after: Visit) -> None:
        if before and before.retailer.value:
            self._gained[user_id, before.retailer.value] -= 1
            self._to_redate.add((user_id, before.retailer.value))
        if after.retailer.value:
            key = (user_id, after.retailer.value)
            self._gained[key] += 1
            if not (before and before.retailer.value):
                self._new_ms[key].append(after.at_ms)
            self._latest_ms[key] = max(after.at_ms, self._latest_ms.get(key, after.at_ms))

    def store(self, transaction: Transaction) -> None:
        if self._gained:
            rows = [
                (*key, count, self._latest_ms.get(key), self._new_ms[key])
                for key, count in self._gained.items()
            ]
            if transaction.value("purchases/count_visits", pairs=rows) < len(self._latest_ms):
                raise DataError(
                    "A retailer was removed while it was being visited. Send this again."
                )
        if self._to_redate:
            transaction.run("purchases/redate_visits", pairs=sorted(self._to_redate))
