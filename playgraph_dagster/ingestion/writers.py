"""Runs transactions side by side while their caller goes on reading."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from typing import Generic, Self, TypeVar

from playgraph_dagster.watchdog import in_background

Result = TypeVar("Result")

# Python's own share of the work runs on one core, and keeps no more than this many busy.
USUAL_WRITERS = min(4, os.cpu_count() or 1)

_LAST_WORDS_SECONDS = 2


class Writers(Generic[Result]):
    """Results come in the order in which the work began, and so does the first failure."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._started: deque[Future[Result]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """After a failure the others may still commit, so give them a moment to be done."""
        wait(self._started, _LAST_WORDS_SECONDS)

    @property
    def have_room(self) -> bool:
        return len(self._started) < self._count

    def start(self, work: Callable[[], Result]) -> None:
        self._started.append(in_background(work))

    def finished(self, wait_for: int = 0) -> Iterator[Result]:
        """Those that are done, after waiting for the oldest so many."""
        while self._started and (wait_for > 0 or self._started[0].done()):
            result = self._started[0].result()
            self._started.popleft()
            wait_for -= 1
            yield result

    def all_finished(self) -> Iterator[Result]:
        return self.finished(wait_for=len(self._started))
