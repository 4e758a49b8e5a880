"""How much of the graph a run of checks reads: all, or what changed and a share of the rest."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from more_itertools import chunked

from playgraph_dagster.checks.check import Inspection
from playgraph_dagster.checks.memory import OffenderMemory
from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph import changes
from playgraph_dagster.graph.changes import Changed
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.graph.laps import Budget, Lap, giving_way
from playgraph_dagster.graph.pages import id_pages

Inspect = Callable[[list[Any]], Iterable[str]]
"""Checks what these keys name, and gives the ids of the nodes that are damaged."""

# Of a kind with no more nodes than this, every run reads all.
LEAST_SHARE = 1_000
# For each of the three: known offenders, changes, and each kind's share of the rest.
SECONDS_PER_PART = 900
LARGEST_SCAN = 20_000_000

_KEYS_IN_HAND = 200_000


@dataclass(frozen=True)
class Walk:
    """One kind of node. `statement` lists their ids in pages."""

    name: str
    statement: str
    page_size: int
    count: int
    """At most how many there are."""
    inspect: Inspect
    on_change: Mapping[Changed, Inspect] = field(default_factory=dict)
    """Each key of these kinds is a node's id, or starts with one."""


class FullPass:
    """Reads everything, and keeps nothing for a later run."""

    def read(self, graph: Graph, walks: Sequence[Walk], inspection: Inspection) -> None:
        for walk in walks:
            for ids in id_pages(graph, walk.statement, walk.page_size):
                walk.inspect(ids)

    def scan(self, graph: Graph, size: int, finds_damage: Callable[[], bool]) -> None:
        """For what no index leads to, and so cannot be read in parts."""
        finds_damage()


