"""What the staging store holds of a user: messages, set-aside records and the journal."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from playgraph_dagster.clock import from_ms
from playgraph_dagster.corrections import set_aside
from playgraph_dagster.corrections.journal import FOLDER as JOURNAL_FOLDER
from playgraph_dagster.corrections.stores.kinds import (
    ExportSection,
    Findings,
    StagingStore,
    UserSearch,
)
from playgraph_dagster.corrections.stores.removal import Removal
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Row
from playgraph_dagster.ingestion import discarding, staged_batches
from playgraph_dagster.purchases.feeds import load_requests
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.storage.staging import BATCH_FILE
from playgraph_dagster.storage.store import Store, StoredFile

_Lister = Callable[[Store], Iterable[StoredFile]]


def described(message: Message) -> Row:
    """Without its receipt handle, which would let a reader delete it."""
    sent_at = from_ms(message.sent_at_ms) if message.sent_at_ms else None
    return {
        "id": message.id,
        "sent_at": sent_at,
        "body": message.body,
        "attributes": message.attributes,
    }


def _files(name: str, place: str, files: _Lister) -> StagingStore:
    """The export and the erasure go through the same files."""
    section = ExportSection(name, (place,), partial(_find, files))
    return StagingStore([section], lambda removal: removal.from_files(files(removal.staging)))


def _folder(name: str, folder: str) -> StagingStore:
    return _files(name, f"staging/{folder}", lambda staging: staging.files(folder))


def _batches(staging: Store) -> Iterator[StoredFile]:
    return (file for file in staging.files(recursive=False) if BATCH_FILE.fullmatch(file.path))


def _find(files: _Lister, search: UserSearch) -> Findings:
    staging = search.reach.journal().store
    for path in sorted(file.path for file in files(staging) if not file.path.endswith(".part")):
        yield from (_in_batch if path.endswith(".batch") else _in_file)(search, staging, path)


def _in_batch(search: UserSearch, staging: Store, path: str) -> Findings:
    if (payload := staging.read(path)) is None:  # Its run has just written it to the graph.
        return
    try:
        messages = staged_batches.unpacked(payload, path)
    except PlayGraphError as error:
        raise PlayGraphError(f"{error} Delete {staging.address(path)}, and try again.") from error
    for message in messages:
        if user_id := search.user_of(search.reach.reader.of_message(message)):
            yield user_id, {"file": path, **described(message)}


def _in_file(search: UserSearch, staging: Store, path: str) -> Findings:
    header: Row = {}
    for record in set_aside.records(staging, path, search.reach.reader):
        text = record.text.removeprefix("\ufeff").rstrip("\r\n")
        if record.is_header:
            header = {"header": text}
        elif text.strip() and (user_id := search.user_of(record.owner)):
            yield user_id, {"file": path, **header, "text": text}


def _corrections(search: UserSearch) -> Findings:
    for entry, line in search.reach.journal().hand_lines():
        if line.user_id in search.wanted:
            row = {"entry": entry.id, "kind": entry.kind if line.at else f"undo {entry.kind}"}
            yield line.user_id, row | line.model_dump(exclude={"format"})


BATCHES = _files("staged_batches", "staging/*.batch", _batches)
FULL_LOADS = _folder("full_loads", load_requests.FOLDER)
REJECTED = _folder("rejected_rows", "rejected")
DISCARDED = _folder("discarded_letters", discarding.FOLDER)
JOURNAL = StagingStore(
    [ExportSection("corrections", (f"staging/{JOURNAL_FOLDER}",), _corrections)],
    Removal.from_journal,
)
