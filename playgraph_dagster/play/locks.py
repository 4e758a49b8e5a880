"""The writer's locks, for work that must not meet half of a writer's commit."""

from collections.abc import Collection

from playgraph_dagster.graph.client import Transaction
from playgraph_dagster.play.writer import Pair


def lock_pairs(transaction: Transaction, pairs: Collection[Pair]) -> list[str]:
    """Lock games, then edges, in the writer's order, and return the edges' ids.

    The game's lock also covers an edge that does not exist yet. A missing game is created for
    it, so roll back or delete that game again.
    """
    transaction.run("play/lock_games", app_ids=sorted({app_id for app_id, _ in pairs}))
    edge_ids: list[str] = transaction.value("play/lock_pairs", pairs=sorted(pairs))
    return edge_ids