class ScheduledPass(FullPass):
    """Reads known offenders, what has changed, and one in `runs_per_lap` of the rest."""

    def __init__(
        self,
        name: str,
        runs_per_lap: int,
        full: bool = False,
        clock: Callable[[], datetime] = utc_now,
    ) -> None:
        self._name, self._runs_per_lap = name, runs_per_lap
        self._is_full, self._clock = full, clock
        self._damaged: defaultdict[str, set[str]] = defaultdict(set)
        self._has_gone_round = False
        self.counts = dict.fromkeys(("offenders_read", "changes_read", "others_read"), 0)
        self.oldest_reading: datetime | None = clock()
        """Every node has been read since. None while some have never been."""
        self.notes: list[str] = []

    def read(self, graph: Graph, walks: Sequence[Walk], inspection: Inspection) -> None:
        reader = f"checks/{self._name}"
        previous = changes.newest_bookmark(graph, reader)
        window = changes.open_window(graph, reader, previous, self._clock())
        in_parts = [w for w in walks if w.count > LEAST_SHARE and not self._is_full]
        is_caught_up = self._read_offenders(graph, walks)
        has_read_changes = not in_parts or self._read_changes(graph, in_parts, window)
        laps = [
            self._read_others(graph, walk, walk not in in_parts, has_read_changes) for walk in walks
        ]
        self._has_gone_round = laps[0].has_finished
        starts = [lap.all_seen_since for lap in laps if lap.all_seen_since]
        self.oldest_reading = min(starts) if len(starts) == len(laps) else None
        self._keep_red(graph, inspection, is_caught_up)
        changes.close_window(graph, window, self._clock())

    def scan(self, graph: Graph, size: int, finds_damage: Callable[[], bool]) -> None:
        memory = self._memory(graph, "scan")
        was_red = any(memory.pages(1))
        if was_red or self._is_full or (self._has_gone_round and size <= LARGEST_SCAN):
            is_red = finds_damage()
            memory.update(found=["damage"] * is_red, mended=["damage"] * (was_red and not is_red))
        elif size > LARGEST_SCAN:
            self.notes.append("On a graph this large, only a full pass finds ids that are missing.")

    def _read_offenders(self, graph: Graph, walks: Sequence[Walk]) -> bool:
        """Returns whether there was time for all."""
        deadline = self._deadline()
        for walk in walks:
            memory = self._memory(graph, walk.name)
            for ids in giving_way(graph, memory.pages(walk.page_size)):
                self._damaged[walk.name].update(damaged := set(walk.inspect(ids)))
                memory.update(mended=set(ids) - damaged)
                self.counts["offenders_read"] += len(ids)
                if time.monotonic() > deadline:
                    return False
        return True

    def _read_changes(self, graph: Graph, walks: Sequence[Walk], window: changes.LogWindow) -> bool:
        """Returns whether that covered all that has changed since the last run."""
        if window.after is None:
            return False
        deadline = self._deadline()
        by_kind = {kind: walk for walk in walks for kind in walk.on_change}
        entries = changes.entries(graph, window.after, window.until)
        for kind, keys in _distinct(entries, [Changed.EVERYTHING, *by_kind]):
            if kind is Changed.EVERYTHING:
                return False
            walk = by_kind[kind]
            for page in giving_way(graph, chunked(keys, walk.page_size)):
                self.counts["changes_read"] += self._inspect(
                    graph, walk, walk.on_change[kind], page
                )
                if time.monotonic() > deadline:
                    return False
        return True

    def _read_others(self, graph: Graph, walk: Walk, is_whole: bool, has_read_changes: bool) -> Lap:
        lap = Lap(graph, f"{self._name}/{walk.name}", walk.statement, walk.page_size)
        if is_whole:
            lap.forget()
        elif not has_read_changes:
            lap.distrust()
        share = max(LEAST_SHARE, walk.count / self._runs_per_lap)
        budget = Budget(
            # The first lap goes as fast as the time allows.
            share if lap.all_seen_since else math.inf,
            math.inf if is_whole else SECONDS_PER_PART,
        )
        for ids in giving_way(graph, lap.pages(budget, self._clock())):
            self.counts["others_read"] += self._inspect(graph, walk, walk.inspect, ids)
        return lap

    def _inspect(self, graph: Graph, walk: Walk, inspect: Inspect, keys: list[Any]) -> int:
        """Skips what this run has already found damaged. Returns how many it read."""
        known = self._damaged[walk.name]
        if keys := [key for key in keys if (key if isinstance(key, str) else key[0]) not in known]:
            known.update(damaged := set(inspect(keys)))
            self._memory(graph, walk.name).update(found=damaged)
        return len(keys)

    def _keep_red(self, graph: Graph, inspection: Inspection, is_caught_up: bool) -> None:
        """A check that was red stays so if there was no time to read all offenders again."""
        memory = self._memory(graph, "red")
        was_red = {name for page in memory.pages(100) for name in page}
        for check in inspection.results():
            if check.passed and check.name in was_red and not is_caught_up:
                inspection.blame(
                    check.name, {"problem": "some offenders have yet to be read again"}
                )
        is_red = {check.name for check in inspection.results() if not check.passed}
        memory.update(found=is_red - was_red, mended=was_red - is_red)

    def _deadline(self) -> float:
        return math.inf if self._is_full else time.monotonic() + SECONDS_PER_PART

    def _memory(self, graph: Graph, what: str) -> OffenderMemory:
        return OffenderMemory(graph, f"{self._name}/{what}")


def _distinct(
    entries: Iterable[Mapping[str, list[Any]]], kinds: Sequence[Changed]
) -> Iterator[tuple[Changed, list[Any]]]:
    """A busy key is in many entries, so the keys are collected in sets of bounded size."""
    waiting: dict[Changed, set[Any]] = {kind: set() for kind in kinds}
    for entry in entries:
        for kind, keys in waiting.items():
            keys.update(key if isinstance(key, str) else tuple(key) for key in entry.get(kind, ()))
            if len(keys) >= _KEYS_IN_HAND:
                yield kind, sorted(keys)
                keys.clear()
    yield from ((kind, sorted(keys)) for kind, keys in waiting.items() if keys)
