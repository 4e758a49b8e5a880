"""The writer's locks, for work that must not meet half of a writer's commit."""

from collections.abc import Collection, Sequence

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


def lock_games_of(transaction: Transaction, edge_ids: Sequence[str]) -> None:
    """Call this before locking edges to change them.

    Neo4j locks an edge's game when the change commits. By then a writer may hold that game and be
    waiting for the edge, which is a deadlock.
    """
    transaction.run("play/lock_games_of", edge_ids=edge_ids)
