"""A long load, a batch at a time, in memory that does not grow with it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from playgraph_dagster.ingestion.names import tally
from playgraph_dagster.ingestion.outcomes import Outcomes, ParsedBatch
from playgraph_dagster.ingestion.two_phase import Appended
from playgraph_dagster.sources.records import Record, Rejection

SAMPLES_KEPT = 10

Event = TypeVar("Event")
Batch = Sequence[Record | Rejection]


@dataclass
class Load(Generic[Event]):
    """Parses and writes the batches it is given, and keeps their running totals."""

    parse: Callable[[Batch], ParsedBatch[Event]]
    write: Callable[[Sequence[Event]], Appended] | None
    """None for a dry run."""
    outcomes: Outcomes = field(default_factory=Outcomes)
    valid: int = 0
    """The events that were, or in a dry run would be, handed to the writer."""
    samples: list[Event] = field(default_factory=list)
    ignored: Counter[str] = field(default_factory=Counter)
    unknown_fields: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)

    def add(self, records: Batch) -> list[Rejection]:
        """Returns the batch's rejections for the caller to report; only their count is kept."""
        parsed = self.parse(records)
        appended = self.write(parsed.events) if self.write and parsed.events else Appended()
        self.outcomes += parsed.outcomes + appended.outcomes
        self.valid += len(parsed.events)
        self.samples += parsed.events[: SAMPLES_KEPT - len(self.samples)]
        self.notes.update(parsed.notes)
        for rule, count in parsed.ignored.items():
            tally(self.ignored, rule, count)
        for name, count in parsed.unknown_fields.items():
            tally(self.unknown_fields, name, count)
        return parsed.rejections + appended.rejections
