"""What became of some records, and how long they took. Reports add up in bounded memory."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Generic

from typing_extensions import TypeVar

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.erasures import digest_of
from playgraph_dagster.ingestion.fields import FieldError, parse_incoming_id
from playgraph_dagster.ingestion.names import tally
from playgraph_dagster.ingestion.outcomes import EXAMPLES_KEPT, Outcomes
from playgraph_dagster.sources.records import Rejection

LAG_PERCENTILES = (50, 95, 99)
OWNERLESS_KEPT_FOR = timedelta(days=30)
"""A rejected record without a readable user id may be an erased user's, so it cannot stay."""

Event = TypeVar("Event", default=Any)


@dataclass
class Report(Generic[Event]):
    outcomes: Outcomes = field(default_factory=Outcomes)
    valid: int = 0
    """The events that were, or in a dry run would be, handed to the writer."""
    events: list[Event] = field(default_factory=list)
    """A batch has all its events and rejections. A sum keeps the first few, as examples."""
    rejections: list[Rejection] = field(default_factory=list)
    rejected_users: dict[str, str] = field(default_factory=dict)
    """Whose each rejected record is, by its origin, where that can be told. A sum has none."""
    ignored: Counter[str] = field(default_factory=Counter)
    """By the rule that ignored them."""
    unknown_fields: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    """Other signs of a wrong mapping, by name, such as `installs_without_expiry`."""
    left_stale: int = 0
    not_deleted: int = 0
    write_seconds: float = 0.0
    lags_ms: list[int] = field(default_factory=list)
    """From publishing to the commit of Phase 2, for each event that came in a message."""
    service_problems: dict[str, str] = field(default_factory=dict)
    failure: PlayGraphError | None = None
    """Why the work could not be finished. Raise it once the counts are reported."""

    def add(self, other: "Report[Event]") -> None:
        self.outcomes += other.outcomes
        self.valid += other.valid
        self.events += other.events[: EXAMPLES_KEPT - len(self.events)]
        self.rejections += other.rejections_by_origin()[: EXAMPLES_KEPT - len(self.rejections)]
        for rule, count in other.ignored.items():
            tally(self.ignored, rule, count)
        for name, count in other.unknown_fields.items():
            tally(self.unknown_fields, name, count)
        self.notes.update(other.notes)
        self.left_stale += other.left_stale
        self.not_deleted += other.not_deleted
        self.write_seconds += other.write_seconds
        self.lags_ms += other.lags_ms
        self.service_problems |= other.service_problems
        self.failure = self.failure or other.failure

    def rejections_by_origin(self) -> list[Rejection]:
        """A message with any bad item is set aside whole. Sending it back changes only those."""
        reasons = defaultdict(list)
        for rejection in self.rejections:
            reasons[rejection.origin].append(rejection.reason)
        return [
            Rejection(origin, first + (f" ({len(more)} more items too)" if more else ""))
            for origin, (first, *more) in reasons.items()
        ]

    def owners(self) -> dict[str, str]:
        """By origin, the owners to record with the rejected records."""
        users = self.rejected_users.items()
        return {origin: owner for origin, user_id in users if (owner := owner_of(user_id))}

    def summary(self) -> str:
        counts = self.outcomes
        return (
            f"{counts.received:,} received: {counts.written:,} written, {counts.known:,} known, "
            f"{counts.ignored:,} ignored, {counts.rejected:,} dead-lettered."
        )

    def figures(self) -> dict[str, int]:
        """Without an event there is no lag, and a zero would bend the plot."""
        lags = sorted(self.lags_ms)
        return {
            "received": self.outcomes.received,
            "written": self.outcomes.written,
            "known": self.outcomes.known,
            "ignored": self.outcomes.ignored,
            "dead_lettered": self.outcomes.rejected,
            **{f"lag_p{p}_ms": percentile(lags, p) for p in LAG_PERCENTILES if lags},
            "write_ms": round(self.write_seconds * 1000),
            "conflicts": self.outcomes.conflicts,
            "left_stale": self.left_stale,
            "not_deleted": self.not_deleted,
        }


def percentile(ascending: Sequence[int], percent: int) -> int:
    """By nearest rank, so the result is a value that occurred."""
    return ascending[math.ceil(len(ascending) * percent / 100) - 1]


def owner_of(user_field: object) -> str | None:
    """The SHA-256 of a rejected record's user id, by which an erasure finds the record.

    None for an invalid id, such as `123.0`, which would match no erasure.
    """
    try:
        return digest_of(parse_incoming_id(user_field))
    except FieldError:
        return None
