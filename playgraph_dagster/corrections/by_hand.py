"""Dates a reversal or completion by hand, journals it, and writes it to the graph."""

from collections.abc import Sequence
from datetime import datetime

from playgraph_dagster.clock import from_ms, to_ms
from playgraph_dagster.corrections import safekeeping
from playgraph_dagster.corrections.journal import HandLine, Journal, JournalEntry, mark_applied
from playgraph_dagster.errors import PlayGraphError
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.play import writer
from playgraph_dagster.play.annotation import Annotation


def moment_after(stored: Annotation, now: datetime) -> datetime:
    """A new correction must outrank the stored one, even if this machine's clock is behind."""
    return from_ms(max(to_ms(now), (stored.made_ms or 0) + 1))


def make(
    graph: Graph, journal: Journal, kind: str, lines: Sequence[HandLine], now: datetime
) -> JournalEntry:
    entry = safekeeping.record(graph, journal, kind, lines, now)
    apply(graph, entry, lines, now)
    return entry


def apply(graph: Graph, entry: JournalEntry, lines: Sequence[HandLine], now: datetime) -> None:
    written = writer.write(graph, [line.as_correction() for line in lines], now)
    if written.rejections:
        raise PlayGraphError(
            f"{len(written.rejections):,} of the corrections in journal entry {entry.id} met a "
            "damaged edge. Run `playgraph repair`, then `playgraph corrections apply`. "
            f"{written.rejections[0].reason}"
        )
    mark_applied(graph, entry)
