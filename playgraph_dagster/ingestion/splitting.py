"""Splits work into batches: to keep to a rate, and to part a bad record from its neighbours."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from more_itertools import chunked

from playgraph_dagster.graph.client import DataError, Graph, Transaction

Item = TypeVar("Item")
Result = TypeVar("Result")

BATCH_SIZE = 1000


@dataclass(frozen=True)
class Culprit(Generic[Item]):
    item: Item
    reason: str


def write_isolating(
    graph: Graph, items: Sequence[Item], work: Callable[[Transaction, Sequence[Item]], Result]
) -> Iterator[Result | Culprit[Item]]:
    """Commit `work` on the items, halving a batch that fails until its culprits stand alone.

    An outage raises instead: an item is blamed only while a test write succeeds.
    """
    try:
        yield graph.write_with(lambda transaction: work(transaction, items))
    except DataError as error:
        if len(items) == 1:
            graph.probe()
            yield Culprit(items[0], str(error))
        else:
            middle = len(items) // 2
            yield from write_isolating(graph, items[:middle], work)
            yield from write_isolating(graph, items[middle:], work)


def paced(items: Iterable[Item], per_second: float | None) -> Iterator[list[Item]]:
    """Groups that each take up their share of a second. Time lost is not made up in a burst."""
    due = time.monotonic()
    for group in chunked(items, min(BATCH_SIZE, math.ceil(per_second or BATCH_SIZE))):
        time.sleep(max(0, due - time.monotonic()))
        due = time.monotonic() + (len(group) / per_second if per_second else 0)
        yield group
    # So that the next call keeps to the rate too. Below one a second, that is not worth a wait.
    time.sleep(min(1, max(0, due - time.monotonic())))
