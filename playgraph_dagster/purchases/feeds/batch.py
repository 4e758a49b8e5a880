"""Line items on their way to the graph, and the steps that Kafka and full loads share."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from playgraph_dagster.clock import to_ms, utc_now
from playgraph_dagster.ingestion.outcomes import ParsedBatch
from playgraph_dagster.ingestion.stream_report import StreamReport
from playgraph_dagster.ingestion.two_phase import Appended
from playgraph_dagster.purchases.line_items import LineItem
from playgraph_dagster.sources.records import Rejection


@dataclass
class PurchaseBatch:
    parsed: ParsedBatch[LineItem] = field(default_factory=ParsedBatch)
    published_at_ms: dict[str, int | None] = field(default_factory=dict)
    appended: Appended = field(default_factory=Appended)
    service_problems: dict[str, str] = field(default_factory=dict)
    left_stale: int = 0
    write_seconds: float = 0.0
    committed_at_ms: int = 0

    @contextmanager
    def writing(self) -> Iterator[None]:
        started = time.monotonic()
        yield
        self.write_seconds += time.monotonic() - started
        self.committed_at_ms = to_ms(utc_now())

    def rejections_by_message(self) -> list[Rejection]:
        """A message with any bad item is set aside whole. Sending it back changes only those."""
        reasons = defaultdict(list)
        for rejection in self.parsed.rejections + self.appended.rejections:
            reasons[rejection.origin].append(rejection.reason)
        return [
            Rejection(origin, first + (f" ({len(more)} more items too)" if more else ""))
            for origin, (first, *more) in reasons.items()
        ]

    def report(self) -> StreamReport:
        """The counts are of line items."""
        published = (self.published_at_ms.get(item.origin) for item in self.parsed.events)
        return StreamReport(
            outcomes=self.parsed.outcomes + self.appended.outcomes,
            ignored=self.parsed.ignored,
            rejections=self.rejections_by_message(),
            left_stale=self.left_stale,
            write_seconds=self.write_seconds,
            lags_ms=[max(0, self.committed_at_ms - at_ms) for at_ms in published if at_ms],
        )
