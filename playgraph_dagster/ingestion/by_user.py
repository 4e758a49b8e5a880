"""Sorts any number of events by user, in little memory: sorted runs on disk, merged when read."""

import copyreg
import heapq
import io
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from operator import attrgetter, itemgetter
from typing import IO, Any, Generic

from more_itertools import constrained_batches, map_reduce, sliced

from playgraph_dagster.errors import OutageError
from playgraph_dagster.ingestion.two_phase import Event

EVENTS_PER_RUN = 50_000

# While the runs are merged, each has this many events in memory.
_EVENTS_PER_READ = 250


class Shelved:
    """Values in a file that has no name, and so goes with the process, however that ends."""

    def __init__(self, reducers: dict[type, Callable[[Any], Any]] | None = None) -> None:
        self._reducers, self._count = reducers or {}, 0
        with _disk_errors():
            self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115

    def add(self, value: object) -> None:
        pickler = pickle.Pickler(pickled := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = copyreg.dispatch_table | self._reducers
        pickler.dump(value)  # Aside, so that one which fails leaves the file as it was.
        with _disk_errors():
            self._file.write(pickled.getbuffer())
        self._count += 1

    def __iter__(self) -> Iterator[Any]:
        with _disk_errors():
            self._file.seek(0)
            yield from (pickle.load(self._file) for _ in range(self._count))

    def close(self) -> None:
        with _disk_errors():
            self._file.close()


class ByUser(Generic[Event]):
    """`kind` is a dataclass. Each user's events stay in the order in which they came."""

    def __init__(self, kind: type[Event]) -> None:
        # Several times quicker than pickle's own way with slots.
        values = attrgetter(*(field.name for field in fields(kind)))  # type: ignore[arg-type]
        self._reducers: dict[type, Any] = {kind: lambda event: (kind, values(event))}
        self._newest: list[Event] = []
        self._runs: list[Shelved] = []
        self._files = ExitStack()
        self.count = 0

    def add(self, events: list[Event]) -> None:
        self._newest += events
        self.count += len(events)
        if len(self._newest) >= EVENTS_PER_RUN:
            self._runs.append(run := Shelved(self._reducers))
            self._files.callback(run.close)
            for some in constrained_batches(
                _sorted(self._newest), _EVENTS_PER_READ, get_len=lambda piece: len(piece[1])
            ):
                run.add(some)
            self._newest = []

    def __iter__(self) -> Iterator[tuple[str, list[Event]]]:
        """Each user with their events. Many events come as several such pieces in a row."""
        stored = ((piece for some in run for piece in some) for run in self._runs)
        return heapq.merge(*stored, _sorted(self._newest), key=itemgetter(0))

    def close(self) -> None:
        self._files.close()


def _sorted(events: Iterable[Event]) -> Iterator[tuple[str, list[Event]]]:
    for user_id, own in sorted(map_reduce(events, attrgetter("user_id")).items()):
        if len(own) <= _EVENTS_PER_READ:
            yield user_id, own
        else:
            yield from ((user_id, piece) for piece in sliced(own, _EVENTS_PER_READ))


@contextmanager
def _disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutageError(
            f"{tempfile.gettempdir()} could not be used to sort the events: {error.strerror}. Make "
            "room on its disk, or set TMPDIR to a folder on a larger one."
        ) from error
