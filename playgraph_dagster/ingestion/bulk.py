"""Writes a long load user by user, so that each edge is written once and not for every event.

The graph does not depend on order, so we choose it. Events gather in a window, which is written in
the background while the next one fills.
"""

import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Self

from playgraph_dagster.ingestion.batch import Batch
from playgraph_dagster.ingestion.by_user import ByUser, Shelved
from playgraph_dagster.ingestion.capped import CAP
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.two_phase import Appended, Event
from playgraph_dagster.ingestion.writers import USUAL_WRITERS, Writers

EVENTS_PER_WINDOW = 5_000_000
"""It bounds the room in TMPDIR, and how much is read before anything is written."""

# In the time that one entry of an edge's arrays takes.
_WORK_OF_EDGE, _WORK_OF_ARCHIVED = 20, 5

Settle = Callable[[Report[Any], Mapping[str, Any]], None]
"""Takes what became of some events, and the original of each one that was refused, by origin."""


@dataclass(frozen=True)
class BulkWriter(Generic[Event]):
    """How one subject's events are written."""

    kind: type[Event]
    edge_of: Callable[[Event], Hashable]
    write: Callable[[Sequence[Event]], Appended]
    edges_at_once: int
    """A transaction has about as much work as this many edges with one event each."""


class BulkLoad(Generic[Event]):
    """Leaving the block writes what is left. `settle` is only called from the caller's thread."""

    def __init__(
        self,
        writer: BulkWriter[Event],
        settle: Settle,
        writers: int = USUAL_WRITERS,
        per_second: int | None = None,
    ) -> None:
        self._writer, self._settle, self._per_second = writer, settle, per_second
        self._writers = Writers[Batch[Event]](1 if per_second else writers)
        self._filling = _Window(writer.kind)
        self._draining: _Window[Event] | None = None
        self._batches: Iterator[list[Event]] = iter(())
        self._last_user: str | None = None
        self._due = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            with self._writers:
                if failure is None:
                    self._turn()
                    self._drain()
                    # So that the next load keeps to the rate too.
                    time.sleep(min(1, max(0, self._due - time.monotonic())))
        finally:
            for window in filter(None, (self._filling, self._draining)):
                window.close()

    def add(self, events: list[Event], originals: Mapping[str, object]) -> None:
        """`originals` are by origin. Give none if a refused event's is not wanted."""
        try:
            self._filling.keep(originals)
        except RecursionError:  # One is nested too deeply to be kept, so these cannot wait.
            self._settle(self._write(events), originals)
            return
        self._filling.events.add(events)
        if self._filling.events.count >= EVENTS_PER_WINDOW:
            self._turn()
        self._note(self._writers.finished())
        while self._writers.have_room and self._start_next():
            pass

    def _turn(self) -> None:
        self._drain()
        self._draining, self._filling = self._filling, _Window(self._writer.kind)
        self._batches = self._transactions(self._draining.events)

    def _drain(self) -> None:
        while self._start_next():
            pass
        self._note(self._writers.all_finished())
        if self._draining:
            self._draining.settle_refused(self._settle)
            self._draining.close()

    def _start_next(self) -> bool:
        if not (events := next(self._batches, None)):
            return False
        if events[0].user_id == self._last_user:  # A pair's events keep their order.
            self._note(self._writers.all_finished())
        self._note(self._writers.finished(wait_for=not self._writers.have_room))
        self._last_user = events[-1].user_id
        self._writers.start(partial(self._write, events))
        return True

    def _write(self, events: list[Event]) -> Batch[Event]:
        if self._per_second:  # Time lost is not made up in a burst.
            time.sleep(max(0, self._due - time.monotonic()))
            self._due = time.monotonic() + len(events) / self._per_second
        batch = Batch(events=events).append(self._writer.write)
        batch.events = []
        return batch

    def _note(self, written: Iterable[Batch[Event]]) -> None:
        for batch in written:
            if batch.rejections and self._draining and self._draining.has_originals:
                self._draining.refused.append(batch)
            else:
                self._settle(batch, {})

    def _transactions(self, events: ByUser[Event]) -> Iterator[list[Event]]:
        """They end between two users, unless one user's work is too much."""
        room = self._writer.edges_at_once * (_WORK_OF_EDGE + 1)
        most = self._per_second or room
        batch: list[Event] = []
        edges, work, last = Counter[Hashable](), 0, None
        for user_id, piece in events:
            if work >= (2 * room if user_id == last else room) or len(batch) >= most:
                yield from _cut(batch, most)
                batch, work = [], 0
                edges.clear()
            elif user_id != last:
                edges.clear()
            for edge in map(self._writer.edge_of, piece):
                edges[edge] = seen = edges.get(edge, 0) + 1
                work += _WORK_OF_EDGE + 1 if seen == 1 else 1 if seen <= CAP else _WORK_OF_ARCHIVED
            batch += piece
            last = user_id
        yield from _cut(batch, most)


def _cut(events: list[Event], most: int) -> Iterator[list[Event]]:
    return (events[start : start + most] for start in range(0, len(events), most))


class _Window(Generic[Event]):
    def __init__(self, kind: type[Event]) -> None:
        self.events = ByUser(kind)
        self.refused: list[Batch[Event]] = []
        """Those with an event that the graph refused. They wait for one search of the originals."""
        self._originals: Shelved | None = None

    @property
    def has_originals(self) -> bool:
        return self._originals is not None

    def keep(self, originals: Mapping[str, object]) -> None:
        if originals:
            self._originals = self._originals or Shelved()
            self._originals.add(originals)

    def settle_refused(self, settle: Settle) -> None:
        wanted = {rejection.origin for batch in self.refused for rejection in batch.rejections}
        kept = self._originals if wanted and self._originals else ()
        found = {origin: some[origin] for some in kept for origin in wanted & some.keys()}
        while self.refused:
            settle(self.refused.pop(0), found)

    def close(self) -> None:
        self.events.close()
        if self._originals:
            self._originals.close()
