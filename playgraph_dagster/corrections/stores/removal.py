"""One pass that takes erased users out of set-aside records and bookkeeping nodes."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from more_itertools import chunked

from playgraph_dagster.corrections import set_aside
from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.corrections.set_aside import OwnerReader
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import changes, erasures
from playgraph_dagster.graph.client import Graph, Row
from playgraph_dagster.graph.pages import row_pages
from playgraph_dagster.ingestion import staged_batches
from playgraph_dagster.ingestion.report import OWNERLESS_KEPT_FOR
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.storage.store import Store, StoredFile

Item = TypeVar("Item")

REMOVED, OWNERLESS, EXPIRED = "staged_records", "ownerless_records", "expired_records"
NOTE_KINDS = ("offender", "lap", "backfill")

_ABANDONED_AFTER = timedelta(minutes=10)
# The walks and lists of offenders whose keys are not users' ids.
_NOT_OF_USERS = ("products", "categories", "communities", "red", "scan")


@dataclass(frozen=True)
class Removal:
    graph: Graph
    staging: Store
    reader: OwnerReader | None
    now: datetime
    expired: datetime | None = None
    """A record without an owner goes if it was set aside before this."""
    since: datetime | None = None
    """It passes over the files that were written before this."""
    digests: Collection[str] = frozenset()
    """Of the users whose erasure it is part of, if any."""

    def from_files(self, files: Iterable[StoredFile]) -> Counter[str]:
        counts, since = Counter[str](), self.since
        for file in list(files):
            if file.path.endswith(".part"):
                is_abandoned = file.written_at < self.now - _ABANDONED_AFTER
                self.staging.delete([file.path] if is_abandoned else [])
            elif since is None or file.written_at > since or self._expired_since(file, since):
                is_batch = file.path.endswith(".batch")
                counts += self._from_batch(file.path) if is_batch else self._from_file(file)
        return counts

    def from_journal(self) -> Counter[str]:
        removed = Journal(self.staging).remove_erased(self.graph, self.since, self.now)
        return Counter({REMOVED: removed})

    def from_change_log(self) -> None:
        if known := set(self.digests):
            changes.drop_users(self.graph, lambda user_id: erasures.digest_of(user_id) in known)

    def from_bookkeeping(self) -> None:
        for page in note_pages(self.graph):
            verdicts = judged(self.graph, page, owner_of_note)
            if names := [note["name"] for note, goes in verdicts if goes or self._is_old(note)]:
                self.graph.write("erasure/clear_bookkeeping", names=names)

    def _has_expired(self, file: StoredFile) -> bool:
        return self.expired is not None and set_aside.set_aside_at(file) < self.expired

    def _expired_since(self, file: StoredFile, since: datetime) -> bool:
        return self._has_expired(file) and set_aside.set_aside_at(file) > since - OWNERLESS_KEPT_FOR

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
        verdicts = judged(self.graph, messages, (self.reader or OwnerReader()).of_message)
        kept = [message for message, goes in verdicts if not goes]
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
        for record, is_erased in judged(self.graph, records, lambda record: record.owner):
            if record.owner or record.is_header or record.text.isspace():
                yield record.text, REMOVED if is_erased else None
            else:
                yield record.text, without_owner


def judged(
    graph: Graph, items: Iterable[Item], owner_of: Callable[[Item], str | None]
) -> Iterator[tuple[Item, bool]]:
    """Each with whether its owner has been erased."""
    for some in chunked(items, 200):
        owners = list(map(owner_of, some))
        digests = " ".join(set(filter(None, owners)))
        _, erased = graph.read("erasure/find", digests=digests)[0]["found"]
        yield from zip(some, map(set(erased).__contains__, owners), strict=True)


def note_pages(graph: Graph) -> Iterator[list[Row]]:
    """The bookkeeping nodes that may hold a user's id."""
    for kind in NOTE_KINDS:
        yield from row_pages(graph, "erasure/bookkeeping", BATCH_SIZE, prefix=f"{kind}/")


def owner_of_note(note: Row) -> str | None:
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
