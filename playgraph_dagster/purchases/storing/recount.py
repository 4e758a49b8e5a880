"""A user's categories and communities, from their purchases. The caller holds the user's lock."""

from collections.abc import Collection, Mapping, Sequence

from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.ingestion.capped import text_order
from playgraph_dagster.purchases.ids import community_id
from playgraph_dagster.purchases.locks import lock_shared
from playgraph_dagster.purchases.storing.catalogue import settle_categories

COMMUNITIES_PER_USER = 3


def recount(transaction: Transaction, user_ids: Sequence[str]) -> None:
    """Count afresh, write only what differs, and clear the users' marks."""
    counts, memberships = [], []
    surplus: list[str] = []
    categories_left: set[str] = set()
    communities: set[str] = set()
    for user_id, zip_code, totals, shops_in, member_of in transaction.value(
        "purchases/read_standings", user_ids=user_ids
    ):
        # Remove the entry of each stored edge. Those that remain are missing from the graph.
        missing = dict(totals)
        wanted = {community_id(category, zip_code): category for category in _top(missing)}
        for edge_id, category, stored in shops_in:
            count = missing.pop(category, None)
            if count is None:
                surplus.append(edge_id)
                categories_left.add(category)
            elif count != stored:
                counts.append((user_id, category, count, edge_id))
        counts += [(user_id, category, count, None) for category, count in missing.items()]

        for edge_id, community in member_of:
            if wanted.pop(community, None) is None:
                surplus.append(edge_id)
                communities.add(community)
        memberships += [(user_id, *joined, zip_code) for joined in wanted.items()]
        communities.update(wanted)

    transaction.run("purchases/store_standings", counts=counts, memberships=[], user_ids=user_ids)
    if surplus or memberships:  # Last, so that others wait for this lock as briefly as can be.
        lock_shared(transaction)
        if surplus:
            transaction.run("purchases/delete_relationships", ids=surplus)
        transaction.run(
            "purchases/store_standings", counts=[], memberships=memberships, user_ids=[]
        )
        settle_communities(transaction, communities)
        settle_categories(transaction, categories_left)


def settle_communities(transaction: Transaction, ids: Collection[str]) -> None:
    if ids:
        transaction.run("purchases/settle_communities", ids=list(ids))


def _top(counts: Mapping[str, int]) -> list[str]:
    ranked = sorted(counts, key=lambda category: (-counts[category], text_order(category)))
    return ranked[:COMMUNITIES_PER_USER]
