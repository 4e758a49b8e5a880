"""Brings what another writer stored under our rules, a user or a product at a time.

Every step can be repeated. The caller holds the shared nodes' lock.
"""

from collections.abc import Collection, Sequence
from datetime import datetime

from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.purchases.adoption import merging
from playgraph_dagster.purchases.ids import to_uuid
from playgraph_dagster.purchases.storing import catalogue, purchased
from playgraph_dagster.purchases.storing.claims import LEGACY_TWIN_MS
from playgraph_dagster.purchases.storing.descriptions import Description

# A user brings all their purchases, which may be thousands.
USERS_PER_TRANSACTION = 100


def adopt_users(transaction: Transaction, user_ids: Sequence[str], now: datetime) -> None:
    """Leaves one edge for each product, under its UUID, and the users marked for a recount."""
    pairs = transaction.value("adoption/read_pairs", user_ids=user_ids)
    transaction.note(Changed.WHOLE_SHOPPERS, user_ids)
    twins = describe_products(transaction, {product_id for _, product_id in pairs}, now)
    if twins:
        transaction.run("adoption/move_purchases", user_ids=user_ids, twins=twins)
        retire_products(transaction, twins, now)

    histories = purchased.read(
        transaction, {(user_id, twins.get(id, id)): () for user_id, id in pairs}
    ).values()
    foreign = [history for history in histories if history.changed]
    if foreign:
        purchased.store(transaction, foreign, now)
        # Edges also need rewriting when they are damaged, which is no sign of another writer.
        if transaction.value("adoption/users_of_other_service", user_ids=user_ids):
            transaction.run("adoption/note_other_writer")
        receipts: dict[tuple[str, str], int] = {}
        for history in foreign:
            for receipt_id, at_ms in history.receipts.items():
                key = (history.user_id, receipt_id)
                receipts[key] = min(at_ms, receipts.get(key, at_ms))
        transaction.run("adoption/inherit_visits", visits=[(*k, v) for k, v in receipts.items()])
    transaction.run("adoption/inherit_retailers", user_ids=user_ids)
    transaction.run("adoption/finish_users", user_ids=user_ids, now=now)


def adopt_products(transaction: Transaction, product_ids: Collection[str], now: datetime) -> None:
    """For the products that no buyer's adoption reaches."""
    retire_products(transaction, describe_products(transaction, product_ids, now), now)


def describe_products(
    transaction: Transaction, product_ids: Collection[str], now: datetime
) -> dict[str, str]:
    """Adopts the products. Returns the UUID twin of each that has an older form of id."""
    twins = {id: uuid for id in product_ids if (uuid := to_uuid(id)) and uuid != id}
    claims = {id: Description.of(id) for id in product_ids if id not in twins}
    for node in transaction.value("adoption/read_products", ids=list(twins)):
        uuid = twins[node["product_id"]]
        offered = Description.stored(uuid, node, LEGACY_TWIN_MS)
        claims[uuid] = claims.get(uuid, offered).merged(offered)
    catalogue.describe(transaction, claims, now)
    return twins


def retire_products(transaction: Transaction, twins: dict[str, str], now: datetime) -> None:
    """Merge the old-form products that have no buyer left into their twins."""
    rows = transaction.run("adoption/find_unbought", twins=list(twins.items()))
    if rows:
        merging.absorb(transaction, [(row["old"], row["twin"]) for row in rows])
        transaction.note(Changed.PRODUCTS, twins)
        # The twins have just gained the old nodes' category links.
        uuids = {row["uuid"] for row in rows}
        catalogue.describe(transaction, {id: Description.of(id) for id in uuids}, now)
