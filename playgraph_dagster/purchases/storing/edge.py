"""One user's purchases of one product, and the edge that they make. No database is involved."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from playgraph_dagster.checks.gap import Gap
from playgraph_dagster.clock import DAY_MS, iso_of_ms
from playgraph_dagster.graph.client import DataError
from playgraph_dagster.ingestion.capped import CAP, split_at_cap
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.ingestion.two_phase import REPAIR_THEN_RESEND
from playgraph_dagster.purchases.events import LineItem

ReceiptEntry = tuple[int, str]
"""Epoch milliseconds and receipt id."""


class StoredPurchased(NamedTuple):
    """One item of `purchases/read_edges`. Another writer's edge lacks the last five."""

    id: str
    at_ms: list[int]
    receipt_ids: list[str]
    times: int
    last_ms: int | None
    avg_interval_days: float
    own_times: int | None
    """`times` as we left it."""
    unlisted: int | None
    first_ms: int | None
    counted: int = 0
    """The highest number of purchases that its counters claim."""
    gap: list[int] | None = None

    @property
    def is_foreign(self) -> bool:
        return self.own_times != self.times

    @property
    def archived(self) -> int:
        return max(0, (self.own_times or 0) - (self.unlisted or 0) - CAP)


class EdgeValues(NamedTuple):
    """One item of `purchases/store_edges`, after the edge's keys."""

    at_ms: Sequence[int]
    receipt_ids: Sequence[str]
    times: int
    first_ms: int
    last_ms: int
    avg_interval_days: float
    unlisted: int | None
    gap: list[int] | None


def find_gap(edges: Sequence[StoredPurchased], archived: Collection[str]) -> Gap | None:
    """The purchases that are counted and not stored, given the receipt ids of the whole archive."""
    widest = None
    for edge in edges:
        if not edge.counted:
            continue
        in_arrays = set(edge.receipt_ids)
        held = len(in_arrays.union(archived))
        # Nothing is archived before the arrays are full.
        least = held + (max(0, CAP - len(in_arrays)) if held > len(in_arrays) else 0)
        missing = max(edge.counted - (edge.unlisted or 0), least) - held
        if missing > (widest.events if widest else 0):
            first_ms = edge.first_ms if edge.first_ms and edge.counted >= least else 0
            gap = Gap(first_ms, max([edge.last_ms or 0, *edge.at_ms]), missing)
            widest = gap.or_as_noted(edge.gap)._replace(events=missing)
    return widest


