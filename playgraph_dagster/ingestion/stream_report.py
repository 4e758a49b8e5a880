"""What became of the messages of one or more batches, and how long they took."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.ingestion.outcomes import EXAMPLES_KEPT, Outcomes
from playgraph_dagster.sources.records import Rejection

LAG_PERCENTILES = (50, 95, 99)


@dataclass
class StreamReport:
    outcomes: Outcomes = field(default_factory=Outcomes)
    ignored: Counter[str] = field(default_factory=Counter)
    unknown_fields: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    rejections: list[Rejection] = field(default_factory=list)
    left_stale: int = 0
    not_deleted: int = 0
    write_seconds: float = 0.0
    lags_ms: list[int] = field(default_factory=list)
    """From publishing to the commit of Phase 2, for each event."""
    failure: PlayGraphError | None = None
    """Why the messages could not all be settled. Raise it once the counts are reported."""

    def add(self, other: "StreamReport") -> None:
        self.outcomes += other.outcomes
        self.ignored += other.ignored
        self.unknown_fields += other.unknown_fields
        self.notes += other.notes
        self.rejections = (self.rejections + other.rejections)[:EXAMPLES_KEPT]
        self.left_stale += other.left_stale
        self.not_deleted += other.not_deleted
        self.write_seconds += other.write_seconds
        self.lags_ms += other.lags_ms
        self.failure = self.failure or other.failure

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
