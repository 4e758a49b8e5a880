"""The days between a snapshot and its restore, which are open until a backfill loads them."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from playgraph_dagster.graph.client import Graph
from playgraph_dagster.play.feeds.backfill import ledger
from playgraph_dagster.play.feeds.backfill.tables import TableKind


@dataclass(frozen=True)
class OpenDays:
    noted_at: datetime
    days: list[date]
    """Those still to be loaded, oldest first."""


def note(graph: Graph, first_day: date, last_day: date, now: datetime) -> None:
    graph.write("restore/note_gap", first_day=str(first_day), last_day=str(last_day), now=now)


def remaining(graph: Graph, first_partition: date) -> OpenDays | None:
    """Once every day is loaded, the graph forgets the gap."""
    if not (rows := graph.read("restore/gap")):
        return None
    first, last = (date.fromisoformat(rows[0][name]) for name in ("first_day", "last_day"))
    noted_at, first = rows[0]["noted_at"], max(first, first_partition)
    loaded = set.intersection(
        *(
            {each.day for each in ledger.loaded_days(graph, kind) if each.loaded_at >= noted_at}
            for kind in TableKind
        )
    )
    days = (first + timedelta(days=n) for n in range((last - first).days + 1))
    if left := [day for day in days if day not in loaded]:
        return OpenDays(noted_at, left)
    graph.write("restore/close_gap", noted_at=noted_at)
    return None
