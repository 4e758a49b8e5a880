"""What each day's latest load counted. It is kept in the graph, and so shares the graph's fate."""

from dataclasses import asdict, dataclass
from datetime import date, datetime

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.play.feeds.backfill.tables import TableKind


@dataclass(frozen=True)
class LoadedDay:
    day: date
    table: str
    warehouse_rows: int
    """By the warehouse's own count, which is independent of the four below."""
    written: int
    known: int
    ignored: int
    rejected: int
    loaded_at: datetime
    first_reason: str | None = None
    first_owner: str | None = None
    """Of the row that `first_reason` quotes, so that an erasure can remove the reason."""
    first_ignored_by: str | None = None
    rejected_rows_file: str | None = None

    @property
    def accounted_for(self) -> int:
        return self.written + self.known + self.ignored + self.rejected


def record(graph: Graph, kind: TableKind, loaded: LoadedDay) -> None:
    entry = asdict(loaded) | {"day": loaded.day.isoformat()}
    loaded_at = entry.pop("loaded_at")
    graph.write("backfill/record_day", kind=kind.value, entry=entry, now=loaded_at)


def loaded_days(graph: Graph, kind: TableKind) -> list[LoadedDay]:
    """Oldest first."""
    rows = graph.read("backfill/loaded_days", kind=kind.value)
    return [LoadedDay(date.fromisoformat(row.pop("day")), **row) for row in rows]
