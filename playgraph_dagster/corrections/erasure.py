"""Erases users from both subjects, in bounded transactions. Only the SHA-256 of an id stays."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from itertools import chain

from more_itertools import chunked

from playgraph_dagster.clock import to_ms
from playgraph_dagster.corrections import safekeeping, stores, traces
from playgraph_dagster.corrections.journal import Approve, ErasureLine, Journal, mark_applied
from playgraph_dagster.corrections.set_aside import OwnerReader
from playgraph_dagster.corrections.stores.kinds import GraphStore
from playgraph_dagster.corrections.stores.removal import OWNERLESS, REMOVED
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import erasures, schema
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph, Transaction
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.graph.pages import id_pages
from playgraph_dagster.ingestion import writer_slots
from playgraph_dagster.ingestion.locations import some_of
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.play import pages
from playgraph_dagster.purchases import ownership
from playgraph_dagster.purchases.settings import PurchaseSettings

STILL_TO_DO = (
    "The records and snapshots keep these users until the next build. docs/corrections.md lists "
    "the places that PlayGraph cannot reach."
)

_USERS_AT_ONCE = 500
_REMOVED = ("edges", "archived_milestones", "purchased_edges", "archived_purchases", "visits")


@dataclass
class Erasure:
    users: int = 0
    already_erased: int = 0
    unknown: int = 0
    """The graph had nothing of theirs. They are erased too, so that it never will."""
    removed: Counter[str] = field(default_factory=lambda: Counter(dict.fromkeys(_REMOVED, 0)))
    journal_entry: str | None = None

    def counts(self) -> dict[str, int]:
        users = {"users": self.users, "already_erased": self.already_erased}
        return {**users, "unknown": self.unknown, **(self.removed if self.journal_entry else {})}


def erase(
    graph: Graph,
    journal: Journal,
    user_ids: Sequence[str],
    settings: PurchaseSettings,
    allow_unknown: bool,
    approve: Approve,
    now: datetime,
    reader: OwnerReader | None = None,
) -> Erasure:
    """Safe to repeat, which also finishes an erasure that was interrupted.

    Without a `reader`, a set-aside record whose owner is not on record waits for housekeeping.
    """
    schema.ensure(graph)
    result, unknown = Erasure(users=len(user_ids)), list[str]()
    for some in chunked(user_ids, BATCH_SIZE):
        erased = erasures.among(graph, some)
        result.already_erased += len(erased)
        rows = graph.read("erasure/unknown", user_ids=[id for id in some if id not in erased])
        unknown += (row["user_id"] for row in rows)
    result.unknown = len(unknown)
    if unknown and not allow_unknown:
        raise PlayGraphError(
            f"No user has the id {some_of([*map(repr, unknown)])}, so nothing was changed. "
            "Check for a typo. To erase such ids all the same, so that their events are never "
            "written, add --allow-unknown, or `allow_unknown: true` in the launchpad."
        )
    if not approve(f"This erases all data of {len(user_ids):,} user(s), for good."):
        return result

    digests = sorted(map(digest_of, user_ids))
    lines = (ErasureLine(sha256=digest) for digest in digests)
    entry = safekeeping.record(graph, journal, "erase", lines, now)
    for some in chunked(sorted(user_ids), _USERS_AT_ONCE):
        graph.write_with(partial(_shut_out, user_ids=some, at_ms=to_ms(entry.made_at)))
    result.removed.update(_remove(graph, user_ids, ownership.may_write(graph, settings)))
    result.removed.update(_remove_traces(graph, journal, digests, now, reader))
    mark_applied(graph, entry)
    result.journal_entry = entry.id
    return result


def record(graph: Graph, erased: Iterable[Sequence[object]]) -> None:
    """Mark users as erased, each by digest and epoch ms. `finish` then removes their data."""
    for some in chunked(erased, BATCH_SIZE):
        graph.write_with(partial(_record_in, erased=some))


def finish(
    graph: Graph,
    journal: Journal,
    digests: Iterable[str],
    settings: PurchaseSettings,
    now: datetime,
) -> None:
    """Remove whatever the graph has of any recorded user. Without the ids, it hashes them all."""
    # A writer who looked just before the erasure was recorded may be about to create such a user.
    writer_slots.wait_for_writers(graph)
    digests, is_ours = set(digests), ownership.may_write(graph, settings)
    everybody = id_pages(graph, "play/pages/users", BATCH_SIZE)
    for user_ids in chain(everybody, pages.annotated_users(graph)):
        if erased := sorted(erasures.among(graph, user_ids)):
            digests.update(map(digest_of, erased))
            _remove(graph, erased, is_ours)
    _remove_traces(graph, journal, digests, now)


def _record_in(transaction: Transaction, erased: Sequence[Sequence[object]]) -> None:
    transaction.note(Changed.ERASURES, transaction.value("erasure/record", erased=erased))


def _shut_out(transaction: Transaction, user_ids: list[str], at_ms: int) -> None:
    """With the users' locks, a writer has either committed before this, or sees it."""
    transaction.run("erasure/lock_users", user_ids=user_ids)
    _record_in(transaction, [(digest_of(user_id), at_ms) for user_id in user_ids])


def _remove(graph: Graph, user_ids: Sequence[str], is_ours: bool) -> Counter[str]:
    removed = Counter[str]()
    for some in chunked(sorted(user_ids), _USERS_AT_ONCE):
        for store in stores.of_kind(GraphStore):
            removed.update(store.erase(graph, some, is_ours))
    return removed


def _remove_traces(
    graph: Graph,
    journal: Journal,
    digests: Collection[str],
    now: datetime,
    reader: OwnerReader | None = None,
) -> dict[str, int]:
    counts = traces.remove(graph, journal.store, now, digests, reader)
    return {name: counts[name] for name in (REMOVED, OWNERLESS)}
