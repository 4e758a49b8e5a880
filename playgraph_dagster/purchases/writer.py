"""Writes line items, from any source, in two phases. Call `prepare` once beforehand.

Phase 1 stores what each line says, and marks the users and products whose counts it outdates.
Phase 2 also recounts whatever was marked before, so a later write heals a crash.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import partial
from operator import attrgetter

from more_itertools import chunked

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import erasures, schema
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import DataError, Graph, Transaction
from playgraph_dagster.graph.rules import PURCHASES
from playgraph_dagster.ingestion import two_phase, writer_slots
from playgraph_dagster.ingestion.bulk import BulkWriter
from playgraph_dagster.ingestion.splitting import Culprit
from playgraph_dagster.ingestion.two_phase import Appended
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.adoption import shoppers
from playgraph_dagster.purchases.events import LineItem
from playgraph_dagster.purchases.ids import retailer_id
from playgraph_dagster.purchases.locks import lock_shared, lock_shoppers, write_locked
from playgraph_dagster.purchases.settings import PurchaseSettings
from playgraph_dagster.purchases.storing import purchased, visits
from playgraph_dagster.purchases.storing.claims import REAL, Claim, fallback, stronger
from playgraph_dagster.purchases.storing.recount import recount
from playgraph_dagster.purchases.storing.shared import SharedClaims

# A popular product is in every batch, so large ones touch it less often.
LINES_PER_TRANSACTION = 5_000
BUYERS_PER_TRANSACTION = 10_000
STALE_USERS_PER_ROUND = 10_000
PHASE_2_WITHIN = timedelta(minutes=2)


def prepare(graph: Graph, settings: PurchaseSettings) -> None:
    """Raises, naming the fix, unless it is safe to write purchases to this graph."""
    ownership.require_sole_writer(graph, settings)
    schema.ensure(graph, PURCHASES)


def write(graph: Graph, items: Sequence[LineItem], now: datetime) -> Appended:
    appended = append(graph, items, now)
    recompute(graph, now)
    return appended


def in_bulk(graph: Graph) -> BulkWriter[LineItem]:
    """A user's lines come together, so each is recounted at once. End with `recompute`."""

    def write_whole(items: Sequence[LineItem]) -> Appended:
        appended = _append(graph, items, now := utc_now(), len(items))
        _recount_marked(graph, appended.stale_ids, now)
        return appended

    return BulkWriter(LineItem, attrgetter("product_id"), write_whole, LINES_PER_TRANSACTION)


def append_history(graph: Graph, items: Sequence[LineItem], now: datetime) -> Appended:
    """Phase 1 of a full load: one transaction merges the user's base64 products and appends."""
    total = Appended(stale_ids=_left_behind(graph, now))
    items = _not_erased(graph, items, total)
    claims = SharedClaims.of(items).without_repeats(graph)
    work = partial(append_in, items=items, now=now)
    try:
        total.add(graph.write_with(partial(work, claims=claims)))
    except DataError:  # An erasure may have removed a product that had seemed to be there.
        total.add(graph.write_with(work))
    return total


def append(graph: Graph, items: Sequence[LineItem], now: datetime) -> Appended:
    """Phase 1: add the purchases and visits that the graph has not seen.

    `stale_ids` has the items' users, and those whom a crash has left marked.
    """
    total = Appended(stale_ids=_left_behind(graph, now))
    total.add(_append(graph, items, now, LINES_PER_TRANSACTION))
    return total


def _append(graph: Graph, items: Sequence[LineItem], now: datetime, size: int) -> Appended:
    work, total = partial(append_in, now=now), Appended()
    items = _not_erased(graph, items, total)
    _adopt_ahead(graph, sorted({item.user_id for item in items}), now)
    # With a user's lines together, each transaction reads and marks few users.
    for batch in chunked(sorted(items, key=attrgetter("user_id")), size):
        try:
            if claims := SharedClaims.of(batch).without_repeats(graph):
                graph.write_with(
                    partial(claims.store, now=now)
                )  # By itself, to free the lock soon.
            appended = graph.write_with(partial(work, items=batch, claims=SharedClaims({}, {})))
        except DataError:
            appended = two_phase.append(graph, batch, work)
        total.add(appended)
    return total


def recompute_users(graph: Graph, user_ids: Iterable[str], now: datetime) -> list[Culprit[str]]:
    """Phase 2 for one batch's users. Other writers recount their own."""
    damaged = _recount_marked(graph, user_ids, now)
    return recompute(graph, now) if graph.read("purchases/stale_products", limit=1) else damaged


def _recount_marked(graph: Graph, user_ids: Iterable[str], now: datetime) -> list[Culprit[str]]:
    damaged: list[Culprit[str]] = []
    for some in chunked(sorted(set(user_ids)), STALE_USERS_PER_ROUND):
        marked = graph.read("purchases/still_stale", user_ids=some)[0]["user_ids"]
        damaged += two_phase.recompute(graph, marked, partial(_recount_in, now=now))
    return damaged


def recompute(graph: Graph, now: datetime) -> list[Culprit[str]]:
    """Phase 2: recount every marked user. Returns those too damaged for it, who stay marked."""
    damaged: list[Culprit[str]] = []
    while True:
        while graph.read("purchases/stale_products", limit=1):
            write_locked(
                graph, lambda tx: tx.run("purchases/mark_buyers", limit=BUYERS_PER_TRANSACTION)
            )
        user_ids = _marked_users(graph, [culprit.item for culprit in damaged])
        adopted_some = _adopt_ahead(graph, user_ids, now)
        damaged += two_phase.recompute(graph, user_ids, partial(_recount_in, now=now))
        # Adopting a user can move a product to another category, which marks it.
        if len(user_ids) < STALE_USERS_PER_ROUND and not adopted_some:
            return damaged


