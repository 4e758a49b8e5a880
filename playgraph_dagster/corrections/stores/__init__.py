"""Every place where PlayGraph keeps something of a user. An erasure and an export both walk it.

A new place needs an entry here, and tests/integration/corrections/test_export.py fails without one.
"""

from typing import TypeVar

from playgraph_dagster.corrections.stores import in_graph, in_output, in_queues, in_staging
from playgraph_dagster.corrections.stores.kinds import UserStore

StoreKind = TypeVar("StoreKind", bound=UserStore)

STORES: tuple[UserStore, ...] = (
    in_graph.PLAY,
    in_graph.PURCHASES,
    in_graph.USER,  # After those two, so that whatever a kill leaves can still be found by it.
    in_graph.CHANGE_LOG,
    in_graph.BOOKKEEPING,
    in_staging.BATCHES,
    in_staging.FULL_LOADS,
    in_staging.REJECTED,
    in_staging.DISCARDED,
    in_staging.JOURNAL,
    in_queues.PLAY,
    in_queues.PURCHASES,
    in_output.SNAPSHOT,
    in_output.CAMPAIGNS,
    in_output.RECORDS,
)
"""In the order in which they lose an erased user."""


def of_kind(kind: type[StoreKind]) -> list[StoreKind]:
    return [store for store in STORES if isinstance(store, kind)]
