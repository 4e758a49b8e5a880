"""Takes erased users out of what lies beside the data: set-aside records and bookkeeping nodes."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from playgraph_dagster.corrections import stores
from playgraph_dagster.corrections.set_aside import OwnerReader
from playgraph_dagster.corrections.stores.kinds import NoteStore, StagingStore
from playgraph_dagster.corrections.stores.removal import Removal, judged
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.ingestion import dead_letters
from playgraph_dagster.ingestion.dead_letter_format import DeadLetter
from playgraph_dagster.ingestion.report import OWNERLESS_KEPT_FOR
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.storage.store import Store

# Each pass goes back this much further, for files that were being written during the last one.
_OVERLAP = timedelta(hours=2)


def remove(
    graph: Graph,
    staging: Store,
    now: datetime,
    digests: Collection[str] | None = None,
    reader: OwnerReader | None = None,
) -> Counter[str]:
    """Counts the records that went, and those that stay although they may be an erased user's.

    An erasure gives its users' `digests`. Without them, it passes over the change log, and over the
    files that `keep_up` has done since the last erasure.
    """
    if not (erased := erasures.count(graph)):
        return Counter()
    since = _done_until(graph.read("erasure/state")[0], erased) if digests is None else None
    return _run(Removal(graph, staging, reader, now, since=since, digests=digests or ()))


def keep_up(graph: Graph, staging: Store, now: datetime, reader: OwnerReader) -> Counter[str]:
    """For a schedule, with the parsers' own settings. Old records without an owner go too."""
    if not (erased := erasures.count(graph)):
        return Counter()
    state = graph.read("erasure/state")[0]
    since, expired = _done_until(state, erased), now - OWNERLESS_KEPT_FOR
    # A record that is already old at the first erasure also gets 30 days to be mended.
    has_begun = (began := state["first_searched_at"]) is not None and began < expired
    if has_begun and since and since < began + OWNERLESS_KEPT_FOR:
        since = None
    counts = _run(Removal(graph, staging, reader, now, expired if has_begun else None, since))
    graph.write("erasure/note_search", now=now, erased=erased)
    return counts


def remove_letters(graph: Graph, dead_letter_queue: Queue, reader: OwnerReader) -> int:
    """Delete erased users' dead letters, and count them."""

    def erased(letters: list[DeadLetter]) -> Iterator[DeadLetter]:
        return (letter for letter, goes in judged(graph, letters, reader.of_letter) if goes)

    return dead_letters.purge(dead_letter_queue, erased) if dead_letter_queue.depth().total else 0


def _done_until(state: Row, erased: int) -> datetime | None:
    return state["searched_at"] - _OVERLAP if state["searched_for"] == erased else None


def _run(removal: Removal) -> Counter[str]:
    for notes in stores.of_kind(NoteStore):
        notes.erase(removal)
    with removal.staging.lock():  # Or two passes could each put back what the other took out.
        return sum((store.erase(removal) for store in stores.of_kind(StagingStore)), Counter())
