"""Shows the journal, and applies the entries that a graph lacks, as after a restore."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from playgraph_dagster.clock import to_ms
from playgraph_dagster.corrections import by_hand, erasure, safekeeping
from playgraph_dagster.corrections.journal import (
    Approve,
    HandLine,
    Journal,
    JournalEntry,
    mark_applied,
)
from playgraph_dagster.errors import OutageError, PlayGraphError
from playgraph_dagster.graph import erasures, identity, schema
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.purchases.settings import PurchaseSettings


def listing(graph: Graph, journal: Journal) -> Iterator[Row]:
    """A row for each reversal and completion, and one for all the users of an erasure."""
    lacking = set(journal.unapplied(graph))
    blank = dict.fromkeys(("user_id", "app_id", "transaction_id", "at", "reason", "users"))
    for entry in journal.entries():
        row = {"entry": entry.id, "made_at": entry.made_at, "applied": entry not in lacking}
        row |= {"kind": entry.kind, **blank}
        lines = journal.lines(entry)
        if entry.kind == "erase":
            yield row | {"users": len(lines)}
        for line in (line for line in lines if isinstance(line, HandLine)):
            kind = entry.kind if line.at else f"undo {entry.kind}"
            yield row | line.model_dump(exclude={"format"}) | {"kind": kind}


def apply(
    graph: Graph,
    journal: Journal,
    settings: PurchaseSettings,
    approve: Approve,
    now: datetime,
    accept_loss: bool = False,
) -> list[JournalEntry]:
    """Returns the entries that were lacking.

    With `accept_loss`, a new database takes the journal's graph's place without that one's data,
    and a graph does without what its journal has lost.
    """
    if not accept_loss or (journal.listing().owner_id and identity.of(graph).id):
        safekeeping.require_own(graph, journal)
    lacking = journal.unapplied(graph)
    erasing = sum(entry.kind == "erase" for entry in lacking)
    what = f"This applies {len(lacking):,} journal entries. Erasures among them: {erasing:,}."
    if accept_loss:
        lost = len(safekeeping.damaged(graph, journal, read_all=True))
        what += f" It gives up what cannot be read of {lost:,} entries." if lost else ""
        if not identity.of(graph).id:
            what += " The database takes the lost graph's place, without that one's data."
    if (lacking or accept_loss) and approve(what):
        schema.ensure(graph)
        # With nothing to claim, a new database gets no id, so that a restore can still fill it.
        if journal.entries() or journal.listing().owner_id or identity.of(graph).id:
            safekeeping.claim(graph, journal)
        if accept_loss:
            safekeeping.accept_loss(graph, journal, now)
        apply_entries(graph, journal, journal.unapplied(graph), settings, now)
        if accept_loss and erasures.count(graph):
            erasure.finish(graph, journal, (), settings, now)  # A damaged entry may name them.
    if not accept_loss:
        safekeeping.require_whole(graph, journal, read_all=True)
    return lacking


def apply_entries(
    graph: Graph,
    journal: Journal,
    entries: Sequence[JournalEntry],
    settings: PurchaseSettings,
    now: datetime,
) -> None:
    """Erasures first. One that fails does not hold up the others."""
    failures, recorded, digests = [], [], []
    for entry in sorted(entries, key=lambda entry: entry.kind != "erase"):
        try:
            if entry.kind == "erase":
                digests += record_erasures(graph, journal, [entry])
                recorded.append(entry)
            else:
                lines = [line for line in journal.lines(entry) if isinstance(line, HandLine)]
                by_hand.apply(graph, entry, lines, now)
        except OutageError:
            raise
        except PlayGraphError as error:
            failures.append(error)
    if recorded:
        erasure.finish(graph, journal, digests, settings, now)
    for entry in recorded:
        mark_applied(graph, entry)
    if failures:
        raise PlayGraphError(
            f"{failures[0]}\nEntries applied: {len(entries) - len(failures):,} of {len(entries):,}."
        )


def record_erasures(graph: Graph, journal: Journal, entries: Sequence[JournalEntry]) -> list[str]:
    """Returns the digests."""
    erased = [(each, to_ms(entry.made_at)) for entry in entries for each in journal.digests(entry)]
    erasure.record(graph, erased)
    return [digest for digest, _ in erased]