class PurchaseHistory:
    """Starts from the stored edges: none, one, or several that are to become one."""

    def __init__(self, user_id: str, product_id: str, edges: Sequence[StoredPurchased]) -> None:
        self.user_id, self.product_id, self.edges = user_id, product_id, edges
        self.receipts: dict[str, int] = {}
        self.changed = len(edges) > 1 or any(edge.is_foreign for edge in edges)
        self.archive_size = max((edge.archived for edge in edges), default=0)
        self.gap: Gap | None = None
        self._from_archive: dict[str, int] = {}
        self._unlisted = 0
        self._bounds: list[int] = []
        # These speak for an unread archive. One may since have moved back, so it is never `last`.
        self._firsts = [edge.first_ms for edge in edges if edge.first_ms is not None]
        for edge in edges:
            self._take(edge)

    def needs_whole_archive(self, items: Iterable[LineItem]) -> bool:
        """An entry that moves back in time may have to give way to an archived one.

        And an item as old as the archive may be one that it has lost.
        """
        if self.changed or len(self.receipts) < CAP or any(edge.gap for edge in self.edges):
            return True
        oldest_ms = min(self.receipts.values())
        return any(item.at_ms < self.receipts.get(item.receipt_id, oldest_ms + 1) for item in items)

    def look_for_gap(self) -> None:
        """Once the whole archive is taken. What is missing stays counted, for the checks to see."""
        self.gap = find_gap(self.edges, self._from_archive)
        self.archive_size = len(self._from_archive)

    def take_archived(self, entries: Iterable[ReceiptEntry]) -> None:
        for at_ms, receipt_id in entries:
            self._from_archive[receipt_id] = at_ms
            self._note(receipt_id, at_ms)

    def add(self, item: LineItem, outcomes: Outcomes, may_be_lost: bool) -> None:
        """Of two times for one purchase the earlier stands, whichever came first."""
        held = self.receipts.get(item.receipt_id)
        if held is None:
            outcomes.written += 1
            if may_be_lost and (gap := self.gap) and gap.fits(item.at_ms):
                self.gap = gap._replace(events=gap.events - 1) if gap.events > 1 else None
        else:
            outcomes.known += 1
            if held != item.at_ms:
                outcomes.note_conflict(_describe_conflict(item, held))
        if held is None or item.at_ms < held:
            self.receipts[item.receipt_id] = item.at_ms
            self.changed = True

    def keep_unlisted(self, count: int, bounds: Iterable[int]) -> None:
        """Purchases that another writer counted without their receipts, for a restore."""
        if count > self._unlisted:
            self._unlisted, self.changed = count, True
            self._bounds += bounds

    def result(self) -> tuple[EdgeValues, list[ReceiptEntry], list[str]]:
        """The edge, the entries to write to the archive, and the receipts to take out of it."""
        overflow, kept = split_at_cap((at_ms, id) for id, at_ms in self.receipts.items())
        unread = max(0, self.archive_size - len(self._from_archive))
        times = len(self.receipts) + unread + self._unlisted + (self.gap.events if self.gap else 0)
        moments = [*self.receipts.values(), *self._bounds] or self._firsts
        if not moments:
            raise self._damaged("holds no time at all")
        first, last = min(moments + self._firsts), max(moments)
        values = EdgeValues(
            [at_ms for at_ms, _ in kept],
            [receipt_id for _, receipt_id in kept],
            times,
            first,
            last,
            (last - first) / DAY_MS / (times - 1) if times > 1 else 0.0,
            self._unlisted or None,
            list(self.gap) if self.gap else None,
        )
        return (
            values,
            [entry for entry in overflow if self._from_archive.get(entry[1]) != entry[0]],
            [receipt_id for _, receipt_id in kept if receipt_id in self._from_archive],
        )

    def _take(self, edge: StoredPurchased) -> None:
        if len(edge.at_ms) != len(edge.receipt_ids):
            raise self._damaged("has arrays that do not line up")
        for at_ms, receipt_id in zip(edge.at_ms, edge.receipt_ids, strict=True):
            # Purchases that another writer stored without a receipt id are not one purchase.
            self._note(receipt_id or f"unknown:{at_ms}", at_ms)
        # Another writer's `times` may count purchases that its arrays do not list. They stay.
        unlisted = edge.unlisted or 0
        if edge.own_times is None:
            unlisted = max(0, edge.times - len(edge.receipt_ids))
        if unlisted and edge.last_ms is not None:
            span_ms = round(edge.avg_interval_days * (edge.times - 1) * DAY_MS)
            self._bounds += (edge.last_ms, edge.first_ms or edge.last_ms - span_ms)
        self._unlisted += unlisted

    def _note(self, receipt_id: str, at_ms: int) -> None:
        self.receipts[receipt_id] = min(at_ms, self.receipts.get(receipt_id, at_ms))

    def _damaged(self, problem: str) -> DataError:
        return DataError(
            f"The PURCHASED edge of user {self.user_id!r} and product {self.product_id!r} "
            f"{problem}. {REPAIR_THEN_RESEND}"
        )


def _describe_conflict(item: LineItem, held_ms: int) -> str:
    return (
        f"{item.origin}: product {item.product_id} on receipt {item.receipt_id!r} of user "
        f"{item.user_id!r} says {iso_of_ms(item.at_ms)}, and another copy "
        f"{iso_of_ms(held_ms)}; the earlier stands"
    )
