"""Makes sure that a journal is its graph's own, and that nothing is missing from it."""

from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel

from playgraph_dagster.checks.check import Check
from playgraph_dagster.corrections.journal import (
    DamagedEntryError,
    ErasureLine,
    Journal,
    JournalEntry,
    applied_to,
    was_open_to_erasure,
)
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import identity
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.pages import id_pages

SETTING = "PLAYGRAPH_STAGING_URL"

_WHOLE = Check(
    "entries_are_whole",
    "No entry of the journal is damaged or missing.",
    "Put a sound copy back. If there is none, run `playgraph corrections apply --accept-loss`.",
)
_APPLIED = Check(
    "entries_are_applied",
    "The graph has every entry of the journal.",
    "If a correction is running, wait for it. Otherwise run `playgraph corrections apply`.",
)
_DIGESTS_AT_ONCE = 20_000


def record(
    graph: Graph, journal: Journal, kind: str, lines: Iterable[BaseModel], now: datetime
) -> JournalEntry:
    """The one way for a correction into the journal."""
    require_own(graph, journal)
    # An erasure must be able to read every line, to find those of its users.
    require_whole(graph, journal, read_all=kind == "erase")
    claim(graph, journal)
    return journal.append(kind, lines, now)


def require_own(graph: Graph, journal: Journal) -> None:
    """Refuse another graph's journal. One that names no graph is judged by its entries."""
    # The graph is asked first, because it learns of an entry or a claim after the journal does.
    applied, last_found, listing = applied_to(graph), identity.of(graph).journal, journal.listing()
    if owner := journal.owner(listing):
        identity.require(graph, owner, str(journal), SETTING)
        return
    if not applied.isdisjoint(listing.entries):
        return
    if applied or last_found:
        its_own = f"is in {last_found}" if last_found else f"has {len(applied):,} other entries"
        raise PlayGraphError(
            f"{journal} is not that of the database {graph.name}, whose journal {its_own}. Nothing "
            f"was changed. Set {SETTING} as Dagster has it. If the journal is gone for good, run "
            "`playgraph corrections apply --accept-loss`, which starts a new one."
        )
    if listing.entries:
        raise PlayGraphError(
            f"{journal} has {len(listing.entries):,} entries, and the database {graph.name} has "
            f"had none of them. Nothing was changed. Check NEO4J_URI and {SETTING}. "
            f"{identity.IF_IT_WAS_LOST}"
        )


def damaged(graph: Graph, journal: Journal, *, read_all: bool) -> list[JournalEntry]:
    """The damaged and the missing entries. Unless `read_all`, one of the right size is trusted."""
    applied, listing, found = applied_to(graph), journal.listing(), []
    for entry in sorted({*listing.entries, *applied}):
        size = listing.sizes.get(entry)
        if size is None and was_open_to_erasure(entry, listing):
            continue
        if read_all or size not in listing.receipts.get(entry, ()):
            try:
                journal.lines(entry)
            except DamagedEntryError:
                found.append(entry)
    return found


def require_whole(graph: Graph, journal: Journal, *, read_all: bool = False) -> None:
    if found := damaged(graph, journal, read_all=read_all):
        path = found[0].path
        fault = "damaged" if journal.store.existing([path]) else "missing"
        raise DamagedEntryError(journal.store.address(path), fault, len(found) - 1)


def check(graph: Graph, journal: Journal) -> list[Check]:
    """It reads every entry."""
    require_own(graph, journal)
    found = ((_WHOLE, damaged(graph, journal, read_all=True)), (_APPLIED, journal.unapplied(graph)))
    return [
        rule.blaming([{"entry": journal.store.address(entry.path)} for entry in entries])
        for rule, entries in found
    ]


def claim(graph: Graph, journal: Journal) -> None:
    """Tie the two together. A graph without an id takes the journal's.

    The caller has made sure that they belong together.
    """
    owner_id = journal.listing().owner_id
    if (owner := identity.claim(graph, owner_id)).id != owner_id:
        with journal.store.lock():
            _upgrade(graph, journal)
            journal.set_owner(owner)
    if identity.of(graph).journal != journal.store.location:
        graph.write("identity/note", facts={"_journal": journal.store.location})


def accept_loss(graph: Graph, journal: Journal, now: datetime) -> None:
    """Keep what can be read of the journal, and write down the erasures that only the graph has."""
    with journal.store.lock():
        for entry in damaged(graph, journal, read_all=True):
            journal.salvage(entry)
    known = erased_digests(journal)
    pages = id_pages(graph, "erasure/page", _DIGESTS_AT_ONCE)
    if lines := [ErasureLine(sha256=each) for page in pages for each in page if each not in known]:
        journal.append("erase", lines, now)


def erased_digests(journal: Journal) -> set[str]:
    entries = (entry for entry in journal.entries() if entry.kind == "erase")
    return {digest for entry in entries for digest in journal.digests(entry)}


def _upgrade(graph: Graph, journal: Journal) -> None:
    """Give each sound entry of format 1 a checksum and a receipt, so that later damage shows."""
    listing, unsound = journal.listing(), set(damaged(graph, journal, read_all=True))
    for entry in sorted({*listing.entries, *applied_to(graph)} - unsound - listing.receipts.keys()):
        journal.rewrite(entry, journal.lines(entry) if entry in listing.sizes else ())
