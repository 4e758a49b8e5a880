"""Takes erased users out of what lies beside the data: set-aside records and bookkeeping nodes."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from more_itertools import chunked

from playgraph_dagster.corrections import set_aside
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.corrections.set_aside import OwnerReader
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.pages import row_pages
from playgraph_dagster.ingestion import dead_letters, staged_batches
from playgraph_dagster.ingestion.dead_letter_format import DeadLetter
from playgraph_dagster.ingestion.report import OWNERLESS_KEPT_FOR
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.purchases.feeds import load_requests
from playgraph_dagster.sources.sqs import Queue
from playgraph_dagster.storage.staging import BATCH_FILE
from playgraph_dagster.storage.store import Store, StoredFile

Item = TypeVar("Item")

REMOVED, OWNERLESS, EXPIRED = "staged_records", "ownerless_records", "expired_records"

# Each pass goes back this much further, for files that were being written during the last one.
_OVERLAP = timedelta(hours=2)
_ABANDONED_AFTER = timedelta(minutes=10)
# The walks and lists of offenders whose keys are not users' ids.
_NOT_OF_USERS = ("products", "categories", "communities", "red", "scan")


def remove(
    graph: Graph,
    staging: Store,
    now: datetime,
    everywhere: bool = False,
    reader: OwnerReader | None = None,
) -> Counter[str]:
    """Counts the records that went, and those that stay although they may be an erased user's.

    Unless `everywhere`, it passes over the files that `keep_up` has done since the last erasure.
    """
    if not (erased := erasures.count(graph)):
        return Counter()
    since = None if everywhere else _done_until(graph.read("erasure/state")[0], erased)
    return _Removal(graph, staging, reader, now).run(since)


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
    counts = _Removal(graph, staging, reader, now, expired if has_begun else None).run(since)
    graph.write("erasure/note_search", now=now, erased=erased)
    return counts


def remove_letters(graph: Graph, dead_letter_queue: Queue, reader: OwnerReader) -> int:
    """Delete erased users' dead letters, and count them."""

    def erased(letters: list[DeadLetter]) -> Iterator[DeadLetter]:
        return (letter for letter, goes in _judged(graph, letters, reader.of_letter) if goes)

    return dead_letters.purge(dead_letter_queue, erased) if dead_letter_queue.depth().total else 0


def _done_until(state: Row, erased: int) -> datetime | None:
    return state["searched_at"] - _OVERLAP if state["searched_for"] == erased else None


@dataclass(frozen=True)
class _Removal:
    graph: Graph
    staging: Store
    reader: OwnerReader | None
    now: datetime
    expired: datetime | None = None
    """A record without an owner goes if it was set aside before this."""

    def run(self, since: datetime | None) -> Counter[str]:
        self._clear_bookkeeping()
        counts, staging = Counter[str](), self.staging
        with staging.lock():  # Or two passes could each put back what the other took out.
            top = staging.files(recursive=False)
            files = [file for file in top if BATCH_FILE.fullmatch(file.path)]
            for file in [*files, *staging.files(load_requests.FOLDER), *set_aside.files(staging)]:
                if file.path.endswith(".part"):
                    is_abandoned = file.written_at < self.now - _ABANDONED_AFTER
                    staging.delete([file.path] if is_abandoned else [])
                elif since is None or file.written_at > since or self._expired_since(file, since):
                    is_batch = file.path.endswith(".batch")
                    counts += self._from_batch(file.path) if is_batch else self._from_file(file)
            counts[REMOVED] += Journal(staging).remove_erased(self.graph, since, self.now)
        return counts

    def _has_expired(self, file: StoredFile) -> bool:
        return self.expired is not None and set_aside.set_aside_at(file) < self.expired

    def _expired_since(self, file: StoredFile, since: datetime) -> bool:
        return self._has_expired(file) and set_aside.set_aside_at(file) > since - OWNERLESS_KEPT_FOR

    def _clear_bookkeeping(self) -> None:
        for prefix in ("offender/", "lap/", "backfill/"):
            for page in row_pages(self.graph, "erasure/bookkeeping", BATCH_SIZE, prefix=prefix):
                judged = _judged(self.graph, page, _owner_of_note)
                if names := [note["name"] for note, goes in judged if goes or self._is_old(note)]:
                    self.graph.write("erasure/clear_bookkeeping", names=names)

    def _is_old(self, note: Row) -> bool:
        """A backfilled day quotes one rejected row. Without an owner, that expires too."""
        return bool(self.expired and note["quoted_at"] and not note["owner"]) and (
            note["quoted_at"] < self.expired
        )

    def _from_batch(self, path: str) -> Counter[str]:
        if (payload := self.staging.read(path)) is None:
            return Counter()
        try:
            messages = staged_batches.unpacked(payload, path)
        except PlayGraphError:  # No run can use it either.
            self.staging.delete([path])
            return Counter()
        judged = _judged(self.graph, messages, (self.reader or OwnerReader()).of_message)
        kept = [message for message, goes in judged if not goes]
        if len(kept) < len(messages):
            self.staging.write(path, staged_batches.packed(kept))
        return Counter({REMOVED: len(messages) - len(kept)})

    def _from_file(self, file: StoredFile) -> Counter[str]:
        counts = Counter(fate for _, fate in self._fates(file) if fate)
        if counts[REMOVED] or counts[EXPIRED]:
            with self.staging.writing(file.path) as kept:
                for text, fate in self._fates(file):
                    if fate not in (REMOVED, EXPIRED):
                        kept.write(text.encode(errors="surrogateescape"))
        return counts

    def _fates(self, file: StoredFile) -> Iterator[tuple[str, str | None]]:
        records = set_aside.records(self.staging, file.path, self.reader)
        without_owner = EXPIRED if self._has_expired(file) else OWNERLESS
        for record, is_erased in _judged(self.graph, records, lambda record: record.owner):
            if record.owner or record.is_header or record.text.isspace():
                yield record.text, REMOVED if is_erased else None
            else:
                yield record.text, without_owner


def _judged(
    graph: Graph, items: Iterable[Item], owner_of: Callable[[Item], str | None]
) -> Iterator[tuple[Item, bool]]:
    """Each with whether its owner has been erased."""
    for some in chunked(items, 200):
        owners = list(map(owner_of, some))
        digests = " ".join(set(filter(None, owners)))
        _, erased = graph.read("erasure/find", digests=digests)[0]["found"]
        yield from zip(some, map(set(erased).__contains__, owners), strict=True)


def _owner_of_note(note: Row) -> str | None:
    kind, _, rest = note["name"].partition("/")
    if kind == "backfill":
        owner: str | None = note["owner"]
        return owner
    if kind == "lap":
        walk, user_id = rest.rpartition("/")[2], note["after"]
    elif rest.startswith("play_stream/"):
        walk, (_, user_id) = "", json.loads(rest.partition("/")[2])
    else:
        walk, _, user_id = rest.partition("/")[2].partition("/")
    return erasures.digest_of(user_id) if user_id and walk not in _NOT_OF_USERS else None
