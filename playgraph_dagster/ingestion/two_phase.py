"""The two phases that every subject writes in, in bounded transactions.

Phase 1 appends and marks edges stale. Phase 2 recomputes them and clears the mark.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from more_itertools import chunked

from playgraph_dagster.graph.client import Graph, Transaction
from playgraph_dagster.ingestion.outcomes import Outcomes
from playgraph_dagster.ingestion.splitting import BATCH_SIZE, Culprit, write_isolating
from playgraph_dagster.sources.records import Rejection


class Traceable(Protocol):
    @property
    def origin(self) -> str: ...

    @property
    def user_id(self) -> str: ...


Event = TypeVar("Event", bound=Traceable)

REPAIR_THEN_RESEND = (
    "Run `playgraph repair`. Then send this again with `playgraph dlq redrive` (add --purchases "
    "for a purchase), or load its file again."
)


@dataclass
class Appended:
    outcomes: Outcomes = field(default_factory=Outcomes)
    rejections: list[Rejection] = field(default_factory=list)
    stale_ids: list[str] = field(default_factory=list)
    """Every stale edge that the events name, known or not, so a redelivery heals a crash."""
    erased: set[str] = field(default_factory=set)
    """The users whose events were ignored."""

    def add(self, other: "Appended") -> None:
        self.outcomes += other.outcomes
        self.rejections += other.rejections
        self.stale_ids += other.stale_ids
        self.erased |= other.erased

    def ignore_erased(self, events: Sequence[Event], user_ids: set[str]) -> Sequence[Event]:
        """Counts these users' events, and returns the others."""
        kept = [event for event in events if event.user_id not in user_ids] if user_ids else events
        self.outcomes.ignored += len(events) - len(kept)
        self.erased |= user_ids
        return kept


def append(
    graph: Graph,
    events: Sequence[Event],
    append_in: Callable[[Transaction, Sequence[Event]], Appended],
    size: int = BATCH_SIZE,
) -> Appended:
    total = Appended()
    for batch in chunked(events, size):
        for result in write_isolating(graph, batch, append_in):
            if isinstance(result, Culprit):
                total.outcomes.rejected += 1
                total.rejections.append(rejection_of(result.item, result.reason))
            else:
                total.add(result)
    total.stale_ids = list(dict.fromkeys(total.stale_ids))
    return total


def rejection_of(event: Traceable, reason: str) -> Rejection:
    """The parser has checked the event's types, so a wrong type must be in the stored data."""
    if "Neo.ClientError.Statement.TypeError" in reason:
        reason = (
            f"What is stored for user {event.user_id!r} is damaged: a property has the wrong "
            f"type. {REPAIR_THEN_RESEND}"
        )
    return Rejection(event.origin, reason)


def recompute(
    graph: Graph,
    ids: Sequence[str],
    recompute_in: Callable[[Transaction, Sequence[str]], object],
    size: int = BATCH_SIZE,
) -> list[Culprit[str]]:
    """Returns the damaged edges. They keep their events and their mark, which a check reports."""
    return [
        result
        for batch in chunked(ids, size)
        for result in write_isolating(graph, batch, recompute_in)
        if isinstance(result, Culprit)
    ]
