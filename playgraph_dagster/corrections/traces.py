"""Takes erased users out of what lies beside the data: the staging store, and bookkeeping nodes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import IO, TypeVar

from more_itertools import chunked

from playgraph_dagster.corrections.journal import Journal
from playgraph_dagster.corrections.mentions import user_ids_in
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.pages import row_pages
from playgraph_dagster.ingestion import staged_batches
from playgraph_dagster.ingestion.splitting import BATCH_SIZE
from playgraph_dagster.storage.staging import BATCH_FILE
from playgraph_dagster.storage.store import Store, StoredFile

Item = TypeVar("Item")

_FOLDERS = ("rejected", "discarded")
_UNFINISHED = re.compile(r".*\.part")
# It covers a file that was being written during the last search, and clocks that disagree.
_OVERLAP = timedelta(days=1)
_ABANDONED_AFTER = timedelta(minutes=10)
_LONGEST_CELL = 2**31 - 1


def remove(graph: Graph, staging: Store, now: datetime, everywhere: bool = False) -> int:
    """Returns how many rows, letters, messages and journal lines went.

    Unless `everywhere`, it reads only the files that are new since the last search.
    """
    if not erasures.count(graph):
        return 0
    _clear_bookkeeping(graph)
    since = None if everywhere else graph.read("erasure/state")[0]["searched_at"]
    with staging.lock():  # Or two searches could each put back what the other took out.
        files = [file for file in staging.files(recursive=False) if BATCH_FILE.fullmatch(file.path)]
        files += (file for folder in _FOLDERS for file in staging.files(folder))
        removed = sum(
            _remove_from(graph, staging, file, now)
            for file in files
            if since is None or file.written_at > since - _OVERLAP
        )
        removed += Journal(staging).remove_erased(graph, since and since - _OVERLAP, now)
    graph.write("erasure/note_search", now=now)
    return removed


def _clear_bookkeeping(graph: Graph) -> None:
    def user_ids(row: dict[str, str]) -> set[str]:
        endings = [row["name"][slash.end() :] for slash in re.finditer("/", row["name"])]
        texts = endings if row["name"].startswith("offender/") else [row["text"] or ""]
        return {*texts, *user_ids_in(texts)}

    for prefix in ("offender/", "lap/", "backfill/"):
        for page in row_pages(graph, "erasure/bookkeeping", BATCH_SIZE, prefix=prefix):
            if names := [row["name"] for row, goes in _judged(graph, page, user_ids) if goes]:
                graph.write("erasure/clear_bookkeeping", names=names)


def _remove_from(graph: Graph, staging: Store, file: StoredFile, now: datetime) -> int:
    if _UNFINISHED.fullmatch(file.path):
        staging.delete([file.path] if file.written_at < now - _ABANDONED_AFTER else [])
        return 0
    if BATCH_FILE.fullmatch(file.path):
        return _remove_from_batch(graph, staging, file.path)
    judged = partial(_judged_lines, graph, staging, file.path)
    verdicts = Counter(goes for _, goes in judged())
    if verdicts[True]:
        with staging.writing(file.path) as kept:
            for text, goes in judged():
                kept.write(b"" if goes else text.encode(errors="surrogateescape"))
    return verdicts[True]


def _remove_from_batch(graph: Graph, staging: Store, path: str) -> int:
    """The messages are still in the queue. They return from there, and are then ignored."""
    if (payload := staging.read(path)) is None:
        return 0
    try:
        messages = staged_batches.unpacked(payload, path)
    except PlayGraphError:  # No run can use it either.
        staging.delete([path])
        return 0
    judged = _judged(graph, messages, lambda m: user_ids_in([m.body, m.attributes]))
    kept = [message for message, goes in judged if not goes]
    if len(kept) < len(messages):
        staging.write(path, staged_batches.packed(kept))
    return len(messages) - len(kept)


def _judged_lines(graph: Graph, staging: Store, path: str) -> Iterator[tuple[str, bool]]:
    """Each record's text as it stands, and whether it goes."""
    with (
        staging.reading(path) as stream,
        io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline="") as text,
    ):
        records = _rows(text) if path.endswith((".csv", ".txt")) else ((t, t) for t in text)
        for (raw, _), goes in _judged(graph, records, lambda record: user_ids_in(record[1])):
            yield raw, goes


def _rows(text: IO[str]) -> Iterator[tuple[str, object]]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in text:
            taken.append(line)
            yield line

    header: list[str] = []
    limit = csv.field_size_limit(_LONGEST_CELL)  # A row may have been rejected for its length.
    try:
        for cells in csv.reader(lines()):
            yield (
                "".join(taken),
                [*({name: cell} for name, cell in zip(header, cells, strict=False))],
            )
            header = header or cells
            taken.clear()
    finally:
        csv.field_size_limit(limit)


def _judged(
    graph: Graph, items: Iterable[Item], user_ids: Callable[[Item], set[str]]
) -> Iterator[tuple[Item, bool]]:
    for some in chunked(items, 200):
        candidates = list(map(user_ids, some))
        erased = erasures.among(graph, set().union(*candidates))
        yield from zip(some, (not erased.isdisjoint(ids) for ids in candidates), strict=True)
