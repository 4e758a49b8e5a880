"""What Neo4j holds of a user: both subjects, the User node, and our own notes."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial

from more_itertools import chunked, flatten

from playgraph_dagster.corrections.stores.kinds import (
    ExportSection,
    Findings,
    GraphStore,
    NoteStore,
    UserSearch,
)
from playgraph_dagster.corrections.stores.removal import (
    NOTE_KINDS,
    Removal,
    note_pages,
    owner_of_note,
)
from playgraph_dagster.graph import changes
from playgraph_dagster.graph.client import SCAN_TIMEOUT_SECONDS, Graph
from playgraph_dagster.graph.reading import ReadOptions
from playgraph_dagster.play import reads
from playgraph_dagster.play.upkeep import erasure as play
from playgraph_dagster.purchases.upkeep import erasure as purchases

_USERS_AT_ONCE = 50
_NO_LIMIT = 2**62
_OUR_TYPES = ("PLAYS", "PURCHASED", "SHOPS_AT", "SHOPS_IN", "MEMBER_OF")


def _read(statement: str, search: UserSearch, **parameters: object) -> Findings:
    for some in chunked(search.user_ids, _USERS_AT_ONCE):
        for row in search.reach.graph.scan(f"export/{statement}", user_ids=some, **parameters):
            yield row["user_id"], row.get("item", {}) | dict(sorted(row["properties"].items()))


def _nodes(name: str, label: str) -> ExportSection:
    return ExportSection(name, (label,), partial(_read, name))


def _edges(name: str, type: str) -> ExportSection:
    return ExportSection(name, (type,), partial(_read, "edges", type=type))


def _ledger(search: UserSearch) -> Findings:
    """It has each milestone once, even if a writer moves one between the arrays and the archive."""
    options = ReadOptions(limit=_NO_LIMIT, timeout_seconds=SCAN_TIMEOUT_SECONDS)
    for user_id in search.user_ids:
        lines = reads.ledger(search.reach.graph, user_id, None, options).rows
        yield from ((user_id, asdict(line)) for line in lines)


def _changes(search: UserSearch) -> Findings:
    for user_id, kind, key in changes.keys_of_users(search.reach.graph):
        if user_id in search.wanted:
            yield user_id, {"changed": kind, "key": key}


def _notes(search: UserSearch) -> Findings:
    for note in flatten(note_pages(search.reach.graph)):
        if user_id := search.by_digest.get(owner_of_note(note) or ""):
            yield user_id, {name: note[name] for name in ("name", "after", "quoted")}


def _erase_user(graph: Graph, user_ids: Sequence[str], _is_ours: bool) -> Mapping[str, int]:
    graph.write("erasure/delete_users", user_ids=user_ids)
    return {}


PLAY = GraphStore(
    [
        _edges("plays", "PLAYS"),
        _nodes("archived_milestones", "ArchivedMilestone"),
        _nodes("annotations", "PlayAnnotation"),
        ExportSection("ledger", (), _ledger),
    ],
    lambda graph, user_ids, _is_ours: play.remove(graph, user_ids),
)
PURCHASES = GraphStore(
    [
        _edges("purchased", "PURCHASED"),
        _nodes("archived_purchases", "ArchivedPurchase"),
        _nodes("visits", "Visit"),
        _edges("retailers", "SHOPS_AT"),
        _edges("categories", "SHOPS_IN"),
        _edges("memberships", "MEMBER_OF"),
        ExportSection("other_relationships", (), partial(_read, "other_edges", types=_OUR_TYPES)),
    ],
    purchases.remove,
)
USER = GraphStore([_nodes("user", "User")], _erase_user)
CHANGE_LOG = NoteStore(
    [ExportSection("change_log", ("PlayGraphMeta change",), _changes)], Removal.from_change_log
)
BOOKKEEPING = NoteStore(
    [ExportSection("bookkeeping", tuple(f"PlayGraphMeta {kind}" for kind in NOTE_KINDS), _notes)],
    Removal.from_bookkeeping,
)
