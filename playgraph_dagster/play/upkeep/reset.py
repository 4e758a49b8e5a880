"""Undoes a wrong load. User nodes, purchases and corrections by hand stay."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from more_itertools import chunked

from playgraph_dagster.graph import losses, schema
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph, Transaction
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.play import pages
from playgraph_dagster.play.annotation import Annotation
from playgraph_dagster.play.pages import size_of
from playgraph_dagster.play.writer import Pair, lock_pairs

DELETED_AT_ONCE = 5_000

Removed = Counter[str]
"""How many `edges` and `archived_milestones`."""
Note = Callable[[Transaction, Sequence[Pair], dict[str, int]], None]
"""Records a step of a removal, in the step's own transaction."""


def reset(
    graph: Graph,
    user_ids: Sequence[str] | None,
    app_id: str | None,
    warn: Callable[[str], None],
    confirm: Callable[[str], None],
) -> Removed:
    """Without `user_ids` everything goes. `confirm` is told what, and raises to stop it."""
    if not user_ids:
        size = size_of(graph)
        confirm(f"ALL Play data (games: {size.games:,}, edges: {size.edges:,})")
        return remove_all(graph)
    pairs = {pair for pair in pairs_of(graph, user_ids) if app_id in (None, pair[0])}
    players = {user_id for _, user_id in pairs}
    for user_id in sorted(set(user_ids) - players):
        warn(f"User {user_id!r} has no Play data" + (f" in {app_id!r}." if app_id else "."))
    if pairs:
        confirm(f"Play data (users: {len(players):,}, edges: {len(pairs):,})")
    return remove_pairs(graph, pairs)


def pairs_of(graph: Graph, user_ids: Iterable[str]) -> set[Pair]:
    """The pairs for which these users have an edge, an archive or an event's annotation."""
    schema.ensure(graph)
    pairs: set[Pair] = set()
    for some in chunked(user_ids, BATCH_SIZE):
        pairs.update(edge.pair for edge in pages.edges_of(graph, some))
        pairs.update(_orphans(graph, some), _annotated(graph, some))
    return pairs


def remove_pairs(graph: Graph, pairs: Iterable[Pair], note: Note | None = None) -> Removed:
    """Remove their edges and archives, and the games that are then left without a relationship."""
    removed = Removed(edges=0, archived_milestones=0)
    for some in chunked(sorted(pairs), BATCH_SIZE):
        while True:
            step = graph.write_with(partial(_remove_some, pairs=some, note=note or _note_reset))
            removed.update(step)
            if "edges" in step:
                break
    return removed


def remove_all(graph: Graph) -> Removed:
    schema.ensure(graph)
    # First, so that an interrupted reset leaves no day looking loaded.
    while graph.write("play/reset/forget_backfills", limit=DELETED_AT_ONCE)[0]["deleted"]:
        pass
    removed, note = Removed(edges=0, archived_milestones=0), partial(_note_reset, of_all=True)
    for edges in pages.all_edges(graph):
        removed.update(remove_pairs(graph, {edge.pair for edge in edges}, note))
    for user_ids in pages.archived_users(graph):
        removed.update(remove_pairs(graph, _orphans(graph, user_ids), note))
    for user_ids in pages.annotated_users(graph):
        remove_pairs(graph, _annotated(graph, user_ids), note)
    while True:
        (step,) = graph.write("play/reset/delete_leftovers", limit=DELETED_AT_ONCE)
        if not any(step.values()):
            return removed
        removed.update({kind: step[kind] for kind in removed})


def _orphans(graph: Graph, user_ids: Sequence[str]) -> set[Pair]:
    rows = graph.read("play/pages/orphans", user_ids=user_ids)
    return {(row["app_id"], row["user_id"]) for row in rows}


def _annotated(graph: Graph, user_ids: Sequence[str]) -> set[Pair]:
    rows, _ = graph.read_with(lambda tx: tx.value("play/annotations/read", user_ids=user_ids))
    notes = (((row[2], row[1]), Annotation.of_row(row[4:])) for row in rows)
    return {pair for pair, note in notes if note.completed_ms or note.takebacks}


def _note_reset(
    transaction: Transaction, pairs: Sequence[Pair], _step: dict[str, int], of_all: bool = False
) -> None:
    for kind in (Changed.WHOLE_PLAYERS, Changed.ANNOTATIONS):
        transaction.note(kind, {user_id for _, user_id in pairs})
    given_up = [(user_id, app_id) for app_id, user_id in pairs]
    losses.accept(transaction, [losses.ALL_OF_PLAY] if of_all else given_up)


def _remove_some(transaction: Transaction, pairs: Sequence[Pair], note: Note) -> dict[str, int]:
    """An edge goes together with the last of its archive, so a new edge never inherits one."""
    edge_ids = lock_pairs(transaction, pairs)
    archived = transaction.value("play/reset/delete_archived", pairs=pairs, limit=DELETED_AT_ONCE)
    step = {"archived_milestones": archived}
    if archived < DELETED_AT_ONCE:
        step["edges"] = transaction.value("play/reset/delete_edges", edge_ids=edge_ids)
        transaction.run("play/reset/clear_annotations", pairs=pairs)
    transaction.run("play/reset/delete_games", app_ids=sorted({app_id for app_id, _ in pairs}))
    note(transaction, pairs, step)
    return step
