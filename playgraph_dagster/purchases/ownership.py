"""Who may write purchases, and the lock that lets one transaction do so at a time."""

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph, Transaction
from playgraph_dagster.purchases.settings import PurchaseSettings

# For the statements that read every purchase, or every node of a label.
SCAN_SECONDS = 3600

_HAND_OVER = f"set {PurchaseSettings.variable('owns_purchases')}=true (see docs/adoption.md)"
NOT_HANDED_OVER = (
    "Purchases have not been handed over to PlayGraph, so nothing was changed. "
    f"Once no other service writes them, {_HAND_OVER}."
)


def require_handed_over() -> None:
    """The guard of scheduled work, and of taking a graph over."""
    if not PurchaseSettings.load().owns_purchases:
        raise PlayGraphError(NOT_HANDED_OVER)


def may_write(graph: Graph) -> bool:
    """Purchases have been handed over, or nobody else has written any."""
    return PurchaseSettings.load().owns_purchases or not graph.read_with(
        lambda transaction: transaction.value("purchases/written_by_others"), SCAN_SECONDS
    )


def require_sole_writer(graph: Graph) -> None:
    """The guard of the commands that write line items."""
    if not may_write(graph):
        raise PlayGraphError(
            "Another service has written purchases to this graph, so nothing was changed. "
            f"Stop that service, then {_HAND_OVER}."
        )


def lock(transaction: Transaction) -> None:
    """The first step of every transaction that changes purchase data.

    Any two batches share a category or a retailer, so they would queue for those nodes anyway.
    One lock makes them queue without deadlocks, and makes it safe to remove an empty node.
    """
    transaction.run("purchases/lock")
