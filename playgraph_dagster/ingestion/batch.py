"""Records of any subject and source on their way to the graph, with their report so far."""

import time
from collections.abc import Callable, Iterable, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from typing_extensions import TypeVar

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.graph import erasures
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.fields import FieldError, parse_id
from playgraph_dagster.ingestion.names import tally
from playgraph_dagster.ingestion.report import Report
from playgraph_dagster.ingestion.two_phase import Appended, Traceable
from playgraph_dagster.sources.messages import Message
from playgraph_dagster.sources.records import Rejection

Event = TypeVar("Event", bound=Traceable, default=Any)


@dataclass
class Batch(Report[Event]):
    """A parser gives each record to exactly one of `admit`, `ignore` and `reject`."""

    messages: Sequence[Message] = ()
    """The SQS messages that carried the records, if any did."""
    published_at_ms: dict[str, int | None] = field(default_factory=dict)
    appended: Appended = field(default_factory=Appended)

    def admit(self, event: Event) -> None:
        self.events.append(event)
        self.valid += 1

    def ignore(self, rule: str, count: int = 1) -> None:
        tally(self.ignored, rule, count)
        self.outcomes.ignored += count

    def reject(self, rejection: Rejection, user_id: object = None) -> None:
        self.rejections.append(rejection)
        self.outcomes.rejected += 1
        with suppress(FieldError):
            self.rejected_users[rejection.origin] = parse_id(user_id)

    def without_erased(self, graph: Graph) -> Self:
        """An erased user's bad record is ignored too: set aside, it would keep their id."""
        if erased := erasures.among(graph, self.rejected_users.values()):
            kept = [r for r in self.rejections if self.rejected_users.get(r.origin) not in erased]
            self.ignore(erasures.RULE, ignored := len(self.rejections) - len(kept))
            self.rejections, self.outcomes.rejected = kept, self.outcomes.rejected - ignored
        return self

    def note_unknown(self, names: Iterable[str]) -> None:
        for name in names:
            tally(self.unknown_fields, name)

    def append(self, write: Callable[[Sequence[Event]], Appended]) -> Self:
        """Phase 1, or both phases for a writer that does them at once."""
        started = time.monotonic()
        self.appended = write(self.events)
        self.write_seconds += time.monotonic() - started
        self.outcomes += self.appended.outcomes
        self.rejections += self.appended.rejections
        if refused := {rejection.origin for rejection in self.appended.rejections}:
            self.rejected_users |= {e.origin: e.user_id for e in self.events if e.origin in refused}
        if ignored := self.appended.outcomes.ignored:
            tally(self.ignored, erasures.RULE, ignored)
        return self

    def recompute(self, phase_2: Callable[[], Sized]) -> Self:
        """`phase_2` returns what was too damaged for it."""
        started = time.monotonic()
        self.left_stale = len(phase_2())
        self.write_seconds += time.monotonic() - started
        now_ms = to_ms(utc_now())
        published = (self.published_at_ms.get(event.origin) for event in self.stored_events)
        # The publisher's clock may run ahead of ours.
        self.lags_ms = [max(0, now_ms - at_ms) for at_ms in published if at_ms is not None]
        return self

    @property
    def stored_events(self) -> list[Event]:
        refused = {rejection.origin for rejection in self.appended.rejections}
        erased = self.appended.erased
        return [e for e in self.events if e.origin not in refused and e.user_id not in erased]
