"""One day of one table, through the stream's own parser and writer."""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date

from playgraph_dagster.clock import utc_now
from playgraph_dagster.graph.client import Graph
from playgraph_dagster.ingestion.fields import is_absent
from playgraph_dagster.ingestion.names import tally
from playgraph_dagster.ingestion.outcomes import EXAMPLES_KEPT, Outcomes, ParsedBatch
from playgraph_dagster.ingestion.splitting import BATCH_SIZE, batched
from playgraph_dagster.play import writer
from playgraph_dagster.play.backfill import ledger
from playgraph_dagster.play.backfill.rejected_rows import RejectedRows
from playgraph_dagster.play.backfill.tables import EventTable
from playgraph_dagster.play.events import PlayEvent
from playgraph_dagster.play.parsing import parse
from playgraph_dagster.play.settings import ParsingSettings
from playgraph_dagster.sources.records import Record
from playgraph_dagster.sources.warehouse import Values, Warehouse, Window
from playgraph_dagster.storage.staging import StagingSettings


@dataclass
class DayReport:
    day: date
    warehouse_rows: int
    outcomes: Outcomes = field(default_factory=Outcomes)
    parsed: int = 0
    samples: list[PlayEvent] = field(default_factory=list)
    ignored_by_rule: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    rejected_examples: list[dict[str, str]] = field(default_factory=list)
    rejected_rows_file: str | None = None

    def add(self, batch: ParsedBatch[PlayEvent]) -> None:
        self.outcomes += batch.outcomes
        self.parsed += len(batch.events)
        self.samples += batch.events[: EXAMPLES_KEPT - len(self.samples)]
        self.notes += batch.notes
        for rule, count in batch.ignored.items():
            tally(self.ignored_by_rule, rule, count)


def load_day(
    warehouse: Warehouse,
    table: EventTable,
    day: date,
    graph: Graph,
    rows_per_second: int | None = None,
) -> DayReport:
    """Safe to repeat. The day counts as loaded only once every row and rejection is stored.

    Call `schema.ensure` once beforehand.
    """
    report = _read_day(warehouse, table, day, graph, rows_per_second)
    loaded = ledger.LoadedDay(
        day=day,
        table=table.name,
        warehouse_rows=report.warehouse_rows,
        **report.outcomes.counts(),
        loaded_at=utc_now(),
        first_reason=next((row["reason"] for row in report.rejected_examples), None),
        first_ignored_by=next(iter(report.ignored_by_rule), None),
        rejected_rows_file=report.rejected_rows_file,
    )
    ledger.record(graph, table.kind, loaded)
    return report


def preview_day(warehouse: Warehouse, table: EventTable, day: date) -> DayReport:
    """A dry run: it reads and parses every row, needs no graph and saves no file."""
    return _read_day(warehouse, table, day, graph=None, rows_per_second=None)


def paced(rows: Iterable[Values], rows_per_second: int | None) -> Iterator[list[Values]]:
    """Batches that each take up their share of a second. Time lost is not made up in a burst."""
    for batch in batched(rows, min(BATCH_SIZE, rows_per_second or BATCH_SIZE)):
        started = time.monotonic()
        yield batch
        if rows_per_second:
            time.sleep(max(0, started + len(batch) / rows_per_second - time.monotonic()))


def _read_day(
    warehouse: Warehouse,
    table: EventTable,
    day: date,
    graph: Graph | None,
    rows_per_second: int | None,
) -> DayReport:
    # The rows arrive under our own names, which the publisher's field map must not redirect.
    parsing = ParsingSettings.load().model_copy(update={"field_map": {}})
    window = Window.of_day(day)
    report = DayReport(day, warehouse.count(table.within(window)))
    numbers = itertools.count(1)
    with RejectedRows.of(table) as rejected:
        for batch in paced(_rows(warehouse, table, window), rows_per_second):
            now = utc_now()
            rows = {f"{table.name} {day} #{next(numbers)}": row for row in batch}
            parsed = parse((_record(table, *item) for item in rows.items()), parsing, now)
            report.add(parsed)
            rejections = parsed.rejections
            if graph is not None:
                appended = writer.write(graph, parsed.events, now)
                report.outcomes += appended.outcomes
                rejections = rejections + appended.rejections
            for rejection in rejections:
                rejected.add(rows[rejection.origin], rejection.reason)
        report.rejected_examples = rejected.examples
        if graph is not None:
            report.rejected_rows_file = rejected.save(StagingSettings.load().location, day)
    if graph is not None and report.outcomes.received > report.warehouse_rows:
        # Rows landed meanwhile. A second count confirms that many, or shows that some came twice.
        recount = warehouse.count(table.within(window))
        report.warehouse_rows = min(recount, report.outcomes.received)
    return report


def _rows(warehouse: Warehouse, table: EventTable, window: Window) -> Iterator[Values]:
    # A pair's rows share a transaction this way, and of two copies the earlier always stands.
    order = [table.columns["userId"], table.columns["appId"], table.at]
    for selection in warehouse.slices(table.name, table.at, window):
        yield from warehouse.rows(selection, table.columns, order)


def _record(table: EventTable, origin: str, row: Values) -> Record:
    """A row is of its table's type, unless it names another: a refund must not count as points."""
    if is_absent(row.get("eventType")):
        return Record(origin, {**row, "eventType": table.kind.event_type})
    return Record(origin, row)