def adopt(graph: Graph, user_ids: Sequence[str], now: datetime) -> list[Culprit[str]]:
    """Bring these users' purchases under our rules. Returns those too damaged for it."""
    return two_phase.recompute(
        graph, user_ids, partial(adopt_in, now=now), shoppers.USERS_PER_TRANSACTION
    )


def adopt_in(transaction: Transaction, user_ids: Sequence[str], now: datetime) -> None:
    lock_shared(transaction)
    shoppers.adopt_users(transaction, user_ids, now)


def append_in(
    transaction: Transaction,
    items: Sequence[LineItem],
    now: datetime,
    claims: SharedClaims | None = None,
) -> Appended:
    """`claims` are those of the items that are still to be stored, if not all are."""
    (SharedClaims.of(items) if claims is None else claims).store(transaction, now)
    transaction.run(
        "purchases/lock_unpopular",
        product_ids=sorted({item.product_id for item in items}),
        retailer_ids=sorted({retailer_id(item.store_name) for item in items if item.store_name}),
    )
    user_ids = {item.user_id for item in items}
    stored_zips = open_shoppers(transaction, user_ids, now)
    appended = Appended(stale_ids=list(stored_zips))
    items = appended.ignore_erased(items, user_ids - stored_zips.keys())
    zips = _newest_zips(stored_zips, items)

    changed = purchased.append(transaction, items, appended.outcomes, now)
    changed |= visits.append(transaction, items)
    mark_shoppers(
        transaction,
        {id: claim for id, claim in zips.items() if id in changed or claim != stored_zips[id]},
        now,
    )
    return appended


def open_shoppers(
    transaction: Transaction, user_ids: Iterable[str], now: datetime
) -> dict[str, Claim]:
    """Create, lock and adopt the users. Gives the zip of each who has not been erased."""
    writer_slots.take(transaction)
    user_ids = sorted(user_ids)
    users = transaction.value("purchases/open_users", user_ids=user_ids, now=now)
    # An erasure takes its users' locks, so it has either committed by now, or waits for us.
    if erased := erasures.find(transaction, user_ids):
        transaction.run("erasure/delete_users", user_ids=sorted(erased))
        user_ids = [user_id for user_id in user_ids if user_id not in erased]
    if adopt_users_of_other_service(transaction, user_ids, now):  # Adoption may add zips.
        users = transaction.value("purchases/open_users", user_ids=user_ids, now=now)
    return {
        user_id: Claim(REAL, at_ms, zip_code) if zip_code else fallback("")
        for user_id, zip_code, at_ms in users
        if user_id not in erased
    }


def mark_shoppers(transaction: Transaction, zips: dict[str, Claim], now: datetime) -> None:
    """Store the users' zips, and mark the users for Phase 2."""
    if zips:
        users = [(id, z.value, z.at_ms) if z.value else (id,) for id, z in zips.items()]
        transaction.run("purchases/mark_users", users=users, now=now)
        transaction.note(Changed.SHOPPERS, zips)


def _not_erased(graph: Graph, items: Sequence[LineItem], total: Appended) -> Sequence[LineItem]:
    """Asked early too, so that an erased user's lines make no product."""
    return total.ignore_erased(items, erasures.among(graph, (item.user_id for item in items)))


def _newest_zips(stored: dict[str, Claim], items: Sequence[LineItem]) -> dict[str, Claim]:
    zips = dict(stored)
    for item in items:
        if item.zip_code:
            # An underscore would let two communities share one id.
            offered = Claim(REAL, item.at_ms, item.zip_code.replace("_", "-"))
            zips[item.user_id] = stronger(zips[item.user_id], offered)
    return zips


def _adopt_ahead(graph: Graph, user_ids: Sequence[str], now: datetime) -> bool:
    """Adopt users in small transactions, or the batch would adopt them all in a large one."""
    if not user_ids:
        return False
    unadopted = graph.read_with(
        lambda tx: tx.value("adoption/users_of_other_service", user_ids=user_ids)
    )
    return len(adopt(graph, unadopted, now)) < len(unadopted)


def adopt_users_of_other_service(
    transaction: Transaction, user_ids: Sequence[str], now: datetime
) -> bool:
    """Convert those whose purchases another service wrote last. True if there were any."""
    if unadopted := transaction.value("adoption/users_of_other_service", user_ids=user_ids):
        adopt_in(transaction, unadopted, now)
    return bool(unadopted)


def _marked_users(graph: Graph, skipped: Sequence[str]) -> list[str]:
    rows = graph.read("purchases/stale_users", skipped=list(skipped), limit=STALE_USERS_PER_ROUND)
    return sorted(row["user_id"] for row in rows)


def _left_behind(graph: Graph, now: datetime) -> list[str]:
    """A fresher mark is probably another writer's, who holds that user's lock."""
    rows = graph.read(
        "purchases/left_stale", before=now - PHASE_2_WITHIN, limit=STALE_USERS_PER_ROUND
    )
    return sorted(row["user_id"] for row in rows)


def _recount_in(transaction: Transaction, user_ids: Sequence[str], now: datetime) -> None:
    lock_shoppers(transaction, user_ids)
    adopt_users_of_other_service(transaction, user_ids, now)
    recount(transaction, user_ids)
