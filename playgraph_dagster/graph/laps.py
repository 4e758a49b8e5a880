"""A walk over all nodes of a kind, spread over many runs, each of which does a bounded part."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from playgraph_dagster.graph import changes
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.pages import id_pages

Item = TypeVar("Item")

_REST_PER_SECOND_OF_WORK = 3
_WRITERS_COUNT_AS_BUSY_SECONDS = 2


@dataclass(frozen=True)
class Budget:
    """A run stops at whichever it reaches first, but always does one page."""

    nodes: float
    seconds: float


class Lap:
    """Where the walk stands is kept in the graph, under its name."""

    def __init__(self, graph: Graph, name: str, statement: str, page_size: int) -> None:
        self._graph, self._name = graph, name
        self._statement, self._page_size = statement, page_size
        (stored,) = graph.read("laps/read", name=name)
        self.after: str = stored["after"]
        """The last id that is done, or "" at the start of a lap."""
        self._started_at: datetime | None = stored["started_at"]
        self.all_seen_since: datetime | None = stored["all_seen_since"]
        """When the last finished lap began. None until one has finished."""
        self.has_finished = False
        """In this run."""

    def forget(self) -> None:
        """Start afresh, as if no node had ever been seen."""
        self.after = ""
        self.distrust()

    def distrust(self) -> None:
        """Nothing seen so far counts. The walk keeps its place, so every node gets its turn."""
        self._started_at = self.all_seen_since = None
        self._store()

    def pages(self, budget: Budget, now: datetime) -> Iterator[list[str]]:
        """A page counts as done when the next one is asked for."""
        deadline, done = time.monotonic() + budget.seconds, 0
        if not self.after:
            self._started_at = now
        for ids in id_pages(self._graph, self._statement, self._page_size, self.after):
            if done and (done >= budget.nodes or time.monotonic() >= deadline):
                return
            yield ids
            done += len(ids)
            self.move_to(ids[-1])
        self._started_at, self.all_seen_since, self.has_finished = None, self._started_at, True
        self.move_to("")

    def move_to(self, after: str) -> None:
        self.after = after
        self._store()

    def _store(self) -> None:
        self._graph.write(
            "laps/store",
            name=self._name,
            after=self.after,
            started_at=self._started_at,
            all_seen_since=self.all_seen_since,
        )


def giving_way(graph: Graph, pages: Iterable[Item]) -> Iterator[Item]:
    """While writers are at work, rest after each page, so that they keep most of the machine."""
    written, busy_until = changes.written_so_far(graph), 0.0
    for page in pages:
        started = time.monotonic()
        yield page
        ended, before, written = time.monotonic(), written, changes.written_so_far(graph)
        if written != before:
            busy_until = ended + _WRITERS_COUNT_AS_BUSY_SECONDS
        if ended < busy_until:
            time.sleep((ended - started) * _REST_PER_SECOND_OF_WORK)
